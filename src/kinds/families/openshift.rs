//! OpenShift's own version, operators and machine pools, its update service, and its counts of API requests.

use std::{cmp::Reverse, collections::BTreeMap};

use serde::Deserialize;
use serde_json::Value;

use crate::{
    kinds::{
        generic::{NEVER_AT_FAULT, add_namespace, custom, failed_phase, set_phase, state},
        spec::{
            Behaviour,
            ConditionSeverity::{self, Advisory, Failure, Transient},
            KindScope::{Cluster, Namespace},
            KindSpec, WatchPolicy,
        },
        wire::{RawObject, items, number, text, timestamp, word},
    },
    model::{
        Condition, Detail, Kind, Resource,
        api::{ApiUsage, Body, Caller, ClusterOperator, Pool, Release, Selector},
    },
};

pub const CLUSTER_VERSION: Kind = Kind::from_static("ClusterVersion.config.openshift.io");
pub const CLUSTER_OPERATOR: Kind = Kind::from_static("ClusterOperator.config.openshift.io");
pub const MACHINE_CONFIG_POOL: Kind = Kind::from_static("MachineConfigPool.machineconfiguration.openshift.io");
pub const API_REQUEST_COUNT: Kind = Kind::from_static("APIRequestCount.apiserver.openshift.io");
const UPDATE_SERVICE: Kind = Kind::from_static("UpdateService.updateservice.operator.openshift.io");

/// The operator that updates the nodes, and the pool of the control plane's.
pub const MACHINE_CONFIG_OPERATOR: &str = "machine-config";
pub const CONTROL_PLANE_POOL: &str = "master";

pub fn kinds() -> Vec<KindSpec> {
    let operator = Behaviour { body: read_operator, ..custom(decode_operator, operator_health) };
    let usage = Behaviour { decode: decode_usage, ..NEVER_AT_FAULT };
    vec![
        KindSpec::new(CLUSTER_VERSION, "v1", "clusterversions", Cluster, custom(decode_version, version_health)),
        KindSpec::new(CLUSTER_OPERATOR, "v1", "clusteroperators", Cluster, operator).known_as(&["co"]),
        KindSpec::new(MACHINE_CONFIG_POOL, "v1", "machineconfigpools", Cluster, custom(decode_pool, pool_health))
            .known_as(&["mcp"]),
        KindSpec::new(UPDATE_SERVICE, "v1", "updateservices", Namespace, custom(decode_service, service_health)),
        KindSpec::new(API_REQUEST_COUNT, "v1", "apirequestcounts", Cluster, usage).watched(WatchPolicy::OnRequest),
    ]
}

fn decode_version(RawObject { spec, status, .. }: &RawObject, version: &mut Resource) {
    version.body = release(spec, status).into();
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

fn release(spec: &Value, status: &Value) -> Release {
    let (wanted, accepted) = (&spec["desiredUpdate"], &status["desired"]);
    let key = if word(&wanted["version"]).is_some() { "version" } else { "image" };
    let history: Vec<_> = items(&status["history"]).collect();
    // The first entry is the latest update, and the last is the installation.
    let mut former = history.iter().take(history.len().saturating_sub(1)).skip(1);
    let took = |entry: &Value| Some(timestamp(&entry["completionTime"])? - timestamp(&entry["startedTime"])?);
    Release {
        cluster_id: text(&spec["clusterID"]),
        requested: text(if wanted[key] == accepted[key] { &Value::Null } else { &wanted[key] }),
        former_update_seconds: former
            .find(|entry| entry["state"] == "Completed")
            .and_then(|entry| took(entry))
            .map(|span| span.num_seconds()),
    }
}

fn version_health(version: &Resource, condition: &Condition) -> Option<ConditionSeverity> {
    // These follow any operator or workload that blinks, and any request that meets a restarting API server.
    let may_pass = condition.reason.starts_with("ClusterOperator")
        || matches!(condition.reason.as_str(), "WorkloadNotAvailable" | "UpdatePayloadClusterError" | "MultipleErrors");
    let has_given_up = version.condition("Progressing").is_some_and(|own| own.message.contains("wait has exceeded"));
    match state(condition) {
        ("Failing", "True") if may_pass && !has_given_up => Some(Transient),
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

fn read_operator(json: &str) -> serde_json::Result<Body> {
    let operator: Value = serde_json::from_str(json)?;
    let mut annotations = operator["metadata"]["annotations"].as_object().into_iter().flatten();
    let is_of_release = |key: &str| {
        key.starts_with("include.release.openshift.io/") || key.starts_with("exclude.release.openshift.io/")
    };
    Ok(ClusterOperator { is_in_release: annotations.any(|(key, _)| is_of_release(key)) }.into())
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
    let node_selector = Selector::deserialize(&spec["nodeSelector"]).ok();
    pool.body = Pool { node_selector }.into();
    pool.current = word(&status["configuration"]["name"]);
    pool.desired = word(&spec["configuration"]["name"]);
}

/// Some of its nodes have yet to get its config. `Updating` does not tell, since it is also true while a node is
/// merely cordoned or down.
pub fn is_behind(pool: &Resource) -> bool {
    let has_new_config = pool.current.is_some() && pool.desired.is_some() && pool.current != pool.desired;
    match pool.detail {
        Detail::Machines { updated, total } if total > 0 => updated < total || has_new_config,
        _ => pool.is_true("Updating"),
    }
}

pub fn is_updating(pool: &Resource) -> bool {
    is_behind(pool) && !pool.is_paused()
}

fn pool_health(_: &Resource, condition: &Condition) -> Option<ConditionSeverity> {
    if condition.is_true() && condition.kind.ends_with("Degraded") { Some(Failure) } else { None }
}

fn decode_usage(RawObject { status, .. }: &RawObject, usage: &mut Resource) {
    let removed_in = text(&status["removedInRelease"]);
    if removed_in.is_empty() {
        return;
    }
    // The current hour is among the last 24 too, where those are given.
    let hours = status["last24h"].as_array().filter(|hours| hours.iter().any(|hour| hour["byNode"].is_array()));
    let hours = hours.map_or(std::slice::from_ref(&status["currentHour"]), Vec::as_slice);
    let mut counts = BTreeMap::<_, u64>::new();
    for entry in hours.iter().flat_map(|hour| items(&hour["byNode"])).flat_map(|node| items(&node["byUser"])) {
        let count = counts.entry((text(&entry["username"]), text(&entry["userAgent"]))).or_default();
        *count += u64::from(number(&entry["requestCount"]));
    }
    let mut callers: Vec<_> =
        counts.into_iter().map(|((user, agent), requests)| Caller { user, agent, requests }).collect();
    callers.sort_by_key(|caller| Reverse(caller.requests));
    let requests = number(&status["requestCount"]).into();
    usage.body = ApiUsage { removed_in, requests, callers: Some(callers).into() }.into();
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
