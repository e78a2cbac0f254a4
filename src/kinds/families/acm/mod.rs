//! Advanced Cluster Management.

mod fleet;
mod hub;

use crate::kinds::spec::KindSpec;

pub use fleet::{
    ADD_ON, CLUSTER_GROUP_UPGRADE, MANAGED_CLUSTER, VIEW, availability, has_not_joined, is_available, is_outage,
    managed_cluster_of, rollout,
};
pub use hub::{BACKUP_SCHEDULE, ENGINE, HUB, components_of, is_ready, is_running, last_progress, unready_components};

pub fn kinds() -> Vec<KindSpec> {
    hub::kinds().into_iter().chain(fleet::kinds()).collect()
}
