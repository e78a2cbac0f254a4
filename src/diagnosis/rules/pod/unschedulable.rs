//! A pod that fits on no node.

use super::constraints;
use crate::{
    analysis::pattern,
    diagnosis::{
        context::PodContext,
        finding::{Facts, Finding, RuleId, Severity, SharedCause, Source},
        rule::{Check, Rule},
        title,
    },
};

pub static RULE: Rule = Rule {
    id: RuleId("unschedulable"),
    summary: "A pod that no node takes, with the scheduler's reasons",
    check: Check::Pod(check),
};

const LABEL: &str = "unschedulable: ";

/// Why the scheduler passed over some nodes, the most telling first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Obstacle {
    Other,
    Cordon,
    /// The pod's siblings are there already.
    AntiAffinity,
    NodeSelector,
    /// The nodes are kept for the control plane, or for another role.
    RoleTaint,
}

fn check(&PodContext { target, pod, .. }: &PodContext<'_>) -> Option<Finding> {
    let condition = pod.condition("PodScheduled")?;
    if condition.reason != "Unschedulable" || pod.deletion.is_some() {
        return None;
    }
    let since = condition.since.or(pod.created);
    let is_overdue = target.cluster.age(since) > target.cluster.thresholds.stuck_pending;
    let events = target.cluster.state.events.about(&pod.id);
    let awaits_node = events.iter().any(|event| matches!(event.reason.as_str(), "TriggeredScaleUp" | "Nominated"));
    let severity = if is_overdue { Severity::Critical } else { Severity::warning_if(!awaits_node) };
    // What follows the first sentence is about preemption, and only repeats it.
    let reasons = condition.message.split(". ").next().unwrap_or_default();
    let mut finding = target.finding(RULE.id, severity, format!("{LABEL}{}", main_reasons(reasons)));
    finding.distinguish_by(&pattern::mask(reasons));
    finding.facts = Facts::Unschedulable {
        only_for_cordon: is_only_for_cordon(reasons) && !constraints::is_every_node_cordoned(target.cluster),
    };
    finding.explain("The scheduler has found no node that the pod fits on.");
    if awaits_node {
        finding.explain("An autoscaler has asked for a new one.");
    }
    let is_excluded = constraints::explain(target.cluster, pod, reasons, &mut finding);
    finding.share_cause(match scarcest(reasons).filter(|_| !is_excluded) {
        Some(resource) => {
            let title = format!("{LABEL}no node has enough unreserved {resource}");
            SharedCause::certain(RULE.id.0, [resource, &constraints::node_choice(pod)], title)
        }
        None => SharedCause::likely(RULE.id.0, [reasons, &finding.explanation], finding.title.clone()),
    });
    finding.seen(since);
    finding.quote(Source::Status, since, format!("PodScheduled=False: {}", condition.message));
    target.suggest_describe(&mut finding);
    target.suggest(&mut finding, "oc get nodes -o wide");
    if let Some(hit) = target.recognise(&condition.reason, &condition.message, Some("PodScheduled=False")) {
        target.add_signature(&mut finding, &hit);
    }
    Some(finding)
}

/// The resource that the most nodes lack.
fn scarcest(reasons: &str) -> Option<&str> {
    let shortages = reasons.split_once(": ")?.1.trim_end_matches('.').split(", ").filter_map(|reason| {
        let (nodes, what) = reason.split_once(' ')?;
        let resource = if what == "Too many pods" { "room for pods" } else { what.strip_prefix("Insufficient ")? };
        Some((nodes.parse::<u32>().ok()?, resource))
    });
    shortages.max().map(|(_, resource)| resource)
}

/// If the whole list is too long for a title, the nodes that were never meant for the pod are left out.
fn main_reasons(reasons: &str) -> String {
    let reasons = reasons.trim_end_matches('.');
    let Some((_, list)) = reasons.split_once(": ").filter(|_| reasons.len() > title::LIMIT - LABEL.len()) else {
        return reasons.to_owned();
    };
    let list = list.replace(", that the pod didn't tolerate", "");
    let mut ranked: Vec<_> = list.split(", ").collect();
    ranked.sort_by_key(|reason| obstacle(reason));
    while ranked.len() > 1 && ranked.join(", ").len() > title::LIMIT - LABEL.len() {
        ranked.pop();
    }
    ranked.join(", ")
}

/// The scheduler gives only the first obstacle of each node. Whatever keeps the pod off the others, such as a lack of
/// memory, may keep it off the cordoned one too.
fn is_only_for_cordon(reasons: &str) -> bool {
    let list = reasons.split_once(": ").map_or(reasons, |(_, list)| list);
    let obstacles: Vec<_> = list.split(", ").map(obstacle).collect();
    // Anti-affinity is checked after the selector, so it shows that some node does match that.
    let fits_some_node = obstacles.contains(&Obstacle::AntiAffinity);
    obstacles.contains(&Obstacle::Cordon)
        && !obstacles.contains(&Obstacle::Other)
        && (fits_some_node || !obstacles.contains(&Obstacle::NodeSelector))
}

fn obstacle(reason: &str) -> Obstacle {
    if reason.contains("were unschedulable") {
        Obstacle::Cordon
    } else if reason.contains("anti-affinity rules") {
        Obstacle::AntiAffinity
    } else if reason.contains("taint {node-role.kubernetes.io/") {
        Obstacle::RoleTaint
    } else if reason.contains("node affinity/selector") {
        Obstacle::NodeSelector
    } else {
        Obstacle::Other
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn an_unschedulable_pod_gives_the_schedulers_reason() {
        let condition = json!({"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": "0/3 nodes are available: 3 Insufficient cpu. preemption: no"});
        let mut cluster = Cluster::new();
        cluster.pod(&with(
            pending_pod(json!({})),
            &json!({"spec": {"nodeName": null}, "status": {"conditions": [condition]}}),
        ));
        cluster.expect(&["warning web: unschedulable: 0/3 nodes are available: 3 Insufficient cpu"]);
        cluster.at(301).expect(&["critical web: unschedulable: 0/3 nodes are available: 3 Insufficient cpu"]);
    }
}
