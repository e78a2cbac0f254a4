//! The small part of a pod that diagnosis needs.

use super::{
    condition::Condition,
    container::{Container, Role, Termination},
    id::{ContainerRef, Name, ObjectRef},
    kind::Kind,
    reference::{Reference, Relation},
    workload::Workload,
};
use crate::{
    model::api::{PodSpec, SharedTemplate},
    time::{self, Time},
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pod {
    pub id: ObjectRef,
    pub workload: Workload,
    /// Tells the templates of one workload apart. Empty where it has none.
    pub revision: Name,
    pub node: Option<Name>,
    pub created: Option<Time>,
    /// When its deletion was asked for, and when the grace period ends.
    pub deletion: Option<(Time, Time)>,
    pub finalizers: Vec<String>,
    pub phase: Name,
    pub reason: String,
    pub message: String,
    /// Only the conditions that are not true, and `DisruptionTarget`.
    pub conditions: Vec<Condition>,
    /// Whether a regular container that exits with 0 is started again.
    pub always_restarts: bool,
    /// Init containers and sidecars first, then regular and ephemeral ones.
    pub containers: Vec<Container>,
    pub columns: Columns,
    pub ip: Option<Name>,
    /// `None` in a recording that does not have it.
    pub template: Option<SharedTemplate>,
}

impl Pod {
    pub fn container(&self, name: &str) -> Option<&Container> {
        self.containers.iter().find(|container| &*container.name == name)
    }

    /// The one most worth a look: the first that has failed, or else the first regular one.
    pub fn main_container(&self) -> Option<&Container> {
        let has_failed = |container: &&Container| container.terminations().any(Termination::is_failure);
        self.containers
            .iter()
            .find(has_failed)
            .or_else(|| self.containers.iter().find(|container| container.role == Role::Regular))
    }

    pub fn spec(&self) -> Option<&PodSpec> {
        Some(&self.template.as_ref()?.spec)
    }

    pub fn container_ref(&self, container: &Container) -> ContainerRef {
        ContainerRef { pod: self.id.clone(), name: container.name.clone() }
    }

    pub fn condition(&self, kind: &str) -> Option<&Condition> {
        self.conditions.iter().find(|condition| condition.kind == kind)
    }

    pub fn has_succeeded(&self) -> bool {
        &*self.phase == "Succeeded"
    }

    pub fn has_failed(&self) -> bool {
        &*self.phase == "Failed"
    }

    /// The kubelet evicted it, refused it or shut it down.
    pub fn was_ended_by_kubelet(&self) -> bool {
        self.has_failed() && !self.reason.is_empty()
    }

    /// Its workload, or the pod itself if nothing owns it.
    pub fn owner(&self) -> ObjectRef {
        self.workload.object_for(&self.id)
    }

    pub fn references(&self) -> Vec<Reference> {
        let mut references = Vec::new();
        if self.workload.kind != Kind::POD {
            references.push(Reference { relation: Relation::OwnedBy, target: self.owner() });
        }
        if let Some(node) = &self.node {
            references.push(Reference { relation: Relation::RunsOn, target: self.id.neighbour(Kind::NODE, "", node) });
        }
        references
    }

    /// Running and ready, or finished well.
    pub fn is_well(&self) -> bool {
        let ready = self.columns.ready == self.columns.total && self.condition("Ready").is_none();
        self.has_succeeded() || (&*self.phase == "Running" && ready && self.deletion.is_none())
    }

    pub fn is_well_and_never_restarted(&self) -> bool {
        self.is_well() && self.containers.iter().all(|container| container.restarts == 0 && container.last.is_none())
    }
}

/// READY, STATUS and RESTARTS, as the API server works them out for kubectl.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Columns {
    pub ready: u32,
    pub total: u32,
    pub status: String,
    pub restarts: u32,
    pub last_restart: Option<Time>,
}

impl Columns {
    pub fn ready_text(&self) -> String {
        format!("{}/{}", self.ready, self.total)
    }

    pub fn restarts_text(&self, now: Time) -> String {
        match self.last_restart {
            Some(last) if self.restarts > 0 => format!("{} ({} ago)", self.restarts, time::kubectl_age(now - last)),
            _ => self.restarts.to_string(),
        }
    }
}

/// A running pod that a drain of its node would evict. It may be in any namespace, in scope or not.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EvictablePod {
    pub id: ObjectRef,
    pub node: Name,
    pub labels: Vec<(Name, Name)>,
}
