//! Disruption budgets that would block a drain.

use crate::{
    diagnosis::{
        finding::RuleId,
        preflight::inspection::{Check, Inspection},
    },
    kinds::workloads::DISRUPTION_BUDGET,
    model::{Detail, Relation, Resource, api::Budget},
    text,
};

pub static CHECK: Check = Check {
    id: RuleId("preflight-budget"),
    name: "disruption budgets",
    summary: "A PodDisruptionBudget that has pods and allows no disruption",
    passed: "none would block a drain",
    skipped: "a single-node cluster is not drained",
    run,
};

fn run(inspection: &mut Inspection<'_>) {
    if inspection.cluster.is_never_drained() {
        return;
    }
    for budget in inspection.all(&DISRUPTION_BUDGET).into_iter().filter(|budget| blocks_drain(budget)) {
        let status = budget.body::<Budget>().map(|body| &body.status);
        let (state, remedy) = match status.and_then(|status| status.current_healthy.zip(status.expected_pods)) {
            Some((healthy, expected)) if healthy < expected => (
                format!("allows no disruption, with {healthy} of {} ready", text::counted(expected as usize, "pod")),
                "Bring its other pods back to ready. Failing that, relax the budget.",
            ),
            _ => (
                "allows no disruption, so it blocks a drain".to_owned(),
                "Add a replica, or relax the budget so that one pod may be evicted.",
            ),
        };
        let why = "It will block the drain of any node that has one of its pods.";
        let title = format!("PodDisruptionBudget {}/{} {state}", budget.id.namespace, budget.id.name);
        inspection.hazard(&budget.id, "", why, remedy).title = title;
    }
}

fn blocks_drain(budget: &Resource) -> bool {
    // KubeVirt answers the eviction by migrating the machine.
    let guards_machine = budget.targets(Relation::OwnedBy).any(|owner| owner.kind.name() == "VirtualMachineInstance");
    let has_pods = budget.body::<Budget>().is_none_or(|body| {
        body.status.disruptions_allowed.is_some() && body.status.expected_pods != Some(0) && !body.protects_no_pod()
    });
    matches!(budget.detail, Detail::Budget { allowed: 0, .. }) && has_pods && !guards_machine
}

#[cfg(test)]
mod tests {
    use crate::{kinds::workloads::DISRUPTION_BUDGET, testing::*};

    #[test]
    fn only_a_budget_that_would_refuse_an_eviction_is_a_hazard() {
        let budget = |allowed, healthy, expected| json!({"spec": {"selector": {}}, "status": {"disruptionsAllowed": allowed, "currentHealthy": healthy, "expectedPods": expected}});
        let machine = json!({"metadata": {"ownerReferences": [{"apiVersion": "kubevirt.io/v1", "kind": "VirtualMachineInstance", "name": "vm"}]}});
        for (budget, expected) in [
            (budget(0, 1, 1), "PodDisruptionBudget ns/db allows no disruption, so it blocks a drain"),
            (budget(0, 2, 3), "PodDisruptionBudget ns/db allows no disruption, with 2 of 3 pods ready"),
            (budget(1, 3, 3), "passed"),
            (budget(0, 0, 0), "passed"),
            (with(budget(0, 0, 2), &json!({"spec": {"unhealthyPodEvictionPolicy": "AlwaysAllow"}})), "passed"),
            (with(budget(0, 1, 1), &machine), "passed"),
        ] {
            Cluster::fully_read().resource(&DISRUPTION_BUDGET, "ns/db", &budget).preflight("budget", &[expected]);
        }
    }

    #[test]
    fn budgets_that_were_not_read_have_not_passed_and_a_single_node_needs_none() {
        let single = json!({"metadata": {"annotations": {"machineconfiguration.openshift.io/controlPlaneTopology": "SingleReplica"}}});
        Cluster::new().preflight("budget", &["not checked"]).node(&single).preflight("budget", &["skipped"]);
    }
}
