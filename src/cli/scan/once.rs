//! Reads a source until everything in it has been seen once.

use std::time::{Duration, Instant};

use crate::{source::Feed, triage::Triage};

/// A scan that is over sooner shows no progress at all.
const PROGRESS_DELAY: Duration = Duration::from_secs(1);
const PROGRESS_INTERVAL: Duration = Duration::from_millis(200);

pub async fn read(mut feed: Feed, triage: &mut Triage, shows_progress: bool) {
    let progress = Some(super::progress_bar("reading logs")).filter(|bar| shows_progress && !bar.is_hidden());
    let mut next_update = Instant::now() + PROGRESS_DELAY;
    while !triage.coverage().is_settled()
        && let Some(observation) = feed.next().await
    {
        triage.observe(observation);
        if let Some(progress) =
            progress.as_ref().filter(|_| !triage.coverage().is_offline() && Instant::now() >= next_update)
        {
            next_update = Instant::now() + PROGRESS_INTERVAL;
            let logs = triage.coverage().log_counts();
            progress.set_length(logs.total() as u64);
            progress.set_position((logs.total() - logs.queued) as u64);
        }
    }
    progress.inspect(indicatif::ProgressBar::finish_and_clear);
    triage.judge();
}
