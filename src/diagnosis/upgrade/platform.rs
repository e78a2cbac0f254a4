//! OpenShift itself: its operators, then each pool of machines, down to the budget that blocks a drain.

use std::cmp::Reverse;

use super::{
    draft::{Draft, RECENT, resource_step},
    model::{Progress, Step, UpgradeKind},
    pods::failing_pods,
};
use crate::{
    diagnosis::{
        context::ClusterContext,
        finding::{Facts, Finding},
    },
    kinds::openshift::{self, is_updating},
    model::{Detail, Node, Relation, Resource},
    store::NodeHistory,
};

pub fn draft(cluster: &ClusterContext<'_>, findings: &[&Finding]) -> Option<Draft> {
    let resources = &cluster.state.resources;
    let pools = || resources.all(&openshift::MACHINE_CONFIG_POOL);
    let pool_steps: Vec<_> = pools().map(|pool| pool_step(cluster, pool, findings)).collect();
    let mut draft = Draft::at_rest("OpenShift", UpgradeKind::Platform);
    draft.is_under_way = pools().any(|pool| is_updating(pool));
    let Some(version) = resources.all(&openshift::CLUSTER_VERSION).next() else {
        return if pool_steps.is_empty() { None } else { Some(Draft { steps: pool_steps, ..draft }) };
    };

    let (began, ended, is_unfinished) = match version.detail {
        Detail::Install { began, ended } => (began, ended, began.is_some() && ended.is_none()),
        // The update has been asked for, and is not in the history yet.
        _ => (None, None, version.current.is_some()),
    };
    let is_under_way = is_unfinished || version.is_true("Progressing");
    // A refused release is neither in the history nor desired.
    let is_refused = version.condition("ReleaseAccepted").is_some_and(|accepted| accepted.status == "False");
    draft.is_under_way |= is_under_way || is_refused;
    // Pools also update when their configuration changes, long after any upgrade.
    if is_under_way || cluster.age(ended) <= RECENT {
        draft.from = version.current.as_deref().map(str::to_owned);
    }
    draft.to = version.desired.as_deref().map(str::to_owned);
    draft.ended = ended.max(pools().filter_map(|pool| pool.condition("Updated")?.since).max());

    let operators = resources.all(&openshift::CLUSTER_OPERATOR);
    let mut children: Vec<_> = operators.map(|operator| operator_step(cluster, operator, version, findings)).collect();
    match children.iter_mut().find(|operator| &*operator.object.name == "machine-config") {
        Some(operator) => set_children(operator, pool_steps),
        None => children.extend(pool_steps),
    }
    children.sort_by_key(|child| Reverse(child.progress));
    let mut own = Step {
        from: draft.from.clone(),
        to: draft.to.clone(),
        since: began,
        until: ended,
        dates_upgrade: true,
        ..platform_step(cluster, version, !is_under_way)
    };
    set_children(&mut own, children);
    Some(Draft { steps: vec![own], ..draft })
}

/// A step is not done while one under it is active.
fn set_children(parent: &mut Step, children: Vec<Step>) {
    if !parent.progress.is_active() && children.iter().any(|child| child.progress.is_active()) {
        parent.progress = Progress::Running;
        parent.until = None;
    }
    parent.children.extend(children);
}

/// These have no phase, so their status comes from their conditions.
fn platform_step(cluster: &ClusterContext<'_>, resource: &Resource, is_done: bool) -> Step {
    let mut step =
        Step { time_limit: Some(cluster.thresholds.stuck_platform), ..resource_step(cluster, resource, is_done) };
    let activity = resource.condition("Progressing").or(resource.condition("Updating"));
    step.since = if step.progress == Progress::Done { None } else { activity.and_then(|activity| activity.since) };
    if step.progress == Progress::Failed {
        step.status =
            cluster.state.resources.failing(&resource.id).map(|failing| failing.condition.state()).unwrap_or_default();
    } else if let Some(activity) = activity {
        step.status = if activity.is_true() { activity.kind.clone() } else { String::new() };
        step.note.clone_from(&activity.message);
    }
    step
}

