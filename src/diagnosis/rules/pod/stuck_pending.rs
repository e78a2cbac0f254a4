//! A pod that takes too long to start, though its status gives no reason.

use chrono::TimeDelta;

use crate::{
    diagnosis::{
        context::PodContext,
        finding::{Facts, Finding, RuleId, Severity, Source, Standing},
        rule::{Check, Rule},
        title,
    },
    model::{Pod, State},
    time,
};

pub static RULE: Rule = Rule {
    id: RuleId("stuck-pending"),
    summary: "5 min pending, 1 min if the kubelet says what it lacks, or 30 s if no scheduler has answered",
    check: Check::Pod(check),
};

/// With the kubelet already saying what it lacks, there is no need to wait for the full limit.
const BLOCKED_FOR: TimeDelta = TimeDelta::minutes(1);

/// A scheduler answers within a second, even if only to say that no node fits.
const SCHEDULED_WITHIN: TimeDelta = TimeDelta::seconds(30);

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
    let warnings = cluster
        .state
        .events
        .about(&pod.id)
        .into_iter()
        .filter(|event| event.warning && event.reason != "FailedScheduling");
    // The kubelet's own time-out comes again and again, and says less than whatever it was waiting for.
    let blocker = warnings.min_by_key(|event| event.message.ends_with("timed out waiting for the condition"));
    let is_overdue = !waited.is_zero() && !cluster.is_in_grace(pod.created, cluster.thresholds.stuck_pending);
    let is_unanswered = is_untouched(pod) && waited > SCHEDULED_WITHIN;
    if !is_overdue && !is_unanswered && waited < BLOCKED_FOR {
        return None;
    }
    // It may only be slow, unless it waits for something that is at fault.
    let is_early =
        !is_overdue && !is_unanswered && (blocker.is_none() || cluster.is_in_grace(pod.created, BLOCKED_FOR));
    let severity = if is_early || not_scheduled == "SchedulingGated" {
        Severity::Info
    } else if is_overdue && blocker.is_some() {
        Severity::Critical
    } else {
        Severity::Warning
    };
    let status = &pod.columns.status;
    let title = match blocker {
        Some(event) => format!("stuck pending: {}", title::excerpt(&event.message)),
        None if is_unanswered => "stuck pending, with no answer from a scheduler".to_owned(),
        None => format!("stuck pending in {status}"),
    };
    let mut finding = target.finding(RULE.id, severity, title);
    finding.explain(&format!("The pod was created {} ago and has not started.", time::brief(waited)));
    if not_scheduled == "SchedulingGated" {
        finding.explain("Its spec.schedulingGates hold it until their owner lets it go.");
    }
    finding.facts = Facts::Pending { is_unanswered };
    if is_early {
        finding.standing = Standing::IfLinked;
    }
    finding.seen(pod.created);
    finding.quote(Source::Status, pod.created, format!("phase Pending, status {status}"));
    target.suggest_describe(&mut finding);
    if let Some(event) = blocker {
        let is_about_volume = matches!(event.reason.as_str(), "FailedAttachVolume" | "FailedMount" | "FailedMapVolume");
        finding.distinguish_by(if is_about_volume { "volume" } else { &event.reason });
        finding.seen(event.last_seen);
        if event.message.starts_with("Multi-Attach error") {
            finding
                .explain("A ReadWriteOnce volume serves one node at a time, and a pod on another node still has it.");
            finding.remedy = Some("Delete that pod. For a Deployment, set spec.strategy.type to Recreate.".to_owned());
        }
        target.add_status_signature(&mut finding, &event.reason, &event.message);
    }
    Some(finding)
}

/// Neither a scheduler nor a kubelet has written to it.
fn is_untouched(pod: &Pod) -> bool {
    pod.node.is_none()
        && pod.conditions.is_empty()
        && pod.containers.iter().all(|container| container.state == State::Unreported)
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
