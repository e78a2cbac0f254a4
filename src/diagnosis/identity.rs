//! Which cluster this is, and what it runs, so that a later scan can be compared with this one.

use std::collections::{BTreeMap, BTreeSet};

use super::{context::ClusterContext, upgrade::Upgrade};
use crate::{
    kinds::openshift,
    model::{Kind, Name, api::Release},
};

#[derive(Clone, Debug, Default)]
pub struct ClusterIdentity {
    /// That of its context or its folder, which the user may change.
    pub name: Name,
    pub openshift_id: Option<Name>,
    /// The UID of the Service `kubernetes`, which is made with the cluster.
    pub kubernetes_id: Option<Name>,
    /// Of OpenShift, the hub, each operator and the kubelets.
    pub versions: BTreeMap<String, String>,
}

impl ClusterIdentity {
    pub fn of(cluster: &ClusterContext<'_>, upgrades: &[Upgrade]) -> Self {
        let release = cluster.held(&openshift::CLUSTER_VERSION, "").find_map(|version| version.body::<Release>());
        let service = cluster.state.resources.get(&cluster.id(Kind::SERVICE, "default", "kubernetes"));
        let running = upgrades.iter().filter_map(|upgrade| {
            let version = if upgrade.state.is_under_way() { &upgrade.from } else { &upgrade.to };
            Some((upgrade.name.clone(), version.clone()?))
        });
        let mut versions: BTreeMap<_, _> = running.collect();
        let kubelets = cluster.state.nodes.values().map(|history| &*history.node.software.kubelet);
        let kubelets: BTreeSet<_> = kubelets.filter(|version| !version.is_empty()).collect();
        if !kubelets.is_empty() {
            versions.insert("kubelet".to_owned(), Vec::from_iter(kubelets).join(", "));
        }
        Self {
            name: cluster.state.name.clone(),
            openshift_id: release.and_then(|release| release.cluster_id.non_empty()),
            kubernetes_id: service.map(|service| service.id.uid.clone()).filter(|uid| !uid.is_empty()),
            versions,
        }
    }
}
