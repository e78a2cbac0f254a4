//! Reads a source until everything in it has been seen once.

use std::time::{Duration, Instant};

use color_eyre::Result;
use indicatif::ProgressBar;

use crate::cli::intake::Intake;

/// A scan that is over sooner shows no progress at all.
const PROGRESS_DELAY: Duration = Duration::from_secs(1);
const PROGRESS_INTERVAL: Duration = Duration::from_millis(200);

pub async fn read(intake: &mut Intake, progress: ProgressBar) -> Result<()> {
    let shows_progress = !progress.is_hidden();
    let mut next_update = Instant::now() + PROGRESS_DELAY;
    while !intake.session.store().coverage().is_read()
        && let Some(observation) = intake.next().await
    {
        intake.take(observation);
        if shows_progress && Instant::now() >= next_update {
            next_update = Instant::now() + PROGRESS_INTERVAL;
            update(&progress, intake);
        }
    }
    progress.finish_and_clear();
    intake.diagnose()
}

fn update(progress: &ProgressBar, intake: &Intake) {
    let coverage = intake.session.store().coverage();
    let logs = coverage.log_counts();
    let (done, all, unit) = match coverage.progress() {
        Some(percent) => (percent.into(), 100, "%"),
        None if coverage.is_from_files() || coverage.playback().is_some() => return,
        None => (logs.total() - logs.queued, logs.total(), "logs"),
    };
    progress.set_length(all as u64);
    progress.set_position(done as u64);
    progress.set_message(unit);
}
