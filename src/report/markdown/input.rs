//! What the parts of a report share.

use crate::model::{ObjectRef, Pod, Time};
pub use crate::report::input::ReportInput;

/// The most rows in a table.
pub const ROWS: usize = 50;

impl<'a> ReportInput<'a> {
    pub(super) fn pod(self, id: &ObjectRef) -> Option<&'a Pod> {
        let listed = self.scan.pods.binary_search_by(|pod| pod.id.cmp(id)).ok().map(|index| &self.scan.pods[index]);
        listed.or_else(|| self.session.store().pod(id)).map(|pod| &**pod)
    }

    pub(super) fn among_clusters(self, cluster: &str, what: &str) -> String {
        if self.scan.scopes.len() > 1 && !cluster.is_empty() { format!("{cluster}: {what}") } else { what.to_owned() }
    }
}

pub fn stamp(time: Option<Time>) -> String {
    time.filter(crate::time::is_dated).map(|time| time.format("%F %TZ").to_string()).unwrap_or_default()
}
