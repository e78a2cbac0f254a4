//! The pools of machines. Each gets a new config late in an update, and then takes its nodes through it.

use super::{
    completion::Part,
    draft::{self, RECENT, platform_step},
    estimate,
    model::{Progress, Step},
    nodes::{PoolNodes, has_config},
    update::Update,
};
use crate::{
    diagnosis::{context::ClusterContext, finding::Finding},
    kinds::openshift::{self, CONTROL_PLANE_POOL, MACHINE_CONFIG_OPERATOR, MACHINE_CONFIG_POOL},
    model::{Detail, Node, Resource, Time, api::Pool},
    store::NodeHistory,
};

pub struct PoolDraft {
    pub step: Step,
    pub part: Part,
    pub is_control_plane: bool,
    /// It is updating, or an update cannot end because it is paused.
    pub is_open: bool,
    /// It is behind because of the latest update of OpenShift, and not of a later change to its config.
    pub is_of_update: bool,
}

/// What it means that a pool is paused.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pause {
    /// It has no update to apply.
    Idle,
    /// Its nodes will be left out of what is under way, or lack a change to their config.
    LeavesNodesOut,
    /// The update can go no further.
    HoldsUpdate,
}

pub fn drafts(cluster: &ClusterContext<'_>, update: Option<&Update<'_>>, findings: &[&Finding]) -> Vec<PoolDraft> {
    let pools: Vec<_> = cluster.held(&MACHINE_CONFIG_POOL, "").collect();
    let mut drafts: Vec<_> = pools.iter().map(|pool| draft(cluster, update, pool, &pools, findings)).collect();
    drafts.sort_by_key(|pool| !pool.is_control_plane);
    drafts
}

/// `None` unless it is paused and has nodes.
pub fn pause(cluster: &ClusterContext<'_>, pool: &Resource) -> Option<Pause> {
    if !pool.is_paused() || counts(pool).1 == 0 {
        return None;
    }
    let update = Update::latest(cluster);
    let is_under_way = update.as_ref().is_some_and(|update| update.is_under_way);
    let is_all_that_is_left = if is_under_way {
        is_control_plane(pool) && openshift::is_behind(pool)
    } else {
        update.is_some_and(|update| is_of_update(cluster, &update, pool))
            && !cluster.held(&MACHINE_CONFIG_POOL, "").any(openshift::is_updating)
    };
    Some(if is_all_that_is_left {
        Pause::HoldsUpdate
    } else if is_under_way || openshift::is_behind(pool) {
        Pause::LeavesNodesOut
    } else {
        Pause::Idle
    })
}

fn draft(
    cluster: &ClusterContext<'_>,
    update: Option<&Update<'_>>,
    pool: &Resource,
    all: &[&Resource],
    findings: &[&Finding],
) -> PoolDraft {
    let (mut updated, total) = counts(pool);
    let awaits_config = total > 0 && update.is_some_and(|update| awaits_config(cluster, update, pool));
    let holds_update = pause(cluster, pool) == Some(Pause::HoldsUpdate);
    let is_done = !awaits_config && !openshift::is_behind(pool);
    let mut step = platform_step(cluster, pool, is_done);
    if step.progress == Progress::Running && !openshift::is_updating(pool) {
        step.progress = if holds_update { Progress::Stuck } else { Progress::Queued };
        step.since = None;
    }

    let name = if is_control_plane(pool) { "control plane nodes".to_owned() } else { format!("pool {}", pool.id.name) };
    if step.progress == Progress::Done {
        step.until = updated_at(pool);
    } else {
        let members: Vec<_> = cluster.state.nodes.values().filter(|history| is_in(&history.node, pool, all)).collect();
        step.last_progress = last_progress(cluster, &members, step.since, updated);
        step.children = PoolNodes { cluster, pool, pool_step: &step, awaits_config, findings }.steps(&members);
        // The pool's own count lags, and takes in nodes that have only just joined.
        if members.len() == total && members.iter().any(|history| !history.node.software.current_config.is_empty()) {
            updated = members.iter().filter(|history| has_config(&history.node, pool)).count();
        }
    }
    let done = if awaits_config { 0 } else { updated };
    let mut part = Part { done, total, ..draft::part(name, &step.children, |node| &node.status) };
    if step.progress == Progress::Running {
        part.remaining = estimate::at_same_pace(done, total, cluster.age(step.since));
    } else if pool.is_paused() && !is_done {
        "paused".clone_into(&mut part.status);
    }
    step.status = format!("{} updated{}", part.count(), if pool.is_paused() { ", paused" } else { "" });
    PoolDraft {
        step,
        part,
        is_control_plane: is_control_plane(pool),
        is_open: holds_update || openshift::is_updating(pool),
        is_of_update: update.is_some_and(|update| is_of_update(cluster, update, pool)),
    }
}

