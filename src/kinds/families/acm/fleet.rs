//! What a hub holds for each managed cluster.

use crate::{
    kinds::{
        generic::{fleet, state},
        spec::{
            Behaviour,
            ConditionSeverity::{self, Advisory, Failure, Transient, Waiting},
            KindScope::{Cluster, Namespace},
            KindSpec, WatchPolicy,
        },
        wire::{RawObject, Text, condition, items, word},
    },
    model::{Condition, Kind, ObjectRef, Resource},
};

pub const MANAGED_CLUSTER: Kind = Kind::from_static("ManagedCluster.cluster.open-cluster-management.io");
pub const ADD_ON: Kind = Kind::from_static("ManagedClusterAddOn.addon.open-cluster-management.io");
pub const VIEW: Kind = Kind::from_static("ManagedClusterView.view.open-cluster-management.io");
pub const CLUSTER_GROUP_UPGRADE: Kind = Kind::from_static("ClusterGroupUpgrade.ran.openshift.io");
const WORK: Kind = Kind::from_static("ManifestWork.work.open-cluster-management.io");

pub fn kinds() -> Vec<KindSpec> {
    let late = |kind, version, plural, scope, behaviour| {
        KindSpec::new(kind, version, plural, scope, behaviour).watched(WatchPolicy::AfterFirstFindings)
    };
    let cluster = Behaviour { decode: decode_cluster, ..fleet(cluster_health) };
    let work = Behaviour { decode: decode_work, ..fleet(work_health) };
    vec![
        late(MANAGED_CLUSTER, "v1", "managedclusters", Cluster, cluster).known_as(&["mcl", "mcls"]),
        late(ADD_ON, "v1alpha1", "managedclusteraddons", Namespace, fleet(add_on_health)).known_as(&["mca", "mcas"]),
        late(VIEW, "v1beta1", "managedclusterviews", Namespace, fleet(view_health)),
        late(CLUSTER_GROUP_UPGRADE, "v1alpha1", "clustergroupupgrades", Namespace, fleet(group_upgrade_health)),
        // Each holds whole copies of the objects that it deploys, which is too much to read on a large fleet.
        KindSpec::new(WORK, "v1", "manifestworks", Namespace, work).watched(WatchPolicy::OnSmallFleet),
    ]
}

/// The condition that says whether a managed cluster or an add-on is available.
pub fn availability(resource: &Resource) -> Option<&Condition> {
    resource.condition("ManagedClusterConditionAvailable").or_else(|| resource.condition("Available"))
}

pub fn is_available(resource: &Resource) -> bool {
    availability(resource).is_some_and(Condition::is_true)
}

/// The condition that says that an add-on's agent is being installed or upgraded.
pub fn rollout(add_on: &Resource) -> Option<&Condition> {
    add_on.condition("Progressing").filter(|progressing| progressing.is_true() && add_on.id.kind == ADD_ON)
}

/// The hub marks any cluster that it has accepted as silent after five minutes, even one whose agent never ran.
pub fn has_not_joined(cluster: &Resource) -> bool {
    cluster.condition("HubAcceptedManagedCluster").is_some() && !cluster.is_true("ManagedClusterJoined")
}

/// Whether this failing condition says that a managed cluster is down or silent.
pub fn is_outage(resource: &Resource, condition: &Condition) -> bool {
    resource.id.kind == MANAGED_CLUSTER && availability(resource) == Some(condition)
}

/// The managed cluster whose agent writes this object's status. Its namespace has the cluster's name.
pub fn managed_cluster_of(object: &ObjectRef) -> Option<ObjectRef> {
    if [ADD_ON, VIEW, WORK].contains(&object.kind) {
        Some(object.neighbour(MANAGED_CLUSTER, "", &object.namespace))
    } else {
        None
    }
}

fn decode_cluster(RawObject { metadata, status, .. }: &RawObject, cluster: &mut Resource) {
    let label = metadata.labels.get("openshiftVersion").and_then(Text::non_empty);
    let claim = items(&status["clusterClaims"]).find(|claim| claim["name"] == "version.openshift.io");
    cluster.current = label.or_else(|| word(&claim?["value"])).or_else(|| word(&status["version"]["kubernetes"]));
}

fn cluster_health(cluster: &Resource, condition: &Condition) -> Option<ConditionSeverity> {
    let has_failed = condition.reason.ends_with("Failed") || condition.message.contains("error");
    match state(condition) {
        ("Deleting", _) => Some(Transient),
        ("ManagedClusterImportSucceeded", "False") if has_failed => Some(Failure),
        ("ManagedClusterConditionAvailable", _) if has_not_joined(cluster) => Some(Waiting),
        ("ManagedClusterConditionAvailable", "False" | "Unknown")
        | ("ManagedClusterConditionClockSynced" | "ClusterCertificateRotated", "False") => Some(Failure),
        _ => None,
    }
}

fn add_on_health(_: &Resource, condition: &Condition) -> Option<ConditionSeverity> {
    let has_failed = condition.reason.ends_with("Failed") || condition.reason == "ConfigurationUnsupported";
    match state(condition) {
        ("Progressing", _) if has_failed => Some(Failure),
        ("Degraded", "True")
        | ("Available", "False" | "Unknown")
        | ("ManifestApplied" | "RegistrationApplied", "False") => Some(Failure),
        _ => None,
    }
}

fn view_health(_: &Resource, condition: &Condition) -> Option<ConditionSeverity> {
    match state(condition) {
        // Policies are polled through views before they exist.
        ("Processing", "False") if condition.message.ends_with("not found") => Some(Advisory),
        ("Processing", "False") => Some(Failure),
        _ => None,
    }
}

fn group_upgrade_health(_: &Resource, condition: &Condition) -> Option<ConditionSeverity> {
    if condition.reason == "TimedOut" || state(condition) == ("Validated", "False") { Some(Failure) } else { None }
}

/// A `ManifestWork` says only that it failed. The reason is in the conditions of one of its manifests.
fn decode_work(RawObject { status, .. }: &RawObject, work: &mut Resource) {
    let manifests = items(&status["resourceStatus"]["manifests"]);
    let mut conditions = manifests.flat_map(|manifest| items(&manifest["conditions"])).filter_map(condition);
    if let Some(failure) = conditions.find(|condition| state(condition) == ("Applied", "False")) {
        work.conditions.insert(0, failure);
    }
}

fn work_health(_: &Resource, condition: &Condition) -> Option<ConditionSeverity> {
    match state(condition) {
        ("Degraded", "True") | ("Applied", "False") => Some(Failure),
        _ => None,
    }
}
