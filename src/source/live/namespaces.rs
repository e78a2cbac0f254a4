//! The namespaces in which agents and operators usually live.

use wildmatch::WildMatch;

pub const NAMES: [&str; 25] = [
    "open-cluster-management",
    "open-cluster-management-agent",
    "open-cluster-management-agent-addon",
    "open-cluster-management-hub",
    "open-cluster-management-observability",
    "open-cluster-management-addon-observability",
    "open-cluster-management-backup",
    "multicluster-engine",
    "stolostron-engine",
    "hive",
    "hypershift",
    "assisted-installer",
    "openshift-operators",
    "openshift-cluster-group-upgrades",
    "openshift-gitops",
    "openshift-gitops-operator",
    "openshift-update-service",
    "openshift-operator-lifecycle-manager",
    "openshift-marketplace",
    "olm",
    "openshift-operator-controller",
    "openshift-catalogd",
    "openshift-cluster-olm-operator",
    "olmv1-system",
    "openshift-cluster-version",
];
const GLOBS: [&str; 2] = ["open-cluster-management-*", "klusterlet-*"];

/// A hub has one namespace with these labels for each managed cluster.
pub const NOT_PER_CLUSTER: &str =
    "!cluster.open-cluster-management.io/managedCluster,!open-cluster-management.io/cluster-name";
pub const ADD_ON_LABEL: &str = "addon.open-cluster-management.io/namespace";

pub fn is_well_known(namespace: &str) -> bool {
    NAMES.contains(&namespace) || GLOBS.iter().any(|glob| WildMatch::new(glob).matches(namespace))
}
