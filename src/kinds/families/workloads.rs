//! The owners of pods, their ConfigMaps, autoscalers, leader leases and disruption budgets.

use serde_json::Value;

use crate::{
    kinds::{
        generic::{GENERIC, NEVER_AT_FAULT, add_owners, add_reference, decode_built_in, state, with_body},
        spec::{
            Behaviour, ConditionSeverity,
            KindScope::Namespace,
            KindSpec,
            WatchPolicy::{BesideFollowedPods, BesidePods, InScope, OnRequest, WhileDraining},
        },
        wire::{RawObject, items, number, word},
    },
    model::{
        Condition, Detail, Kind, Name, Relation, Requirement, Resource,
        api::{Budget, ConfigMap, Controller, ControllerRevision, Lease},
    },
};

pub const LEASE: Kind = Kind::from_static("Lease.coordination.k8s.io");
pub const CONTROLLER_REVISION: Kind = Kind::from_static("ControllerRevision.apps");
pub const AUTOSCALER: Kind = Kind::from_static("HorizontalPodAutoscaler.autoscaling");
pub const DISRUPTION_BUDGET: Kind = Kind::from_static("PodDisruptionBudget.policy");

/// Leaves out the heartbeat leases of nodes and managed clusters, which change all the time and elect no leader.
const NOT_HEARTBEATS: &str = "metadata.namespace!=kube-node-lease,metadata.name!=managed-cluster-lease";

pub fn kinds() -> Vec<KindSpec> {
    let spec = |kind, plural, watch, behaviour| KindSpec::new(kind, "v1", plural, Namespace, behaviour).watched(watch);
    let controller = with_body::<Controller>();
    let replica_set = Behaviour { decode: decode_replica_set, ..controller };
    let lease = Behaviour { decode: decode_lease, ..with_body::<Lease>() };
    let budget = Behaviour { decode: decode_budget, ..with_body::<Budget>() };
    let deployment = Behaviour { decode: decode_deployment, ..controller };
    vec![
        spec(Kind::DEPLOYMENT, "deployments", InScope, deployment).known_as(&["deploy"]),
        spec(Kind::STATEFUL_SET, "statefulsets", InScope, controller).known_as(&["sts"]),
        spec(Kind::DAEMON_SET, "daemonsets", InScope, controller).known_as(&["ds"]),
        spec(Kind::JOB, "jobs", OnRequest, NEVER_AT_FAULT),
        spec(Kind::CRON_JOB, "cronjobs", OnRequest, NEVER_AT_FAULT).known_as(&["cj"]),
        spec(Kind::REPLICA_SET, "replicasets", BesidePods, replica_set).known_as(&["rs"]),
        spec(CONTROLLER_REVISION, "controllerrevisions", OnRequest, with_body::<ControllerRevision>()),
        spec(Kind::CONFIG_MAP, "configmaps", OnRequest, with_body::<ConfigMap>()).known_as(&["cm"]),
        KindSpec::new(
            AUTOSCALER,
            "v2",
            "horizontalpodautoscalers",
            Namespace,
            Behaviour { health: autoscaler_health, ..GENERIC },
        )
        .watched(InScope)
        .abbreviated("HPA")
        .known_as(&["hpa"]),
        KindSpec { field_selector: Some(NOT_HEARTBEATS), ..spec(LEASE, "leases", BesideFollowedPods, lease) },
        spec(DISRUPTION_BUDGET, "poddisruptionbudgets", WhileDraining, budget).abbreviated("PDB").known_as(&["pdb"]),
    ]
}

fn autoscaler_health(_: &Resource, condition: &Condition) -> Option<ConditionSeverity> {
    match state(condition) {
        // Its workload was scaled to zero, which switches it off.
        _ if condition.reason == "ScalingDisabled" => None,
        ("AbleToScale", "False") if condition.reason == "FailedGetScale" => Some(ConditionSeverity::Failure),
        // New pods have no metrics for a minute or two.
        ("AbleToScale" | "ScalingActive", "False") => Some(ConditionSeverity::Transient),
        _ => None,
    }
}

/// A hub and an engine mark each Deployment with the release that last wrote it.
fn decode_deployment(raw: &RawObject, deployment: &mut Resource) {
    decode_built_in(raw, deployment);
    let annotations = &raw.metadata.annotations;
    deployment.current = annotations.hub_release.non_empty().or_else(|| annotations.engine_release.non_empty());
}

fn decode_replica_set(RawObject { metadata, spec, .. }: &RawObject, set: &mut Resource) {
    let owner = metadata.owner_references.iter().find(|owner| &*owner.kind == "Deployment");
    add_reference(set, Relation::OwnedBy, Kind::DEPLOYMENT, &metadata.namespace, owner.map(|owner| owner.name.name()));
    let template = &spec["template"]["spec"];
    let containers = items(&template["initContainers"]).chain(items(&template["containers"]));
    let images = containers.filter_map(|container| word(&container["name"]).zip(word(&container["image"]))).collect();
    set.detail = Detail::Template { revision: metadata.annotations.revision.parse().unwrap_or(0), images };
    // Only its Deployment is edited by people.
    set.edits = Box::default();
}

fn decode_lease(RawObject { metadata, spec, .. }: &RawObject, lease: &mut Resource) {
    // The holder is a pod's name, most often followed by an underscore and a random id.
    let holder = word(&spec["holderIdentity"]).and_then(|holder| holder.split('_').next().map(Name::from));
    add_reference(lease, Relation::HeldBy, Kind::POD, &metadata.namespace, holder);
}

fn decode_budget(raw @ RawObject { spec, status, .. }: &RawObject, budget: &mut Resource) {
    add_owners(raw, budget);
    // With no selector it protects no pod, and with an empty one all of them.
    if spec["selector"].is_object() {
        budget.detail =
            Detail::Budget { allowed: number(&status["disruptionsAllowed"]), selector: selector(&spec["selector"]) };
    }
}

fn selector(selector: &Value) -> Vec<Requirement> {
    let labels = selector["matchLabels"].as_object().into_iter().flatten().map(|(key, value)| Requirement {
        key: key.as_str().into(),
        values: vec![word(value).unwrap_or_default()],
        is_negated: false,
    });
    let expressions = items(&selector["matchExpressions"]).map(|term| Requirement {
        key: word(&term["key"]).unwrap_or_default(),
        values: items(&term["values"]).filter_map(word).collect(),
        is_negated: term["operator"] == "NotIn" || term["operator"] == "DoesNotExist",
    });
    labels.chain(expressions).collect()
}

#[cfg(test)]
mod tests {
    use super::AUTOSCALER;
    use crate::testing::*;

    #[test]
    fn an_autoscaler_that_cannot_act_unless_it_is_switched_off() {
        let mut cluster = Cluster::fully_read();
        cluster.resource(&AUTOSCALER, "ns/web", &conditions(&["ScalingActive=False ScalingDisabled"])).expect(&[]);
        cluster
            .resource(
                &AUTOSCALER,
                "ns/web",
                &conditions(&["ScalingActive=False FailedGetResourceMetric: missing request for cpu"]),
            )
            .shows(expect![[r#"
                HorizontalPodAutoscaler/web: HorizontalPodAutoscaler has ScalingActive=False: missing request for cpu
            "#]]);
    }
}
