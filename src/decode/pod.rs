//! Pods.

use chrono::TimeDelta;

use super::{
    columns::{self, Release},
    wire_pod::{ContainerStatus, StateFields, WirePod, WireState},
};
use crate::{
    kinds::{
        self,
        wire::{Metadata, Text, WireCondition},
    },
    model::{
        Container, Kind, Name, Pod, Role, State, Termination, Time, Workload,
        api::{ContainerSpec, Map, PodSpec, SharedTemplate, Template, TemplateMetadata},
    },
};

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
        id: metadata.id(cluster, Kind::POD),
        workload: workload(metadata, &spec.node_name),
        revision: ["pod-template-hash", "controller-revision-hash"]
            .iter()
            .find_map(|label| metadata.labels.get(*label))
            .map(Text::shared_name)
            .unwrap_or_default(),
        node: spec.node_name.non_empty(),
        created: metadata.creation_timestamp,
        deletion: metadata
            .deletion_timestamp
            .map(|deadline| (deadline.checked_sub_signed(grace).unwrap_or(deadline), deadline)),
        finalizers: metadata.finalizers.iter().map(ToString::to_string).collect(),
        phase: status.phase.shared_name(),
        reason: status.reason.to_string(),
        message: status.message.to_string(),
        conditions: status
            .conditions
            .iter()
            .filter(|condition| !condition.is_true() || &*condition.kind == "DisruptionTarget")
            .map(WireCondition::to_condition)
            .collect(),
        always_restarts: matches!(&*spec.restart_policy, "" | "Always"),
        containers,
        columns: columns::of(&wire, release),
        ip: status.pod_ip.non_empty(),
        template: Some(template(wire.metadata.labels, wire.spec)),
    })
}

/// Leaves out what differs between the pods of one workload, so that they can share it.
fn template(labels: Map, mut spec: PodSpec) -> SharedTemplate {
    let is_token = |volume: &Text| volume.starts_with("kube-api-access-");
    spec.node_name = Text::default();
    spec.volumes.retain(|volume| !is_token(&volume.name));
    for container in spec.init_containers.iter_mut().chain(spec.containers.iter_mut()) {
        container.volume_mounts.retain(|mount| !is_token(&mount.name));
    }
    SharedTemplate::new(Template { metadata: TemplateMetadata { labels, annotations: Map::default() }, spec })
}

fn workload(metadata: &Metadata, node: &str) -> Workload {
    let owners = &metadata.owner_references;
    let Some(owner) = owners.iter().find(|owner| owner.controller == Some(true)).or(owners.first()) else {
        return Workload { kind: Kind::POD, name: metadata.name.name() };
    };
    let kind = kinds::resolve(Kind::group_of(&owner.api_version), &owner.kind);
    // A static pod is owned by its node, and named after it.
    if kind == Kind::NODE {
        return Workload {
            kind: Kind::POD,
            name: without_suffix(&metadata.name, node).unwrap_or(&metadata.name).into(),
        };
    }
    if kind == Kind::REPLICA_SET
        && let Some(hash) = metadata.labels.get("pod-template-hash")
        && let Some(deployment) = without_suffix(&owner.name, hash)
    {
        return Workload { kind: Kind::DEPLOYMENT, name: deployment.into() };
    }
    Workload::guess(&kind, &owner.name)
}

fn without_suffix<'a>(name: &'a str, suffix: &str) -> Option<&'a str> {
    name.strip_suffix(suffix)?.strip_suffix('-')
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
        name: spec.name.shared_name(),
        role: if role == Role::Init && spec.is_sidecar() { Role::Sidecar } else { role },
        image: spec.image.shared_name(),
        memory_limit: spec.resources.as_ref().and_then(|amounts| amounts.limits.get("memory")?.non_empty()),
        ready: status.is_some_and(|status| status.ready),
        restarts: status.map_or(0, |status| status.restart_count),
        state,
        last: status.and_then(|status| status.last_state.terminated.as_ref()).map(|end| termination(end, "").into()),
    }
}

fn termination(end: &StateFields, fallback_id: &str) -> Termination {
    // A container that could not start has 1970 for its start.
    let is_set = |time: &Time| time.timestamp() > 0;
    Termination {
        instance: end.container_id.non_empty().unwrap_or_else(|| fallback_id.into()),
        exit_code: end.exit_code,
        reason: end.reason.to_string(),
        message: end.message.to_string(),
        started: end.started_at.filter(is_set),
        finished: end.finished_at.filter(is_set),
    }
}
