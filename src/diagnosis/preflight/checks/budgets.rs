//! Disruption budgets that would block a drain.

use crate::{
    diagnosis::{
        context::ClusterContext,
        finding::RuleId,
        preflight::inspection::{Check, Inspection},
    },
    kinds::workloads::DISRUPTION_BUDGET,
    model::{
        Detail, Kind, Lead, Pod, Relation, Resource,
        api::{Budget, BudgetStatus, Controller, Selector},
    },
    text,
};

pub static CHECK: Check = Check {
    id: RuleId("preflight-budget"),
    name: "disruption budgets",
    summary: "A PodDisruptionBudget that has pods and allows no disruption, and two that select the same pods",
    passed: "none would block a drain",
    skipped: "a single-node cluster is not drained",
    run,
};

fn run(inspection: &mut Inspection<'_>) {
    if inspection.cluster.is_never_drained() {
        return;
    }
    let cluster = inspection.cluster;
    let budgets = inspection.all(&DISRUPTION_BUDGET);
    for neighbours in budgets.chunk_by(|a, b| a.id.namespace == b.id.namespace) {
        overlapping(inspection, neighbours);
    }
    for budget in budgets.into_iter().filter(|budget| blocks_drain(budget) && !has_only_finished_pods(cluster, budget))
    {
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

fn selector_of(budget: &Resource) -> Option<&Selector> {
    budget.body::<Budget>()?.spec.selector.as_ref()
}

/// The API server refuses to evict a pod that has two budgets, whatever they allow.
fn overlapping(inspection: &mut Inspection<'_>, neighbours: &[&Resource]) {
    let [first, _, ..] = neighbours else { return };
    let (cluster, namespace) = (inspection.cluster, &first.id.namespace);
    let workloads =
        cluster.workloads_in(namespace).into_iter().filter(|own| !own.body().is_some_and(Controller::wants_no_pods));
    // A drain leaves the pods of a DaemonSet where they are.
    for workload in workloads.filter(|workload| workload.id.kind != Kind::DAEMON_SET) {
        let Some(template) = workload.template() else { continue };
        let selects =
            |budget: &&&Resource| selector_of(budget).is_some_and(|own| own.selects(&template.metadata.labels));
        let mut own = neighbours.iter().filter(selects);
        if let Some((one, another)) = own.next().zip(own.next()) {
            let why = format!(
                "The API server evicts no pod that has two budgets, so a drain stops at those of {}.",
                workload.id
            );
            let finding = inspection.hazard(&another.id, "", &why, "Delete one of them, or narrow its selector.");
            finding.title = format!(
                "PodDisruptionBudgets {namespace}/{} and {} select the same pods",
                another.id.name, one.id.name
            );
            finding.distinguish_by(&one.id.name);
        }
    }
}

/// A pod that has finished is evicted whatever its budget says.
fn has_only_finished_pods(cluster: &ClusterContext<'_>, budget: &Resource) -> bool {
    let has_none_healthy = budget.body::<Budget>().is_some_and(|body| body.status.current_healthy == Some(0));
    let Some(selector) = selector_of(budget).filter(|_| has_none_healthy) else { return false };
    let is_its = |pod: &&Pod| pod.template.as_ref().is_some_and(|own| selector.selects(&own.metadata.labels));
    let namespace = &budget.id.namespace;
    let has_finished = cluster.follow(Lead::labelled(Kind::POD, namespace, selector))
        && cluster.succeeded_pods_in(namespace).any(|pod| is_its(&pod));
    has_finished && cluster.pods_in(namespace).find(is_its).is_none()
}

fn blocks_drain(budget: &Resource) -> bool {
    // KubeVirt answers the eviction by migrating the machine.
    let guards_machine = budget.targets(Relation::OwnedBy).any(|owner| owner.kind.name() == "VirtualMachineInstance");
    // Its controller expects no pods of one whose pods it cannot count, as when they have no owner.
    let is_uncounted = budget.condition("DisruptionAllowed").is_some_and(|allowed| allowed.reason == "SyncFailed");
    let has_pods = budget.body::<Budget>().is_none_or(|body| {
        let BudgetStatus { disruptions_allowed, expected_pods, current_healthy } = body.status;
        let is_empty = expected_pods == Some(0) && current_healthy.unwrap_or(0) == 0 && !is_uncounted;
        disruptions_allowed.is_some() && !is_empty && !body.protects_no_pod()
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
            (budget(0, 1, 0), "PodDisruptionBudget ns/db allows no disruption, so it blocks a drain"),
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

    #[test]
    fn two_budgets_for_one_workload_block_a_drain_and_one_for_a_finished_job_does_not() {
        let budget = |app: &str, status| json!({"spec": {"selector": {"matchLabels": {"app": app}}}, "status": status});
        let (roomy, spent) = (
            json!({"disruptionsAllowed": 1}),
            json!({"disruptionsAllowed": 0, "currentHealthy": 0, "expectedPods": 1}),
        );
        let mut cluster = Cluster::fully_read();
        cluster.pod(&with(server("job"), &json!({"status": {"phase": "Succeeded"}}))).resource(
            &DISRUPTION_BUDGET,
            "ns/job",
            &budget("job", &spent),
        );
        cluster
            .workload("db", 3, &json!({}))
            .resource(&DISRUPTION_BUDGET, "ns/a", &budget("db", &roomy))
            .preflight("budget", &["passed"]);
        cluster.resource(&DISRUPTION_BUDGET, "ns/b", &budget("db", &roomy));
        cluster.preflight("budget", &["PodDisruptionBudgets ns/b and a select the same pods"]);
    }
}