fn operator_step(cluster: &ClusterContext<'_>, operator: &Resource, version: &Resource, findings: &[&Finding]) -> Step {
    let is_behind = operator.current != version.desired;
    let mut step = platform_step(cluster, operator, !is_behind);
    step.to = version.desired.as_deref().map(str::to_owned);
    if is_behind {
        step.from = operator.current.as_deref().map(str::to_owned);
    }
    if step.progress == Progress::Running && !operator.is_true("Progressing") {
        step.hold();
    } else if step.progress != Progress::Done {
        for namespace in operator.targets(Relation::RunsIn) {
            step.children.extend(failing_pods(cluster, &namespace.name, None, findings));
        }
    }
    step
}

fn pool_step(cluster: &ClusterContext<'_>, pool: &Resource, findings: &[&Finding]) -> Step {
    let mut step = platform_step(cluster, pool, !is_updating(pool));
    if let Detail::Machines { updated, total } = pool.detail {
        step.status = format!("{updated} of {total} updated{}", if pool.is_true("Paused") { ", paused" } else { "" });
    }
    if step.progress == Progress::Done {
        return step;
    }
    for history in cluster.state.nodes.values().filter(|history| is_in(&history.node, pool)) {
        // Between two nodes, the last one's end is the latest progress.
        step.last_progress = step.last_progress.max(history.last_planned).max(history.ready_changed());
        if history.is_planned() {
            step.children.push(node_step(cluster, history, step.progress == Progress::Failed, findings));
        }
    }
    step
}

/// A rendered config is named `rendered-POOL-HASH`. A node that names none could be in any pool.
fn is_in(node: &Node, pool: &Resource) -> bool {
    let named = node.config.strip_prefix("rendered-").and_then(|rest| rest.rsplit_once('-'));
    named.is_none_or(|(name, _)| name == &*pool.id.name)
}

fn node_step(
    cluster: &ClusterContext<'_>,
    history: &NodeHistory,
    pool_has_failed: bool,
    findings: &[&Finding],
) -> Step {
    let node = &history.node;
    let mut step = Step {
        since: history.cordoned_since,
        time_limit: Some(cluster.thresholds.stuck_platform),
        ..Step::new(node.id.clone())
    };
    if node.is_down() {
        "not ready".clone_into(&mut step.status);
    } else {
        step.status = String::from(if node.cordoned { "draining" } else { "updating" });
        step.children.extend(cluster.state.drain_blockers(&node.id.name).map(|(budget, pod)| Step {
            status: "allows no eviction".to_owned(),
            note: format!("It protects the pod {}/{}.", pod.namespace, pod.name),
            ..Step::new(budget.id.clone())
        }));
    }
    // A drain that is still only info is the cause all the same, once its pool has given up on it.
    let is_drain_blocked = pool_has_failed && !step.children.is_empty();
    let about_it =
        findings.iter().filter(|finding| *finding.object() == node.id && !matches!(finding.facts, Facts::OverdueStep));
    let causes = about_it.filter(|finding| finding.severity.is_loud() || is_drain_blocked);
    Step { causes: causes.map(|finding| finding.exact_id().to_owned()).collect(), ..step }
}

#[cfg(test)]
mod tests {
    use crate::{
        kinds::{openshift, workloads},
        testing::*,
    };

    #[test]
    fn a_drain_that_was_first_seen_just_now_still_explains_a_pool_that_has_long_been_degraded() {
        let pool = conditions(&["Updating=True", "NodeDegraded=True : failed to drain node"]);
        let budget = json!({"spec": {"selector": {"matchLabels": {"app": "db"}}}, "status": {"disruptionsAllowed": 0}});
        let annotations = json!({"machineconfiguration.openshift.io/state": "Working"});
        let mut cluster = Cluster::new();
        cluster
            .at(3600)
            .resource(&openshift::MACHINE_CONFIG_POOL, "worker", &pool)
            .resource(&workloads::DISRUPTION_BUDGET, "db/quorum", &budget)
            .evictable("db/db-0", &json!({"app": "db"}))
            .node(&json!({"metadata": {"annotations": annotations}, "spec": {"unschedulable": true}}))
            .expect(&["warning worker: node worker is draining: PodDisruptionBudget db/quorum allows no eviction"]);
    }