fn is_control_plane(pool: &Resource) -> bool {
    &*pool.id.name == CONTROL_PLANE_POOL
}

/// How many of its nodes it says are updated, and how many it has.
fn counts(pool: &Resource) -> (usize, usize) {
    if let Detail::Machines { updated, total } = pool.detail { (updated as usize, total as usize) } else { (0, 0) }
}

fn updated_at(pool: &Resource) -> Option<Time> {
    pool.condition("Updated").filter(|updated| updated.is_true())?.since
}

fn is_of_update(cluster: &ClusterContext<'_>, update: &Update<'_>, pool: &Resource) -> bool {
    let behind_since = pool.condition("Updated").and_then(|updated| updated.since);
    let may_be_of_it = behind_since <= update.ended || cluster.age(update.ended) <= RECENT;
    openshift::is_behind(pool) && update.from.is_some() && may_be_of_it
}

/// Until the last operator has its turn, a pool says that all of its nodes are updated.
fn awaits_config(cluster: &ClusterContext<'_>, update: &Update<'_>, pool: &Resource) -> bool {
    if !update.is_under_way || update.from.is_none() || openshift::is_behind(pool) {
        return false;
    }
    let operator = cluster.state.resources.get(&cluster.id(openshift::CLUSTER_OPERATOR, "", MACHINE_CONFIG_OPERATOR));
    let turn_began = match operator {
        Some(operator) if update.has_reached(operator) => return false,
        Some(operator) => operator.condition("Progressing").filter(|own| own.is_true()).and_then(|own| own.since),
        None => update.began,
    };
    !turn_began.zip(updated_at(pool)).is_some_and(|(began, updated)| (began..=cluster.now).contains(&updated))
}

/// When the last node was done. With no nodes to tell, each that is updated is taken to have used its full time.
fn last_progress(
    cluster: &ClusterContext<'_>,
    members: &[&NodeHistory],
    began: Option<Time>,
    updated: usize,
) -> Option<Time> {
    if members.is_empty() {
        return began?.checked_add_signed(cluster.thresholds.planned_reboot.checked_mul(updated.try_into().ok()?)?);
    }
    let is_back = |history: &&&NodeHistory| !history.is_planned() && !history.node.is_down();
    members.iter().filter(is_back).filter_map(|history| history.last_planned.max(history.ready_changed())).max()
}

/// A node that several pools select is the control plane's first, and the pool `worker`'s last.
fn is_in(node: &Node, pool: &Resource, all: &[&Resource]) -> bool {
    let selects = |pool: &&&Resource| {
        let selector = pool.body::<Pool>().and_then(|body| body.node_selector.as_ref());
        selector.zip(node.offer.as_ref()).is_some_and(|(selector, offer)| selector.selects(&offer.labels))
    };
    if let Some(own) =
        all.iter().filter(selects).min_by_key(|pool| (!is_control_plane(pool), &*pool.id.name == "worker"))
    {
        return own.id == pool.id;
    }
    // A rendered config is named `rendered-POOL-HASH`.
    match node.config.strip_prefix("rendered-").and_then(|rest| rest.rsplit_once('-')) {
        Some((name, _)) => name == &*pool.id.name,
        None => pool.body::<Pool>().is_none_or(|body| body.node_selector.is_none()),
    }
}

