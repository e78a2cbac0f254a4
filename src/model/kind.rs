//! The kinds that are read besides pods, nodes and events.

macro_rules! kinds {
    ($($kind:ident $api_version:literal $plural:literal $reach:ident $topic:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Kind { $($kind,)* }

        impl Kind {
            pub const ALL: &[Self] = &[$(Self::$kind,)*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$kind => stringify!($kind),)* }
            }

            /// The version whose fields are known, which is read wherever it is served.
            pub fn api_version(self) -> &'static str {
                match self { $(Self::$kind => $api_version,)* }
            }

            pub fn plural(self) -> &'static str {
                match self { $(Self::$kind => $plural,)* }
            }

            pub fn is_namespaced(self) -> bool {
                match self { $(Self::$kind => matches!(Reach::$reach, Reach::Namespace),)* }
            }

            pub fn topic(self) -> Topic {
                match self { $(Self::$kind => Topic::$topic,)* }
            }
        }
    };
}

kinds! {
    CatalogSource "operators.coreos.com/v1alpha1" "catalogsources" Namespace Upgrade,
    Subscription "operators.coreos.com/v1alpha1" "subscriptions" Namespace Upgrade,
    InstallPlan "operators.coreos.com/v1alpha1" "installplans" Namespace Upgrade,
    ClusterServiceVersion "operators.coreos.com/v1alpha1" "clusterserviceversions" Namespace Upgrade,
    ClusterExtension "olm.operatorframework.io/v1" "clusterextensions" Cluster Upgrade,
    MultiClusterHub "operator.open-cluster-management.io/v1" "multiclusterhubs" Namespace Upgrade,
    MultiClusterEngine "multicluster.openshift.io/v1" "multiclusterengines" Cluster Upgrade,
    ClusterVersion "config.openshift.io/v1" "clusterversions" Cluster Upgrade,
    ClusterOperator "config.openshift.io/v1" "clusteroperators" Cluster Upgrade,
    MachineConfigPool "machineconfiguration.openshift.io/v1" "machineconfigpools" Cluster Upgrade,
    Klusterlet "operator.open-cluster-management.io/v1" "klusterlets" Cluster Service,
    HiveConfig "hive.openshift.io/v1" "hiveconfigs" Cluster Service,
    UpdateService "updateservice.operator.openshift.io/v1" "updateservices" Namespace Service,
    BackupSchedule "cluster.open-cluster-management.io/v1beta1" "backupschedules" Namespace Service,
    ManagedCluster "cluster.open-cluster-management.io/v1" "managedclusters" Cluster Fleet,
    ManagedClusterAddOn "addon.open-cluster-management.io/v1alpha1" "managedclusteraddons" Namespace Fleet,
    ManagedClusterView "view.open-cluster-management.io/v1beta1" "managedclusterviews" Namespace Fleet,
    ManifestWork "work.open-cluster-management.io/v1" "manifestworks" Namespace Fleet,
    ClusterGroupUpgrade "ran.openshift.io/v1alpha1" "clustergroupupgrades" Namespace Fleet,
    ClusterDeployment "hive.openshift.io/v1" "clusterdeployments" Namespace Fleet,
    AgentClusterInstall "extensions.hive.openshift.io/v1beta1" "agentclusterinstalls" Namespace Fleet,
    ReplicaSet "apps/v1" "replicasets" Namespace Background,
    Lease "coordination.k8s.io/v1" "leases" Namespace Background,
    PodDisruptionBudget "policy/v1" "poddisruptionbudgets" Namespace Background,
    Resident "v1" "pods" Namespace Background,
}

enum Reach {
    Cluster,
    Namespace,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    Upgrade,
    /// A hub's or an agent's own settings and status.
    Service,
    /// There are some for each managed cluster, so thousands can share one fault.
    Fleet,
    /// It adds to a finding and never is one. A `Resident` is any pod on a node that is being drained.
    Background,
}

impl Kind {
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|kind| kind.name() == name)
    }

    /// Goes by the group too, since OLM and ACM each have a kind called Subscription.
    pub fn of(api_version: &str, name: &str) -> Option<Self> {
        Self::named(name).filter(|kind| kind.group() == group_of(api_version))
    }

    pub fn group(self) -> &'static str {
        group_of(self.api_version())
    }

    /// As a command must spell it: `subscriptions.operators.coreos.com`.
    pub fn resource(self) -> String {
        format!("{}.{}", self.plural(), self.group())
    }
}

pub fn group_of(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}
