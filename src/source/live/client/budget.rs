//! The request budget for one cluster. The API server does not throttle log requests, so this is their only limit.

use std::{
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use tokio::time::{Instant, sleep_until};

const BURST: u32 = 100;
/// The documented rates are 50 and 5 requests a second. These are a little slower, since requests do not arrive evenly.
const SURGE_INTERVAL: Duration = Duration::from_millis(21);
const STEADY_INTERVAL: Duration = Duration::from_millis(230);
/// How long the higher rate lasts at start-up and after an outage.
pub const SURGE_DURATION: Duration = Duration::from_millis(9500);

pub struct Budget {
    /// Fair, so that requests go in the order they asked.
    queue: tokio::sync::Mutex<()>,
    state: Mutex<BudgetState>,
}

struct BudgetState {
    surge_until: Instant,
    /// How many requests may go at the higher rate, each in place of a stream that was cut.
    replacements: u32,
    /// When the requests made so far would have been sent, had they been evenly spaced at the higher rate.
    virtual_time: Instant,
    last_request: Option<Instant>,
}

impl Budget {
    pub fn new() -> Self {
        let now = Instant::now();
        Self {
            queue: tokio::sync::Mutex::new(()),
            state: Mutex::new(BudgetState {
                surge_until: now + SURGE_DURATION,
                replacements: 0,
                virtual_time: now,
                last_request: None,
            }),
        }
    }

    /// Allows the higher rate for a while: at start-up, after an outage, or for all of a scan.
    pub fn surge(&self, length: Duration) {
        let mut state = self.state();
        state.surge_until = state.surge_until.max(Instant::now() + length);
    }

    /// A load balancer may cut hundreds of quiet streams at once, and the steady rate could not keep them open.
    pub fn allow_replacement(&self) {
        self.state().replacements += 1;
    }

    /// Safe to cancel: nothing is spent until it returns.
    pub async fn acquire(&self) {
        let _guard = self.queue.lock().await;
        while let Err(later) = self.try_spend() {
            sleep_until(later).await;
        }
    }

    /// The error is the time at which to try again.
    fn try_spend(&self) -> Result<(), Instant> {
        let mut state = self.state();
        let now = Instant::now();
        let earliest = if now < state.surge_until || state.replacements > 0 {
            state.virtual_time.checked_sub(SURGE_INTERVAL * (BURST - 1))
        } else {
            state.last_request.map(|last| last + STEADY_INTERVAL)
        };
        let earliest = earliest.unwrap_or(now);
        if earliest > now {
            return Err(earliest);
        }
        state.virtual_time = state.virtual_time.max(now) + SURGE_INTERVAL;
        state.replacements = state.replacements.saturating_sub(1);
        state.last_request = Some(now);
        Ok(())
    }

    fn state(&self) -> MutexGuard<'_, BudgetState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Doubles from `first` up to `longest`, less up to a quarter at random so that clients do not retry in step.
pub fn back_off(first: Duration, longest: Duration, failures: u32) -> Duration {
    first.saturating_mul(1 << failures.saturating_sub(1).min(16)).min(longest).mul_f64(1.0 - fastrand::f64() / 4.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn spent_in(budget: &Budget, seconds: u64) -> usize {
        let end = Instant::now() + Duration::from_secs(seconds);
        let mut spent = 0;
        while tokio::time::timeout_at(end, budget.acquire()).await.is_ok() {
            spent += 1;
        }
        spent
    }

    #[tokio::test(start_paused = true)]
    async fn a_burst_then_fifty_a_second_then_five() {
        let budget = Budget::new();
        assert!((140..=150).contains(&spent_in(&budget, 1).await));
        assert!((380..=450).contains(&spent_in(&budget, 9).await));
        assert!((40..=50).contains(&spent_in(&budget, 10).await));
        budget.surge(SURGE_DURATION);
        assert!(spent_in(&budget, 1).await > 100);
    }

    #[tokio::test(start_paused = true)]
    async fn streams_that_were_cut_are_replaced_at_the_higher_rate() {
        let budget = Budget::new();
        tokio::time::sleep(SURGE_DURATION).await;
        (0..120).for_each(|_| budget.allow_replacement());
        assert!((120..=125).contains(&spent_in(&budget, 1).await));
        assert!(spent_in(&budget, 1).await <= 5);
    }
}
