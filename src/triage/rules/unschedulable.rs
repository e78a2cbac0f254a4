//! A pod that fits on no node.

use super::{Patient, world};
use crate::{
    model::Pod,
    triage::{Finding, Severity, Source},
};

pub(super) fn check(patient: &Patient<'_>, pod: &Pod) -> Option<Finding> {
    let condition = pod
        .condition("PodScheduled")
        .filter(|condition| condition.reason == "Unschedulable" && pod.deletion.is_none())?;
    let site = patient.whole();
    let since = condition.since.or(pod.created);
    let severity = if site.world.age(since) > site.world.thresholds.stuck_pending {
        Severity::Critical
    } else {
        Severity::Warning
    };
    // What follows the first sentence is about preemption, and only repeats it.
    let reasons = condition.message.split(". ").next().unwrap_or_default();
    let mut finding = site.finding("unschedulable", severity, format!("unschedulable: {}", world::gist(reasons)));
    finding.explain("The scheduler has found no node that the pod fits on.");
    finding.seen(since);
    finding.quote(Source::Status, since, format!("PodScheduled=False: {}", condition.message));
    site.suggest_describe(&mut finding);
    site.suggest(&mut finding, "oc get nodes -o wide");
    if let Some(hit) = site.recognise(&condition.reason, &condition.message, Some("PodScheduled=False")) {
        site.annotate(&mut finding, &hit);
    }
    Some(finding)
}
