//! Advanced Cluster Management.

mod fleet;
mod hub;

use crate::kinds::spec::KindSpec;

pub use fleet::{
    ADD_ON, CLUSTER_GROUP_UPGRADE, MANAGED_CLUSTER, VIEW, availability, has_not_joined, is_available, is_outage,
    managed_cluster_of,
};
pub use hub::{ENGINE, HUB};

pub fn kinds() -> Vec<KindSpec> {
    hub::kinds().into_iter().chain(fleet::kinds()).collect()
}
