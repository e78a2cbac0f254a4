//! A hub's managed clusters, and the objects that it has for each. Thousands can say the same, and are one finding.

use std::{cmp::Reverse, collections::BTreeMap};

use crate::{
    diagnosis::{
        context::{CONDITION, ClusterContext, condition_finding, condition_severity, quote_condition},
        finding::{Facts, Finding, RuleId, Severity, Subject, make_id},
        rule::{Check, Rule},
    },
    kinds::{self, acm},
    model::{Kind, ObjectRef},
    store::FailingCondition,
    text,
};

pub static RULE: Rule = Rule {
    id: RuleId("fleet"),
    summary: "Managed clusters, or their add-ons, views, works or installs, that report one failure",
    check: Check::Cluster(check),
};

/// An outage of one in this many clusters is an emergency. A large fleet always has a few clusters away.
const CRITICAL_SHARE: usize = 10;
const OBJECTS_QUOTED: usize = 3;

/// What the objects of one finding have in common.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Key<'a> {
    kind: &'a Kind,
    /// Empty unless they are add-ons.
    add_on: &'a str,
    identity: &'a [String],
    /// The identity of the outage that their clusters are in.
    outage: Option<&'a [String]>,
}

fn check(cluster: &ClusterContext<'_>) -> Vec<Finding> {
    let resources = &cluster.state.resources;
    let mut groups = BTreeMap::<Key<'_>, Vec<&FailingCondition>>::new();
    let mut behind_outage = BTreeMap::<&[String], Vec<&ObjectRef>>::new();
    for failing in resources.all_failing() {
        let id = &failing.resource.id;
        if !kinds::behaviour(&id.kind).is_fleet || !cluster.concerns(id) {
            continue;
        }
        let home = acm::managed_cluster_of(id).and_then(|home| resources.failing(&home));
        let outage = home.filter(|home| home.is_outage());
        if let Some(outage) = outage {
            behind_outage.entry(&outage.identity).or_default().push(id);
            // The outage did not cause an older failure, and nothing can tell whether that one still holds.
            if failing.identity != outage.identity && failing.since() < outage.since() {
                continue;
            }
        }
        let outage = outage.map(|outage| outage.identity.as_slice());
        let add_on = if id.kind == acm::ADD_ON { &*id.name } else { "" };
        groups.entry(Key { kind: &id.kind, add_on, identity: &failing.identity, outage }).or_default().push(failing);
    }
    let finding = |(key, members): (&Key<'_>, &Vec<&FailingCondition>)| {
        let mut finding = describe(cluster, key, members)?;
        if let Some(outage) = key.outage {
            finding.facts = Facts::BehindFleetOutage(outage.to_vec());
            finding.distinguish_by(&outage.join(" "));
        } else if members[0].is_outage() {
            let dependents = behind_outage.get(key.identity).map_or(&[][..], Vec::as_slice);
            add_outage(cluster, &mut finding, key, dependents);
        }
        Some(finding)
    };
    groups.iter().filter_map(finding).collect()
}

fn describe(cluster: &ClusterContext<'_>, key: &Key<'_>, members: &[&FailingCondition]) -> Option<Finding> {
    let worst = members.iter().min_by_key(|failing| Reverse(condition_severity(cluster, failing)))?;
    let mut finding = condition_finding(cluster, RULE.id, worst);
    let label = worst.hit.as_ref().map_or(CONDITION, |hit| &hit.primary().id);
    finding.id = make_id(label, key.identity.iter().map(String::as_str).chain([key.kind.name(), key.add_on]));
    // It spans its clusters already, and is no part of an outbreak among workloads.
    finding.common_id = None;
    finding.places = vec![place(key)];
    let extent = extent(cluster, key.kind, members);
    finding.title = format!("{}: {extent}", finding.title);
    finding.facts = Facts::Fleet { extent };
    finding.count = members.len() as u64;
    finding.subjects = members.iter().map(|failing| Subject::whole(failing.resource.id.clone())).collect();
    for failing in members {
        finding.seen(failing.since());
    }
    for failing in members.iter().take(OBJECTS_QUOTED) {
        quote_condition(&mut finding, &failing.resource, &failing.condition);
    }
    Some(finding)
}

/// The hub copies a silent cluster's state to everything that it runs, so the outage shows in those objects too.
fn add_outage(cluster: &ClusterContext<'_>, finding: &mut Finding, key: &Key<'_>, dependents: &[&ObjectRef]) {
    if finding.severity.is_loud() && finding.subjects.len() * CRITICAL_SHARE >= fleet_size(cluster) {
        finding.severity = Severity::Critical;
    }
    let add_ons = dependents.iter().filter(|id| id.kind == acm::ADD_ON).count();
    if add_ons > 0 {
        finding.title = format!("{}, with {}", finding.title, text::counted(add_ons, "add-on"));
    }
    finding.subjects.extend(dependents.iter().map(|&id| Subject::whole(id.clone())));
    finding.facts = Facts::FleetOutage(key.identity.to_vec());
}

fn place(key: &Key<'_>) -> String {
    if *key.kind == acm::MANAGED_CLUSTER {
        "fleet".to_owned()
    } else if *key.kind == acm::ADD_ON {
        format!("add-on {}", key.add_on)
    } else {
        format!("{}s", key.kind)
    }
}

fn fleet_size(cluster: &ClusterContext<'_>) -> usize {
    cluster.state.resources.all(&acm::MANAGED_CLUSTER).count()
}

/// `35 of 3,500 clusters`.
fn extent(cluster: &ClusterContext<'_>, kind: &Kind, members: &[&FailingCondition]) -> String {
    let clusters = if *kind == acm::MANAGED_CLUSTER {
        members.len()
    } else {
        members.chunk_by(|a, b| a.resource.id.namespace == b.resource.id.namespace).count()
    };
    let size = fleet_size(cluster);
    // One ClusterGroupUpgrade can be for any number of clusters.
    if size >= clusters && *kind != acm::CLUSTER_GROUP_UPGRADE {
        format!("{} of {}", text::grouped(clusters), text::counted(size, "cluster"))
    } else {
        text::counted(members.len(), "object")
    }
}

#[cfg(test)]
mod tests {
    use crate::{diagnosis::FleetCounts, testing::*};

    #[test]
    fn silent_clusters_and_their_add_ons_are_one_finding_that_is_critical_only_for_a_large_share() {
        let mut cluster = fleet(40, 3);
        cluster.expect(&["warning fleet: agent has stopped renewing its lease: 3 of 40 clusters, with 6 add-ons"]);
        assert_eq!((cluster.findings().len(), cluster.worst().subjects.len()), (1, 9));
        assert_eq!(FleetCounts::of(cluster.0.store()), Some(FleetCounts { clusters: 40, available: 37 }));
        let mut worse = fleet(40, 4);
        worse.expect(&["critical fleet: agent has stopped renewing its lease: 4 of 40 clusters, with 8 add-ons"]);
        assert_eq!(worse.worst().id, cluster.worst().id);
    }
}
