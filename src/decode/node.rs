//! Nodes.

use serde::Deserialize;

use crate::{
    kinds::wire::{Metadata, Text, WireCondition, or_default},
    model::{
        Kind, Name, Node, Time,
        api::{List, Map, NodeOffer, Taint},
    },
};

#[derive(Default, Deserialize)]
#[serde(default)]
struct WireNode {
    metadata: Metadata,
    spec: Spec,
    status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Spec {
    unschedulable: bool,
    #[serde(deserialize_with = "or_default")]
    taints: Vec<WireTaint>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct WireTaint {
    #[serde(flatten)]
    taint: Taint,
    time_added: Option<Time>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status {
    #[serde(deserialize_with = "or_default")]
    conditions: Vec<WireCondition>,
    node_info: Info,
    allocatable: Map,
    addresses: List<Address>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Address {
    address: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Info {
    #[serde(rename = "bootID")]
    boot_id: Text,
    architecture: Text,
}

pub fn node(cluster: &Name, json: &str) -> serde_json::Result<Node> {
    let WireNode { metadata, spec, status } = serde_json::from_str(json)?;
    Ok(Node {
        id: metadata.id(cluster, Kind::NODE),
        ready: status.conditions.iter().find(|condition| &*condition.kind == "Ready").map(WireCondition::to_condition),
        cordoned: spec.unschedulable,
        cordoned_at: spec
            .taints
            .iter()
            .find(|wire| wire.taint.key == "node.kubernetes.io/unschedulable")
            .and_then(|wire| wire.time_added),
        updating: &*metadata.annotations.machine_config_state == "Working",
        config: metadata.annotations.machine_config.name(),
        boot_id: status.node_info.boot_id.name(),
        architecture: status.node_info.architecture.name(),
        problems: status
            .conditions
            .iter()
            .filter(|condition| is_problem(condition))
            .map(WireCondition::to_condition)
            .collect(),
        offer: Some(NodeOffer {
            labels: metadata.labels,
            taints: Some(spec.taints.into_iter().map(|wire| wire.taint).collect()).into(),
            allocatable: status.allocatable,
            addresses: Some(status.addresses.iter().map(|entry| entry.address.clone()).collect()).into(),
        }),
    })
}

/// The kubelet's own conditions, and those of the node problem detector. Other programs add some that are good when true.
fn is_problem(condition: &WireCondition) -> bool {
    const ENDINGS: [&str; 6] = ["Pressure", "Unavailable", "Unhealthy", "Problem", "Deadlock", "ReadonlyFilesystem"];
    condition.is_true() && ENDINGS.iter().any(|ending| condition.kind.ends_with(ending))
}
