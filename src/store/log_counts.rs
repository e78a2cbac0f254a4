//! How many logs are in each state.

use crate::model::LogState;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LogCounts {
    pub followed: usize,
    pub polled: usize,
    pub complete: usize,
    pub queued: usize,
    pub unread: usize,
}

impl LogCounts {
    pub(super) fn of_state(&mut self, state: &LogState) -> &mut usize {
        match state {
            LogState::Followed => &mut self.followed,
            LogState::Polled(_) => &mut self.polled,
            LogState::Complete => &mut self.complete,
            LogState::Queued => &mut self.queued,
            LogState::Unread { .. } => &mut self.unread,
        }
    }

    pub fn read(self) -> usize {
        self.followed + self.polled + self.complete
    }

    pub fn total(self) -> usize {
        self.read() + self.queued + self.unread
    }
}

impl std::ops::AddAssign for LogCounts {
    fn add_assign(&mut self, other: Self) {
        self.followed += other.followed;
        self.polled += other.polled;
        self.complete += other.complete;
        self.queued += other.queued;
        self.unread += other.unread;
    }
}
