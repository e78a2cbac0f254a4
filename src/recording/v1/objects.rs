//! Nodes and events.

use serde::{Deserialize, Serialize};

use super::{
    pod::Workload,
    values::{Condition, Object, Text, maybe},
};
use crate::model::{self, Time};

#[derive(Serialize, Deserialize)]
pub struct Node {
    id: Object,
    ready: Option<Condition>,
    cordoned: bool,
    cordoned_at: Option<Time>,
    updating: bool,
    config: Text,
    boot_id: Text,
    architecture: Text,
}

impl From<Node> for model::Node {
    fn from(stored: Node) -> Self {
        Self {
            id: stored.id.into(),
            ready: maybe(stored.ready),
            cordoned: stored.cordoned,
            cordoned_at: stored.cordoned_at,
            updating: stored.updating,
            config: stored.config.into(),
            boot_id: stored.boot_id.into(),
            architecture: stored.architecture.into(),
            problems: Vec::new(),
            offer: None,
            software: model::api::NodeSoftware::default(),
        }
    }
}

impl From<model::Node> for Node {
    fn from(node: model::Node) -> Self {
        Self {
            id: node.id.into(),
            ready: maybe(node.ready),
            cordoned: node.cordoned,
            cordoned_at: node.cordoned_at,
            updating: node.updating,
            config: node.config.into(),
            boot_id: node.boot_id.into(),
            architecture: node.architecture.into(),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Event {
    id: Object,
    about: TypedRef,
    workload: Workload,
    container: Option<Text>,
    warning: bool,
    reason: Text,
    message: Text,
    count: u32,
    first_seen: Option<Time>,
    last_seen: Option<Time>,
}

impl From<Event> for model::Event {
    fn from(stored: Event) -> Self {
        Self {
            id: stored.id.into(),
            about: stored.about.into(),
            workload: stored.workload.into(),
            container: maybe(stored.container),
            warning: stored.warning,
            reason: stored.reason.into(),
            message: stored.message.into(),
            count: stored.count,
            first_seen: stored.first_seen,
            last_seen: stored.last_seen,
        }
    }
}

impl From<model::Event> for Event {
    fn from(event: model::Event) -> Self {
        Self {
            id: event.id.into(),
            about: event.about.into(),
            workload: event.workload.into(),
            container: maybe(event.container),
            warning: event.warning,
            reason: event.reason.into(),
            message: event.message.into(),
            count: event.count,
            first_seen: event.first_seen,
            last_seen: event.last_seen,
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct TypedRef {
    api_version: Text,
    object: Object,
}

impl From<TypedRef> for model::TypedRef {
    fn from(stored: TypedRef) -> Self {
        Self { api_version: stored.api_version.into(), object: stored.object.into() }
    }
}

impl From<model::TypedRef> for TypedRef {
    fn from(reference: model::TypedRef) -> Self {
        Self { api_version: reference.api_version.into(), object: reference.object.into() }
    }
}
