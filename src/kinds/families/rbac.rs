//! Accounts and their rights. A hub has tens of thousands of these, so they are read only to explain a denial.

use crate::{
    kinds::{
        generic::{NEVER_AT_FAULT, with_body},
        spec::{
            KindScope::{Cluster, Namespace},
            KindSpec,
            WatchPolicy::OnRequest,
        },
    },
    model::{
        Kind,
        api::{Binding, Rights},
    },
};

pub const SERVICE_ACCOUNT: Kind = Kind::from_static("ServiceAccount");
pub const ROLE: Kind = Kind::from_static("Role.rbac.authorization.k8s.io");
pub const CLUSTER_ROLE: Kind = Kind::from_static("ClusterRole.rbac.authorization.k8s.io");
pub const ROLE_BINDING: Kind = Kind::from_static("RoleBinding.rbac.authorization.k8s.io");
pub const CLUSTER_ROLE_BINDING: Kind = Kind::from_static("ClusterRoleBinding.rbac.authorization.k8s.io");

pub fn kinds() -> Vec<KindSpec> {
    let spec = |kind, plural, scope, behaviour| KindSpec::new(kind, "v1", plural, scope, behaviour).watched(OnRequest);
    vec![
        spec(SERVICE_ACCOUNT, "serviceaccounts", Namespace, NEVER_AT_FAULT).known_as(&["sa"]),
        spec(ROLE, "roles", Namespace, with_body::<Rights>()),
        spec(CLUSTER_ROLE, "clusterroles", Cluster, with_body::<Rights>()),
        spec(ROLE_BINDING, "rolebindings", Namespace, with_body::<Binding>()),
        spec(CLUSTER_ROLE_BINDING, "clusterrolebindings", Cluster, with_body::<Binding>()),
    ]
}
