//! OpenShift itself: its operators, the last of which waits for each pool of machines.

use std::cmp::Reverse;

use chrono::TimeDelta;

use super::{
    completion::{Completion, Part},
    draft::{self, Draft, RECENT, platform_step},
    estimate,
    model::{Progress, Step, UpgradeKind},
    pods::failing_pods,
    pools::{self, PoolDraft},
    update::Update,
};
use crate::{
    diagnosis::{context::ClusterContext, finding::Finding},
    kinds::openshift::{self, MACHINE_CONFIG_OPERATOR},
    model::{
        Relation, Resource, Time,
        api::{ClusterOperator, Release},
    },
};

/// These two replace a pod on every node, a tenth of them at a time, so a large cluster gives them longer.
const ON_EVERY_NODE: [&str; 2] = ["dns", "network"];
const TIME_PER_NODE: TimeDelta = TimeDelta::seconds(20);

pub fn draft(cluster: &ClusterContext<'_>, findings: &[&Finding]) -> Option<Draft> {
    let update = Update::latest(cluster);
    let pools = pools::drafts(cluster, update.as_ref(), findings);
    let mut draft = Draft {
        is_under_way: pools.iter().any(|pool| pool.is_open),
        completion: completion_of_pools(&pools),
        parts: pools.iter().map(|pool| pool.part.clone()).filter(|part| part.total > 0).collect(),
        ..Draft::at_rest("OpenShift", UpgradeKind::Platform)
    };
    let pools_ended = pools.iter().filter_map(|pool| pool.step.until).max();
    let is_of_update = pools.iter().any(|pool| pool.is_open && pool.is_of_update);
    let pool_steps: Vec<_> = pools.into_iter().map(|pool| pool.step).collect();
    let Some(update) = update else {
        return if pool_steps.is_empty() { None } else { Some(Draft { steps: pool_steps, ..draft }) };
    };

    draft.is_under_way |= update.is_under_way;
    // Pools also update when their configuration changes, long after any upgrade.
    if update.is_under_way || is_of_update || cluster.age(update.ended) <= RECENT {
        draft.from = update.from.map(str::to_owned);
    }
    draft.to = update.to.map(str::to_owned);
    draft.ended = update.ended.max(pools_ended);

    let mut children = operator_steps(cluster, &update, findings);
    let (operators, completion) = measure_operators(cluster, &update, &children);
    if update.is_under_way {
        draft.completion = completion;
    }
    if operators.total > 0 {
        draft.parts.insert(0, operators);
    }
    match children.iter_mut().find(|operator| &*operator.object.name == MACHINE_CONFIG_OPERATOR) {
        Some(operator) => set_children(operator, pool_steps),
        None => children.extend(pool_steps),
    }
    // The operators that OpenShift says it waits for are the first to be blamed.
    children.sort_by_key(|child| Reverse((child.progress, update.waits_for(&child.object.name))));
    let mut own = Step {
        from: draft.from.clone(),
        to: draft.to.clone(),
        since: update.began,
        until: update.ended,
        dates_upgrade: true,
        ..platform_step(cluster, update.version, !update.is_under_way)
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

/// Those of the release. Where none is marked as such, all are taken to be.
fn operators<'a>(cluster: &ClusterContext<'a>) -> Vec<&'a Resource> {
    let is_marked = |operator: &Resource| operator.body::<ClusterOperator>().is_some_and(|own| own.is_in_release);
    let all = || cluster.held(&openshift::CLUSTER_OPERATOR, "");
    let has_marks = all().any(is_marked);
    all().filter(|operator| !has_marks || is_marked(operator)).collect()
}

fn operator_steps(cluster: &ClusterContext<'_>, update: &Update<'_>, findings: &[&Finding]) -> Vec<Step> {
    let operators = operators(cluster);
    let last_finished = operators.iter().filter_map(|operator| finished(cluster, update, operator)).max();
    let step = |operator: &&Resource| {
        let is_behind = !update.has_reached(operator);
        let mut step = platform_step(cluster, operator, !is_behind);
        step.to = update.to.map(str::to_owned);
        step.until = finished(cluster, update, operator);
        if is_behind {
            step.from = operator.current.as_deref().map(str::to_owned);
        }
        // Some operators never say that they are progressing.
        let has_turn = update.is_accepted && (operator.is_true("Progressing") || update.waits_for(&operator.id.name));
        if step.progress == Progress::Running && !has_turn {
            step.hold();
        } else if step.progress != Progress::Done {
            step.since = step.since.or(last_finished).max(update.began);
            step.last_progress = last_finished;
            if ON_EVERY_NODE.contains(&&*operator.id.name) {
                let nodes = u16::try_from(cluster.state.nodes.len()).unwrap_or(u16::MAX);
                step.time_limit = Some(cluster.thresholds.stuck_platform + TIME_PER_NODE * nodes.into());
            }
            if step.status.is_empty() {
                "at the old version".clone_into(&mut step.status);
            }
            for namespace in operator.targets(Relation::RunsIn) {
                step.children.extend(failing_pods(cluster, &namespace.name, None, findings));
            }
        }
        step
    };
    operators.iter().map(step).collect()
}

