//! A Kubernetes event, with the two APIs' times and counts reduced to one set.

use super::{
    id::{Name, ObjectRef, TypedRef},
    workload::Workload,
};
use crate::time::Time;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    pub id: ObjectRef,
    pub about: TypedRef,
    /// The workload that the object belongs to, as far as its name tells.
    pub workload: Workload,
    pub container: Option<Name>,
    pub warning: bool,
    pub reason: String,
    pub message: String,
    /// A running total. A repeat replaces the event, so totals are never added.
    pub count: u32,
    pub first_seen: Option<Time>,
    pub last_seen: Option<Time>,
}
