//! Hive and the assisted installer, which install managed clusters.

use serde_json::Value;

use crate::{
    kinds::{
        generic::{NEVER_AT_FAULT, add_namespace, fleet, set_phase, state},
        spec::{
            Behaviour,
            ConditionSeverity::{self, Advisory, Failure, Slow, Transient},
            KindScope::{Cluster, Namespace},
            KindSpec, WatchPolicy,
        },
        wire::{RawObject, timestamp, word},
    },
    model::{Condition, Detail, Kind, Resource},
};

const HIVE_CONFIG: Kind = Kind::from_static("HiveConfig.hive.openshift.io");
pub const CLUSTER_DEPLOYMENT: Kind = Kind::from_static("ClusterDeployment.hive.openshift.io");
const AGENT_CLUSTER_INSTALL: Kind = Kind::from_static("AgentClusterInstall.extensions.hive.openshift.io");

pub fn kinds() -> Vec<KindSpec> {
    let config = Behaviour { decode: decode_config, ..NEVER_AT_FAULT };
    let deployment = Behaviour { decode: decode_deployment, ..fleet(deployment_health) };
    vec![
        KindSpec::new(HIVE_CONFIG, "v1", "hiveconfigs", Cluster, config).widening_scope(),
        KindSpec::new(CLUSTER_DEPLOYMENT, "v1", "clusterdeployments", Namespace, deployment)
            .watched(WatchPolicy::AfterFirstFindings),
        KindSpec::new(AGENT_CLUSTER_INSTALL, "v1beta1", "agentclusterinstalls", Namespace, fleet(install_health))
            .watched(WatchPolicy::AfterFirstFindings),
    ]
}

fn decode_config(RawObject { spec, .. }: &RawObject, config: &mut Resource) {
    add_namespace(config, word(&spec["targetNamespace"]));
}

/// It was put to sleep, and is not yet running again. Its phase is its power state, unless that is `Running`.
pub fn is_hibernating(deployment: &Resource) -> bool {
    deployment.condition(Resource::PHASE).is_some()
}

fn decode_deployment(RawObject { status, .. }: &RawObject, deployment: &mut Resource) {
    let since = |kind| deployment.condition(kind).and_then(|condition| condition.since);
    let provisioned = since("Provisioned").filter(|_| deployment.is_true("Provisioned"));
    let power = word(&status["powerState"]).filter(|power| !matches!(&**power, "Running" | "Unknown"));
    let (ended, power_since) =
        (timestamp(&status["installedTimestamp"]).or(provisioned), since("Ready").max(since("Hibernating")));
    let power = power.or_else(|| deployment.is_true("Hibernating").then(|| "Hibernating".into()));
    deployment.detail = Detail::Install { began: deployment.created, ended };
    set_phase(deployment, power, &Value::Null, power_since);
}

fn deployment_health(_: &Resource, condition: &Condition) -> Option<ConditionSeverity> {
    match state(condition) {
        ("ProvisionStopped" | "ProvisionFailed", "True") => Some(Failure),
        (Resource::PHASE, "Hibernating") => Some(Advisory),
        (Resource::PHASE, _) => Some(Slow),
        _ => None,
    }
}

fn install_health(_: &Resource, condition: &Condition) -> Option<ConditionSeverity> {
    match state(condition) {
        ("Validated", "False") => Some(Transient),
        ("RequirementsMet", "False") if condition.reason.ends_with("Agents") => Some(Transient),
        ("Failed", "True") => Some(Failure),
        _ => None,
    }
}
