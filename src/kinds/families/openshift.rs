//! OpenShift's own version, operators and machine pools, and its update service.

use crate::{
    kinds::{
        generic::{add_namespace, custom, failed_phase, set_phase, state},
        spec::{
            ConditionSeverity::{self, Advisory, Failure, Transient},
            KindScope::{Cluster, Namespace},
            KindSpec,
        },
        wire::{RawObject, items, number, timestamp, word},
    },
    model::{Condition, Detail, Kind, Resource},
};

pub const CLUSTER_VERSION: Kind = Kind::from_static("ClusterVersion.config.openshift.io");
pub const CLUSTER_OPERATOR: Kind = Kind::from_static("ClusterOperator.config.openshift.io");
pub const MACHINE_CONFIG_POOL: Kind = Kind::from_static("MachineConfigPool.machineconfiguration.openshift.io");
const UPDATE_SERVICE: Kind = Kind::from_static("UpdateService.updateservice.operator.openshift.io");

pub fn kinds() -> Vec<KindSpec> {
    vec![
        KindSpec::new(CLUSTER_VERSION, "v1", "clusterversions", Cluster, custom(decode_version, version_health)),
        KindSpec::new(CLUSTER_OPERATOR, "v1", "clusteroperators", Cluster, custom(decode_operator, operator_health))
            .known_as(&["co"]),
        KindSpec::new(MACHINE_CONFIG_POOL, "v1", "machineconfigpools", Cluster, custom(decode_pool, pool_health))
            .known_as(&["mcp"]),
        KindSpec::new(UPDATE_SERVICE, "v1", "updateservices", Namespace, custom(decode_service, service_health)),
    ]
}

fn decode_version(RawObject { status, .. }: &RawObject, version: &mut Resource) {
    let latest = &status["history"][0];
    let is_completed = latest["state"] == "Completed";
    version.desired = word(&status["desired"]["version"]);
    // The update has been asked for, and is not in the history yet.
    if is_completed && word(&latest["version"]) != version.desired {
        version.current = word(&latest["version"]);
        return;
    }
    // The latest entry is the update itself, so what it came from is further back.
    let before = items(&status["history"]).skip(1).find(|entry| entry["state"] == "Completed");
    version.current = before.and_then(|entry| word(&entry["version"]));
    let ended = if is_completed { timestamp(&latest["completionTime"]).or(version.created) } else { None };
    version.detail = Detail::Install { began: timestamp(&latest["startedTime"]), ended };
}

fn version_health(_: &Resource, condition: &Condition) -> Option<ConditionSeverity> {
    match state(condition) {
        ("Failing", "Unknown") | ("Upgradeable" | "RetrievedUpdates", "False") => Some(Advisory),
        ("Failing" | "Invalid", "True") | ("ReleaseAccepted", "False") => Some(Failure),
        _ => None,
    }
}

fn decode_operator(RawObject { status, .. }: &RawObject, operator: &mut Resource) {
    let own_version = items(&status["versions"]).find(|entry| entry["name"] == "operator");
    operator.current = own_version.and_then(|entry| word(&entry["version"]));
    for related in items(&status["relatedObjects"]).filter(|related| related["resource"] == "namespaces") {
        add_namespace(operator, word(&related["name"]));
    }
}

fn operator_health(_: &Resource, condition: &Condition) -> Option<ConditionSeverity> {
    match state(condition) {
        ("Upgradeable" | "RetrievedUpdates", "False") => Some(Advisory),
        ("Available" | "Applied" | "ReadyToApply", "False") | ("Degraded", "True") => Some(Transient),
        _ => None,
    }
}

fn decode_pool(RawObject { spec, status, .. }: &RawObject, pool: &mut Resource) {
    let (updated, total) = (number(&status["updatedMachineCount"]), number(&status["machineCount"]));
    pool.detail = Detail::Machines { updated, total };
    if spec["paused"] == true {
        let message = format!("it is paused, with {updated} of {total} nodes updated");
        pool.conditions.push(Condition {
            kind: "Paused".into(),
            status: "True".into(),
            message,
            ..Condition::default()
        });
    }
}

/// A pool also says `Updating` while a node of it is merely cordoned or down.
pub fn is_updating(pool: &Resource) -> bool {
    match pool.detail {
        Detail::Machines { updated, total } if total > 0 => updated < total && !pool.is_true("Paused"),
        _ => pool.is_true("Updating"),
    }
}

fn pool_health(pool: &Resource, condition: &Condition) -> Option<ConditionSeverity> {
    let is_behind = matches!(pool.detail, Detail::Machines { updated, total } if updated < total);
    match state(condition) {
        ("Paused", "True") if is_behind => Some(Advisory),
        (kind, "True") if kind.ends_with("Degraded") => Some(Failure),
        _ => None,
    }
}

fn decode_service(RawObject { status, .. }: &RawObject, service: &mut Resource) {
    set_phase(service, word(&status["phase"]), status, None);
}

fn service_health(service: &Resource, condition: &Condition) -> Option<ConditionSeverity> {
    let reason = &condition.reason;
    match state(condition) {
        ("ReconcileCompleted", "False") if reason.ends_with("Failed") || reason.ends_with("NotFound") => Some(Failure),
        ("ReconcileError", "True") => Some(Failure),
        _ => failed_phase(service, condition),
    }
}
