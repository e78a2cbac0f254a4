//! What a scan concludes. It holds no logs, so those of thousands of clusters can be added up.

use std::sync::Arc;

use super::{Finding, FleetCounts, Severity, Triage, Upgrade, coverage::LogCounts, judge};
use crate::{
    model::{ConnectionState, Gap, Name, Pod, Scope, Time},
    text::{counted, grouped},
};

#[derive(Default)]
pub struct ScanResult {
    pub now: Time,
    /// Worst first.
    pub findings: Vec<Finding>,
    pub gaps: Vec<Gap>,
    pub pods: Vec<Arc<Pod>>,
    pub upgrades: Vec<Upgrade>,
    pub fleet: Option<FleetCounts>,
    pub scopes: Vec<Scope>,
    pub nodes: usize,
    pub logs: LogCounts,
    /// Only log files were read.
    pub is_timeless: bool,
}

impl ScanResult {
    pub fn of(triage: &Triage) -> Self {
        let coverage = triage.coverage();
        let mut pods: Vec<_> = triage.pods().cloned().collect();
        pods.sort_by(|a, b| a.id.cmp(&b.id));
        Self {
            now: triage.now(),
            findings: triage.findings().to_vec(),
            gaps: coverage.gaps(),
            pods,
            upgrades: triage.upgrades().to_vec(),
            fleet: triage.census(),
            scopes: coverage.clusters().map(|(scope, _)| scope.clone()).collect(),
            nodes: triage.node_count(),
            logs: coverage.log_counts(),
            is_timeless: coverage.clusters().all(|(_, link)| *link == ConnectionState::Offline),
        }
    }

    pub fn unreachable(cluster: Name, why: String) -> Self {
        Self {
            gaps: vec![Gap { what: format!("cluster {cluster}"), why }],
            scopes: vec![Scope { cluster, ..Scope::default() }],
            ..Self::default()
        }
    }

    /// Takes in that of one more cluster.
    pub fn add(&mut self, other: Self) {
        let cluster = other.scopes.first().map(|scope| scope.cluster.clone()).unwrap_or_default();
        self.now = self.now.max(other.now);
        for finding in other.findings {
            match self.findings.iter_mut().find(|known| known.id == finding.id) {
                Some(known) => known.merge(finding),
                None => self.findings.push(finding),
            }
        }
        self.gaps.extend(other.gaps.into_iter().map(|gap| gap.on(&cluster)));
        self.pods.extend(other.pods);
        self.upgrades.extend(other.upgrades.into_iter().map(|chain| Upgrade { steps: Vec::new(), ..chain }));
        if let Some(fleet) = other.fleet {
            let sum = self.fleet.get_or_insert_default();
            (sum.clusters, sum.available) = (sum.clusters + fleet.clusters, sum.available + fleet.available);
        }
        self.scopes.extend(other.scopes);
        self.nodes += other.nodes;
        self.logs += other.logs;
    }

    /// Clusters answer in any order, and a report should not show it.
    pub fn finish(&mut self) {
        for finding in &mut self.findings {
            finding.subjects.sort_by(|a, b| a.object.cluster.cmp(&b.object.cluster));

            finding.title = format!(
                "{}: {} of {}",
                finding.title,
                grouped(finding.clusters().len()),
                counted(self.scopes.len(), "cluster")
            );
        }
        judge::sort(&mut self.findings);
        self.gaps.sort();
        self.pods.sort_by(|a, b| a.id.cmp(&b.id));
        self.upgrades.sort_by_key(|chain| (chain.rank(), chain.cluster.clone()));
        self.scopes.sort_by(|a, b| a.cluster.cmp(&b.cluster));
    }

    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.severity == severity).count()
    }
}
