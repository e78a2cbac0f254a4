//! OpenShift itself: its operators, then each pool of machines, down to the budget that blocks a drain.

use super::{Draft, World, step, workload};
use crate::{
    model::{Detail, Kind, Node, Resource},
    triage::{
        Finding, Severity,
        nodes::NodeHistory,
        upgrade::{Progress, Step, UpgradeKind},
    },
};

pub(super) fn draft(world: &World<'_>, findings: &[Finding]) -> Option<Draft> {
    let all = |kind| world.resources.on(world.cluster, kind);
    let pools: Vec<_> = all(Kind::MachineConfigPool).map(|pool| pool_step(world, pool, findings)).collect();
    let pools_are_updating = all(Kind::MachineConfigPool).any(is_updating);
    let mut draft = Draft {
        name: "OpenShift".to_owned(),
        lead: UpgradeKind::Platform,
        from: None,
        to: None,
        is_under_way: pools_are_updating,
        ended: None,
        steps: pools,
    };
    let Some(version) = all(Kind::ClusterVersion).next() else {
        return Some(draft).filter(|draft| !draft.steps.is_empty());
    };

    let (began, ended) =
        if let Detail::Install { began, ended } = version.detail { (began, ended) } else { (None, None) };
    let is_under_way = version.holds("Progressing")
        || ended.is_none() && began.is_some()
        || version.detail == Detail::None && version.current.is_some();
    // Pools also update when their configuration changes, long after any upgrade.
    let from = version
        .current
        .as_deref()
        .map(str::to_owned)
        .filter(|_| is_under_way || world.age(ended) <= world.thresholds.crash_window);
    let to = version.desired.as_deref().map(str::to_owned);
    let mut operators: Vec<_> =
        all(Kind::ClusterOperator).map(|operator| operator_step(world, operator, version, findings)).collect();
    match operators.iter_mut().find(|operator| &*operator.object.name == "machine-config") {
        Some(operator) => adopt(operator, std::mem::take(&mut draft.steps)),
        None => operators.append(&mut draft.steps),
    }
    operators.sort_by_key(|operator| std::cmp::Reverse(operator.progress));
    let mut own = Step {
        from: from.clone(),
        to: to.clone(),
        since: began,
        until: ended,
        marks_start: true,
        ..platform_step(world, version, !is_under_way)
    };
    adopt(&mut own, operators);
    let pools_ended = all(Kind::MachineConfigPool).filter_map(|pool| pool.condition("Updated")?.since).max();
    Some(Draft {
        from,
        to,
        is_under_way: is_under_way || pools_are_updating,
        ended: ended.max(pools_ended),
        steps: vec![own],
        ..draft
    })
}

/// A step is not done while one under it is not.
fn adopt(parent: &mut Step, children: Vec<Step>) {
    let is_busy = children.iter().any(|child| child.progress > Progress::Queued);
    if is_busy && parent.progress <= Progress::Queued {
        (parent.progress, parent.until) = (Progress::Running, None);
    }
    parent.children.extend(children);
}

/// These have no phase, so their conditions speak for them.
fn platform_step(world: &World<'_>, resource: &Resource, is_done: bool) -> Step {
    let mut step = Step { patience: Some(world.thresholds.stuck_platform), ..step(world, resource, is_done) };
    let activity = resource.condition("Progressing").or(resource.condition("Updating"));
    step.since = activity.and_then(|activity| activity.since).filter(|_| step.progress != Progress::Done);
    if step.progress == Progress::Failed {
        step.status = world
            .resources
            .complaint(&resource.id)
            .map(|it| format!("{}={}", it.condition.kind, it.condition.status))
            .unwrap_or_default();
    } else if let Some(activity) = activity {
        if activity.status == "True" { &activity.kind } else { "" }.clone_into(&mut step.status);
        step.note.clone_from(&activity.message);
    }
    step
}

fn operator_step(world: &World<'_>, operator: &Resource, version: &Resource, findings: &[Finding]) -> Step {
    let is_behind = operator.current != version.desired;
    let mut step = platform_step(world, operator, !is_behind);
    step.to = version.desired.as_deref().map(str::to_owned);
    step.from = operator.current.as_deref().filter(|_| is_behind).map(str::to_owned);
    if step.progress == Progress::Running && !operator.holds("Progressing") {
        step.hold();
    } else if step.progress != Progress::Done {
        step.children = operator
            .named("Namespace")
            .flat_map(|namespace| workload::sick_pods(world, &namespace.name, None, findings))
            .collect();
    }
    step
}

fn is_updating(pool: &std::sync::Arc<Resource>) -> bool {
    pool.holds("Updating")
        || !pool.holds("Paused") && matches!(pool.detail, Detail::Machines { updated, total } if updated < total)
}

fn pool_step(world: &World<'_>, pool: &std::sync::Arc<Resource>, findings: &[Finding]) -> Step {
    let mut step = platform_step(world, pool, !is_updating(pool));
    if let Detail::Machines { updated, total } = pool.detail {
        step.status = format!("{updated} of {total} updated{}", if pool.holds("Paused") { ", paused" } else { "" });
    }
    if step.progress != Progress::Done {
        let mut nodes: Vec<_> = world
            .nodes
            .values()
            .filter(|history| {
                history.node.id.cluster == *world.cluster && history.is_planned() && is_in(&history.node, pool)
            })
            .collect();
        nodes.sort_by_key(|history| &history.node.id);
        step.children = nodes
            .into_iter()
            .map(|history| node_step(world, history, step.progress == Progress::Failed, findings))
            .collect();
        // Between two nodes, the last one's end is the latest progress.
        let last_node = world
            .nodes
            .values()
            .filter(|history| is_in(&history.node, pool))
            .filter_map(|history| history.last_planned.max(history.node.ready.as_ref()?.since))
            .max();
        step.last_progress = last_node;
    }
    step
}

/// A rendered config is named `rendered-POOL-HASH`. A node that names none could be in any pool.
fn is_in(node: &Node, pool: &Resource) -> bool {
    let named = node.config.strip_prefix("rendered-").and_then(|rest| rest.rsplit_once('-'));
    named.is_none_or(|(name, _)| name == &*pool.id.name)
}

fn node_step(world: &World<'_>, history: &NodeHistory, pool_has_failed: bool, findings: &[Finding]) -> Step {
    let node = &history.node;
    let budgets = world.resources.drain_blockers(&node.id).filter(|_| !node.is_down()).map(|(budget, pod)| Step {
        status: "allows no eviction".to_owned(),
        note: format!("It protects the pod {}/{}.", pod.namespace, pod.name),
        ..Step::new(budget.id.clone())
    });
    let children: Vec<_> = budgets.collect();
    let is_cause = |finding: &&Finding| {
        finding.is_about(&node.id) && (finding.severity > Severity::Info || pool_has_failed && !children.is_empty())
    };
    Step {
        status: if node.is_down() {
            "not ready"
        } else if node.cordoned {
            "draining"
        } else {
            "updating"
        }
        .to_owned(),
        since: history.cordoned_since,
        patience: Some(world.thresholds.stuck_platform),
        causes: findings.iter().filter(is_cause).map(|finding| finding.id.clone()).collect(),
        children,
        ..Step::new(node.id.clone())
    }
}
