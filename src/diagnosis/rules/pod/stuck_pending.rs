//! A pod that takes too long to start, though its status gives no reason.

use chrono::TimeDelta;

use crate::{
    diagnosis::{
        context::{PodContext, title_excerpt},
        finding::{Finding, RuleId, Severity, Source},
        rule::{Check, Rule},
    },
    time,
};

pub static RULE: Rule = Rule {
    id: RuleId("stuck-pending"),
    summary: "5 min pending, or 1 min if the kubelet says what it lacks",
    check: Check::Pod(check),
};

/// With the kubelet already saying what it lacks, there is no need to wait for the full limit.
const BLOCKED_FOR: TimeDelta = TimeDelta::minutes(1);

fn check(&PodContext { target, pod, has_container_down }: &PodContext<'_>) -> Option<Finding> {
    let not_scheduled = pod.condition("PodScheduled").map_or("", |condition| &condition.reason);
    let gives_reason = has_container_down
        || not_scheduled == "Unschedulable"
        || pod.containers.iter().any(|container| container.start_failure().is_some());
    if &*pod.phase != "Pending" || pod.deletion.is_some() || gives_reason {
        return None;
    }
    let cluster = target.cluster;
    let waited = cluster.age(pod.created);
    let blocker = cluster
        .state
        .events
        .about(&pod.id)
        .into_iter()
        .find(|event| event.warning && event.reason != "FailedScheduling");
    let is_overdue = waited > cluster.thresholds.stuck_pending;
    if !is_overdue && (blocker.is_none() || waited < BLOCKED_FOR) {
        return None;
    }
    let severity = if not_scheduled == "SchedulingGated" {
        Severity::Info
    } else if is_overdue && blocker.is_some() {
        Severity::Critical
    } else {
        Severity::Warning
    };
    let status = &pod.columns.status;
    let title = match blocker {
        Some(event) => format!("stuck pending: {}", title_excerpt(&event.message)),
        None => format!("stuck pending in {status}"),
    };
    let mut finding = target.finding(RULE.id, severity, title);
    finding.explain(&format!("The pod was created {} ago and has not started.", time::brief(waited)));
    finding.seen(pod.created);
    finding.quote(Source::Status, pod.created, format!("phase Pending, status {status}"));
    target.suggest_describe(&mut finding);
    if let Some(event) = blocker {
        let is_about_volume = matches!(event.reason.as_str(), "FailedAttachVolume" | "FailedMount" | "FailedMapVolume");
        finding.distinguish_by(if is_about_volume { "volume" } else { &event.reason });
        finding.seen(event.last_seen);
        target.add_status_signature(&mut finding, &event.reason, &event.message);
    }
    Some(finding)
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn a_pod_that_is_merely_starting_is_given_time() {
        let mut cluster = Cluster::new();
        cluster
            .pod(&pending_pod(waiting("ContainerCreating", "")))
            .at(200)
            .expect(&[])
            .at(301)
            .expect(&["warning web: stuck pending in ContainerCreating"]);
        cluster
            .event("Pod/web-0", "FailedMount", "configmap \"c\" not found", 9, 300)
            .expect(&["critical web: stuck pending: configmap \"c\" not found"]);
    }
}
