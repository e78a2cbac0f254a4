//! An upgrade whose steps are laid out, and whose state is not concluded yet.

use chrono::TimeDelta;

use super::model::{Progress, Step, UpgradeKind};
use crate::{
    diagnosis::context::ClusterContext,
    kinds::{ConditionSeverity, olm, openshift},
    model::{Resource, Time},
};

/// A time further back than this is from an earlier upgrade, or from the installation.
pub const RECENT: TimeDelta = TimeDelta::hours(24);

pub struct Draft {
    pub name: String,
    pub kind: UpgradeKind,
    pub from: Option<String>,
    pub to: Option<String>,
    pub is_under_way: bool,
    /// When it last got to a new version.
    pub ended: Option<Time>,
    pub steps: Vec<Step>,
}

impl Draft {
    pub fn at_rest(name: &str, kind: UpgradeKind) -> Self {
        Self { name: name.to_owned(), kind, from: None, to: None, is_under_way: false, ended: None, steps: Vec::new() }
    }
}

/// A resource's step, as far as the resource alone tells.
pub fn resource_step(cluster: &ClusterContext<'_>, resource: &Resource, is_done: bool) -> Step {
    let failing =
        cluster.state.resources.failing(&resource.id).filter(|failing| failing.severity > ConditionSeverity::Advisory);
    let progress = match failing {
        Some(failing) if failing.severity == ConditionSeverity::Failure => Progress::Failed,
        // An operator has no condition for a failure that is final.
        Some(failing)
            if resource.id.kind == openshift::CLUSTER_OPERATOR
                && !cluster.is_in_grace(failing.since(), cluster.thresholds.stuck_pending) =>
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
