//! What a scan concludes. It holds no logs, so those of thousands of clusters can be added up.

use std::{collections::BTreeSet, sync::Arc};

use super::{answer::Answer, state::Session};
use crate::{
    diagnosis::{Diagnosis, FleetCounts, Severity},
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
        Self::with(session, session.diagnosis())
    }

    pub(super) fn with(session: &Session, diagnosis: &Diagnosis) -> Self {
        let store = session.store();
        let mut result = Self { diagnosis: diagnosis.clone(), gaps: store.coverage().gaps(), ..Self::default() };
        result.is_timeless = store.coverage().is_offline();
        result.add_what_was_read(store);
        result.pods.sort_by(|a, b| a.id.cmp(&b.id));
        result.keep_to_preflight();
        result
    }

    /// If the checks before an upgrade have run, their hazards become the findings and their gaps the gaps. Any other
    /// loud finding is kept as info.
    pub(super) fn keep_to_preflight(&mut self) {
        let Some(preflight) = &mut self.diagnosis.preflight else { return };
        let hazards = std::mem::take(&mut preflight.hazards);
        let mut others = std::mem::take(&mut self.diagnosis.findings);
        others.retain(|row| row.severity.is_loud() && !hazards.iter().any(|hazard| row.touches(&hazard.root)));
        for other in &mut others {
            other.severity = Severity::Info;
            other.explain("No check takes this for a hazard of an upgrade. `ktriage scan` reports it.");
        }
        self.diagnosis.findings = hazards.into_iter().chain(others).collect();
        for upgrade in &mut self.diagnosis.upgrades {
            upgrade.blocked_by.clear();
        }
        self.unchecked.clear();
        self.gaps.retain(Gap::may_hide_any_kind);
        let has_several = self.scopes.len() > 1;
        self.gaps
            .extend(preflight.gaps.drain(..).map(|gap| if has_several { gap } else { Gap { cluster: None, ..gap } }));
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
