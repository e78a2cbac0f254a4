//! An object that is not a pod, a node or an event.

use super::{cluster::ClusterContext, target::FindingTarget};
use crate::model::Resource;

pub struct ObjectContext<'a> {
    pub cluster: &'a ClusterContext<'a>,
    pub target: FindingTarget<'a>,
    pub resource: &'a Resource,
    /// Something that fails depends on it, so it is worth reading more about it.
    pub is_suspect: bool,
}

impl<'a> ObjectContext<'a> {
    pub fn new(cluster: &'a ClusterContext<'a>, resource: &'a Resource, is_suspect: bool) -> Self {
        Self { cluster, target: FindingTarget::of_object(cluster, &resource.id), resource, is_suspect }
    }
}
