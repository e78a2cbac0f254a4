//! How one object refers to another.

use super::id::ObjectRef;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reference {
    pub relation: Relation,
    /// By name, with no UID.
    pub target: ObjectRef,
}

/// Read each as "the object RELATION the target".
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Relation {
    /// A pod's target is its workload: the Deployment, not the ReplicaSet.
    OwnedBy,
    /// A pod's node.
    RunsOn,
    /// A namespace in which an operator or an agent has its pods.
    RunsIn,
    /// A Subscription's catalog.
    InstallsFrom,
    /// A Subscription's install plan.
    InstallsWith,
    /// A Deployment of a CSV.
    Deploys,
    /// The CSV that a newer one upgrades.
    Replaces,
    /// The pod that holds a lease.
    HeldBy,
    /// Any object that a custom resource names in its spec. The target's group may be unknown.
    Uses,
    /// A Secret that the object's controller creates.
    Writes,
    /// The Service of an `EndpointSlice`, or the volume of an attachment.
    Serves,
}
