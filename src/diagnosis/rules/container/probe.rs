//! Failing probes: a container that the kubelet killed, or one that runs and is not ready.

use chrono::TimeDelta;

use super::probe_spec;
use crate::{
    diagnosis::{
        context::{ContainerContext, Exit, ExitCause, event_text},
        finding::{Facts, Finding, RuleId, Severity, Source, Standing},
        rule::{Check, Rule},
        title,
    },
    model::{Event, Role, State},
    time,
};

pub static RULE: Rule = Rule {
    id: RuleId("probe"),
    summary: "A kill by a liveness or startup probe; 1 min of failing readiness probes, or 10 s if the probe is wrong; 5 min of running unready",
    check: Check::Container(check),
};

/// Most programs fail a probe or two while they start.
const FAILURES_THAT_MATTER: u32 = 3;
const START_UP: TimeDelta = TimeDelta::seconds(10);
const SLOW_START: TimeDelta = TimeDelta::minutes(1);

fn check(container: &ContainerContext<'_>) -> Vec<Finding> {
    let kills = container.exits.iter().filter_map(|exit| killed(container, exit));
    let mut findings: Vec<_> = kills.chain(unready(container)).collect();
    for finding in &mut findings {
        finding.distinguish_by(container.target.container.as_deref().unwrap_or_default());
    }
    findings
}

fn killed(container: &ContainerContext<'_>, exit: &Exit<'_>) -> Option<Finding> {
    let ExitCause::Probe(killing) = exit.cause else { return None };
    let target = &container.target;
    let probe = if killing.message.contains("startup") { "Startup" } else { "Liveness" };
    let failure = target.events("Unhealthy").find(|event| event.message.starts_with(probe));
    let probe = probe.to_lowercase();
    let title = failure.map_or_else(|| format!("{probe} probe failed"), failure_title);
    let mut finding = target.finding(RULE.id, Severity::Info, title);
    finding.explain(&format!("The kubelet killed it because its {probe} probe kept failing."));
    probe_spec::explain(target, &mut finding, failure, Some(exit.end));
    finding.quote(Source::Event, killing.last_seen, event_text(killing));
    container.add_exit(&mut finding, exit);
    Some(finding)
}

fn unready(container: &ContainerContext<'_>) -> Option<Finding> {
    let target = &container.target;
    let status = container.wanted_status()?;
    let State::Running { started, instance } = &status.state else { return None };
    // While one container keeps exiting, it is no surprise that the pod's containers are not ready.
    if status.ready || !matches!(status.role, Role::Regular | Role::Sidecar) || container.pod_has_container_down {
        return None;
    }
    let since = target.pod()?.condition("Ready").and_then(|ready| ready.since).max(*started);
    let unready_for = target.cluster.age(since);
    let failure = target.events("Unhealthy").find(|event| event.last_seen >= *started);
    let keeps_failing =
        failure.is_some_and(|event| event.count >= FAILURES_THAT_MATTER && !event.message.starts_with("Startup"));
    let is_overdue = since.is_some()
        && unready_for > START_UP
        && !target.cluster.is_in_grace(since, target.cluster.thresholds.stuck_pending);
    if !is_overdue && (!keeps_failing || unready_for < START_UP) {
        return None;
    }
    let severity = if is_overdue { Severity::Critical } else { Severity::Warning };
    let title = failure.map_or_else(|| "running but not ready".to_owned(), failure_title);
    let mut finding = target.finding(RULE.id, severity, title);
    finding.explain(&format!(
        "It has been running without being ready for {}, so it gets no traffic.",
        time::brief(unready_for)
    ));
    probe_spec::explain(target, &mut finding, failure, None);
    // A probe that is itself wrong cannot come right.
    if !matches!(finding.facts, Facts::Probe { is_misaimed: true, .. }) && target.cluster.is_in_grace(since, SLOW_START)
    {
        finding.severity = Severity::Info;
        finding.standing = Standing::IfLinked;
    }
    finding.seen(since);
    finding.quote(Source::Status, since, format!("container {} is running and not ready", status.name));
    if let Some(event) = failure {
        finding.count = event.count.into();
        finding.seen(event.last_seen);
    }
    target.suggest_describe(&mut finding);
    target.suggest_logs(&mut finding, instance);
    Some(finding)
}

fn failure_title(event: &Event) -> String {
    let (probe, answer) = event.message.split_once(':').unwrap_or((&event.message, ""));
    format!("{}: {}", probe.to_lowercase(), title::excerpt(answer))
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn a_readiness_probe_matters_only_while_it_keeps_failing() {
        let mut cluster = Cluster::new();
        cluster.pod(&pod("web-0", with(running("run", 0), &json!({"ready": false})))).at(30);
        cluster.event("Pod/web-0", "Unhealthy", "Readiness probe failed: HTTP 503", 2, 20).expect(&[]);
        cluster
            .event("Pod/web-0", "Unhealthy", "Readiness probe failed: HTTP 503", 3, 30)
            .expect(&[])
            .at(61)
            .expect(&["warning web: readiness probe failed: HTTP 503"]);
        cluster.pod(&pod("web-0", running("run", 0))).expect(&[]);
    }

    #[test]
    fn a_kill_by_a_probe_is_put_down_to_the_probe() {
        let mut cluster = Cluster::new();
        cluster.at(60).pod(&pod("web-0", restarted(3, 137, 30, 60))).last_words("web-0", 59, "no such host");
        cluster.event("Pod/web-0", "Unhealthy", "Liveness probe failed: HTTP 500", 9, 58).event(
            "Pod/web-0",
            "Killing",
            "Container app failed liveness probe",
            3,
            58,
        );
        cluster.expect(&["critical web: crash loop: liveness probe failed: HTTP 500"]);
    }

    #[test]
    fn the_error_that_an_unready_container_keeps_logging_is_the_cause_unless_it_is_older() {
        let title_with_errors_from = |first: i64| {
            let unready = with(running("run", -9000), &json!({"ready": false}));
            let since =
                json!({"status": {"conditions": [{"type": "Ready", "status": "False", "lastTransitionTime": at(0)}]}});
            let mut cluster = Cluster::new();
            cluster.at(900).pod(&with(pod("web-0", unready), &since));
            for second in (first..900).step_by(10) {
                cluster.log("web-0", "run", second, UNKNOWN_ERROR);
            }
            cluster.worst().title.clone()
        };
        assert_eq!(
            [0, -3000].map(title_with_errors_from),
            ["repeated error: ledger 41 is out of balance", "running but not ready"]
        );
    }
}
