//! An edge from a cause to its symptom. It changes neither finding.

use std::collections::BTreeMap;

use super::{
    context::ClusterContext,
    finding::{Certainty, Facts, Finding, Standing},
};

#[derive(Clone, Debug)]
pub struct Link {
    /// Positions among one cluster's findings.
    pub cause: usize,
    pub symptom: usize,
    pub effect: Effect,
    pub certainty: Certainty,
    /// Why the two are linked.
    pub via: String,
    /// A sentence for the explanation of the cause.
    pub remark: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// The symptom is harm that the cause does.
    Breaks,
    /// The symptom is a normal part of the cause, as restarts are of a reboot.
    Expected,
    /// The symptom is the same fault, reported again in other words.
    Repeats,
}

/// The interface of a file in `links/`.
pub type FindLinks = fn(&ClusterContext<'_>, &[Finding]) -> Vec<Link>;

impl Link {
    pub fn certain(cause: usize, effect: Effect, symptom: usize, via: impl Into<String>) -> Self {
        Self { cause, symptom, effect, certainty: Certainty::Certain, via: via.into(), remark: None }
    }

    pub fn likely(cause: usize, effect: Effect, symptom: usize, via: impl Into<String>) -> Self {
        Self { certainty: Certainty::Likely, ..Self::certain(cause, effect, symptom, via) }
    }
}

/// The findings that come from a container's log or its exits, with their positions, for each container.
pub fn by_container(findings: &[Finding]) -> impl Iterator<Item = Vec<(usize, &Finding)>> {
    let mut containers = BTreeMap::<_, Vec<_>>::new();
    for (index, finding) in findings.iter().enumerate() {
        let is_own = finding.exit.is_some() || matches!(finding.facts, Facts::Crash { .. } | Facts::LoggedError);
        if let Some(subject) = finding.subjects.first()
            && is_own
            && finding.standing != Standing::IfLinked
        {
            containers.entry((&subject.object, &subject.container)).or_default().push((index, finding));
        }
    }
    containers.into_values()
}
