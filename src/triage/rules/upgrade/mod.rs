//! Lays each upgrade out as a chain of steps, and finds what the chain is waiting for.

mod blame;
mod hub;
mod operator;
mod platform;
mod workload;

use super::World;
use crate::{
    model::{Kind, Resource, Time, Weight},
    triage::{
        Finding,
        upgrade::{Progress, Step, Upgrade, UpgradeKind, UpgradeState},
    },
};

/// Folds the findings that are only symptoms of a step further down, and adds one for a step that is stuck.
pub fn assess(world: &World<'_>, findings: &mut Vec<Finding>) -> Vec<Upgrade> {
    let mut operators = operator::all(world);
    let mut drafts: Vec<_> =
        hub::draft(world, &mut operators, findings).into_iter().chain(platform::draft(world, findings)).collect();
    drafts.extend(
        operators
            .iter()
            .filter(|operator| world.concerns(operator.id()))
            .map(|operator| operator.draft(world, findings)),
    );
    drafts.extend(
        world
            .resources
            .on(world.cluster, Kind::ClusterExtension)
            .map(|extension| operator::extension(world, extension)),
    );
    drafts.into_iter().map(|draft| draft.conclude(world, findings)).collect()
}

struct Draft {
    name: String,
    lead: UpgradeKind,
    from: Option<String>,
    to: Option<String>,
    is_under_way: bool,
    /// When it last got to a new version.
    ended: Option<Time>,
    steps: Vec<Step>,
}

impl Draft {
    fn conclude(mut self, world: &World<'_>, findings: &mut Vec<Finding>) -> Upgrade {
        let blocked_by = blame::sequence(world, &mut self.steps, self.is_under_way, findings);
        let state = match (self.is_under_way, self.ended) {
            // Outside the scope that was asked for, a failed step is no finding, and still in the way.
            (true, _) if blocked_by.is_empty() && self.steps.iter().all(|step| step.progress != Progress::Failed) => {
                UpgradeState::Progressing
            }
            (true, _) => UpgradeState::Blocked,
            (false, Some(ended)) if self.from.is_some() && world.now - ended <= world.thresholds.recent_upgrade => {
                UpgradeState::Complete
            }
            (false, _) => UpgradeState::None,
        };
        let is_recent = |since: &Time| world.now - *since <= world.thresholds.crash_window;
        let starts = || self.steps.iter().filter(|step| step.marks_start).filter_map(|step| step.since);
        Upgrade {
            cluster: world.cluster.clone(),
            name: self.name,
            lead: self.lead,
            state,
            from: self.from.filter(|_| state != UpgradeState::None),
            to: self.to,
            began: starts().filter(is_recent).min().or_else(|| starts().max()).filter(|_| state != UpgradeState::None),
            ended: self.ended.filter(|_| !self.is_under_way),
            blocked_by: if self.is_under_way { blocked_by } else { Vec::new() },
            steps: self.steps,
        }
    }
}

/// A resource's step, as far as the resource alone tells. One that is not done gets the usual time.
fn step(world: &World<'_>, resource: &Resource, is_done: bool) -> Step {
    let complaint = world.resources.complaint(&resource.id).filter(|complaint| complaint.weight > Weight::Advisory);
    let phase = resource.condition(Resource::PHASE);
    let told = complaint.map(|complaint| &complaint.condition).or(phase);
    Step {
        progress: match complaint {
            Some(complaint) if complaint.weight == Weight::Failure => Progress::Failed,
            _ if is_done => Progress::Done,
            _ => Progress::Running,
        },
        status: phase
            .map(|phase| phase.status.clone())
            .or_else(|| told.map(|told| told.kind.clone()))
            .unwrap_or_default(),
        note: told
            .map(|told| if told.message.is_empty() { told.reason.clone() } else { told.message.clone() })
            .unwrap_or_default(),
        since: phase.and_then(|phase| phase.since).or(resource.created),
        patience: Some(world.thresholds.stuck_upgrade),
        ..Step::new(resource.id.clone())
    }
}

/// Whatever comes after an unfinished step has not begun, and its clock has not started.
fn in_sequence(steps: &mut [Step]) {
    let (mut is_held, mut ready_at) = (false, None);
    for step in steps {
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
