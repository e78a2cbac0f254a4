//! Why the update of a node has failed. Nodes that fail for one reason are one row.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    analysis::pattern,
    diagnosis::{
        context::ClusterContext,
        finding::{Dependency, Facts, Finding, NodeTrouble},
        title,
    },
    model::{
        Kind, Node, ObjectRef, Pod, Resource,
        api::{Budget, Template},
    },
    text,
};

pub const BUDGET_REMEDY: &str =
    "Bring the budget's other pods back to ready or add a replica. Failing that, relax the budget.";

/// `subject` is the node, or it and others that fail in the same way.
pub fn title(subject: &str, node: &Node) -> String {
    let reason = &*node.software.reason;
    if node.software.has_failed_to_drain() {
        let limit = reason.split_once(" after ").and_then(|(_, rest)| rest.split(['.', ':']).next());
        return format!(
            "{subject} failed to drain{}",
            limit.map(|limit| format!(" within {limit}")).unwrap_or_default()
        );
    }
    let (state, error) = if reason.contains("failed to update OS to") {
        ("cannot get the new OS image", reason.trim_end_matches(": exit status 1"))
    } else if let Some((_, error)) = reason.split_once(": ").filter(|_| reason.starts_with("unexpected on-disk state"))
    {
        ("failed validation", error)
    } else {
        ("cannot be updated", reason)
    };
    title::starting_with(&format!("{subject} {state}"), error)
}

pub fn allows_no_eviction(budget: &ObjectRef) -> String {
    format!("PodDisruptionBudget {}/{} allows no eviction", budget.namespace, budget.name)
}

/// A budget that lacks healthy pods allows no eviction until their workloads are well.
pub fn workloads_that_use_up(cluster: &ClusterContext<'_>, budget: &Resource) -> Vec<Dependency> {
    let Some(Budget { spec, status }) = budget.body() else { return Vec::new() };
    let Some(selector) = spec.selector.as_ref().filter(|_| status.current_healthy < status.expected_pods) else {
        return Vec::new();
    };
    let is_selected = |template: &Template| selector.selects(&template.metadata.labels);
    let namespace = &budget.id.namespace;
    let workloads =
        cluster.workloads_in(namespace).into_iter().filter(|workload| workload.template().is_some_and(is_selected));
    let pods = cluster.pods_in(namespace).filter(|pod| pod.template.as_deref().is_some_and(is_selected));
    let owners: BTreeSet<_> = workloads.map(|workload| workload.id.by_name()).chain(pods.map(Pod::owner)).collect();
    owners
        .iter()
        .map(|owner| Dependency::likely(owner, format!("its pods that are not ready use up {}", budget.id)))
        .collect()
}

/// Gives the findings that have one cause the id of the first, so that they become one row.
pub fn join_alike(cluster: &ClusterContext<'_>, findings: &mut [Finding]) {
    let mut by_cause = BTreeMap::<String, Vec<&mut Finding>>::new();
    for finding in findings.iter_mut().filter(|finding| finding.severity.is_loud()) {
        if let Some(cause) = shared_title(cluster, finding, "") {
            let key = if finding.root.kind == Kind::NODE { pattern::mask(&cause) } else { cause };
            by_cause.entry(key).or_default().push(finding);
        }
    }
    for alike in by_cause.into_values().filter(|alike| alike.len() > 1) {
        let title = shared_title(cluster, alike[0], &text::counted(alike.len(), "node")).unwrap_or_default();
        let (id, variant_id) = (alike[0].id.clone(), alike[0].variant_id.clone());
        for finding in alike {
            let own_id = std::mem::replace(&mut finding.id, id.clone());
            finding.former_ids.extend(Some(own_id).filter(|own| *own != id));
            finding.variant_id.clone_from(&variant_id);
            finding.title.clone_from(&title);
        }
    }
}

/// `None` for a finding that is not about an update or a budget.
fn shared_title(cluster: &ClusterContext<'_>, finding: &Finding, subject: &str) -> Option<String> {
    match finding.facts {
        _ if finding.root.kind != Kind::NODE => {
            Some(format!("{subject} cannot be drained: {}", allows_no_eviction(&finding.root)))
        }
        Facts::Node(NodeTrouble::UpdateFailed) => {
            Some(title(subject, &cluster.state.nodes.get(&finding.root.name)?.node))
        }
        _ => None,
    }
}
