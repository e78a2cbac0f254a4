//! What decides whether the API server accepts a request: roles, quotas and certificates.

use super::{
    api_structs,
    values::{List, Map, Text},
};
use crate::time::Time;

api_structs! {
    /// A Role or a `ClusterRole`.
    pub struct Rights {
        pub rules: List<Right>,
    }

    pub struct Right {
        pub api_groups: List<Text>,
        pub resources: List<Text>,
        pub resource_names: List<Text>,
        pub verbs: List<Text>,
    }

    /// A `RoleBinding` or a `ClusterRoleBinding`.
    pub struct Binding {
        pub role_ref: Party,
        pub subjects: List<Party>,
    }

    pub struct Party {
        pub kind: Text,
        pub namespace: Text,
        pub name: Text,
    }

    pub struct Quota {
        pub status: QuotaStatus,
    }

    pub struct QuotaStatus {
        pub hard: Map,
        pub used: Map,
    }

    /// Any custom resource that says when its certificate ends.
    pub struct Expiry {
        pub not_after: Option<Time>,
        pub renewal_time: Option<Time>,
    }
}
