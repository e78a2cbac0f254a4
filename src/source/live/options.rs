//! What to read of a cluster, and within which limits.

use std::time::Duration;

use serde::Deserialize;

use crate::{
    model::{Name, SpokePattern},
    source::NameFilter,
    text,
};

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub namespaces: Namespaces,
    /// One more to read beside the usual ones.
    pub extra_namespace: Option<Name>,
    pub selector: Option<String>,
    pub pods: NameFilter,
    pub containers: NameFilter,
    pub window: Window,
    /// Keep reading once everything has been read.
    pub follow: bool,
    /// Read events, nodes and the logs of dead instances too, as findings need.
    pub evidence: bool,
    /// Read logs only when a search asks for them.
    pub only_searches: bool,
    pub spoke_kubeconfig: Option<SpokePattern>,
    pub limits: Limits,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Namespaces {
    /// Those of agents and operators.
    #[default]
    Usual,
    All,
    /// Names and globs.
    Named(Vec<String>),
}

impl Namespaces {
    /// With no names, the usual ones.
    pub fn named<'a>(names: impl Iterator<Item = &'a str>) -> Self {
        let names: Vec<_> =
            names.map(|name| text::clean(name).trim().to_owned()).filter(|name| !name.is_empty()).collect();
        if names.is_empty() { Self::Usual } else { Self::Named(names) }
    }

    pub(super) fn are_named(&self) -> bool {
        matches!(self, Self::Named(_))
    }
}

/// How much of each log is read at first.
#[derive(Clone, Copy, Debug)]
pub struct Window {
    pub since: Duration,
    /// `None` is every line.
    pub tail: Option<u32>,
}

impl Default for Window {
    fn default() -> Self {
        Self { since: Duration::from_hours(1), tail: Some(1000) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// Each follow costs its node an inotify instance, of which it may have only 128.
    pub follows_per_node: usize,
    /// Each is a connection, so the open-file limit may lower this.
    pub follows: usize,
    /// After this long, what has still not been read is reported as a gap.
    #[serde(deserialize_with = "crate::toml_file::duration")]
    pub first_pass: Duration,
    /// How many clusters a scan of several reads at once. The open-file limit may lower this.
    pub clusters_at_once: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { follows_per_node: 50, follows: 500, first_pass: Duration::from_secs(45), clusters_at_once: 16 }
    }
}
