//! The interface of a rule. A rule sees one cluster.

use super::{
    context::{Clue, ClusterContext, ContainerContext, ObjectContext, PodContext, SymptomContext},
    finding::{Finding, RuleId},
};

use crate::model::Kind;

pub struct Rule {
    pub id: RuleId,
    /// What it finds, for docs/findings.md and the page of a finding.
    pub summary: &'static str,
    pub check: Check,
}

pub enum Check {
    /// Called for each log file, and each container of a pod that is not plainly well. The pod may have been deleted.
    Container(fn(&ContainerContext<'_>) -> Vec<Finding>),
    /// Called for each pod that exists and is not plainly well.
    Pod(fn(&PodContext<'_>) -> Option<Finding>),
    /// Called for each object of these kinds that is in scope, or that a finding depends on.
    Objects(&'static [Kind], fn(&ObjectContext<'_>) -> Vec<Finding>),
    Cluster(fn(&ClusterContext<'_>) -> Vec<Finding>),
    /// Called for each finding whose cause is not known yet.
    Cause(fn(&SymptomContext<'_>) -> Vec<Clue>),
    /// Called last, with the findings that have no cause.
    Together(fn(&ClusterContext<'_>, &[Root<'_>]) -> Vec<Gathering>),
}

/// A finding with its position in the list.
pub type Root<'a> = (usize, &'a Finding);

/// A row that stands for several findings, which are a normal part of what it tells of.
pub struct Gathering {
    pub row: Finding,
    pub members: Vec<usize>,
}
