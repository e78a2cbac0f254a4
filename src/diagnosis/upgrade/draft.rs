//! An upgrade whose steps are laid out, and whose state is not concluded yet.

use std::cmp::Reverse;

use chrono::TimeDelta;

use super::{
    completion::{Completion, Part},
    model::{Progress, Step, UpgradeKind},
};
use crate::{
    diagnosis::context::ClusterContext,
    kinds::{ConditionSeverity, olm, openshift},
    model::{Resource, Time},
    text,
};

/// A time further back than this is from an earlier upgrade, or from the installation.
pub const RECENT: TimeDelta = TimeDelta::hours(24);

#[derive(Clone)]
pub struct Draft {
    pub name: String,
    pub kind: UpgradeKind,
    pub from: Option<String>,
    pub to: Option<String>,
    pub is_under_way: bool,
    /// When it last got to a new version.
    pub ended: Option<Time>,
    pub steps: Vec<Step>,
    pub completion: Option<Completion>,
    pub parts: Vec<Part>,
}

impl Draft {
    pub fn at_rest(name: &str, kind: UpgradeKind) -> Self {
        Self {
            name: name.to_owned(),
            kind,
            from: None,
            to: None,
            is_under_way: false,
            ended: None,
            steps: Vec::new(),
            completion: None,
            parts: Vec::new(),
        }
    }
}

/// A resource's step, as far as the resource alone tells.
pub fn resource_step(cluster: &ClusterContext<'_>, resource: &Resource, is_done: bool) -> Step {
    let failing =
        cluster.state.resources.failing(&resource.id).filter(|failing| failing.severity > ConditionSeverity::Advisory);
    let progress = match failing {
        Some(failing) if failing.severity == ConditionSeverity::Failure => Progress::Failed,
        // These have no condition for a failure that is final.
        Some(failing)
            if [openshift::CLUSTER_OPERATOR, openshift::CLUSTER_VERSION].contains(&resource.id.kind)
                && !cluster.may_pass(failing) =>
        {
            Progress::Failed
        }
        _ if is_done => Progress::Done,
        _ => Progress::Running,
    };
    let mut step = Step {
        progress,
        since: resource.created,
        time_limit: Some(cluster.thresholds.stuck_upgrade),
        ..Step::new(resource.id.clone())
    };
    let phase = resource.condition(Resource::PHASE);
    if let Some(condition) = failing.map(|failing| &failing.condition).or(phase) {
        step.status.clone_from(&condition.kind);
        step.note.clone_from(if condition.message.is_empty() { &condition.reason } else { &condition.message });
    }
    if let Some(phase) = phase {
        step.status.clone_from(&phase.status);
        step.since = phase.since.or(resource.created);
    }
    step
}

/// OpenShift's objects have no phase, so their status comes from their conditions.
pub fn platform_step(cluster: &ClusterContext<'_>, resource: &Resource, is_done: bool) -> Step {
    let mut step =
        Step { time_limit: Some(cluster.thresholds.stuck_platform), ..resource_step(cluster, resource, is_done) };
    let activity = resource.condition("Progressing").or(resource.condition("Updating"));
    step.since = activity.filter(|activity| activity.is_true() && !is_done).and_then(|activity| activity.since);
    if step.progress == Progress::Failed {
        let failing = cluster.state.resources.failing(&resource.id);
        step.status = failing.map(|failing| failing.condition.state()).unwrap_or_default();
        step.since = step.since.or_else(|| failing?.since());
    } else if let Some(activity) = activity {
        step.status = if activity.is_true() { activity.kind.clone() } else { String::new() };
        step.note.clone_from(&activity.message);
    }
    step
}

/// Whatever comes after an unfinished step has not begun, and its clock has not started.
pub fn in_sequence(steps: &mut [Step]) {
    let mut is_held = false;
    let mut ready_at = None;
    for step in steps {
        step.needs_earlier = step.object.kind != olm::CATALOG_SOURCE;
        if step.progress == Progress::Running {
            step.since = step.since.max(ready_at);
            if is_held {
                step.hold();
            }
        }
        is_held |= step.progress != Progress::Done;
        ready_at = ready_at.max(step.until);
    }
}

/// Counts these steps. `word` says what one that is not done is doing.
pub fn part(name: impl Into<String>, steps: &[Step], word: fn(&Step) -> &str) -> Part {
    let mut open: Vec<_> = steps.iter().filter(|step| step.progress != Progress::Done).collect();
    open.sort_by_key(|step| (Reverse(step.progress), word(step)));
    let count = |alike: &[&Step]| format!("{} {}", text::grouped(alike.len()), word(alike[0]));
    let counts: Vec<_> = open.chunk_by(|a, b| word(a) == word(b)).map(count).collect();
    let (done, total) = (steps.len() - open.len(), steps.len());
    Part { name: name.into(), done, total, status: counts.join(", "), remaining: None }
}
