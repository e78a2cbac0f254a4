//! Nodes that are out of service already.

use crate::{
    diagnosis::{
        context::FindingTarget,
        finding::{RuleId, Severity, Source},
        preflight::inspection::{Check, Inspection},
        title,
    },
    model::{Kind, Lead, Node},
};

pub static CHECK: Check = Check {
    id: RuleId("preflight-node"),
    name: "nodes",
    summary: "A node that is not ready, is cordoned, is under pressure or has failed to take its config",
    passed: "all are ready and schedulable",
    skipped: "",
    run,
};

const HOLDS_OTHERS: &str =
    "Only a few nodes may be out at once, and this one counts, so the update of the others may wait for it.";

fn run(inspection: &mut Inspection<'_>) {
    let cluster = inspection.cluster;
    inspection.applies = true;
    inspection.examined = cluster.state.nodes.len();
    if cluster.state.nodes.is_empty() {
        inspection.lacks(&Kind::NODE, cluster.why_unread(&Lead::all(Kind::NODE, "")));
    }
    for history in cluster.state.nodes.values() {
        check(inspection, &history.node);
    }
}

fn check(inspection: &mut Inspection<'_>, node: &Node) {
    let target = FindingTarget::of_object(inspection.cluster, &node.id);
    let finding = if let Some(ready) = node.ready.as_ref().filter(|_| node.is_down()) {
        let finding = inspection.hazard(
            &node.id,
            "is not ready",
            HOLDS_OTHERS,
            "Bring it back, or delete it if its machine is gone.",
        );
        finding.title = title::starting_with(&finding.title, &ready.message);
        finding.severity = Severity::Critical;
        finding.seen(ready.since);
        finding.quote(Source::Status, ready.since, ready.to_string());
        finding
    } else if node.software.has_failed() {
        let why = "It would fail on the config of the new release too.";
        let finding =
            inspection.hazard(&node.id, "is degraded", why, "Repair what its machine config daemon complains of.");
        let reason = if node.software.has_failed_to_drain() { "it failed to drain" } else { &node.software.reason };
        finding.title = title::starting_with(&finding.title, reason);
        finding.quote(Source::Status, None, node.software.reason.to_string());
        finding
    } else if node.cordoned {
        let command = target.admin_command("uncordon {name}").unwrap_or_default();
        let remedy = format!("If the work on it is done, uncordon it. This changes the cluster: {command}");
        inspection.hazard(&node.id, "is cordoned", HOLDS_OTHERS, &remedy)
    } else if let Some(problem) = node.problems.first() {
        let why = "An upgrade pulls new images onto it, and moves the pods of other nodes to it.";
        let finding =
            inspection.hazard(&node.id, &format!("has {}", problem.kind), why, "Free up or repair what it lacks.");
        finding.quote(Source::Status, problem.since, problem.to_string());
        finding
    } else {
        return;
    };
    finding.next.clear();
    target.suggest(finding, "oc describe node {name}");
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn a_node_must_be_seen_to_be_ready_and_schedulable() {
        let mut cluster = Cluster::new();
        cluster.preflight("node", &["not checked"]).node(&json!({})).preflight("node", &["passed"]);
        for (node, title) in [
            (json!({"spec": {"unschedulable": true}}), "Node worker is cordoned"),
            (node_down(0), "Node worker is not ready: Kubelet stopped posting node status"),
            (conditions(&["Ready=True", "DiskPressure=True"]), "Node worker has DiskPressure"),
            (
                machine("worker", "worker", ["Degraded", "new", "new"], "a file has changed"),
                "Node worker is degraded: a file has changed",
            ),
        ] {
            cluster.node(&node).preflight("node", &[title]);
        }
    }
}
