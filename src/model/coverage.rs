//! What a source is reading, and what it cannot read.

use std::collections::BTreeSet;

use super::{Name, Time};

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
    /// A cluster as it was gathered. That takes a while, and any one log may be from this early on.
    Archive {
        began: Time,
    },
    /// Log files, with no cluster behind them.
    Offline,
}

/// Something in scope that was not seen.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Gap {
    pub what: String,
    pub why: String,
}

impl Gap {
    pub const FORBIDDEN: &str = "forbidden";

    /// As it reads among those of other clusters.
    #[must_use]
    pub fn on(self, cluster: &str) -> Self {
        let is_named = cluster.is_empty() || self.what.strip_prefix("cluster ") == Some(cluster);
        if is_named { self } else { Self { what: format!("{} on cluster {cluster}", self.what), ..self } }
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
    Unread {
        /// Containers that share this text are one gap: `on node worker-1`.
        place: String,
        why: String,
    },
}
