//! The demo's workloads, and what each one does. Times are seconds from the start.

pub struct DemoWorkload {
    pub namespace: &'static str,
    pub name: &'static str,
    /// When its pod is created. The upgrade brings the later ones.
    pub created: i64,
    pub behaviour: Behaviour,
}

#[derive(Clone, Copy)]
pub enum Behaviour {
    Healthy,
    /// Stays up, and logs this text again and again.
    Repeats {
        from: i64,
        every: i64,
        log: &'static str,
    },
    CrashesOnce {
        at: i64,
        log: &'static str,
    },
    /// It never becomes ready.
    CrashLoops {
        runs_for: i64,
        log: &'static str,
    },
    InitFails {
        container: &'static str,
        log: &'static str,
    },
}

pub const CLUSTER: &str = "demo-hub";
pub const HUB: &str = "open-cluster-management";
pub const OPERATOR: &str = "multiclusterhub-operator";
const AGENT: &str = "open-cluster-management-agent";
const ADD_ONS: &str = "open-cluster-management-agent-addon";
pub const ENGINE: &str = "multicluster-engine";
const OLM: &str = "openshift-operator-lifecycle-manager";
const UPDATES: &str = "openshift-update-service";
const LONG_AGO: i64 = -(3 * 24 + 4) * 3600;

const fn workload(namespace: &'static str, name: &'static str, created: i64, behaviour: Behaviour) -> DemoWorkload {
    DemoWorkload { namespace, name, created, behaviour }
}

pub const OLD_RELEASE: &str = "v2.6.3";
pub const NEW_RELEASE: &str = "v2.7.0";

pub static WORKLOADS: [DemoWorkload; 15] = [
    workload(
        AGENT,
        "klusterlet-agent",
        LONG_AGO,
        Behaviour::CrashesOnce { at: 3, log: include_str!("logs/klusterlet.log") },
    ),
    workload(HUB, OPERATOR, 5, Behaviour::CrashLoops { runs_for: 4, log: include_str!("logs/multiclusterhub.log") }),
    workload(
        ADD_ONS,
        "klusterlet-addon-workmgr",
        LONG_AGO,
        Behaviour::Repeats { from: 14, every: 5, log: include_str!("logs/workmgr.log") },
    ),
    workload(
        UPDATES,
        "sample",
        19,
        Behaviour::InitFails { container: "graph-data", log: "exec /bin/sh: exec format error" },
    ),
    workload(OLM, "olm-operator", LONG_AGO, Behaviour::CrashesOnce { at: 26, log: include_str!("logs/olm.log") }),
    workload(
        UPDATES,
        "updateservice-operator",
        LONG_AGO,
        Behaviour::Repeats { from: 19, every: 11, log: include_str!("logs/updateservice.log") },
    ),
    workload(
        ENGINE,
        "cluster-manager",
        LONG_AGO,
        Behaviour::Repeats { from: 1, every: 13, log: include_str!("logs/routine.log") },
    ),
    workload(ENGINE, "managedcluster-import-controller-v2", LONG_AGO, Behaviour::Healthy),
    workload(AGENT, "klusterlet", LONG_AGO, Behaviour::Healthy),
    workload(
        ADD_ONS,
        "config-policy-controller",
        LONG_AGO,
        Behaviour::Repeats { from: 12, every: 6, log: include_str!("logs/config-policy.log") },
    ),
    workload(ADD_ONS, "governance-policy-framework", LONG_AGO, Behaviour::Healthy),
    workload(HUB, "grc-policy-propagator", LONG_AGO, Behaviour::Healthy),
    workload(HUB, "search-api", 2, Behaviour::Healthy),
    workload(OLM, "catalog-operator", LONG_AGO, Behaviour::Healthy),
    workload(OLM, "packageserver", LONG_AGO, Behaviour::Healthy),
];
