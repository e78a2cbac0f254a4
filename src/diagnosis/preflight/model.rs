//! What the checks before an upgrade conclude.

use crate::{
    diagnosis::finding::{Finding, RuleId},
    model::{Gap, Name},
};

#[derive(Clone, Default)]
pub struct Preflight {
    /// Worst first.
    pub hazards: Vec<Finding>,
    /// One for each check, and for several clusters one for each of its outcomes.
    pub results: Vec<CheckResult>,
    /// What a check needed, and could not read.
    pub gaps: Vec<Gap>,
}

#[derive(Clone)]
pub struct CheckResult {
    /// Its hazards have this as their rule.
    pub id: RuleId,
    pub name: &'static str,
    pub outcome: Outcome,
    pub detail: String,
    pub clusters: Vec<Name>,
}

/// The most pressing first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Failed,
    NotChecked,
    Passed,
    /// The cluster has nothing of the sort.
    Skipped,
}

impl Outcome {
    pub fn word(self) -> &'static str {
        match self {
            Self::Failed => "failed",
            Self::NotChecked => "not checked",
            Self::Passed => "passed",
            Self::Skipped => "skipped",
        }
    }
}

impl Preflight {
    /// Takes in the results and gaps of another cluster. Its hazards are grouped as any findings are.
    pub fn add_results(&mut self, other: Self) {
        self.gaps.extend(other.gaps);
        for result in other.results {
            match self.results.iter_mut().find(|known| (known.id, known.outcome) == (result.id, result.outcome)) {
                Some(known) => {
                    known.clusters.extend(result.clusters);
                    if known.detail != result.detail {
                        known.detail.clear();
                    }
                }
                None => self.results.push(result),
            }
        }
        self.results.sort_by_key(|result| result.outcome);
    }

    pub fn count(&self, outcome: Outcome) -> usize {
        self.results.iter().filter(|result| result.outcome == outcome).count()
    }
}