/// When it reached the new version. Unless that was seen, it is taken to be when it last stopped progressing.
fn finished(cluster: &ClusterContext<'_>, update: &Update<'_>, operator: &Resource) -> Option<Time> {
    let seen = cluster.state.resources.version_change(&operator.id).map(|change| change.time);
    let stopped = operator.condition("Progressing").filter(|progressing| !progressing.is_true());
    seen.or_else(|| stopped?.since).filter(|&time| update.has_reached(operator) && Some(time) >= update.began)
}

/// As `oc adm upgrade status` counts: an operator is done once it has the new version, even if it is degraded.
fn measure_operators(cluster: &ClusterContext<'_>, update: &Update<'_>, steps: &[Step]) -> (Part, Option<Completion>) {
    let mut part = draft::part("control plane operators", steps, Step::activity);
    part.done = operators(cluster).into_iter().filter(|operator| update.has_reached(operator)).count();
    let Some(completion) = Completion::of(Some("control plane"), part.done, part.total) else { return (part, None) };
    if let Some(began) = update.began.filter(|_| update.is_under_way && update.is_accepted) {
        let former = update.version.body::<Release>().and_then(|release| release.former_update_seconds);
        let last_finished = steps.iter().filter_map(|step| step.until).max();
        let former = former.and_then(TimeDelta::try_seconds);
        part.remaining = estimate::control_plane(completion.percent, began, last_finished, former, cluster.now);
    }
    let remaining = part.remaining;
    (part, Some(Completion { remaining, ..completion }))
}

/// The control plane's pool counts only where it is being given a new config with no update of OpenShift.
fn completion_of_pools(pools: &[PoolDraft]) -> Option<Completion> {
    let has_control_plane = pools.iter().any(|pool| pool.is_control_plane && pool.is_open);
    let counted = || pools.iter().filter(move |pool| has_control_plane || !pool.is_control_plane);
    let done = counted().map(|pool| pool.part.done).sum();
    let total = counted().map(|pool| pool.part.total).sum();
    // Pools go side by side, so the slowest decides.
    let estimates: Option<Vec<_>> = counted().filter(|pool| pool.is_open).map(|pool| pool.part.remaining).collect();
    let remaining = estimates.and_then(|all| all.into_iter().max());
    let stage = if has_control_plane { "nodes" } else { "workers" };
    Some(Completion { remaining, ..Completion::of(Some(stage), done, total)? })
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

    #[test]
    fn operators_count_by_their_version_and_each_that_finishes_is_progress() {
        let marked =
            |body| with(body, &json!({"metadata": {"annotations": {"include.release.openshift.io/any": "true"}}}));
        let mut cluster = Cluster::new();
        cluster
            .at(50 * 60)
            .openshift(None, &conditions(&["Progressing=True X: Working towards 4.17.5, waiting on dns"]));
        cluster.cluster_operator("etcd", "4.17.5", &marked(conditions_since(49 * 60, &["Progressing=False"])));
        cluster.cluster_operator("dns", "4.16.9", &marked(json!({})));
        cluster.cluster_operator("machine-config", "4.16.9", &marked(json!({})));
        cluster.cluster_operator("vendor", "1.0", &json!({})).pool("worker", 3, 3, &json!({}));
        cluster.expect(&[]).has_come(expect![[r#"
            progressing, control plane 33%, about 73m left
            control plane operators 1 of 3 1 updating, 1 waiting; about 73m left
            pool worker 0 of 3
        "#]]);
        cluster.at(95 * 60).shows(expect![[r#"
            ClusterOperator/dns: upgrade seems stuck: ClusterOperator has been at the old version for 46m
        "#]]);
    }

    #[test]
    fn the_version_may_blink_with_an_operator() {
        let failing = conditions_since(
            600,
            &["Progressing=True", "Failing=True ClusterOperatorNotAvailable: Cluster operator dns is not available"],
        );
        let mut cluster = Cluster::new();
        cluster.at(600).openshift(None, &failing).cluster_operator(
            "dns",
            "4.17.5",
            &conditions_since(600, &["Available=False X: no pods"]),
        );
        cluster.at(660).expect(&[]).upgrade("progressing 4.16.9 → 4.17.5", &[]);
        cluster.at(1600).upgrade("blocked 4.16.9 → 4.17.5", &["ClusterOperator has Available=False: no pods"]);
    }

    #[test]
    fn an_update_that_is_only_asked_for_is_under_way_and_the_last_one_is_not_taken_for_it() {
        let asked = |version: &str| json!({"spec": {"desiredUpdate": {"version": version}}});
        let mut cluster = Cluster::new();
        cluster.at(700).cluster_operator("dns", "4.17.5", &json!({}));
        cluster.openshift(Some(600), &asked("4.17.5")).upgrade("complete 4.16.9 → 4.17.5", &[]);
        cluster.openshift(Some(600), &asked("4.18.1")).upgrade("progressing 4.17.5 → 4.18.1", &[]).has_come(expect![[
            r#"
                progressing, control plane 0%
                control plane operators 0 of 1 1 waiting
            "#
        ]]);
    }
}
