//! `scan --for` and `scan --until-upgraded`: watches until the time is up, or the upgrade is over.

use std::time::Duration;

use color_eyre::Result;

use tokio::{
    signal::unix::{SignalKind, signal},
    time::{Instant, interval, sleep},
};

use crate::{
    cli::{args::ScanArgs, intake::Intake, warn},
    triage::{Severity, Triage, Upgrade, UpgradeState},
};

/// New pods' logs take a moment to have their turn, which is not worth failing a pipeline for.
const GAP_PATIENCE: Duration = Duration::from_secs(15);

/// Says whether the upgrade passed, if that was asked. An interrupt ends the wait as time running out does.
pub async fn watch(intake: &mut Intake, scan: &ScanArgs) -> Result<Option<bool>> {
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let time_up = sleep(scan.duration.unwrap_or(Duration::MAX));
    tokio::pin!(time_up);
    let mut rounds = interval(Duration::from_millis(500));
    let (mut passing_since, mut announced) = (None, String::new());
    loop {
        tokio::select! {
            biased;
            _ = interrupt.recv() => break,
            _ = terminate.recv() => break,
            // However short the time, everything is read once.
            () = &mut time_up, if intake.triage.coverage().is_settled() => break,
            _ = rounds.tick() => {
                intake.judge()?;
                let triage = &intake.triage;
                if scan.until_upgraded && triage.coverage().is_settled() {
                    let news = describe(triage);
                    if news != announced {
                        warn(&news);
                        announced = news;
                    }
                    passing_since = passing_since.or_else(|| Some(Instant::now())).filter(|_| has_passed(triage));
                    if passing_since.is_some_and(|since| triage.coverage().gaps().is_empty() || since.elapsed() > GAP_PATIENCE) {
                        break;
                    }
                }
            }
            Some(observation) = intake.next() => drop(intake.take(observation)),
        }
    }
    intake.judge()?;
    let triage = &mut intake.triage;
    if !triage.coverage().is_settled() {
        triage.give_up("the scan was interrupted");
    }
    Ok(scan.until_upgraded.then(|| has_passed(triage)))
}

fn has_passed(triage: &Triage) -> bool {
    let states = || {
        triage.coverage().clusters().filter_map(|(scope, _)| {
            Upgrade::headline(triage.upgrades().iter().filter(|chain| chain.cluster == scope.cluster))
                .map(|chain| chain.state)
        })
    };
    // What is known of a cluster that is away may be stale.
    let is_current = triage.coverage().clusters().all(|(scope, link)| {
        *link == crate::model::ConnectionState::Live
            || triage.upgrades().iter().all(|chain| chain.cluster != scope.cluster)
    });
    is_current
        && states().max() == Some(UpgradeState::Complete)
        && triage.findings().iter().all(|finding| finding.severity < Severity::Critical)
}

/// A pipeline's log should show what it was waiting for.
fn describe(triage: &Triage) -> String {
    let Some(chain) = Upgrade::headline(triage.upgrades()).filter(|chain| chain.state != UpgradeState::None) else {
        return "waiting for an upgrade to begin".to_owned();
    };
    let critical = triage.findings().iter().find(|finding| finding.severity == Severity::Critical);
    let obstacle = chain.blocked_by.first().and_then(|id| triage.finding(id)).or(critical);
    let obstacle = obstacle.map(|finding| format!("; see {} in {}", finding.id, finding.place())).unwrap_or_default();
    format!("{} {}: {}{obstacle}", chain.name, chain.versions(), chain.state.word())
}
