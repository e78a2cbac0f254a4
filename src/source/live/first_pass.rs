//! The timing of the first pass, in which everything in scope is read once.

use std::time::Duration;

use tokio::time::Instant;

use super::options::Options;

/// A run that does not follow gives up during an outage that lasts longer than this.
const OUTAGE_LIMIT: Duration = Duration::from_secs(15);
/// How long logs have the request budget to themselves once pods are listed.
const LOGS_HEAD_START: Duration = Duration::from_millis(1500);

/// For each set of them.
pub const TIME_FOR_LEADS: Duration = Duration::from_secs(10);

pub struct FirstPass {
    deadline: Instant,
    waits_out_outages: bool,
    server_last_up: Instant,
    pods_listed_at: Option<Instant>,
    is_over: bool,
}

impl FirstPass {
    pub fn begin(options: &Options) -> Self {
        let now = Instant::now();
        Self {
            deadline: now + options.limits.first_pass,
            waits_out_outages: options.follow,
            server_last_up: now,
            pods_listed_at: None,
            is_over: false,
        }
    }

    pub fn mark_server_up(&mut self) {
        self.server_last_up = Instant::now();
    }

    /// Only the first call counts.
    pub fn mark_pods_listed(&mut self) {
        self.pods_listed_at.get_or_insert_with(Instant::now);
    }

    pub fn logs_have_had_head_start(&self) -> bool {
        self.pods_listed_at.is_some_and(|time| time.elapsed() > LOGS_HEAD_START)
    }

    pub fn is_out_of_time(&self) -> bool {
        Instant::now() >= self.deadline || (!self.waits_out_outages && self.server_last_up.elapsed() > OUTAGE_LIMIT)
    }

    pub fn is_over(&self) -> bool {
        self.is_over
    }

    /// A single pass goes on to read the leads of what it has found.
    pub fn resume(&mut self) {
        self.is_over = false;
        self.deadline = Instant::now() + TIME_FOR_LEADS;
    }

    pub fn end(&mut self) {
        self.is_over = true;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn an_outage_ends_a_single_pass_early_and_the_deadline_ends_any() {
        let single = FirstPass::begin(&Options::default());
        let followed = FirstPass::begin(&Options { follow: true, ..Options::default() });
        tokio::time::advance(OUTAGE_LIMIT * 2).await;
        assert!(single.is_out_of_time() && !followed.is_out_of_time());
        tokio::time::advance(Options::default().limits.first_pass).await;
        assert!(followed.is_out_of_time());
    }
}
