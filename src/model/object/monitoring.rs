//! What a cluster's monitoring says of its objects.

use super::id::{Name, ObjectRef};
use crate::time::Time;

/// What a node or a container used at one time.
#[derive(Clone, Debug)]
pub struct Usage {
    /// A node or a pod, by name.
    pub object: ObjectRef,
    pub container: Option<Name>,
    pub sample: Sample,
}

#[derive(Clone, Copy, Debug)]
pub struct Sample {
    pub time: Time,
    /// In cores.
    pub cpu: f64,
    /// The working set, in bytes.
    pub memory: f64,
}

/// An alert that is firing, and names an object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Alert {
    /// By name.
    pub object: ObjectRef,
    pub name: Name,
    pub severity: Name,
    pub message: String,
    pub since: Option<Time>,
}
