//! The static pods of the control plane, by their role.

use super::cluster::ClusterContext;
use crate::{
    diagnosis::finding::{Dependency, extend_unique},
    kinds::openshift,
    model::{Kind, Lead, Pod},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Component {
    Etcd,
    ApiServer,
    Scheduler,
    ControllerManager,
}

impl Component {
    /// As kubeadm names its pods and labels them, and as its leader's lease is named.
    pub fn name(self) -> &'static str {
        match self {
            Self::Etcd => "etcd",
            Self::ApiServer => "kube-apiserver",
            Self::Scheduler => "kube-scheduler",
            Self::ControllerManager => "kube-controller-manager",
        }
    }

    fn openshift_label(self) -> &'static str {
        match self {
            Self::ApiServer => "openshift-kube-apiserver",
            Self::Scheduler => "openshift-kube-scheduler",
            Self::Etcd | Self::ControllerManager => self.name(),
        }
    }

    pub fn lease_namespace(self, cluster: &ClusterContext<'_>) -> String {
        if self == Self::Scheduler { self.namespace(cluster) } else { "kube-system".to_owned() }
    }

    fn namespace(self, cluster: &ClusterContext<'_>) -> String {
        if is_openshift(cluster) { format!("openshift-{}", self.name()) } else { "kube-system".to_owned() }
    }

    /// One on each of its pods. A managed control plane shows none.
    pub fn dependencies(self, cluster: &ClusterContext<'_>, via: &str) -> Vec<Dependency> {
        let namespace = self.namespace(cluster);
        let label = if is_openshift(cluster) {
            format!("app={}", self.openshift_label())
        } else {
            format!("component={}", self.name())
        };
        cluster.follow(Lead::labelled(Kind::POD, &namespace, &label));
        let is_its =
            |name: &str| name.trim_start_matches("openshift-").starts_with(self.name()) && !name.contains("-guard-");
        let mut owners: Vec<_> =
            cluster.pods_in(&namespace).filter(|pod| is_its(&pod.id.name)).map(Pod::owner).collect();
        owners.sort();
        let mut dependencies = Vec::new();
        extend_unique(&mut dependencies, owners.iter().map(|owner| Dependency::likely(owner, via)));
        dependencies
    }
}

fn is_openshift(cluster: &ClusterContext<'_>) -> bool {
    cluster.state.resources.all(&openshift::CLUSTER_VERSION).next().is_some()
}
