//! The owners of pods, the nodes that they run on, and the leases of controllers.

use super::{
    api_structs,
    labels::Selector,
    quantity::quantity,
    template::{SharedTemplate, Taint},
    values::{List, Map, Text},
};
use crate::time::Time;

api_structs! {
    /// A Deployment, a ReplicaSet, a StatefulSet or a `DaemonSet`.
    pub struct Controller {
        pub spec: ControllerSpec,
        pub status: ControllerStatus,
    }

    pub struct ControllerSpec {
        pub replicas: Option<u32>,
        pub paused: bool,
        pub selector: Option<Selector>,
        pub template: Option<SharedTemplate>,
    }

    pub struct ControllerStatus {
        pub replicas: u32,
        pub updated_replicas: u32,
        pub ready_replicas: u32,
        pub desired_number_scheduled: Option<u32>,
        pub number_unavailable: u32,
    }

    /// One template that a StatefulSet or a `DaemonSet` has had.
    pub struct ControllerRevision {
        pub revision: u32,
        pub data: Controller,
    }

    /// What a node offers to the scheduler.
    pub struct NodeOffer {
        pub labels: Map,
        pub taints: List<Taint>,
        pub allocatable: Map,
        pub addresses: List<Text>,
    }

    pub struct Lease {
        pub spec: LeaseSpec,
    }

    pub struct LeaseSpec {
        pub renew_time: Option<Time>,
    }

    pub struct ConfigMap {
        pub data: Map,
    }
}

impl Controller {
    /// Fewer of its pods are ready than it wants.
    pub fn is_short(&self) -> bool {
        self.status.ready_replicas < self.spec.replicas.unwrap_or(0) || self.status.number_unavailable > 0
    }

    pub fn ready_pods(&self) -> u32 {
        match self.status.desired_number_scheduled {
            Some(desired) => desired.saturating_sub(self.status.number_unavailable),
            None => self.status.ready_replicas,
        }
    }

    pub fn wants_no_pods(&self) -> bool {
        self.spec.replicas.or(self.status.desired_number_scheduled) == Some(0)
    }
}

impl NodeOffer {
    /// `resource` is `cpu`, `memory` or `pods`.
    pub fn allocatable(&self, resource: &str) -> Option<f64> {
        quantity(self.allocatable.get(resource)?).filter(|amount| *amount > 0.0)
    }

    pub fn is_control_plane(&self) -> bool {
        let has_role = |role: &str| {
            self.labels.contains_key(format!("node-role.kubernetes.io/{role}").as_str())
                || self.labels.get("kubernetes.io/role").is_some_and(|own| *own == role)
        };
        has_role("control-plane") || has_role("master")
    }
}
