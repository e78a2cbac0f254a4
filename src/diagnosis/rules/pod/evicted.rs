//! A pod that its node evicted, refused or shut down.

use chrono::TimeDelta;

use crate::{
    analysis::pattern,
    diagnosis::{
        context::{FindingTarget, PodContext},
        finding::{Facts, Finding, RuleId, Severity, SharedCause, Source},
        rule::{Check, Rule},
        title,
    },
    model::Pod,
};

pub static RULE: Rule = Rule {
    id: RuleId("evicted"),
    summary: "A pod that its node evicted, refused or shut down",
    check: Check::Pod(check),
};

/// The dead pod stays until someone deletes it.
const WARNING_FOR: TimeDelta = TimeDelta::hours(24);
const MANY_EVICTIONS: usize = 3;

fn check(&PodContext { target, pod, .. }: &PodContext<'_>) -> Option<Finding> {
    if !pod.was_ended_by_kubelet() {
        return None;
    }
    let ends = pod.containers.iter().flat_map(|container| container.terminations().map(|end| end.finished));
    let time = pod.conditions.iter().map(|condition| condition.since).chain(ends).max().flatten().or(pod.created);
    let is_orderly = matches!(pod.reason.as_str(), "Terminated" | "Shutdown" | "NodeShutdown");
    let severity = Severity::warning_if(!is_orderly && target.cluster.is_within(time, WARNING_FOR));
    let (label, explanation) = match pod.reason.as_str() {
        "Evicted" => (
            "evicted",
            "The kubelet evicted the pod. The dead pod stays as a record; its owner, if it has one, makes another.",
        ),
        reason => (reason, "The kubelet refused or ended the pod. Its owner, if it has one, makes another."),
    };
    let first_sentence = pod.message.split(". ").next().unwrap_or_default();
    let mut finding = target.finding(RULE.id, severity, format!("{label}: {}", title::excerpt(first_sentence)));
    finding.distinguish_by(&format!("{} {}", pod.reason, pattern::mask(first_sentence.trim_end_matches('.'))));
    finding.facts = Facts::Evicted;
    if !broke_own_limit(pod) {
        finding.share_cause(SharedCause::likely(
            RULE.id.0,
            [pod.reason.as_str(), first_sentence],
            finding.title.clone(),
        ));
    }
    if is_over(target, pod) {
        finding.recover();
    }
    finding.explain(explanation);
    finding.seen(time);
    finding.quote(Source::Status, time, format!("{}: {}", pod.reason, pod.message));
    target.suggest_describe(&mut finding);
    target.suggest(&mut finding, "oc describe node {node}");
    target.add_status_signature(&mut finding, &pod.reason, &pod.message);
    Some(finding)
}

/// Another pod runs in its place, and there is no sign that this one will be evicted too.
fn is_over(target: &FindingTarget<'_>, pod: &Pod) -> bool {
    let cluster = target.cluster;
    let node = pod.node.as_ref().and_then(|name| cluster.state.node(name).found());
    let is_node_short = node.is_some_and(|history| !history.node.problems.is_empty());
    let evictions = target.workload_pods().filter(|other| other.reason == "Evicted").count();
    let is_replaced = target.workload_pods().any(|other| other.is_well()) && cluster.is_workload_well(&pod.owner());
    is_replaced && !is_node_short && !broke_own_limit(pod) && evictions < MANY_EVICTIONS
}

fn broke_own_limit(pod: &Pod) -> bool {
    pod.message.contains("exceed") && pod.message.contains(" limit")
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn an_eviction_is_one_row_and_not_also_an_exit() {
        let patch = json!({"status": {"phase": "Failed", "reason": "Evicted", "message": "The node was low on resource: memory. Threshold quantity: 1"}});
        Cluster::new()
            .pod(&with(pod("web-0", json!({"state": ended("old", 137, 0, 0)})), &patch))
            .expect(&["warning web: evicted: The node was low on resource: memory"]);
    }

    #[test]
    fn an_eviction_is_over_once_the_pod_is_replaced_unless_it_broke_its_own_limit() {
        for (message, is_over) in
            [("The node was low on resource: memory.", true), ("Pod usage exceeds the total limit.", false)]
        {
            let evicted = json!({"status": {"phase": "Failed", "reason": "Evicted", "message": message}});
            let mut cluster = Cluster::new();
            cluster.pod(&with(old_pod("web-0"), &evicted)).pod(&old_pod("web-1"));
            assert_eq!((cluster.worst().is_recovered(), cluster.worst().severity.is_loud()), (is_over, !is_over));
        }
    }
}
