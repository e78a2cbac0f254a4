//! Decides when the next frame may go out, so that no backlog builds on a slow link.
//!
//! sshd takes in megabytes without a write ever blocking. So the link is taken to be slow, until a receipt from the
//! terminal shows that a frame has already arrived.

use std::{collections::VecDeque, time::Duration};

use tokio::time::Instant;

/// The least time between two frames that no key asked for.
const FRAME: Duration = Duration::from_millis(100);
/// How much may still be on its way when a key's frame goes out.
const KEY_BACKLOG: Duration = Duration::from_millis(700);
/// A terminal that has left this many unanswered gives no receipts.
const UNANSWERED_LIMIT: usize = 16;

pub struct Pace {
    /// In bytes a second.
    rate: u32,
    asks: bool,
    is_answered: bool,
    last_frame: Instant,
    /// When all that was sent will have arrived.
    clear_at: Instant,
    /// The time on the link of all frames so far, and what that was at each query.
    spent: Duration,
    queries: VecDeque<Duration>,
}

impl Pace {
    pub fn new(rate: u32, asks: bool, now: Instant) -> Self {
        Self {
            rate: rate.max(100),
            asks,
            is_answered: false,
            last_frame: now,
            clear_at: now,
            spent: Duration::ZERO,
            queries: VecDeque::new(),
        }
    }

    /// Says whether to ask for a receipt.
    pub fn spend(&mut self, bytes: usize, now: Instant) -> bool {
        let cost = Duration::from_secs(bytes as u64) / self.rate;
        (self.last_frame, self.clear_at, self.spent) = (now, self.clear_at.max(now) + cost, self.spent + cost);
        self.asks &= self.is_answered || self.queries.len() < UNANSWERED_LIMIT;
        let asks = self.asks && bytes > 0 && self.clear_at > now + FRAME;
        self.queries.extend(asks.then_some(self.spent));
        asks
    }

    pub fn confirm(&mut self, now: Instant) {
        if let Some(arrived) = self.queries.pop_front() {
            (self.is_answered, self.clear_at) = (true, self.clear_at.min(now + self.spent.saturating_sub(arrived)));
        }
    }

    pub fn awaits_receipt(&self) -> bool {
        self.is_answered && !self.queries.is_empty()
    }

    pub fn next_unasked(&self) -> Instant {
        self.clear_at.max(self.last_frame + FRAME)
    }

    /// With no receipts a fast link cannot be told from a slow one, and keys must not lag on it.
    pub fn next_for_key(&self) -> Instant {
        self.clear_at.checked_sub(KEY_BACKLOG).filter(|_| self.is_answered).unwrap_or(self.last_frame)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_frame_holds_the_next_back_until_it_is_known_to_have_arrived() {
        let (now, second) = (Instant::now(), Duration::from_secs(1));
        let mut pace = Pace::new(6000, true, now);
        assert!(!pace.spend(0, now) && pace.spend(6000, now));
        assert_eq!((pace.next_unasked(), pace.next_for_key()), (now + second, now));
        pace.confirm(now);
        assert_eq!(pace.next_unasked(), now + FRAME);

        assert!(pace.spend(6000, now) && pace.spend(6000, now));
        assert_eq!(pace.next_for_key(), now + 2 * second - KEY_BACKLOG);
        pace.confirm(now);
        assert_eq!(pace.next_unasked(), now + second);
    }

    #[test]
    fn a_terminal_that_never_answers_is_no_longer_asked() {
        let mut pace = Pace::new(6000, true, Instant::now());
        assert_eq!((0..100).filter(|_| pace.spend(6000, Instant::now())).count(), UNANSWERED_LIMIT);
        assert!(!pace.awaits_receipt());
    }
}
