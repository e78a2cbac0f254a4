//! Failing probes: a running container that is not ready, or one that the kubelet killed.

use chrono::TimeDelta;

use super::{Site, world};
use crate::{
    model::{Container, Event, Role, State, Termination},
    time,
    triage::{Finding, Severity, Source},
};

/// Most programs fail a probe or two while they start.
const FAILURES_THAT_MATTER: u32 = 3;
const START_UP: TimeDelta = TimeDelta::seconds(10);

pub(super) fn check(site: &Site<'_>, container: &Container) -> Option<Finding> {
    let State::Running { started, .. } = container.state else { return None };
    if container.ready || !matches!(container.role, Role::Regular | Role::Sidecar) {
        return None;
    }
    let since = site.pod()?.condition("Ready").and_then(|ready| ready.since).max(started);
    let unready_for = site.world.age(since);
    let failure = site.events("Unhealthy").find(|event| event.last_seen >= started);
    let is_failing = failure
        .is_some_and(|event| event.count >= FAILURES_THAT_MATTER && !event.message.starts_with("Startup"))
        && unready_for >= START_UP;
    let severity = match (unready_for > site.world.thresholds.stuck_pending, is_failing) {
        (true, _) => Severity::Critical,
        (false, true) => Severity::Warning,
        (false, false) => return None,
    };
    let title = failure.map_or_else(|| "running but not ready".to_owned(), failure_title);
    let mut finding = site.finding("probe", severity, title);
    finding.explain(&format!(
        "It has been running without being ready for {}, so it gets no traffic.",
        time::brief(unready_for)
    ));
    finding.seen(since);
    finding.quote(Source::Status, since, format!("container {} is running and not ready", container.name));
    if let Some(event) = failure {
        finding.count = event.count.into();
        finding.seen(event.last_seen);
    }
    site.suggest_describe(&mut finding);
    site.suggest_logs(&mut finding, container.running_instance()?);
    Some(finding)
}

/// The cause of an exit that a liveness or startup probe brought about.
pub(super) fn kill(site: &Site<'_>, end: &Termination) -> Option<Finding> {
    // Repeats of an event are reported up to five minutes late, or not at all.
    let covers = |event: &&Event| {
        let began = event
            .first_seen
            .zip(end.finished)
            .is_none_or(|(first, finished)| first <= finished + TimeDelta::seconds(5));
        began && event.last_seen.zip(end.started).is_none_or(|(last, started)| last >= started - TimeDelta::minutes(10))
    };
    let killing = site.events("Killing").filter(covers).find(|event| event.message.contains(" probe"))?;
    let kind = if killing.message.contains("startup") { "Startup" } else { "Liveness" };
    let failure = site.events("Unhealthy").find(|event| event.message.starts_with(kind));
    let title = failure.map_or_else(|| format!("{} probe failed", kind.to_lowercase()), failure_title);
    let mut finding = site.finding("probe", Severity::Info, title);
    finding.explain(&format!("The kubelet killed it because its {} probe kept failing.", kind.to_lowercase()));
    finding.quote(Source::Event, killing.last_seen, world::event_text(killing));
    Some(finding)
}

fn failure_title(event: &Event) -> String {
    let (kind, rest) = event.message.split_once(' ').unwrap_or(("", &event.message));
    world::gist(format!("{} {rest}", kind.to_lowercase()).trim_end_matches([':', ' ']))
}
