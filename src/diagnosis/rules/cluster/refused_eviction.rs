//! The pod that a late drain cannot evict, where its budget was not read and only the drain's log tells of it.

use super::node_update::BUDGET_REMEDY;
use crate::{
    diagnosis::{
        context::{Clue, FindingTarget, SymptomContext},
        finding::{Certainty, Facts, Finding, NodeTrouble, RuleId, Source},
        rule::{Check, Rule},
    },
    model::{Kind, ObjectRef},
    text,
};

pub static RULE: Rule = Rule {
    id: RuleId("refused-eviction"),
    summary: "A pod that a late drain cannot evict, by the drain's log, where its budget was not read",
    check: Check::Cause(|symptom| check(symptom).into_iter().collect()),
};

fn check(symptom: &SymptomContext<'_>) -> Option<Clue> {
    let SymptomContext { cluster, finding, .. } = *symptom;
    let node = &cluster.state.nodes.get(&finding.root.name).filter(|_| finding.root.kind == Kind::NODE)?.node;
    let is_late = match finding.facts {
        Facts::Node(NodeTrouble::UpdateFailed) => node.software.has_failed_to_drain(),
        Facts::Node(NodeTrouble::Draining) => finding.severity.is_loud(),
        _ => false,
    };
    if !is_late {
        return None;
    }
    let is_recent = |other: &&Finding| cluster.is_within(other.last_seen, cluster.thresholds.rate_window);
    let mut refusals: Vec<_> =
        symptom.all.iter().filter(is_recent).filter_map(|other| Some((refused_pod(other)?, other))).collect();
    // The log does not say which node a pod is on.
    let is_elsewhere = |id: &ObjectRef| {
        cluster.pods_in(&id.namespace).any(|pod| pod.id.name == id.name && pod.node.as_ref() != Some(&node.id.name))
    };
    refusals.retain(|(pod, _)| !is_elsewhere(pod));
    refusals.sort_by_key(|(_, refusal)| refusal.first_seen);
    let (pod, refusal) = refusals.first()?;

    let pods = text::listed(refusals.iter().map(|(pod, _)| format!("{}/{}", pod.namespace, pod.name)));
    let target = FindingTarget::of_object(cluster, pod);
    let mut cause = target.cause(RULE.id, format!("a disruption budget blocks the drain: it cannot evict {pods}"));
    cause.explain("The drain's log says so. The budget itself was not read.");
    cause.remedy = Some(BUDGET_REMEDY.to_owned());
    target.suggest(&mut cause, "oc get poddisruptionbudgets -n {namespace}");
    if let Some(line) = refusal.evidence.last() {
        cause.quote(Source::Log, line.time, line.text.clone());
    }
    Some(Clue::fault(cause, Certainty::Likely, "its drain keeps trying to evict that pod"))
}

fn refused_pod(finding: &Finding) -> Option<ObjectRef> {
    let hit = finding.hit.as_ref().filter(|hit| hit.includes("eviction-refused"))?;
    Some(finding.root.neighbour(Kind::POD, hit.capture("evicted_in")?, hit.capture("evicted")?))
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn refused_evictions_are_routine_until_the_drain_has_failed() {
        let line = "E0102 15:04:05.000000 1 a.go:1] error when evicting pods/\"db-0\" -n \"shop\" (will retry after 5s): \
            Cannot evict pod as it would violate the pod's disruption budget.\n";
        let mut cluster = Cluster::new();
        cluster.at(100).pod(&old_pod("drainer-0")).log("drainer-0", "run", 90, &line.repeat(40));
        cluster.node(&machine("a", "worker", ["Working", "old", "new"], "")).expect(&[]);
        cluster
            .node(&machine("a", "worker", ["Degraded", "old", "new"], "failed to drain node: a after 1 hour"))
            .shows(expect![[r#"
                Pod/db-0: a disruption budget blocks the drain: it cannot evict shop/db-0
                  Node/a (likely): node a failed to drain within 1 hour
            "#]]);
    }
}
