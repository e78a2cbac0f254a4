//! Decides when the next frame may go out, so that no backlog builds on a slow link.
//!
//! sshd buffers megabytes without ever blocking a write. So the link is assumed to be slow, unless a status report
//! from the terminal shows that a frame has already arrived.

use std::{collections::VecDeque, time::Duration};

use tokio::time::Instant;

/// The least time between two frames that no key asked for.
const FRAME_INTERVAL: Duration = Duration::from_millis(100);
/// The same for the first few, which someone is waiting for.
const EARLY_FRAME_INTERVAL: Duration = Duration::from_millis(20);
const EARLY_FRAMES: usize = 12;
/// Where the terminal cannot be asked, as in tmux, this many bytes go out at start-up without waiting for the link.
const START_BYTES: usize = 16 << 10;
/// How much may still be on its way when a key's frame goes out.
const KEY_BACKLOG: Duration = Duration::from_millis(700);
/// A terminal that ignores this many status queries is not asked again.
const UNANSWERED_LIMIT: usize = 16;

pub struct FrameLimiter {
    /// In bytes a second.
    rate: u32,
    may_query: bool,
    has_ever_reported: bool,
    frames: usize,
    start_bytes_left: usize,
    last_frame: Instant,
    /// When all that was sent will have arrived.
    clear_at: Instant,
    /// How long all frames so far take to send at `rate`.
    transfer_time: Duration,
    /// The `transfer_time` at each status query that is still unanswered.
    queries: VecDeque<Duration>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AfterFrame {
    QueryStatus,
    Nothing,
}

impl FrameLimiter {
    pub fn new(rate: u32, may_query: bool, now: Instant) -> Self {
        Self {
            rate: rate.max(100),
            may_query,
            has_ever_reported: false,
            frames: 0,
            start_bytes_left: if may_query { 0 } else { START_BYTES },
            last_frame: now,
            clear_at: now,
            transfer_time: Duration::ZERO,
            queries: VecDeque::new(),
        }
    }

    pub fn record_frame(&mut self, bytes: usize, now: Instant) -> AfterFrame {
        let free = bytes.min(self.start_bytes_left);
        self.start_bytes_left -= free;
        let cost = Duration::from_secs((bytes - free) as u64) / self.rate;
        self.frames += 1;
        self.last_frame = now;
        self.clear_at = self.clear_at.max(now) + cost;
        self.transfer_time += cost;
        if !self.has_ever_reported && self.queries.len() >= UNANSWERED_LIMIT {
            self.may_query = false;
        }
        let delays_next_frame = bytes > 0 && self.clear_at > now + self.interval();
        if self.may_query && delays_next_frame {
            self.queries.push_back(self.transfer_time);
            AfterFrame::QueryStatus
        } else {
            AfterFrame::Nothing
        }
    }

    pub fn record_status_report(&mut self, now: Instant) {
        if let Some(arrived) = self.queries.pop_front() {
            self.has_ever_reported = true;
            self.clear_at = self.clear_at.min(now + self.transfer_time.saturating_sub(arrived));
        }
    }

    pub fn expects_status_report(&self) -> bool {
        self.has_ever_reported && !self.queries.is_empty()
    }

    /// The earliest time for a frame that no key asked for.
    pub fn next_for_update(&self) -> Instant {
        self.clear_at.max(self.last_frame + self.interval())
    }

    fn interval(&self) -> Duration {
        if self.frames < EARLY_FRAMES { EARLY_FRAME_INTERVAL } else { FRAME_INTERVAL }
    }

    pub fn next_for_key(&self) -> Instant {
        // Without status reports the link may well be fast, and then keys must not lag.
        if !self.has_ever_reported {
            return self.last_frame;
        }
        self.clear_at.checked_sub(KEY_BACKLOG).unwrap_or(self.last_frame)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_frame_holds_the_next_back_until_it_is_known_to_have_arrived() {
        let now = Instant::now();
        let second = Duration::from_secs(1);
        let mut limiter = FrameLimiter::new(6000, true, now);
        assert_eq!(limiter.record_frame(0, now), AfterFrame::Nothing);
        assert_eq!(limiter.record_frame(6000, now), AfterFrame::QueryStatus);
        assert_eq!((limiter.next_for_update(), limiter.next_for_key()), (now + second, now));
        limiter.record_status_report(now);
        assert_eq!(limiter.next_for_update(), now + EARLY_FRAME_INTERVAL);

        assert_eq!(limiter.record_frame(6000, now), AfterFrame::QueryStatus);
        assert_eq!(limiter.record_frame(6000, now), AfterFrame::QueryStatus);
        assert_eq!(limiter.next_for_key(), now + 2 * second - KEY_BACKLOG);
        limiter.record_status_report(now);
        assert_eq!(limiter.next_for_update(), now + second);
    }

    #[test]
    fn in_a_multiplexer_only_the_first_screens_go_out_without_waiting() {
        let now = Instant::now();
        let mut limiter = FrameLimiter::new(6000, false, now);
        limiter.record_frame(START_BYTES, now);
        assert_eq!(limiter.next_for_update(), now + EARLY_FRAME_INTERVAL);
        limiter.record_frame(6000, now);
        assert_eq!(limiter.next_for_update(), now + Duration::from_secs(1));
    }

    #[test]
    fn a_terminal_that_never_answers_is_no_longer_asked() {
        let mut limiter = FrameLimiter::new(6000, true, Instant::now());
        let frames = (0..100).map(|_| limiter.record_frame(6000, Instant::now()));
        assert_eq!(frames.filter(|after| *after == AfterFrame::QueryStatus).count(), UNANSWERED_LIMIT);
        assert!(!limiter.expects_status_report());
    }
}
