//! Which parts of the files to read.

use wildmatch::WildMatch;

use crate::source::NameFilter;

#[derive(Clone, Default)]
pub struct Options {
    /// Names and globs. With none, all namespaces are read.
    pub namespaces: Vec<String>,
    pub containers: NameFilter,
    /// A dashboard will ask for lines and objects afterwards, so they must be kept.
    pub is_browsed: bool,
}

impl Options {
    pub(super) fn includes_namespace(&self, namespace: &str) -> bool {
        self.namespaces.is_empty()
            || namespace.is_empty()
            || self.namespaces.iter().any(|glob| WildMatch::new(glob).matches(namespace))
    }

    pub(super) fn includes_container(&self, name: &str) -> bool {
        self.containers.admits(name)
    }
}
