//! The part of a node that diagnosis needs.

use super::{
    condition::Condition,
    id::{Name, ObjectRef},
};
use crate::{
    model::api::{NodeOffer, NodeSoftware},
    time::Time,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    pub id: ObjectRef,
    pub ready: Option<Condition>,
    pub cordoned: bool,
    /// When it was cordoned, if its taint says.
    pub cordoned_at: Option<Time>,
    /// OpenShift's machine config daemon is applying a change, which drains and reboots it.
    pub updating: bool,
    /// The machine config that it is to run. The name includes that of the node's pool.
    pub config: Name,
    pub boot_id: Name,
    pub architecture: Name,
    /// Its other conditions that mean trouble, such as `DiskPressure`.
    pub problems: Vec<Condition>,
    /// `None` in a recording that does not have it.
    pub offer: Option<NodeOffer>,
    pub software: NodeSoftware,
}

impl Node {
    pub fn is_control_plane(&self) -> bool {
        self.offer.as_ref().is_some_and(NodeOffer::is_control_plane)
    }

    /// It is cordoned, and may still have pods to evict.
    pub fn is_being_drained(&self) -> bool {
        self.cordoned && !self.is_down() && !self.software.is_drained
    }

    pub fn is_down(&self) -> bool {
        self.ready.as_ref().is_some_and(|ready| ready.status != "True")
    }
}
