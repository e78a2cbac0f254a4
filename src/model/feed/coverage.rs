//! What a source is reading, and how far it has got.

use std::collections::BTreeSet;

use super::gap::{GapReason, LogPlace};
use super::spoke::SpokePattern;
use crate::{model::object::Name, time::Time};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Scope {
    pub cluster: Name,
    /// For the header: `7 namespaces`, `all namespaces`, `3 files`.
    pub label: String,
    /// `None` stands for all of them.
    pub namespaces: Option<BTreeSet<Name>>,
    /// The user chose namespaces or labels, so the rest of the cluster is not their concern.
    pub narrowed: bool,
    /// How a command reaches this cluster, such as `oc --context hub`. Empty for files.
    pub command: Vec<String>,
    /// Where the kubeconfigs of the clusters that it manages are.
    pub spoke_kubeconfig: Option<SpokePattern>,
}

impl Scope {
    pub fn contains(&self, namespace: &str) -> bool {
        self.namespaces.as_ref().is_none_or(|names| names.contains(namespace))
    }
}

/// The state of the connection to whatever is being read.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum ConnectionState {
    #[default]
    Connecting,
    Live,
    Down {
        since: Time,
        why: String,
        /// What the user can do about it.
        advice: String,
        retry_at: Time,
    },
    /// A captured cluster. Capturing takes a while, so any log may have been taken as early as `began`.
    Archive {
        began: Time,
    },
    /// Log files, with no cluster behind them.
    Offline,
}

impl ConnectionState {
    pub fn is_down(&self) -> bool {
        matches!(self, Self::Down { .. })
    }

    pub fn is_archive(&self) -> bool {
        matches!(self, Self::Archive { .. })
    }
}

/// How far the reading of a kind has got.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Listing {
    #[default]
    Pending,
    Known,
    Refused,
    /// The cluster has no such kind.
    Absent,
    /// The recording that is being replayed says nothing of this kind.
    NotRecorded,
}

/// Where every object of a kind has been listed, so that one which is not held does not exist.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Extent {
    Cluster,
    Namespaces(BTreeSet<Name>),
}

impl Extent {
    pub fn contains(&self, namespace: &str) -> bool {
        match self {
            Self::Cluster => true,
            Self::Namespaces(names) => names.contains(namespace),
        }
    }
}

/// How one container's log is being read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LogState {
    /// It has not had its turn yet.
    Queued,
    Followed,
    /// Read up to this time, and read again in turn.
    Polled(Time),
    /// There is nothing more to read until the container starts again.
    Complete,
    /// Containers with the same place and reason are one gap.
    Unread {
        place: LogPlace,
        reason: GapReason,
    },
}
