//! The list of links. Each is one file that says which findings cause which, and changes none of them.

mod covered;
mod event;
mod fleet_outage;
mod hub_report;
mod job;
mod last_errors;
mod node;
mod replica;
mod sidecar;
mod subscription;

use super::{
    context::ClusterContext,
    finding::Finding,
    link::{FindLinks, Link},
};

/// Between links that are equally certain, the earlier one wins.
const LINKS: &[FindLinks] = &[
    covered::links,
    last_errors::links,
    node::links,
    sidecar::links,
    job::links,
    event::links,
    subscription::links,
    fleet_outage::links,
    hub_report::links,
    replica::links,
];

pub fn all(cluster: &ClusterContext<'_>, findings: &[Finding]) -> Vec<Link> {
    LINKS.iter().flat_map(|find| find(cluster, findings)).collect()
}
