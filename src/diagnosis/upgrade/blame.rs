//! Finds the deepest cause under each step, and links the findings of the steps above it to that cause.

use super::model::{Progress, Step};
use crate::{
    diagnosis::{
        finding::{Facts, Finding, extend_unique},
        link::{Effect, Link},
    },
    kinds::ConditionSeverity,
    model::Kind,
};

pub struct Blame<'a> {
    /// The findings that nothing else has explained, with their positions.
    pub roots: &'a [(usize, &'a Finding)],
    pub links: Vec<Link>,
    /// Objects wait for each other in the same way when nothing is being upgraded.
    pub is_under_way: bool,
}

/// What holds some steps up.
#[derive(Clone, Default)]
pub struct Holdup {
    /// The ids of the deepest findings.
    pub blockers: Vec<String>,
    /// The position of the finding that a failure in the next step up is a symptom of. It is the first blocker, or
    /// the highest failure that this blocker has caused so far.
    last_broken: Option<usize>,
}

impl<'a> Blame<'a> {
    /// Marks the steps that are held up as stuck.
    pub fn follow_steps(&mut self, steps: &mut [Step]) -> Holdup {
        let mut all = Holdup::default();
        for step in steps.iter_mut().filter(|step| step.progress.is_active()) {
            let holdup = self.follow_step(step, &all);
            if all.blockers.is_empty() || all.blockers.first() == holdup.blockers.first() {
                all.last_broken = holdup.last_broken;
            }
            extend_unique(&mut all.blockers, holdup.blockers);
        }
        all
    }

    fn follow_step(&mut self, step: &mut Step, earlier: &Holdup) -> Holdup {
        let mut holdup = self.follow_steps(&mut step.children);
        if let Some(first) = step.causes.first() {
            // The finding of a pod or a node is on its step already.
            holdup.last_broken = self.find(|finding| finding.exact_id() == first).map(|(index, _)| index);
            let below = std::mem::replace(&mut holdup.blockers, step.causes.clone());
            extend_unique(&mut holdup.blockers, below);
        } else if holdup.blockers.is_empty() && step.needs_earlier {
            holdup = earlier.clone();
        }

        let own = self.find(|finding| is_own_fault(finding, step)).filter(|(_, own)| {
            step.progress == Progress::Failed || own.severity.is_loud() || !holdup.blockers.is_empty()
        });
        let delay =
            self.find(|finding| matches!(finding.facts, Facts::OverdueStep) && *finding.object() == step.object);
        // The delay names what the step waits for, which says more than that it is not ready.
        let in_order = if own.is_some_and(|(_, own)| is_only_slow(own)) { [delay, own] } else { [own, delay] };
        for (index, finding) in in_order.into_iter().flatten() {
            self.add_finding(&mut holdup, index, finding);
        }

        if step.progress == Progress::Running && !holdup.blockers.is_empty() {
            step.progress = Progress::Stuck;
        }
        step.causes.clone_from(&holdup.blockers);
        holdup
    }

    /// The finding is the blocker if the step has none yet, and otherwise a symptom.
    fn add_finding(&mut self, holdup: &mut Holdup, index: usize, finding: &Finding) {
        if holdup.blockers.iter().any(|id| id == finding.exact_id()) {
            return;
        }
        let Some(cause) = holdup.last_broken else {
            holdup.blockers.push(finding.exact_id().to_owned());
            holdup.last_broken = Some(index);
            return;
        };
        // A cause that is harmless in itself, such as a drain, becomes loud by the delay.
        let is_cause_loud = self.roots.iter().any(|(position, root)| *position == cause && root.severity.is_loud());
        let says_no_more = matches!(finding.facts, Facts::OverdueStep) && is_cause_loud;
        let effect = if says_no_more { Effect::Repeats } else { Effect::Breaks };
        let via = if self.is_under_way { "that step of the upgrade waits for it" } else { "it waits for that object" };
        self.links.push(Link::likely(cause, effect, index, via));
        if effect == Effect::Breaks {
            holdup.last_broken = Some(index);
        }
    }

    fn find(&self, test: impl Fn(&Finding) -> bool) -> Option<(usize, &'a Finding)> {
        self.roots.iter().copied().find(|(_, finding)| test(finding))
    }
}

fn is_only_slow(finding: &Finding) -> bool {
    matches!(finding.facts, Facts::Condition { severity: ConditionSeverity::Slow, .. })
}

/// What a custom resource says of itself, or an event says of it.
fn is_own_fault(finding: &Finding, step: &Step) -> bool {
    // The findings of pods, workloads and nodes are on their steps already.
    let is_resource = step.time_limit.is_some() && step.object.kind != Kind::NODE;
    let is_fault =
        !matches!(finding.facts, Facts::OverdueStep | Facts::Condition { severity: ConditionSeverity::Advisory, .. });
    *finding.object() == step.object && is_fault && is_resource
}