#[cfg(test)]
mod tests {
    use crate::{kinds::workloads, testing::*};

    const OLD: [&str; 3] = ["Done", "old", "old"];
    const NEW: [&str; 3] = ["Done", "new", "new"];

    /// The control plane was done after ten minutes.
    fn with_workers(updated: u32, total: u32) -> Cluster {
        let mut cluster = Cluster::new();
        cluster.at(900).openshift(Some(600), &json!({})).pool("master", 1, 1, &json!({})).pool(
            "worker",
            updated,
            total,
            &json!({}),
        );
        cluster
    }

    #[test]
    fn the_workers_go_on_after_the_control_plane_each_node_in_its_phase() {
        let mut cluster = with_workers(1, 4);
        for (name, state) in
            [("a", NEW), ("b", ["Working", "old", "new"]), ("c", ["Rebooting", "old", "new"]), ("d", OLD)]
        {
            cluster.node(&machine(name, "worker", state, ""));
        }
        cluster.expect(&[]).has_come(expect![[r#"
            progressing, workers 25%, about 45m left
            control plane nodes 1 of 1
            pool worker 1 of 4 1 draining, 1 rebooting, 1 pending; about 45m left
        "#]]);
        cluster.pool("worker", 4, 4, &json!({})).upgrade("complete 4.16.9 → 4.17.5", &[]);
    }

    #[test]
    fn nodes_that_fail_for_one_reason_are_one_row_and_a_budget_is_named_where_it_is_seen() {
        let degraded = conditions(&["Updating=True", "NodeDegraded=True : some nodes are reporting errors"]);
        let failed = |name: &str, reason: &str| machine(name, "worker", ["Degraded", "old", "new"], reason);
        let undrained = |name| failed(name, &format!("failed to drain node: {name} after 1 hour. Please see the logs"));
        let mut cluster = with_workers(0, 3);
        cluster.pool("worker", 0, 3, &degraded).node(&undrained("a")).node(&undrained("worker"));
        cluster
            .node(&failed("c", r#"unexpected on-disk state: content mismatch for file "/etc/hosts""#))
            .shows(expect![[r#"
                Node/a: 2 nodes failed to drain within 1 hour
                  MachineConfigPool/worker (likely): MachineConfigPool has NodeDegraded=True: some nodes are reporting errors
                Node/c: node c failed validation: content mismatch for file "/etc/hosts"
            "#]]);
        let budget = json!({"spec": {"selector": {}}, "status": {"disruptionsAllowed": 0}});
        cluster.resource(&workloads::DISRUPTION_BUDGET, "db/quorum", &budget).evictable("db/db-0", &json!({}));
        assert!(cluster.findings().iter().any(|row| row.title == "node worker failed to drain: PodDisruptionBudget db/quorum allows no eviction"));
    }

    #[test]
    fn a_node_that_is_cordoned_by_hand_keeps_the_others_waiting() {
        let mut cluster = with_workers(0, 2);
        cluster
            .node(&machine("a", "worker", OLD, ""))
            .node(&with(machine("b", "worker", OLD, ""), &json!({"spec": {"unschedulable": true}})));
        cluster.expect(&[]).at(50 * 60).shows(expect![[r#"
            Node/b: upgrade has waited 50m for Node b: cordoned
        "#]]);
    }

    #[test]
    fn a_drain_that_began_before_it_was_seen_is_dated_by_its_pool() {
        let budget = json!({"spec": {"selector": {}}, "status": {"disruptionsAllowed": 0}});
        let mut cluster = Cluster::new();
        cluster.node(&machine("worker", "worker", ["Working", "old", "new"], ""));
        cluster.pool("worker", 0, 1, &conditions_since(-3000, &["Updating=True"]));
        cluster
            .resource(&workloads::DISRUPTION_BUDGET, "db/quorum", &budget)
            .evictable("db/db-0", &json!({}))
            .shows(expect![[r#"
                PodDisruptionBudget/quorum: node worker is draining: PodDisruptionBudget db/quorum allows no eviction
                  PodDisruptionBudget/quorum (likely): upgrade has waited 50m for PodDisruptionBudget quorum: It protects the pod db/db-0
            "#]]);
    }

    #[test]
    fn a_paused_pool_is_never_done_and_is_loud_once_nothing_else_is_left() {
        let (paused, title) =
            (json!({"spec": {"paused": true}}), "MachineConfigPool worker is paused, so its nodes will not be updated");
        let mut cluster = Cluster::new();
        cluster.at(60).openshift(None, &json!({})).pool("worker", 3, 3, &paused).expect(&[]);
        assert_eq!(cluster.worst().title, title);
        cluster.at(700).pool("worker", 0, 3, &paused).upgrade("progressing 4.16.9 → 4.17.5", &[]);
        cluster.openshift(Some(600), &json!({})).upgrade("blocked 4.16.9 → 4.17.5", &[title]);
    }

    #[test]
    fn a_pool_whose_nodes_were_not_read_is_given_time_for_each_that_is_done() {
        with_workers(20, 50).at(4 * 3600).expect(&[]).at(6 * 3600).shows(expect![[r#"
            MachineConfigPool/worker: upgrade seems stuck: MachineConfigPool has been 20 of 50 updated for 6h
        "#]]);
    }

    #[test]
    fn a_master_that_reboots_leaves_pods_pending_and_operators_degraded_for_a_while() {
        let reasons = "1 node(s) were unschedulable, 2 node(s) didn't match pod anti-affinity rules";
        let degraded = conditions(&["Degraded=True X: 1 of 3 requested instances are unavailable"]);
        let rebooting = with(machine("m1", "master", ["Working", "old", "new"], ""), &node_down(900));
        let mut cluster = Cluster::new();
        cluster.openshift(None, &json!({})).pool("master", 0, 3, &json!({})).node(&machine("m2", "master", OLD, ""));
        cluster.node(&rebooting).pod(&unschedulable("apiserver", reasons, &json!({})));
        cluster
            .cluster_operator("authentication", "4.17.5", &degraded)
            .at(1500)
            .expect(&[])
            .upgrade("progressing 4.16.9 → 4.17.5", &[]);
        // The pod waits for this node, whichever was cordoned last.
        cluster.node(&machine("w1", "worker", ["Working", "old", "new"], "")).expect(&[]);
        cluster.node(&machine("w1", "worker", NEW, ""));
        cluster.at(2500).shows(expect![[r#"
            Node/m1: node m1 is down: Kubelet stopped posting node status
              StatefulSet/apiserver (likely): unschedulable: 1 node(s) were unschedulable, 2 node(s) didn't match pod anti-affinity rules
              ClusterOperator/authentication (likely): ClusterOperator has Degraded=True: 1 of 3 requested instances are unavailable
        "#]]);
    }

    #[test]
    fn a_crash_that_uses_up_a_budget_is_the_cause_of_the_drain_that_it_blocks() {
        let status = json!({"disruptionsAllowed": 0, "currentHealthy": 1, "expectedPods": 2});
        let budget = json!({"spec": {"selector": {"matchLabels": {"app": "db"}}}, "status": status});
        let mut cluster = with_workers(0, 1);
        cluster.node(&machine(
            "worker",
            "worker",
            ["Degraded", "old", "new"],
            "failed to drain node: worker after 1 hour",
        ));
        cluster
            .resource(&workloads::DISRUPTION_BUDGET, "ns/quorum", &budget)
            .evictable("ns/db-1", &json!({"app": "db"}));
        cluster.dies("db", "the ledger is lost").shows(expect![[r#"
            StatefulSet/db: crash loop: exit 1: the ledger is lost
              PodDisruptionBudget/quorum (likely): node worker failed to drain: PodDisruptionBudget ns/quorum allows no eviction
        "#]]);
    }
}
