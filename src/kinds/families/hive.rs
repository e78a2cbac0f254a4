//! Hive and the assisted installer, which install managed clusters.

use crate::{
    kinds::{
        generic::{NEVER_AT_FAULT, add_namespace, fleet, state},
        spec::{
            Behaviour,
            ConditionSeverity::{self, Failure, Transient},
            KindScope::{Cluster, Namespace},
            KindSpec, WatchPolicy,
        },
        wire::{RawObject, word},
    },
    model::{Condition, Kind, Resource},
};

const HIVE_CONFIG: Kind = Kind::from_static("HiveConfig.hive.openshift.io");
const CLUSTER_DEPLOYMENT: Kind = Kind::from_static("ClusterDeployment.hive.openshift.io");
const AGENT_CLUSTER_INSTALL: Kind = Kind::from_static("AgentClusterInstall.extensions.hive.openshift.io");

pub fn kinds() -> Vec<KindSpec> {
    let config = Behaviour { decode: decode_config, ..NEVER_AT_FAULT };
    vec![
        KindSpec::new(HIVE_CONFIG, "v1", "hiveconfigs", Cluster, config).widening_scope(),
        KindSpec::new(CLUSTER_DEPLOYMENT, "v1", "clusterdeployments", Namespace, fleet(deployment_health))
            .watched(WatchPolicy::AfterFirstFindings),
        KindSpec::new(AGENT_CLUSTER_INSTALL, "v1beta1", "agentclusterinstalls", Namespace, fleet(install_health))
            .watched(WatchPolicy::AfterFirstFindings),
    ]
}

fn decode_config(RawObject { spec, .. }: &RawObject, config: &mut Resource) {
    add_namespace(config, word(&spec["targetNamespace"]));
}

fn deployment_health(_: &Resource, condition: &Condition) -> Option<ConditionSeverity> {
    match state(condition) {
        ("ProvisionStopped" | "ProvisionFailed", "True") => Some(Failure),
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
