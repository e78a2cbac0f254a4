//! Pods and their containers.

use serde::{Deserialize, Serialize};

use super::values::{Condition, Object, Text, each, maybe};
use crate::model::{self, Time};

#[derive(Serialize, Deserialize)]
pub struct Pod {
    id: Object,
    workload: Workload,
    revision: Text,
    node: Option<Text>,
    created: Option<Time>,
    deletion: Option<(Time, Time)>,
    finalizers: Vec<Text>,
    phase: Text,
    reason: Text,
    message: Text,
    conditions: Vec<Condition>,
    always_restarts: bool,
    containers: Vec<Container>,
    columns: Columns,
}

impl From<Pod> for model::Pod {
    fn from(stored: Pod) -> Self {
        Self {
            id: stored.id.into(),
            workload: stored.workload.into(),
            revision: stored.revision.into(),
            node: maybe(stored.node),
            created: stored.created,
            deletion: stored.deletion,
            finalizers: each(stored.finalizers),
            phase: stored.phase.into(),
            reason: stored.reason.into(),
            message: stored.message.into(),
            conditions: each(stored.conditions),
            always_restarts: stored.always_restarts,
            containers: each(stored.containers),
            columns: stored.columns.into(),
            ip: None,
            template: None,
        }
    }
}

impl From<model::Pod> for Pod {
    fn from(pod: model::Pod) -> Self {
        Self {
            id: pod.id.into(),
            workload: pod.workload.into(),
            revision: pod.revision.into(),
            node: maybe(pod.node),
            created: pod.created,
            deletion: pod.deletion,
            finalizers: each(pod.finalizers),
            phase: pod.phase.into(),
            reason: pod.reason.into(),
            message: pod.message.into(),
            conditions: each(pod.conditions),
            always_restarts: pod.always_restarts,
            containers: each(pod.containers),
            columns: pod.columns.into(),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Workload {
    kind: Text,
    name: Text,
}

impl From<Workload> for model::Workload {
    fn from(stored: Workload) -> Self {
        Self { kind: stored.kind.into(), name: stored.name.into() }
    }
}

impl From<model::Workload> for Workload {
    fn from(workload: model::Workload) -> Self {
        Self { kind: workload.kind.into(), name: workload.name.into() }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Columns {
    ready: u32,
    total: u32,
    status: Text,
    restarts: u32,
    last_restart: Option<Time>,
}

impl From<Columns> for model::Columns {
    fn from(stored: Columns) -> Self {
        Self {
            ready: stored.ready,
            total: stored.total,
            status: stored.status.into(),
            restarts: stored.restarts,
            last_restart: stored.last_restart,
        }
    }
}

impl From<model::Columns> for Columns {
    fn from(columns: model::Columns) -> Self {
        Self {
            ready: columns.ready,
            total: columns.total,
            status: columns.status.into(),
            restarts: columns.restarts,
            last_restart: columns.last_restart,
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Container {
    name: Text,
    role: Role,
    image: Text,
    memory_limit: Option<Text>,
    ready: bool,
    restarts: u32,
    state: State,
    last: Option<Termination>,
}

impl From<Container> for model::Container {
    fn from(stored: Container) -> Self {
        Self {
            name: stored.name.into(),
            role: stored.role.into(),
            image: stored.image.into(),
            memory_limit: maybe(stored.memory_limit),
            ready: stored.ready,
            restarts: stored.restarts,
            state: stored.state.into(),
            last: maybe(stored.last).map(Box::new),
        }
    }
}

impl From<model::Container> for Container {
    fn from(container: model::Container) -> Self {
        Self {
            name: container.name.into(),
            role: container.role.into(),
            image: container.image.into(),
            memory_limit: maybe(container.memory_limit),
            ready: container.ready,
            restarts: container.restarts,
            state: container.state.into(),
            last: container.last.map(|end| (*end).into()),
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum Role {
    Init,
    Sidecar,
    Regular,
    Ephemeral,
}

impl From<Role> for model::Role {
    fn from(stored: Role) -> Self {
        match stored {
            Role::Init => Self::Init,
            Role::Sidecar => Self::Sidecar,
            Role::Regular => Self::Regular,
            Role::Ephemeral => Self::Ephemeral,
        }
    }
}

impl From<model::Role> for Role {
    fn from(role: model::Role) -> Self {
        match role {
            model::Role::Init => Self::Init,
            model::Role::Sidecar => Self::Sidecar,
            model::Role::Regular => Self::Regular,
            model::Role::Ephemeral => Self::Ephemeral,
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum State {
    Unreported,
    Waiting { reason: Text, message: Text },
    Running { instance: Text, started: Option<Time> },
    Terminated { end: Termination },
}

impl From<State> for model::State {
    fn from(stored: State) -> Self {
        match stored {
            State::Unreported => Self::Unreported,
            State::Waiting { reason, message } => Self::Waiting { reason: reason.into(), message: message.into() },
            State::Running { instance, started } => Self::Running { instance: instance.into(), started },
            State::Terminated { end } => Self::Terminated(Box::new(end.into())),
        }
    }
}

impl From<model::State> for State {
    fn from(state: model::State) -> Self {
        match state {
            model::State::Unreported => Self::Unreported,
            model::State::Waiting { reason, message } => {
                Self::Waiting { reason: reason.into(), message: message.into() }
            }
            model::State::Running { instance, started } => Self::Running { instance: instance.into(), started },
            model::State::Terminated(end) => Self::Terminated { end: (*end).into() },
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Termination {
    instance: Text,
    exit_code: i32,
    reason: Text,
    message: Text,
    started: Option<Time>,
    finished: Option<Time>,
}

impl From<Termination> for model::Termination {
    fn from(stored: Termination) -> Self {
        Self {
            instance: stored.instance.into(),
            exit_code: stored.exit_code,
            reason: stored.reason.into(),
            message: stored.message.into(),
            started: stored.started,
            finished: stored.finished,
        }
    }
}

impl From<model::Termination> for Termination {
    fn from(value: model::Termination) -> Self {
        Self {
            instance: value.instance.into(),
            exit_code: value.exit_code,
            reason: value.reason.into(),
            message: value.message.into(),
            started: value.started,
            finished: value.finished,
        }
    }
}
