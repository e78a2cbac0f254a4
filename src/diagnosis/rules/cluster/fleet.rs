//! A hub's managed clusters, and the objects that it has for each. Thousands can say the same, and are one finding.

use std::{cmp::Reverse, collections::BTreeMap};

use crate::{
    analysis::pattern,
    diagnosis::{
        absence::{self, Absence},
        context::{CONDITION, ClusterContext, FindingTarget, condition_finding, condition_severity, quote_condition},
        finding::{Facts, Finding, RuleId, Severity, Subject, make_id},
        rule::{Check, Rule},
        title,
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
    /// Set for managed clusters whose silence is no outage.
    absence: Option<Absence>,
    /// What keeps the agents of their clusters from reporting.
    outage: Option<Vec<String>>,
}

fn check(cluster: &ClusterContext<'_>) -> Vec<Finding> {
    let resources = &cluster.state.resources;
    let mut groups = BTreeMap::<Key<'_>, Vec<&FailingCondition>>::new();
    let mut behind_outage = BTreeMap::<Vec<String>, Vec<&ObjectRef>>::new();
    for failing in resources.all_failing() {
        let id = &failing.resource.id;
        if !kinds::behaviour(&id.kind).is_fleet || !cluster.concerns(id) {
            continue;
        }
        let home = acm::managed_cluster_of(id).and_then(|home| resources.failing(&home));
        let outage = home.and_then(|home| silence(cluster, home));
        if let Some((home, outage)) = home.zip(outage.clone()) {
            behind_outage.entry(outage).or_default().push(id);
            // The outage did not cause an older failure, and nothing can tell whether that one still holds.
            if failing.identity != home.identity && failing.since() < home.since() {
                continue;
            }
        }
        let add_on = if id.kind == acm::ADD_ON { &*id.name } else { "" };
        let absence = absence_of(cluster, failing);
        groups
            .entry(Key { kind: &id.kind, add_on, identity: &failing.identity, absence, outage })
            .or_default()
            .push(failing);
    }
    let finding = |(key, members): (&Key<'_>, &Vec<&FailingCondition>)| {
        let mut finding = describe(cluster, key, members)?;
        if let Some(outage) = &key.outage {
            finding.facts = Facts::BehindFleetOutage(outage.clone());
            finding.distinguish_by(&outage.join(" "));
        } else if let Some(outage) = silence(cluster, members[0]) {
            let dependents = behind_outage.get(&outage).map_or(&[][..], Vec::as_slice);
            if members[0].is_outage() && key.absence.is_none() {
                add_outage(cluster, &mut finding, dependents);
            }
            finding.facts = Facts::FleetOutage(outage);
        }
        Some(finding)
    };
    groups.iter().filter_map(finding).collect()
}

fn absence_of(cluster: &ClusterContext<'_>, failing: &FailingCondition) -> Option<Absence> {
    if failing.is_outage() { Absence::of(&cluster.state.resources, &failing.resource) } else { None }
}

/// What tells one reason from another, if this says that a managed cluster's agent does not report.
fn silence(cluster: &ClusterContext<'_>, failing: &FailingCondition) -> Option<Vec<String>> {
    let absence = absence_of(cluster, failing).map(|absence| absence.words().to_owned());
    let is_silent = failing.is_outage() || acm::has_not_joined(&failing.resource);
    is_silent.then(|| failing.identity.iter().cloned().chain(absence).collect())
}

fn absent(cluster: &ClusterContext<'_>, absence: Absence, members: &[&FailingCondition]) -> Option<Finding> {
    let waited =
        |failing: &FailingCondition| cluster.age(absence::could_join_from(&cluster.state.resources, &failing.resource));
    let longest = members.iter().max_by_key(|failing| waited(failing))?;
    let is_overdue = absence == Absence::NotJoined && waited(longest) > cluster.thresholds.stuck_upgrade;
    let target = FindingTarget::of_object(cluster, &longest.resource.id);
    let mut finding =
        target.finding(RULE.id, Severity::warning_if(is_overdue), format!("a cluster {}", absence.words()));
    finding.id = make_id(RULE.id.0, [absence.words()]);
    finding.explain("The hub marks such a cluster as silent, though it is in no outage.");
    if absence == Absence::NotJoined {
        finding.explain("Its agent is not running, cannot reach the hub, or has not been approved.");
        target.suggest(&mut finding, "oc get csr -l open-cluster-management.io/cluster-name={name}");
    }
    target.suggest_yaml(&mut finding);
    Some(finding)
}

fn failing(cluster: &ClusterContext<'_>, key: &Key<'_>, members: &[&FailingCondition]) -> Option<Finding> {
    let worst = members.iter().min_by_key(|failing| Reverse(condition_severity(cluster, failing)))?;
    let mut finding = condition_finding(cluster, RULE.id, worst);
    let label = worst.hit.as_ref().map_or(CONDITION, |hit| &hit.primary().id);
    finding.id = make_id(label, key.identity.iter().map(String::as_str).chain([key.kind.name(), key.add_on]));
    // One object's own error must not be given as that of them all.
    if let Some(hit) = &worst.hit
        && hit.primary().wraps
        && members
            .iter()
            .any(|other| pattern::mask(&other.condition.message) != pattern::mask(&worst.condition.message))
    {
        finding.title = hit.title();
    }
    Some(finding)
}

fn describe(cluster: &ClusterContext<'_>, key: &Key<'_>, members: &[&FailingCondition]) -> Option<Finding> {
    let mut finding = match key.absence {
        Some(absence) => absent(cluster, absence, members)?,
        None => failing(cluster, key, members)?,
    };
    // It spans its clusters already, and is no part of an outbreak among workloads.
    finding.common_id = None;
    finding.places = vec![place(key)];
    let extent = extent(cluster, key.kind, members);
    finding.title = title::ending_with(&finding.title, &format!(": {extent}"));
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
fn add_outage(cluster: &ClusterContext<'_>, finding: &mut Finding, dependents: &[&ObjectRef]) {
    if finding.severity.is_loud() && finding.subjects.len() * CRITICAL_SHARE >= fleet_size(cluster) {
        finding.severity = Severity::Critical;
    }
    let add_ons = dependents.iter().filter(|id| id.kind == acm::ADD_ON).count();
    if add_ons > 0 {
        finding.title = title::ending_with(&finding.title, &format!(", with {}", text::counted(add_ons, "add-on")));
    }
    finding.subjects.extend(dependents.iter().map(|&id| Subject::whole(id.clone())));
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
    use crate::{
        diagnosis::FleetCounts,
        kinds::{acm, hive},
        testing::*,
    };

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

    #[test]
    fn a_cluster_that_is_installing_asleep_or_not_imported_is_no_outage() {
        const SILENT: &str = "ManagedClusterConditionAvailable=Unknown ManagedClusterLeaseUpdateStopped";
        const ACCEPTED: &str = "HubAcceptedManagedCluster=True";
        let titles = |cluster: &Cluster| cluster.findings().iter().map(|row| row.title.clone()).collect::<Vec<_>>();
        let mut cluster = fleet(3, 1);
        let deployment = |cluster: &mut Cluster, status: Value| {
            cluster.resource(&hive::CLUSTER_DEPLOYMENT, "vm0/vm0", &json!({"status": status}));
        };
        deployment(&mut cluster, json!({"installedTimestamp": at(0), "powerState": "Hibernating"}));
        assert!(titles(cluster.at(9000).expect(&[])).contains(&"a cluster is hibernating: 1 of 3 clusters".to_owned()));

        cluster.resource(&acm::MANAGED_CLUSTER, "vm0", &conditions(&[ACCEPTED, SILENT]));
        deployment(&mut cluster, json!({}));
        assert_eq!(titles(cluster.expect(&[]))[0], "a cluster is being installed: 1 of 3 clusters");
        deployment(&mut cluster, json!({"installedTimestamp": at(0)}));
        cluster.expect(&["warning fleet: a cluster has never joined: 1 of 3 clusters"]);

        let import = "ManagedClusterImportSucceeded=False ManagedClusterImportFailed: AutoImportSecretInvalid: its token has expired";
        cluster.resource(&acm::MANAGED_CLUSTER, "vm0", &conditions(&[ACCEPTED, import, SILENT]));
        cluster
            .expect(&["warning fleet: a managed cluster cannot be imported: its token has expired: 1 of 3 clusters"]);
    }
}
