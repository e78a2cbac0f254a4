//! `scan --for` and `scan --until-upgraded`: watches until the time is up, or the upgrade is over.

use std::time::Duration;

use color_eyre::Result;
use tokio::{
    signal::unix::{SignalKind, signal},
    time::{Instant, interval, sleep},
};

use crate::{
    cli::{args::ScanArgs, intake::Intake, warn},
    model::ConnectionState,
    triage::{Severity, Triage, Upgrade, UpgradeState},
};

/// How long gaps may take to close once the upgrade has passed. New pods' logs are a gap until they have been read,
/// which is not worth failing a pipeline for.
const GAP_GRACE_PERIOD: Duration = Duration::from_secs(15);

/// An interrupt ends the wait as time running out does.
pub async fn watch(intake: &mut Intake, scan: &ScanArgs) -> Result<()> {
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let time_up = sleep(scan.duration.unwrap_or(Duration::MAX));
    tokio::pin!(time_up);
    let mut ticks = interval(Duration::from_millis(500));
    let mut upgrade = UpgradeWait::default();
    loop {
        tokio::select! {
            biased;
            _ = interrupt.recv() => break,
            _ = terminate.recv() => break,
            // However short the time, everything is read once.
            () = &mut time_up, if intake.triage.coverage().is_settled() => break,
            _ = ticks.tick() => {
                intake.judge()?;
                let triage = &intake.triage;
                if scan.until_upgraded && triage.coverage().is_settled() {
                    upgrade.update(triage);
                    if upgrade.is_over(triage) {
                        break;
                    }
                }
            }
            Some(observation) = intake.next() => {
                intake.take(observation);
            }
        }
    }
    intake.judge()?;
    let triage = &mut intake.triage;
    if !triage.coverage().is_settled() {
        triage.give_up("the scan was interrupted");
    }
    Ok(())
}

#[derive(Default)]
struct UpgradeWait {
    passing_since: Option<Instant>,
    last_printed: String,
}

impl UpgradeWait {
    fn update(&mut self, triage: &Triage) {
        let status = describe(triage);
        if status != self.last_printed {
            warn(&status);
            self.last_printed = status;
        }
        if has_upgrade_passed(triage) {
            self.passing_since.get_or_insert_with(Instant::now);
        } else {
            self.passing_since = None;
        }
    }

    fn is_over(&self, triage: &Triage) -> bool {
        self.passing_since
            .is_some_and(|since| triage.coverage().gaps().is_empty() || since.elapsed() > GAP_GRACE_PERIOD)
    }
}

/// Every upgrade is complete, and nothing is critical.
pub fn has_upgrade_passed(triage: &Triage) -> bool {
    let states = || {
        triage.coverage().clusters().filter_map(|(scope, _)| {
            Upgrade::headline(triage.upgrades().iter().filter(|upgrade| upgrade.cluster == scope.cluster))
                .map(|upgrade| upgrade.state)
        })
    };
    // What is known of a cluster that is disconnected may be stale.
    let is_current = triage.coverage().clusters().all(|(scope, connection)| {
        *connection == ConnectionState::Live || triage.upgrades().iter().all(|upgrade| upgrade.cluster != scope.cluster)
    });
    is_current
        && states().max() == Some(UpgradeState::Complete)
        && triage.findings().iter().all(|finding| finding.severity < Severity::Critical)
}

/// A pipeline's log should show what it was waiting for.
fn describe(triage: &Triage) -> String {
    let Some(upgrade) = Upgrade::headline(triage.upgrades()).filter(|upgrade| upgrade.state != UpgradeState::None)
    else {
        return "waiting for an upgrade to begin".to_owned();
    };
    let critical = triage.findings().iter().find(|finding| finding.severity == Severity::Critical);
    let blocker = upgrade.blocked_by.first().and_then(|id| triage.finding(id)).or(critical);
    let blocker = blocker.map(|finding| format!("; see {} in {}", finding.id, finding.place())).unwrap_or_default();
    format!("{} {}: {}{blocker}", upgrade.name, upgrade.versions(), upgrade.state.word())
}
