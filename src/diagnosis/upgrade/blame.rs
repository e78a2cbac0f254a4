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
}

/// What holds some steps up.
#[derive(Clone, Default)]
pub struct Holdup {
    /// The ids of the deepest findings.
    pub blockers: Vec<String>,
    /// The position of the topmost finding above the first blocker, which the next step up is waiting for.
    top: Option<usize>,
}

impl<'a> Blame<'a> {
    /// Marks the steps that are held up as stuck.
    pub fn sequence(&mut self, steps: &mut [Step]) -> Holdup {
        let mut all = Holdup::default();
        for step in steps.iter_mut().filter(|step| step.progress.is_active()) {
            let holdup = self.step(step, &all);
            if all.blockers.is_empty() || all.blockers.first() == holdup.blockers.first() {
                all.top = holdup.top;
            }
            extend_unique(&mut all.blockers, holdup.blockers);
        }
        all
    }

    fn step(&mut self, step: &mut Step, earlier: &Holdup) -> Holdup {
        let mut holdup = self.sequence(&mut step.children);
        if let Some(first) = step.causes.first() {
            // The finding of a pod or a node is on its step already.
            holdup.top = self.find(|finding| finding.exact_id() == first).map(|(index, _)| index);
            let below = std::mem::replace(&mut holdup.blockers, step.causes.clone());
            extend_unique(&mut holdup.blockers, below);
        } else if holdup.blockers.is_empty() && step.needs_earlier {
            holdup = earlier.clone();
        }

        if let Some((index, own)) = self.find(|finding| is_own_fault(finding, step)) {
            let is_in_the_way = step.progress == Progress::Failed || own.severity.is_loud();
            if is_in_the_way || !holdup.blockers.is_empty() {
                self.add(&mut holdup, step, index, own, Effect::Breaks);
            }
        }
        let is_its_delay =
            |finding: &Finding| matches!(finding.facts, Facts::OverdueStep) && *finding.object() == step.object;
        if let Some((index, delay)) = self.find(is_its_delay) {
            self.add(&mut holdup, step, index, delay, Effect::Repeats);
        }

        if step.progress == Progress::Running && !holdup.blockers.is_empty() {
            step.progress = Progress::Stuck;
        }
        step.causes.clone_from(&holdup.blockers);
        holdup
    }

    /// The finding is the blocker if the step has none yet, and otherwise a symptom.
    fn add(&mut self, holdup: &mut Holdup, step: &Step, index: usize, finding: &Finding, effect: Effect) {
        if holdup.blockers.iter().any(|id| id == finding.exact_id()) {
            return;
        }
        let Some(cause) = holdup.top else {
            holdup.blockers.push(finding.exact_id().to_owned());
            holdup.top = Some(index);
            return;
        };
        self.links.push(Link::likely(cause, effect, index, format!("{} waits for it", step.object)));
        if effect == Effect::Breaks {
            holdup.top = Some(index);
        }
    }

    fn find(&self, test: impl Fn(&Finding) -> bool) -> Option<(usize, &'a Finding)> {
        self.roots.iter().copied().find(|(_, finding)| test(finding))
    }
}

/// What a custom resource says of itself, or an event says of it.
fn is_own_fault(finding: &Finding, step: &Step) -> bool {
    let is_workload_or_node = step.time_limit.is_none() || step.object.kind == Kind::NODE;
    let is_fault =
        !matches!(finding.facts, Facts::OverdueStep | Facts::Condition { severity: ConditionSeverity::Advisory, .. });
    *finding.object() == step.object && is_fault && !is_workload_or_node
}
