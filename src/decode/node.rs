//! Nodes.

use serde::Deserialize;

use crate::{
    kinds::wire::{Metadata, Text, WireCondition, or_default},
    model::{Kind, Name, Node, Time},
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
    taints: Vec<Taint>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Taint {
    key: Text,
    time_added: Option<Time>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status {
    #[serde(deserialize_with = "or_default")]
    conditions: Vec<WireCondition>,
    node_info: Info,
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
            .find(|taint| &*taint.key == "node.kubernetes.io/unschedulable")
            .and_then(|taint| taint.time_added),
        updating: &*metadata.annotations.machine_config_state == "Working",
        config: metadata.annotations.machine_config.name(),
        boot_id: status.node_info.boot_id.name(),
        architecture: status.node_info.architecture.name(),
    })
}
