//! Which parts of the files to read.

use wildmatch::WildMatch;

use crate::{kinds::openshift, model::Kind, source::NameFilter};

#[derive(Clone, Default)]
pub struct Options {
    /// Names and globs. With none, all namespaces are read.
    pub namespaces: Vec<String>,
    pub containers: NameFilter,
    /// A dashboard will ask for lines and objects afterwards, so they must be kept.
    pub is_browsed: bool,
    pub is_for_preflight: bool,
    /// Otherwise only those of nodes that are in trouble are read.
    pub reads_every_journal: bool,
}

impl Options {
    pub fn includes_namespace(&self, namespace: &str) -> bool {
        self.namespaces.is_empty()
            || namespace.is_empty()
            || self.namespaces.iter().any(|glob| WildMatch::new(glob).matches(namespace))
    }

    /// The counts of API requests are large, and only the checks before an upgrade read them.
    pub(super) fn includes_kind(&self, kind: &Kind) -> bool {
        *kind != openshift::API_REQUEST_COUNT || self.is_browsed || self.is_for_preflight
    }

    pub fn includes_container(&self, name: &str) -> bool {
        self.containers.admits(name)
    }
}
