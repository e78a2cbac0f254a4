//! The interface of a rule. A rule sees one cluster, and never another rule's findings.

use super::{
    context::{ClusterContext, ContainerContext, PodContext},
    finding::{Finding, RuleId},
};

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
    Cluster(fn(&ClusterContext<'_>) -> Vec<Finding>),
}
