//! What a scan concludes. It holds no logs, so those of thousands of clusters can be added up.

use std::{collections::BTreeSet, sync::Arc};

use super::{answer::Answer, state::Session};
use crate::{
    diagnosis::{Diagnosis, FleetCounts},
    kinds,
    model::{Gap, Pod, Scope, Time},
    store::{LogCounts, Store},
};

#[derive(Default)]
pub struct ScanResult {
    pub now: Time,
    pub diagnosis: Diagnosis,
    pub gaps: Vec<Gap>,
    /// Kinds that only add to a diagnosis, and that the user may not list. They are no gaps.
    pub unchecked: BTreeSet<String>,
    /// Set for `why`.
    pub answer: Option<Answer>,
    /// In order.
    pub pods: Vec<Arc<Pod>>,
    pub fleet: Option<FleetCounts>,
    pub scopes: Vec<Scope>,
    pub nodes: usize,
    pub logs: LogCounts,
    /// Only log files were read.
    pub is_timeless: bool,
}

impl ScanResult {
    pub fn of(session: &Session) -> Self {
        let store = session.store();
        let mut result =
            Self { diagnosis: session.diagnosis().clone(), gaps: store.coverage().gaps(), ..Self::default() };
        result.is_timeless = store.coverage().is_offline();
        result.add_what_was_read(store);
        result.pods.sort_by(|a, b| a.id.cmp(&b.id));
        result
    }

    pub(super) fn add_what_was_read(&mut self, store: &Store) {
        self.now = self.now.max(store.now());
        // A pod that was read only as a lead is no part of the scope.
        let is_in_scope = |pod: &&Arc<Pod>| {
            store.coverage().scope(&pod.id.cluster).is_none_or(|scope| scope.contains(&pod.id.namespace))
        };
        self.pods.extend(store.pods().filter(is_in_scope).cloned());
        self.unchecked
            .extend(store.clusters().flat_map(|cluster| cluster.coverage.unchecked_kinds()).map(kinds::resource_name));
        if let Some(fleet) = FleetCounts::of(store) {
            let sum = self.fleet.get_or_insert_default();
            sum.clusters += fleet.clusters;
            sum.available += fleet.available;
        }
        self.scopes.extend(store.coverage().clusters().map(|(scope, _)| scope.clone()));
        self.nodes += store.node_count();
        self.logs += store.coverage().log_counts();
    }
}
