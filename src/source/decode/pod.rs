//! Pods.

use chrono::TimeDelta;
use serde::Deserialize;

use super::{
    columns::{self, Release},
    wire::{Metadata, Text, WireCondition, or_default},
};
use crate::model::{Container, Name, Pod, Role, State, Termination, Time, Workload};

#[derive(Deserialize)]
pub(super) struct WirePod {
    pub metadata: Metadata,
    #[serde(default, deserialize_with = "or_default")]
    pub spec: Spec,
    #[serde(default, deserialize_with = "or_default")]
    pub status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Spec {
    node_name: Text,
    restart_policy: Text,
    #[serde(deserialize_with = "or_default")]
    pub init_containers: Vec<ContainerSpec>,
    #[serde(deserialize_with = "or_default")]
    pub containers: Vec<ContainerSpec>,
    #[serde(deserialize_with = "or_default")]
    ephemeral_containers: Vec<ContainerSpec>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct ContainerSpec {
    pub name: Text,
    image: Text,
    restart_policy: Text,
    #[serde(deserialize_with = "or_default")]
    resources: Resources,
}

impl ContainerSpec {
    /// Meaningful for an init container only.
    pub fn is_sidecar(&self) -> bool {
        &*self.restart_policy == "Always"
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Resources {
    #[serde(deserialize_with = "or_default")]
    limits: Limits,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Limits {
    memory: Text,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Status {
    pub phase: Text,
    pub reason: Text,
    message: Text,
    #[serde(deserialize_with = "or_default")]
    pub conditions: Vec<WireCondition>,
    #[serde(deserialize_with = "or_default")]
    pub init_container_statuses: Vec<ContainerStatus>,
    #[serde(deserialize_with = "or_default")]
    pub container_statuses: Vec<ContainerStatus>,
    #[serde(deserialize_with = "or_default")]
    ephemeral_container_statuses: Vec<ContainerStatus>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct ContainerStatus {
    pub name: Text,
    #[serde(rename = "containerID")]
    container_id: Text,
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
pub(super) struct WireState {
    pub waiting: Option<Phase>,
    pub running: Option<Phase>,
    pub terminated: Option<Phase>,
}

/// The fields of all three states together.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Phase {
    pub reason: Text,
    message: Text,
    #[serde(rename = "containerID")]
    container_id: Text,
    pub exit_code: i32,
    pub signal: i32,
    started_at: Option<Time>,
    pub finished_at: Option<Time>,
}

pub fn pod(cluster: &Name, json: &str, release: Release) -> serde_json::Result<Pod> {
    let wire: WirePod = serde_json::from_str(json)?;
    let WirePod { metadata, spec, status } = &wire;
    let groups = [
        (Role::Init, &spec.init_containers, &status.init_container_statuses),
        (Role::Regular, &spec.containers, &status.container_statuses),
        (Role::Ephemeral, &spec.ephemeral_containers, &status.ephemeral_container_statuses),
    ];
    let mut containers = Vec::with_capacity(groups.iter().map(|(_, specs, _)| specs.len()).sum());
    for (role, specs, statuses) in groups {
        // The kubelet sorts statuses by name, so their positions say nothing.
        containers.extend(
            specs.iter().map(|spec| container(role, spec, statuses.iter().find(|status| status.name == spec.name))),
        );
    }
    let grace = metadata.deletion_grace_period_seconds.and_then(TimeDelta::try_seconds).unwrap_or_default();
    Ok(Pod {
        id: metadata.id(cluster, "Pod"),
        workload: workload(metadata, &spec.node_name),
        revision: ["pod-template-hash", "controller-revision-hash"]
            .iter()
            .find_map(|label| metadata.labels.get(*label))
            .map(Text::name)
            .unwrap_or_default(),
        node: spec.node_name.non_empty(),
        created: metadata.creation_timestamp,
        deletion: metadata
            .deletion_timestamp
            .map(|deadline| (deadline.checked_sub_signed(grace).unwrap_or(deadline), deadline)),
        finalizers: metadata.finalizers.iter().map(|finalizer| finalizer.to_string()).collect(),
        phase: status.phase.name(),
        reason: status.reason.to_string(),
        message: status.message.to_string(),
        conditions: status
            .conditions
            .iter()
            .filter(|condition| !condition.is_true() || &*condition.kind == "DisruptionTarget")
            .map(WireCondition::slim)
            .collect(),
        always_restarts: matches!(&*spec.restart_policy, "" | "Always"),
        containers,
        columns: columns::of(&wire, release),
    })
}

fn workload(metadata: &Metadata, node: &str) -> Workload {
    let new = |kind: &str, name: &str| Workload { kind: kind.into(), name: name.into() };
    let owners = &metadata.owner_references;
    let Some(owner) = owners.iter().find(|owner| owner.controller == Some(true)).or(owners.first()) else {
        return new("Pod", &metadata.name);
    };
    let without = |name: &'_ str, suffix: &str| {
        name.strip_suffix(suffix).and_then(|name| name.strip_suffix('-')).map(str::to_owned)
    };
    let deployment = metadata.labels.get("pod-template-hash").and_then(|hash| without(&owner.name, hash));
    match (&*owner.kind, deployment) {
        ("ReplicaSet", Some(deployment)) => new("Deployment", &deployment),
        // A static pod is owned by its node, and named after it.
        ("Node", _) => new("Pod", &without(&metadata.name, node).unwrap_or_else(|| metadata.name.to_string())),
        (kind, _) => Workload::guess(kind, &owner.name),
    }
}

fn container(role: Role, spec: &ContainerSpec, status: Option<&ContainerStatus>) -> Container {
    let state = match status.map(|status| (status, &status.state)) {
        Some((status, WireState { terminated: Some(end), .. })) => {
            State::Terminated(termination(end, &status.container_id).into())
        }
        Some((status, WireState { running: Some(run), .. })) => {
            State::Running { instance: status.container_id.name(), started: run.started_at }
        }
        Some((_, WireState { waiting: Some(wait), .. })) => {
            State::Waiting { reason: wait.reason.to_string(), message: wait.message.to_string() }
        }
        _ => State::Unreported,
    };
    Container {
        name: spec.name.name(),
        role: if role == Role::Init && spec.is_sidecar() { Role::Sidecar } else { role },
        image: spec.image.name(),
        memory_limit: spec.resources.limits.memory.non_empty(),
        ready: status.is_some_and(|status| status.ready),
        restarts: status.map_or(0, |status| status.restart_count),
        state,
        last: status.and_then(|status| status.last_state.terminated.as_ref()).map(|end| termination(end, "").into()),
    }
}

fn termination(end: &Phase, fallback_id: &str) -> Termination {
    // A container that could not start has 1970 for its start.
    let real = |time: &Time| time.timestamp() > 0;
    Termination {
        instance: end.container_id.non_empty().unwrap_or_else(|| fallback_id.into()),
        exit_code: end.exit_code,
        reason: end.reason.to_string(),
        message: end.message.to_string(),
        started: end.started_at.filter(real),
        finished: end.finished_at.filter(real),
    }
}
