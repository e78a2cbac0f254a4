//! Runs every rule on one cluster.

use std::collections::HashMap;

use super::{
    annotate,
    context::{ClusterContext, ContainerContext, FindingTarget, ObjectContext, PodContext},
    finding::{Finding, Standing},
    fold,
    link::{Effect, Link},
    pod_cache::PodCache,
    rule::{Check, Gathering, Rule},
    rules::RULES,
};
use crate::{
    model::{Kind, Resource},
    store::PodHistory,
};

/// One finding for each place in which a rule sees a fault, in a stable order.
pub fn all(cluster: &ClusterContext<'_>, cache: Option<&mut PodCache>) -> Vec<Finding> {
    // Skipping the quiet pods makes the cost follow the trouble, and not the size of the cluster.
    let mut pods: Vec<_> = cluster
        .state
        .pods
        .troubled()
        .filter(|(id, history)| cluster.in_scope(id) || !history.is_deleted)
        // The rules about a node read its journal.
        .filter(|(id, _)| id.kind != Kind::NODE)
        .collect();
    pods.sort_unstable_by_key(|(id, history)| (history.is_deleted, *id));

    let check = |id, history| {
        let found = check_pod(&FindingTarget::of_pod(cluster, id, history), history);
        if cluster.in_scope(id) { found } else { found.into_iter().map(out_of_scope).collect() }
    };
    let mut findings = match cache {
        Some(cache) => cache.findings(cluster, &pods, check),
        None => pods.iter().flat_map(|(id, history)| check(id, history)).collect(),
    };
    for rule in RULES {
        match rule.check {
            Check::Cluster(check) => findings.extend(check(cluster)),
            Check::Objects(kinds, check) => {
                let objects = kinds.iter().flat_map(|kind| cluster.state.resources.all(kind));
                for object in objects.filter(|object| cluster.reports_on(&object.id)) {
                    findings.extend(check(&ObjectContext::new(cluster, object, false)));
                }
            }
            Check::Container(_) | Check::Pod(_) | Check::Cause(_) | Check::Together(_) => {}
        }
    }
    share_variants(findings)
}

/// Adds the rows that stand for several findings, and the links to those.
pub fn gatherings(cluster: &ClusterContext<'_>, findings: &mut Vec<Finding>, links: &mut Vec<Link>) {
    for rule in RULES {
        let Check::Together(check) = rule.check else { continue };
        let roots: Vec<_> = fold::roots(findings, links).into_iter().map(|index| (index, &findings[index])).collect();
        for Gathering { row, members } in check(cluster, &roots) {
            let link = |member| Link::likely(findings.len(), Effect::Expected, member, "it happened at that time");
            links.extend(members.into_iter().map(link));
            findings.push(row);
        }
    }
}

/// The faults of an object that a finding depends on, in scope or not.
pub fn suspect(cluster: &ClusterContext<'_>, object: &Resource) -> Vec<Finding> {
    let context = ObjectContext::new(cluster, object, true);
    let check = |rule: &&Rule| match rule.check {
        Check::Objects(kinds, check) if kinds.contains(&object.id.kind) => check(&context),
        _ => Vec::new(),
    };
    RULES.iter().flat_map(check).map(out_of_scope).collect()
}

fn out_of_scope(finding: Finding) -> Finding {
    Finding { standing: Standing::IfCause, ..finding }
}

/// A finding that says too little to have a variant takes the first one of its id, so that one mute covers the row.
fn share_variants(mut findings: Vec<Finding>) -> Vec<Finding> {
    let mut variants = HashMap::new();
    for finding in findings.iter().filter(|finding| finding.variant_id.is_some()) {
        variants.entry(finding.id.clone()).or_insert_with(|| finding.variant_id.clone());
    }
    let is_vague = |finding: &mut Finding| finding.variant_id.is_none() && variants.contains_key(&finding.id);
    let mut vague: Vec<_> = findings.extract_if(.., is_vague).collect();
    for finding in &mut vague {
        finding.variant_id.clone_from(&variants[&finding.id]);
    }
    // They go last, since the first finding gives the row its wording.
    findings.extend(vague);
    findings
}

fn check_pod<'a>(target: &FindingTarget<'a>, history: &'a PodHistory) -> Vec<Finding> {
    let containers = ContainerContext::all(target, history);
    let has_container_down = containers.iter().any(|container| container.pod_has_container_down);
    let pod = history.present().map(|pod| PodContext { target, pod, has_container_down });

    let mut findings = Vec::new();
    for rule in RULES {
        match rule.check {
            Check::Container(check) => findings.extend(containers.iter().flat_map(check)),
            Check::Pod(check) => findings.extend(pod.as_ref().and_then(check)),
            Check::Objects(..) | Check::Cluster(_) | Check::Cause(_) | Check::Together(_) => {}
        }
    }
    annotate::warning_events(target.cluster, target.object, &mut findings);
    findings
}
