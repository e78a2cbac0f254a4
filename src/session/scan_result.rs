//! What a scan concludes. It holds no logs, so those of thousands of clusters can be added up.

use std::sync::Arc;

use super::state::Session;
use crate::{
    diagnosis::{ClusterDiagnosis, Diagnosis, FleetCounts},
    model::{Gap, GapSubject, Name, Pod, Scope, Time},
    store::{LogCounts, Store},
    text,
};

#[derive(Default)]
pub struct ScanResult {
    pub now: Time,
    pub diagnosis: Diagnosis,
    pub gaps: Vec<Gap>,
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

    fn add_what_was_read(&mut self, store: &Store) {
        self.now = self.now.max(store.now());
        self.pods.extend(store.pods().cloned());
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

/// The result of scanning many clusters, each in a session of its own.
#[derive(Default)]
pub struct Sweep {
    result: ScanResult,
    clusters: Vec<ClusterDiagnosis>,
}

impl Sweep {
    pub fn add(&mut self, cluster: &Name, session: &Session) {
        self.result.add_what_was_read(session.store());
        self.result.gaps.extend(session.store().coverage().gaps().into_iter().map(|gap| gap.on(cluster)));
        for mut diagnosis in session.diagnose_clusters() {
            diagnosis.drop_upgrade_steps();
            self.clusters.push(diagnosis);
        }
    }

    pub fn add_unreachable(&mut self, cluster: Name, why: String) {
        self.result.gaps.push(Gap::new(GapSubject::Cluster(cluster.clone()), why));
        self.result.scopes.push(Scope { cluster, ..Scope::default() });
    }

    pub fn gap_count(&self) -> usize {
        self.result.gaps.len()
    }

    /// Clusters answer in any order, and a report does not show it.
    pub fn finish(self) -> ScanResult {
        let mut result = ScanResult { diagnosis: Diagnosis::combine(self.clusters), ..self.result };
        let all = text::counted(result.scopes.len(), "cluster");
        for finding in &mut result.diagnosis.findings {
            finding.subjects.sort_by(|a, b| a.object.cluster.cmp(&b.object.cluster));
            finding.title = format!("{}: {} of {all}", finding.title, text::grouped(finding.clusters().len()));
        }
        result.gaps.sort_by_cached_key(|gap| (gap.what(), gap.reason.to_string()));
        result.pods.sort_by(|a, b| a.id.cmp(&b.id));
        result.scopes.sort_by(|a, b| a.cluster.cmp(&b.cluster));
        result
    }
}
