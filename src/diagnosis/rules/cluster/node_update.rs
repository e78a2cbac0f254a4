//! Why the update of a node has failed. Nodes that fail for one reason are one row.

use std::collections::BTreeMap;

use crate::{
    analysis::pattern,
    diagnosis::{
        context::ClusterContext,
        finding::{Facts, Finding, NodeTrouble},
        title,
    },
    model::{Kind, Node, ObjectRef},
    text,
};

/// What follows `node NAME` in a title.
pub fn failure(node: &Node) -> String {
    let reason = &*node.software.reason;
    if node.software.has_failed_to_drain() {
        let limit = reason.split_once(" after ").and_then(|(_, rest)| rest.split(['.', ':']).next());
        limit.map_or_else(|| "failed to drain".to_owned(), |limit| format!("failed to drain within {limit}"))
    } else {
        format!("cannot be updated: {}", title::excerpt(reason))
    }
}

pub fn allows_no_eviction(budget: &ObjectRef) -> String {
    format!("PodDisruptionBudget {}/{} allows no eviction", budget.namespace, budget.name)
}

/// Gives the findings that have one cause the id of the first, so that they become one row.
pub fn join_alike(cluster: &ClusterContext<'_>, findings: &mut [Finding]) {
    let mut by_cause = BTreeMap::<String, Vec<&mut Finding>>::new();
    for finding in findings.iter_mut().filter(|finding| finding.severity.is_loud()) {
        if let Some(cause) = cause(cluster, finding) {
            let key = if finding.root.kind == Kind::NODE { pattern::mask(&cause) } else { cause };
            by_cause.entry(key).or_default().push(finding);
        }
    }
    for alike in by_cause.into_values().filter(|alike| alike.len() > 1) {
        let title = format!("{} {}", text::counted(alike.len(), "node"), cause(cluster, alike[0]).unwrap_or_default());
        let (id, variant_id) = (alike[0].id.clone(), alike[0].variant_id.clone());
        for finding in alike {
            let own_id = std::mem::replace(&mut finding.id, id.clone());
            finding.former_ids.extend(Some(own_id).filter(|own| *own != id));
            finding.variant_id.clone_from(&variant_id);
            finding.title.clone_from(&title);
        }
    }
}

/// What follows `7 nodes` in a title. `None` for a finding that is not about an update or a budget.
fn cause(cluster: &ClusterContext<'_>, finding: &Finding) -> Option<String> {
    match finding.facts {
        _ if finding.root.kind != Kind::NODE => {
            Some(format!("cannot be drained: {}", allows_no_eviction(&finding.root)))
        }
        Facts::Node(NodeTrouble::UpdateFailed) => Some(failure(&cluster.state.nodes.get(&finding.root.name)?.node)),
        _ => None,
    }
}
