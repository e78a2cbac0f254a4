//! The nodes of a pool, each in its phase, down to the budget that blocks a drain.

use std::cmp::Reverse;

use chrono::TimeDelta;

use super::model::{Progress, Step};
use crate::{
    diagnosis::{
        context::ClusterContext,
        finding::{Facts, Finding},
    },
    model::{Node, Resource, Time},
    store::NodeHistory,
    time,
};

/// A cordon that is seen this soon after the start was there before it.
const FIRST_LIST: TimeDelta = TimeDelta::minutes(1);

pub struct PoolNodes<'a> {
    pub cluster: &'a ClusterContext<'a>,
    pub pool: &'a Resource,
    pub pool_step: &'a Step,
    /// The pool's config is still that of the old release.
    pub awaits_config: bool,
    pub findings: &'a [&'a Finding],
}

pub fn has_config(node: &Node, pool: &Resource) -> bool {
    !node.updating && pool.desired.as_deref() == Some(&node.software.current_config)
}

impl PoolNodes<'_> {
    /// The worst first.
    pub fn steps(&self, members: &[&NodeHistory]) -> Vec<Step> {
        // A pool takes only so many nodes out at once, and counts those that are out for any other reason.
        let is_held_up = self.pool_step.progress.is_active()
            && !self.pool.is_paused()
            && !members.iter().any(|history| history.node.updating);
        let step = |history: &&NodeHistory| {
            let node = &history.node;
            if node.updating || node.software.has_failed() {
                self.updating(history)
            } else if is_held_up && (node.is_down() || node.cordoned) {
                self.with_causes(node, Step { progress: Progress::Running, ..self.idle(node) })
            } else {
                self.idle(node)
            }
        };
        let mut steps: Vec<_> = members.iter().map(step).collect();
        steps.sort_by_key(|step| Reverse(step.progress));
        steps
    }

    fn idle(&self, node: &Node) -> Step {
        let is_updated = !self.awaits_config && has_config(node, self.pool);
        let status = if node.is_down() {
            "not ready"
        } else if node.cordoned {
            "cordoned"
        } else if is_updated {
            "updated"
        } else if self.pool.is_paused() {
            "paused"
        } else {
            "pending"
        };
        let progress = if is_updated { Progress::Done } else { Progress::Queued };
        Step { progress, status: status.to_owned(), ..Step::new(node.id.clone()) }
    }

    fn updating(&self, history: &NodeHistory) -> Step {
        let node = &history.node;
        let status = if node.software.has_failed() {
            "failed"
        } else if node.is_down() || node.software.state == "Rebooting" {
            "rebooting"
        } else if node.is_being_drained() || node.software.state == "Done" {
            "draining"
        } else {
            "updating"
        };
        let step = Step {
            progress: if node.software.has_failed() { Progress::Failed } else { Progress::Running },
            status: status.to_owned(),
            note: node.software.reason.to_string(),
            since: self.began(history),
            time_limit: Some(self.cluster.thresholds.stuck_platform),
            ..Step::new(node.id.clone())
        };
        self.with_causes(node, step)
    }

    /// Nothing on a node dates its update. Unless the cordon was seen to come, it began when the node before it was done.
    fn began(&self, history: &NodeHistory) -> Option<Time> {
        let was_seen = time::is_apart(self.cluster.state.first_tick, history.cordoned_since, FIRST_LIST);
        let cordoned = if was_seen { history.cordoned_since } else { history.node.cordoned_at };
        cordoned.or(self.pool_step.last_progress).max(self.pool_step.since)
    }

    fn with_causes(&self, node: &Node, mut step: Step) -> Step {
        if node.is_being_drained() {
            step.children.extend(self.cluster.state.drain_blockers(&node.id.name).map(|(budget, pod)| Step {
                status: "allows no eviction".to_owned(),
                note: format!("It protects the pod {}/{}.", pod.namespace, pod.name),
                ..Step::new(budget.id.clone())
            }));
        }
        // A blocked drain that is still only info is the cause all the same, once it is late or has been given up.
        let is_late = self.cluster.age(step.since) > self.cluster.thresholds.stuck_platform;
        let is_drain_blocked = (is_late || self.pool_step.progress == Progress::Failed) && !step.children.is_empty();
        let is_about_it =
            |finding: &&&Finding| *finding.object() == node.id && !matches!(finding.facts, Facts::OverdueStep);
        let causes =
            self.findings.iter().filter(is_about_it).filter(|finding| finding.severity.is_loud() || is_drain_blocked);
        Step { causes: causes.map(|finding| finding.exact_id().to_owned()).collect(), ..step }
    }
}
