//! The fields of a pod's JSON that are read.

use serde::Deserialize;

use crate::{
    kinds::wire::{Metadata, Text, WireCondition, or_default},
    model::{Time, api::PodSpec},
};

#[derive(Deserialize)]
pub struct WirePod {
    pub metadata: Metadata,
    #[serde(default, deserialize_with = "or_default")]
    pub spec: PodSpec,
    #[serde(default, deserialize_with = "or_default")]
    pub status: PodStatus,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PodStatus {
    pub phase: Text,
    #[serde(rename = "podIP")]
    pub pod_ip: Text,
    pub reason: Text,
    pub message: Text,
    #[serde(deserialize_with = "or_default")]
    pub conditions: Vec<WireCondition>,
    #[serde(deserialize_with = "or_default")]
    pub init_container_statuses: Vec<ContainerStatus>,
    #[serde(deserialize_with = "or_default")]
    pub container_statuses: Vec<ContainerStatus>,
    #[serde(deserialize_with = "or_default")]
    pub ephemeral_container_statuses: Vec<ContainerStatus>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ContainerStatus {
    pub name: Text,
    #[serde(rename = "containerID")]
    pub container_id: Text,
    pub ready: bool,
    pub started: Option<bool>,
    pub restart_count: u32,
    #[serde(deserialize_with = "or_default")]
    pub state: WireState,
    #[serde(deserialize_with = "or_default")]
    pub last_state: WireState,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct WireState {
    pub waiting: Option<StateFields>,
    pub running: Option<StateFields>,
    pub terminated: Option<StateFields>,
}

/// The fields of all three states together.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct StateFields {
    pub reason: Text,
    pub message: Text,
    #[serde(rename = "containerID")]
    pub container_id: Text,
    pub exit_code: i32,
    pub signal: i32,
    pub started_at: Option<Time>,
    pub finished_at: Option<Time>,
}
