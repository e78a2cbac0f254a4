//! Where agents and operators live: by name, and by what their custom resources say.

use serde_json::Value;
use wildmatch::WildMatch;

use crate::model::{Name, text};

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

/// A kind of custom resource that names namespaces.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Pointer {
    pub api_version: &'static str,
    pub plural: &'static str,
    fields: &'static [&'static str],
}

pub static POINTERS: [Pointer; 6] = [
    Pointer {
        api_version: "operator.open-cluster-management.io/v1",
        plural: "multiclusterhubs",
        fields: &["/metadata/namespace"],
    },
    Pointer {
        api_version: "multicluster.openshift.io/v1",
        plural: "multiclusterengines",
        fields: &["/spec/targetNamespace", "/spec/overrides/infrastructureCustomNamespace"],
    },
    // In hosted mode the agents run in a namespace named after the Klusterlet.
    Pointer {
        api_version: "operator.open-cluster-management.io/v1",
        plural: "klusterlets",
        fields: &["/spec/namespace", "/metadata/name"],
    },
    Pointer { api_version: "hive.openshift.io/v1", plural: "hiveconfigs", fields: &["/spec/targetNamespace"] },
    Pointer { api_version: "operators.coreos.com/v1alpha1", plural: "subscriptions", fields: &["/metadata/namespace"] },
    Pointer { api_version: "olm.operatorframework.io/v1", plural: "clusterextensions", fields: &["/spec/namespace"] },
];

impl Pointer {
    /// Some of these may not exist.
    pub fn namespaces(&self, object: &Value) -> Vec<Name> {
        let named = self.fields.iter().filter_map(|field| object.pointer(field)?.as_str()).map(text::clean);
        let with_add_ons = |name: std::borrow::Cow<'_, str>| {
            [Some(Name::from(&*name)), (self.plural == "klusterlets").then(|| format!("{name}-addon").into())]
        };
        named.flat_map(with_add_ons).flatten().collect()
    }
}
