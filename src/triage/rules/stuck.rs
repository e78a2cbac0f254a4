//! A pod that takes too long to start or to go away.

use chrono::TimeDelta;

use super::{Patient, world};
use crate::{
    model::Pod,
    time,
    triage::{Finding, Severity, Source},
};

/// With the kubelet already saying what it lacks, there is no need to wait for the full limit.
const BLOCKED_FOR: TimeDelta = TimeDelta::minutes(1);

pub(super) fn pending(patient: &Patient<'_>, pod: &Pod) -> Option<Finding> {
    if &*pod.phase != "Pending" || pod.deletion.is_some() {
        return None;
    }
    let site = patient.whole();
    let waited = site.world.age(pod.created);
    let blocker =
        site.world.events.about(&pod.id).into_iter().find(|event| event.warning && event.reason != "FailedScheduling");
    let is_overdue = waited > site.world.thresholds.stuck_pending;
    if !is_overdue && (blocker.is_none() || waited < BLOCKED_FOR) {
        return None;
    }
    let status = &pod.columns.status;
    let severity = match status.as_str() {
        "SchedulingGated" => Severity::Info,
        _ if is_overdue && blocker.is_some() => Severity::Critical,
        _ => Severity::Warning,
    };
    let title = blocker.map_or_else(
        || format!("stuck pending in {status}"),
        |event| format!("stuck pending: {}", world::gist(&event.message)),
    );
    let mut finding = site.finding("stuck-pending", severity, title);
    finding.explain(&format!("The pod was created {} ago and has not started.", time::brief(waited)));
    finding.seen(pod.created);
    finding.seen(blocker.and_then(|event| event.last_seen));
    finding.quote(Source::Status, pod.created, format!("phase Pending, status {status}"));
    site.suggest_describe(&mut finding);
    if let Some(event) = blocker {
        site.annotate_status(&mut finding, &event.reason, &event.message);
    }
    Some(finding)
}

pub(super) fn terminating(patient: &Patient<'_>, pod: &Pod) -> Option<Finding> {
    let (asked, deadline) = pod.deletion?;
    let site = patient.whole();
    let overdue = site.world.now - deadline;
    if overdue <= site.world.thresholds.stuck_terminating {
        return None;
    }
    let (title, explanation) = if pod.finalizers.is_empty() {
        (
            "stuck terminating".to_owned(),
            "It has no finalizers, so the kubelet has probably not confirmed that its containers stopped.",
        )
    } else {
        (
            format!("stuck terminating: held by finalizer {}", world::gist(&pod.finalizers.join(", "))),
            "It stays until the controller that owns each finalizer removes it.",
        )
    };
    let mut finding = site.finding("stuck-terminating", Severity::Warning, title);
    finding.explain(&format!("Its grace period ended {} ago. {explanation}", time::brief(overdue)));
    finding.seen(Some(deadline));
    finding.quote(Source::Status, Some(asked), format!("deletion was due by {}", time::rfc3339(deadline)));
    site.suggest_describe(&mut finding);
    Some(finding)
}
