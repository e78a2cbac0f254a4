//! `scan --for` and `scan --until-upgraded`: watches until the time is up, or the upgrade is over.

use std::time::Duration;

use color_eyre::Result;
use tokio::{
    signal::unix::{SignalKind, signal},
    time::{Instant, interval, sleep},
};

use crate::{
    cli::{args::ScanArgs, intake::Intake, warn},
    diagnosis::{Severity, Upgrade, UpgradeState},
    model::{ConnectionState, Gap, GapSubject, Name, Observation},
    session::Session,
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
            () = &mut time_up, if intake.session.store().coverage().is_settled() => break,
            _ = ticks.tick() => {
                intake.diagnose()?;
                let session = &intake.session;
                if scan.until_upgraded && session.store().coverage().is_settled() {
                    upgrade.update(session);
                    if upgrade.is_over(session) {
                        break;
                    }
                }
            }
            Some(observation) = intake.next() => {
                intake.take(observation);
            }
        }
    }
    intake.diagnose()?;
    let session = &mut intake.session;
    if !session.store().coverage().is_settled() {
        session
            .observe(Observation::Gap(Name::default(), Gap::new(GapSubject::StillLoading, "the scan was interrupted")));
    }
    Ok(())
}

#[derive(Default)]
struct UpgradeWait {
    passing_since: Option<Instant>,
    last_printed: String,
}

impl UpgradeWait {
    fn update(&mut self, session: &Session) {
        let status = describe(session);
        if status != self.last_printed {
            warn(&status);
            self.last_printed = status;
        }
        if has_upgrade_passed(session) {
            self.passing_since.get_or_insert_with(Instant::now);
        } else {
            self.passing_since = None;
        }
    }

    fn is_over(&self, session: &Session) -> bool {
        self.passing_since
            .is_some_and(|since| session.store().coverage().gaps().is_empty() || since.elapsed() > GAP_GRACE_PERIOD)
    }
}

/// Every upgrade is complete, and nothing is critical.
pub fn has_upgrade_passed(session: &Session) -> bool {
    let states = || {
        session.store().coverage().clusters().filter_map(|(scope, _)| {
            Upgrade::headline(session.diagnosis().upgrades.iter().filter(|upgrade| upgrade.cluster == scope.cluster))
                .map(|upgrade| upgrade.state)
        })
    };
    // What is known of a cluster that is disconnected may be stale.
    let is_current = session.store().coverage().clusters().all(|(scope, connection)| {
        *connection == ConnectionState::Live
            || session.diagnosis().upgrades.iter().all(|upgrade| upgrade.cluster != scope.cluster)
    });
    is_current
        && states().max() == Some(UpgradeState::Complete)
        && session.diagnosis().findings.iter().all(|finding| finding.severity < Severity::Critical)
}

/// A pipeline's log should show what it was waiting for.
fn describe(session: &Session) -> String {
    let Some(upgrade) =
        Upgrade::headline(&session.diagnosis().upgrades).filter(|upgrade| upgrade.state != UpgradeState::None)
    else {
        return "waiting for an upgrade to begin".to_owned();
    };
    let critical = session.diagnosis().findings.iter().find(|finding| finding.severity == Severity::Critical);
    let blocker = upgrade.blocked_by.first().and_then(|id| session.diagnosis().finding(id)).or(critical);
    let blocker = blocker.map(|finding| format!("; see {} in {}", finding.id, finding.place())).unwrap_or_default();
    format!("{} {}: {}{blocker}", upgrade.name, upgrade.versions(), upgrade.state.word())
}
