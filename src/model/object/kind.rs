//! The type of an object: its API group and its kind.

use std::{borrow::Cow, fmt};

/// Any kind at all. It is held as kubectl spells it: `Deployment.apps`, or `Pod` in the core group.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Kind(Cow<'static, str>);

impl Kind {
    pub const POD: Self = Self::from_static("Pod");
    pub const NODE: Self = Self::from_static("Node");
    pub const EVENT: Self = Self::from_static("Event");
    pub const NAMESPACE: Self = Self::from_static("Namespace");
    pub const SECRET: Self = Self::from_static("Secret");
    pub const CONFIG_MAP: Self = Self::from_static("ConfigMap");
    pub const SERVICE: Self = Self::from_static("Service");
    pub const DEPLOYMENT: Self = Self::from_static("Deployment.apps");
    pub const REPLICA_SET: Self = Self::from_static("ReplicaSet.apps");
    pub const STATEFUL_SET: Self = Self::from_static("StatefulSet.apps");
    pub const DAEMON_SET: Self = Self::from_static("DaemonSet.apps");
    pub const JOB: Self = Self::from_static("Job.batch");
    pub const CRON_JOB: Self = Self::from_static("CronJob.batch");
    /// A log file that belongs to no known pod.
    pub const FILE: Self = Self::from_static("File");

    /// The kinds that keep pods running.
    pub const CONTROLLERS: [Self; 3] = [Self::DEPLOYMENT, Self::STATEFUL_SET, Self::DAEMON_SET];

    pub const fn from_static(qualified: &'static str) -> Self {
        Self(Cow::Borrowed(qualified))
    }

    pub fn new(group: &str, name: &str) -> Self {
        Self(if group.is_empty() { name.to_owned() } else { format!("{name}.{group}") }.into())
    }

    /// `apps`, of `apps/v1`.
    pub fn group_of(api_version: &str) -> &str {
        api_version.split_once('/').map_or("", |(group, _)| group)
    }

    /// `Deployment`.
    pub fn name(&self) -> &str {
        self.0.split_once('.').map_or(&self.0, |(name, _)| name)
    }

    /// `apps`. Empty for the core group.
    pub fn group(&self) -> &str {
        self.0.split_once('.').map_or("", |(_, group)| group)
    }

    /// `Deployment.apps`.
    pub fn qualified(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

/// A kind as a cluster serves it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ApiResource {
    pub kind: Kind,
    pub api_version: String,
    pub plural: String,
    pub short_names: Vec<String>,
    pub is_namespaced: bool,
}
