//! Reads a source until everything in it has been seen once.

use std::time::{Duration, Instant};

use color_eyre::Result;

use crate::cli::intake::Intake;

/// A scan that is over sooner shows no progress at all.
const PROGRESS_DELAY: Duration = Duration::from_secs(1);
const PROGRESS_INTERVAL: Duration = Duration::from_millis(200);

pub async fn read(intake: &mut Intake, shows_progress: bool) -> Result<()> {
    let progress = Some(super::progress_bar("reading")).filter(|bar| shows_progress && !bar.is_hidden());
    let mut next_update = Instant::now() + PROGRESS_DELAY;
    while !intake.triage.coverage().is_read()
        && let Some(observation) = intake.next().await
    {
        intake.take(observation);
        if let Some(progress) = progress.as_ref().filter(|_| Instant::now() >= next_update) {
            next_update = Instant::now() + PROGRESS_INTERVAL;
            let (coverage, logs) = (intake.triage.coverage(), intake.triage.coverage().log_counts());
            let (done, all, unit) = match coverage.progress {
                Some(percent) => (percent.into(), 100, "%"),
                None if coverage.is_from_files() || coverage.playback.is_some() => continue,
                None => (logs.total() - logs.queued, logs.total(), "logs"),
            };
            progress.set_length(all as u64);
            progress.set_position(done as u64);
            progress.set_message(unit);
        }
    }
    progress.inspect(indicatif::ProgressBar::finish_and_clear);
    intake.judge()
}
