//! A managed cluster that is silent, and not in an outage.

use crate::{
    kinds::{acm, hive},
    model::{Detail, Resource, Time},
    store::Resources,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Absence {
    Hibernating,
    Installing,
    /// Nobody has applied the agent's manifests to it yet.
    AwaitingImport,
    NotJoined,
}

impl Absence {
    pub fn of(resources: &Resources, cluster: &Resource) -> Option<Self> {
        let deployment = deployment_of(resources, cluster);
        if cluster.id.kind != acm::MANAGED_CLUSTER || acm::is_available(cluster) {
            None
        } else if deployment.is_some_and(hive::is_hibernating) {
            Some(Self::Hibernating)
        } else if !acm::has_not_joined(cluster) {
            None
        } else if deployment.is_some_and(|deployment| matches!(deployment.detail, Detail::Install { ended: None, .. }))
        {
            Some(Self::Installing)
        } else if cluster
            .condition("ManagedClusterImportSucceeded")
            .is_some_and(|import| import.reason.ends_with("WaitForImporting"))
        {
            Some(Self::AwaitingImport)
        } else {
            Some(Self::NotJoined)
        }
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::Hibernating => "is hibernating",
            Self::Installing => "is being installed",
            Self::AwaitingImport => "waits to be imported",
            Self::NotJoined => "has never joined",
        }
    }
}

/// Its agent could not have run before this.
pub fn could_join_from(resources: &Resources, cluster: &Resource) -> Option<Time> {
    match deployment_of(resources, cluster).map(|deployment| &deployment.detail) {
        Some(Detail::Install { ended, .. }) => cluster.created.max(*ended),
        _ => cluster.created,
    }
}

fn deployment_of<'a>(resources: &'a Resources, cluster: &Resource) -> Option<&'a Resource> {
    resources.in_namespace(&hive::CLUSTER_DEPLOYMENT, &cluster.id.name).next().map(AsRef::as_ref)
}
