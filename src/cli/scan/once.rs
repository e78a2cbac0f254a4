//! Reads a source until everything in it has been seen once.

use std::time::{Duration, Instant};

use color_eyre::Result;
use indicatif::ProgressBar;

use crate::cli::{intake::Intake, progress};

/// A scan that is over sooner shows no progress at all.
const PROGRESS_DELAY: Duration = Duration::from_secs(1);
const PROGRESS_INTERVAL: Duration = Duration::from_millis(200);

/// What one round reads may point further, as a CRD does to its Service, and that to its pods.
const LEAD_ROUNDS: usize = 5;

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
    follow_leads(intake).await
}

/// Diagnoses, and reads what the findings point to until they point to nothing new.
pub async fn follow_leads(intake: &mut Intake) -> Result<()> {
    intake.diagnose()?;
    for _ in 0..LEAD_ROUNDS {
        while intake.awaits_leads()
            && let Some(observation) = intake.next().await
        {
            intake.take(observation);
        }
        intake.diagnose()?;
    }
    Ok(())
}

fn update(bar: &ProgressBar, intake: &Intake) {
    let coverage = intake.session.store().coverage();
    let logs = coverage.log_counts();
    let (done, all, unit) = match coverage.progress() {
        Some(percent) => (percent.into(), 100, "%"),
        None if coverage.is_from_files() || coverage.playback().is_some() => return,
        None => (logs.total() - logs.queued, logs.total(), "logs"),
    };
    progress::show(bar, done, all, unit);
}