    #[test]
    fn a_platform_upgrade_leads_down_to_the_budget_that_blocks_a_drain() {
        let mut cluster = Cluster::new();
        let history = json!([{"state": "Partial", "version": "4.15.2", "startedTime": at(0)}, {"state": "Completed", "version": "4.14.9"}]);
        let version =
            |lines| with(conditions(lines), &json!({"status": {"desired": {"version": "4.15.2"}, "history": history}}));
        let operator = |version: &str, lines| {
            with(conditions(lines), &json!({"status": {"versions": [{"name": "operator", "version": version}]}}))
        };
        let budget = |app: &str| json!({"spec": {"selector": {"matchLabels": {"app": app}}}, "status": {"disruptionsAllowed": 0}});
        cluster
            .resource(&openshift::CLUSTER_VERSION, "version", &version(&["Progressing=True"]))
            .resource(&openshift::CLUSTER_OPERATOR, "dns", &operator("4.15.2", &[]))
            .resource(&openshift::CLUSTER_OPERATOR, "machine-config", &operator("4.14.9", &["Progressing=True"]))
            .resource(&openshift::MACHINE_CONFIG_POOL, "master", &conditions(&["Updating=False"]))
            .resource(&openshift::MACHINE_CONFIG_POOL, "worker", &conditions(&["Updating=True"]))
            .resource(&workloads::DISRUPTION_BUDGET, "db/quorum", &budget("db"))
            .resource(&workloads::DISRUPTION_BUDGET, "db/unrelated", &budget("web"))
            .evictable("db/db-0", &json!({"app": "db"}));
        let annotations = json!({"machineconfiguration.openshift.io/state": "Working", "machineconfiguration.openshift.io/desiredConfig": "rendered-worker-9f"});
        cluster
            .node(&json!({"metadata": {"annotations": annotations}, "spec": {"unschedulable": true}}))
            .upgrade("progressing 4.14.9 → 4.15.2", &[]);
        assert_eq!(
            cluster.steps(),
            [
                "version running",
                " machine-config running",
                "  master done",
                "  worker running",
                "   worker running",
                "    quorum running",
                " dns done"
            ]
        );

        let title = "node worker is draining: PodDisruptionBudget db/quorum allows no eviction";
        cluster.at(16 * 60).upgrade("blocked 4.14.9 → 4.15.2", &[title]);
        cluster
            .resource(
                &openshift::MACHINE_CONFIG_POOL,
                "worker",
                &conditions(&["Updating=True", "NodeDegraded=True : failed to drain node"]),
            )
            .resource(
                &openshift::CLUSTER_VERSION,
                "version",
                &version(&["Progressing=True", "Failing=True X: Cluster operator machine-config is degraded"]),
            );
        cluster.expect(&[&format!("warning worker: {title}")]);
    }

    #[test]
    fn a_pools_progress_is_not_taken_from_the_nodes_of_another_cluster() {
        let ready_since = |second| json!({"status": {"conditions": [{"type": "Ready", "status": "True", "lastTransitionTime": at(second)}]}});
        let mut cluster = Cluster::new();
        cluster
            .resource(&openshift::MACHINE_CONFIG_POOL, "worker", &conditions(&["Updating=True"]))
            .node(&ready_since(0))
            .at(3000);
        cluster.switch_to("spoke").at(3000).node(&ready_since(2990));
        cluster.expect(&["warning worker: upgrade seems stuck: MachineConfigPool has been 0 of 0 updated for 50m"]);
    }
}
