//! `scan --for` and `scan --until-upgraded`: watches until the time is up, or the upgrade is over.

use std::{collections::HashSet, time::Duration};

use color_eyre::Result;
use tokio::{
    signal::unix::{SignalKind, signal},
    time::{Instant, interval, sleep},
};

use crate::{
    cli::{intake::Intake, warn},
    diagnosis::{Finding, Severity, Trend, Upgrade, UpgradeState},
    model::{ConnectionState, Gap, GapSubject, Name, Observation},
    session::Session,
};

/// How long an upgrade must stay complete. A hub says so for a moment before it replaces its Deployments, and watches
/// take a while to catch up after an outage. New pods' logs are read in this time too.
const TIME_TO_CONFIRM: Duration = Duration::from_secs(15);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Upgraded,
    /// The time ran out, or the wait was interrupted.
    Stopped,
}

pub async fn watch(intake: &mut Intake, duration: Option<Duration>, until_upgraded: bool) -> Result<Ending> {
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let time_up = sleep(duration.unwrap_or(Duration::MAX));
    tokio::pin!(time_up);
    let mut ticks = interval(Duration::from_millis(500));
    let mut upgrade = UpgradeWait::default();
    let ending = loop {
        let is_settled = intake.session.store().coverage().is_settled();
        // However short the time, everything is read once, and an upgrade that looks complete is confirmed.
        let may_end = is_settled && (!until_upgraded || upgrade.is_waiting());
        tokio::select! {
            biased;
            _ = interrupt.recv() => break Ending::Stopped,
            _ = terminate.recv() => break Ending::Stopped,
            () = &mut time_up, if may_end => break Ending::Stopped,
            _ = ticks.tick() => {
                intake.diagnose()?;
                if until_upgraded && is_settled && upgrade.update(&intake.session) {
                    break Ending::Upgraded;
                }
            }
            Some(observation) = intake.next() => {
                intake.take(observation);
            }
        }
    };
    intake.diagnose()?;
    let session = &mut intake.session;
    if !session.store().coverage().is_settled() {
        session
            .observe(Observation::Gap(Name::default(), Gap::new(GapSubject::StillLoading, "the scan was interrupted")));
    }
    Ok(ending)
}

#[derive(Default)]
struct UpgradeWait {
    passing_since: Option<Instant>,
    /// The cluster, name and new version of each upgrade that was seen under way.
    watched: HashSet<(Name, String, Option<String>)>,
    /// `None` until it has been looked at.
    last_printed: Option<String>,
}

impl UpgradeWait {
    fn is_waiting(&self) -> bool {
        self.last_printed.is_some() && self.passing_since.is_none()
    }

    /// Returns whether the end of the upgrade is confirmed.
    fn update(&mut self, session: &Session) -> bool {
        let status = describe(session);
        if self.last_printed.as_ref() != Some(&status) {
            warn(&status);
            self.last_printed = Some(status);
        }
        let under_way = session.diagnosis().upgrades.iter().filter(|upgrade| upgrade.has_begun());
        self.watched
            .extend(under_way.map(|upgrade| (upgrade.cluster.clone(), upgrade.name.clone(), upgrade.to.clone())));
        if !self.has_passed(session) {
            self.passing_since = None;
            return false;
        }
        let since = self.passing_since.get_or_insert_with(Instant::now);
        since.elapsed() >= TIME_TO_CONFIRM
    }

    /// Every upgrade is complete, and nothing is critical.
    fn has_passed(&self, session: &Session) -> bool {
        let mut states = Vec::new();
        for (scope, connection) in session.store().coverage().clusters() {
            let own = session.diagnosis().upgrades.iter().filter(|upgrade| upgrade.cluster == scope.cluster);
            let own = own.map(|upgrade| (upgrade, self.state_of(upgrade)));
            let Some((upgrade, state)) = own.min_by_key(|(upgrade, state)| upgrade.rank_in(*state)) else { continue };
            // What is known of a cluster that is disconnected may be stale.
            if *connection != ConnectionState::Live || state != UpgradeState::None && upgrade.is_partly_read {
                return false;
            }
            states.push(state);
        }
        states.into_iter().max() == Some(UpgradeState::Complete) && critical(session).is_none()
    }

    /// With manual approval, the end of one upgrade may at once be followed by a plan for the next.
    fn state_of(&self, upgrade: &Upgrade) -> UpgradeState {
        let follows_watched =
            self.watched.contains(&(upgrade.cluster.clone(), upgrade.name.clone(), upgrade.from.clone()));
        if upgrade.awaits_approval() && follows_watched { UpgradeState::Complete } else { upgrade.state }
    }
}

/// One that the baseline had too is not the upgrade's doing.
fn critical(session: &Session) -> Option<&Finding> {
    let mut findings = session.diagnosis().findings.iter();
    findings.find(|finding| finding.severity == Severity::Critical && finding.trend != Some(Trend::Unchanged))
}

/// A pipeline's log should show what it was waiting for.
fn describe(session: &Session) -> String {
    if session.store().coverage().clusters().all(|(_, connection)| connection.is_down()) {
        return "waiting for the API server to come back".to_owned();
    }
    let Some(upgrade) =
        Upgrade::headline(&session.diagnosis().upgrades).filter(|upgrade| upgrade.state != UpgradeState::None)
    else {
        return "waiting for an upgrade to begin".to_owned();
    };
    let blocker = upgrade.blocked_by.first().and_then(|id| session.diagnosis().finding(id)).or(critical(session));
    let remark = match blocker {
        Some(finding) => format!("; see {} in {}", finding.id, finding.place()),
        None if upgrade.is_partly_read => "; its last steps cannot be read, so its end cannot be told".to_owned(),
        None => String::new(),
    };
    format!("{} {}: {}{remark}", upgrade.name, upgrade.versions(), upgrade.status())
}
