//! What tells how an upgrade is going, and whether one may begin.

use super::{
    api_structs,
    labels::Selector,
    values::{List, Text},
};

api_structs! {
    /// A `ClusterVersion`.
    pub struct Release {
        pub cluster_id: Text,
        /// The version or image of an update that has been asked for, and not accepted yet.
        pub requested: Text,
        /// How long the update before the latest one took.
        pub former_update_seconds: Option<i64>,
    }

    pub struct ClusterOperator {
        /// It comes with OpenShift. Others, such as a cloud provider's, have versions of their own.
        pub is_in_release: bool,
    }

    /// A `MachineConfigPool`.
    pub struct Pool {
        pub node_selector: Option<Selector>,
    }

    /// What a node runs, and what OpenShift's machine config daemon says of it.
    pub struct NodeSoftware {
        pub kubelet: Text,
        pub current_config: Text,
        pub state: Text,
        pub reason: Text,
        /// The drain that the daemon asked for has finished.
        pub is_drained: bool,
        /// It is a single-node cluster's, which is updated without a drain.
        pub is_never_drained: bool,
    }

    /// A CSV.
    pub struct Bundle {
        /// The last minor version on which it runs.
        pub max_openshift: Text,
    }

    /// A `PodDisruptionBudget`.
    pub struct Budget {
        pub spec: BudgetSpec,
        pub status: BudgetStatus,
    }

    pub struct BudgetSpec {
        pub selector: Option<Selector>,
        pub unhealthy_pod_eviction_policy: Text,
    }

    pub struct BudgetStatus {
        pub disruptions_allowed: Option<u32>,
        pub expected_pods: Option<u32>,
        pub current_healthy: Option<u32>,
    }

    /// An `APIRequestCount` of an API that is to be removed.
    pub struct ApiUsage {
        /// A version of Kubernetes.
        pub removed_in: Text,
        /// In the last 24 hours.
        pub requests: u64,
        /// The busiest first.
        pub callers: List<Caller>,
    }

    pub struct Caller {
        pub user: Text,
        pub agent: Text,
        pub requests: u64,
    }

    /// A `CertificateSigningRequest`.
    pub struct SigningRequest {
        pub spec: SigningSpec,
    }

    pub struct SigningSpec {
        pub signer_name: Text,
        pub username: Text,
    }
}

impl NodeSoftware {
    pub fn has_failed(&self) -> bool {
        self.state == "Degraded" || self.state == "Unreconcilable"
    }

    pub fn has_failed_to_drain(&self) -> bool {
        self.has_failed() && self.reason.starts_with("failed to drain node")
    }
}

impl Budget {
    /// It lets a drain evict pods that are not ready, and none of its pods is.
    pub fn protects_no_pod(&self) -> bool {
        self.spec.unhealthy_pod_eviction_policy == "AlwaysAllow" && self.status.current_healthy == Some(0)
    }
}
