//! An edge from a cause to its symptom. It changes neither finding.

use super::{
    context::ClusterContext,
    finding::{Certainty, Facts, Finding, Standing},
};
use crate::model::{Name, ObjectRef};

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

/// The findings that come from a container's log or its exits, with their positions, for each container that has several.
pub fn by_container(findings: &[Finding]) -> impl Iterator<Item = Vec<(usize, &Finding)>> {
    fn place(finding: &Finding) -> Option<(&ObjectRef, &Option<Name>)> {
        let is_own = finding.exit.is_some() || matches!(finding.facts, Facts::Crash { .. } | Facts::LoggedError);
        let subject = finding.subjects.first().filter(|_| is_own && finding.standing != Standing::IfLinked)?;
        Some((&subject.object, &subject.container))
    }
    let mut own: Vec<_> = findings.iter().enumerate().filter(|(_, finding)| place(finding).is_some()).collect();
    // They come nearly in this order, which makes the sort cheap.
    own.sort_by_key(|(_, finding)| place(finding));
    let containers = own.chunk_by(|(_, a), (_, b)| place(a) == place(b)).filter(|container| container.len() > 1);
    containers.map(<[_]>::to_vec).collect::<Vec<_>>().into_iter()
}
