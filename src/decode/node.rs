//! Nodes.

use serde::Deserialize;

use crate::{
    kinds::wire::{Annotations, Metadata, Text, WireCondition, or_default},
    model::{
        Kind, Name, Node, Time,
        api::{List, Map, NodeOffer, NodeSoftware, Taint},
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
    #[serde(rename = "kubeletVersion")]
    kubelet_version: Text,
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
        updating: is_updating(&metadata.annotations),
        software: software(&metadata.annotations, status.node_info.kubelet_version),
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

/// The daemon still says `Done` for a moment after the node is given a new config, and `Degraded` while it retries.
fn is_updating(annotations: &Annotations) -> bool {
    let Annotations { machine_config_state: state, machine_config: desired, current_machine_config: current, .. } =
        annotations;
    *state == "Working" || *state == "Rebooting" || !current.is_empty() && !desired.is_empty() && current != desired
}

fn software(annotations: &Annotations, kubelet: Text) -> NodeSoftware {
    let Annotations { desired_drain, last_applied_drain, .. } = annotations;
    NodeSoftware {
        kubelet,
        current_config: annotations.current_machine_config.clone(),
        state: annotations.machine_config_state.clone(),
        reason: annotations.machine_config_reason.clone(),
        is_drained: desired_drain.starts_with("drain-") && desired_drain == last_applied_drain,
        is_never_drained: annotations.control_plane_topology == "SingleReplica",
    }
}

/// The kubelet's own conditions, and those of the node problem detector. Other programs add some that are good when true.
fn is_problem(condition: &WireCondition) -> bool {
    const ENDINGS: [&str; 6] = ["Pressure", "Unavailable", "Unhealthy", "Problem", "Deadlock", "ReadonlyFilesystem"];
    condition.is_true() && ENDINGS.iter().any(|ending| condition.kind.ends_with(ending))
}
