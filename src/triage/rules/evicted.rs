//! A pod that its node evicted, refused or shut down.

use super::{Patient, world};
use crate::{
    model::Pod,
    triage::{Finding, Severity, Source},
};

pub(super) fn check(patient: &Patient<'_>, pod: &Pod) -> Option<Finding> {
    if !pod.has_failed() || pod.reason.is_empty() {
        return None;
    }
    let site = patient.whole();
    let ends = pod.containers.iter().flat_map(|container| container.terminations().map(|end| end.finished));
    let time = pod.conditions.iter().map(|condition| condition.since).chain(ends).max().flatten().or(pod.created);
    let is_orderly = matches!(pod.reason.as_str(), "Terminated" | "Shutdown" | "NodeShutdown");
    let severity = Severity::warning_if(!is_orderly && site.world.is_within(time, site.world.thresholds.crash_window));
    let (label, explanation) = match pod.reason.as_str() {
        "Evicted" => (
            "evicted",
            "The kubelet evicted the pod. The dead pod stays as a record; its owner, if it has one, makes another.",
        ),
        reason => (reason, "The kubelet refused or ended the pod. Its owner, if it has one, makes another."),
    };
    let first_sentence = pod.message.split(". ").next().unwrap_or_default();
    let mut finding = site.finding(
        "evicted",
        severity,
        world::gist(format!("{label}: {first_sentence}").trim_end_matches([':', ' '])),
    );
    finding.explain(explanation);
    finding.seen(time);
    finding.quote(Source::Status, time, format!("{}: {}", pod.reason, pod.message));
    site.suggest_describe(&mut finding);
    site.suggest(&mut finding, "oc describe node {node}");
    site.annotate_status(&mut finding, &pod.reason, &pod.message);
    Some(finding)
}
