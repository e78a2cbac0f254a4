//! The owners of pods, leader leases and disruption budgets.

use serde_json::Value;

use crate::{
    kinds::{
        generic::{NEVER_AT_FAULT, add_reference},
        spec::{Behaviour, KindScope::Namespace, KindSpec, WatchPolicy},
        wire::{RawObject, items, number, word},
    },
    model::{Detail, Kind, Name, Relation, Requirement, Resource},
};

pub const LEASE: Kind = Kind::from_static("Lease.coordination.k8s.io");
pub const DISRUPTION_BUDGET: Kind = Kind::from_static("PodDisruptionBudget.policy");

/// Leaves out the heartbeat leases of nodes and managed clusters, which change all the time and elect no leader.
const NOT_HEARTBEATS: &str = "metadata.namespace!=kube-node-lease,metadata.name!=managed-cluster-lease";

pub fn kinds() -> Vec<KindSpec> {
    let owner =
        |kind, plural| KindSpec::new(kind, "v1", plural, Namespace, NEVER_AT_FAULT).watched(WatchPolicy::OnRequest);
    let decoded =
        |kind, plural, decode| KindSpec::new(kind, "v1", plural, Namespace, Behaviour { decode, ..NEVER_AT_FAULT });
    vec![
        owner(Kind::DEPLOYMENT, "deployments"),
        owner(Kind::STATEFUL_SET, "statefulsets"),
        owner(Kind::DAEMON_SET, "daemonsets"),
        owner(Kind::JOB, "jobs"),
        owner(Kind::CRON_JOB, "cronjobs"),
        decoded(Kind::REPLICA_SET, "replicasets", decode_replica_set).watched(WatchPolicy::BesidePods),
        KindSpec {
            field_selector: Some(NOT_HEARTBEATS),
            ..decoded(LEASE, "leases", decode_lease).watched(WatchPolicy::BesideFollowedPods)
        },
        decoded(DISRUPTION_BUDGET, "poddisruptionbudgets", decode_budget)
            .abbreviated("PDB")
            .watched(WatchPolicy::WhileDraining),
    ]
}

fn decode_replica_set(RawObject { metadata, spec, .. }: &RawObject, set: &mut Resource) {
    let owner = metadata.owner_references.iter().find(|owner| &*owner.kind == "Deployment");
    add_reference(set, Relation::OwnedBy, Kind::DEPLOYMENT, &metadata.namespace, owner.map(|owner| owner.name.name()));
    let template = &spec["template"]["spec"];
    let containers = items(&template["initContainers"]).chain(items(&template["containers"]));
    let images = containers.filter_map(|container| word(&container["name"]).zip(word(&container["image"]))).collect();
    set.detail = Detail::Template { revision: metadata.annotations.revision.parse().unwrap_or(0), images };
}

fn decode_lease(RawObject { metadata, spec, .. }: &RawObject, lease: &mut Resource) {
    // The holder is a pod's name, most often followed by an underscore and a random id.
    let holder = word(&spec["holderIdentity"]).and_then(|holder| holder.split('_').next().map(Name::from));
    add_reference(lease, Relation::HeldBy, Kind::POD, &metadata.namespace, holder);
}

fn decode_budget(RawObject { spec, status, .. }: &RawObject, budget: &mut Resource) {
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
