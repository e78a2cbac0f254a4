//! Adds up the scans of many clusters, each from a session of its own.

use std::collections::{BTreeMap, BTreeSet};

use super::{scan_result::ScanResult, state::Session};
use crate::{
    diagnosis::{ClusterDiagnosis, DiagnosisBuilder, Questions},
    model::{Gap, GapSubject, Name, Scope},
    text,
};

/// Clusters answer in any order. Their findings are merged in order of name, so that the report is always the same.
#[derive(Default)]
pub struct Sweep {
    result: ScanResult,
    diagnosis: DiagnosisBuilder,
    unanswered: BTreeSet<Name>,
    /// Those that answered before a cluster whose name comes first.
    waiting: BTreeMap<Name, Vec<ClusterDiagnosis>>,
}

impl Sweep {
    pub fn new(clusters: impl IntoIterator<Item = Name>) -> Self {
        Self { unanswered: clusters.into_iter().collect(), ..Self::default() }
    }

    pub fn add(&mut self, cluster: &Name, session: &Session) {
        self.result.add_what_was_read(session.store());
        self.result.gaps.extend(session.store().coverage().gaps().into_iter().map(|gap| gap.on(cluster)));
        for mut diagnosis in session.diagnose_clusters() {
            diagnosis.shrink();
            self.waiting.entry(cluster.clone()).or_default().push(diagnosis);
        }
        self.unanswered.remove(cluster);
        self.merge_waiting();
    }

    pub fn add_unreachable(&mut self, cluster: Name, why: String) {
        self.unanswered.remove(&cluster);
        self.merge_waiting();
        self.result.gaps.push(Gap::new(GapSubject::Cluster(cluster.clone()), why));
        self.result.scopes.push(Scope { cluster, ..Scope::default() });
    }

    fn merge_waiting(&mut self) {
        while let Some(next) = self.waiting.first_entry()
            && self.unanswered.first().is_none_or(|unanswered| next.key() < unanswered)
        {
            for diagnosis in next.remove() {
                self.diagnosis.add(diagnosis);
            }
        }
    }

    pub fn gap_count(&self) -> usize {
        self.result.gaps.len()
    }

    /// Every cluster must have been added, one way or the other.
    pub fn finish(self, questions: &Questions) -> ScanResult {
        let mut result = ScanResult { diagnosis: self.diagnosis.build(questions), ..self.result };
        result.keep_to_preflight();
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    fn answer(sweep: &mut Sweep, name: &str) {
        match name {
            "a" => sweep.add_unreachable(name.into(), "no answer".to_owned()),
            "b" => sweep.add(&name.into(), &exits_with(name, "cannot open ledger 1").0),
            _ => sweep.add(&name.into(), &exits_with(name, "cannot open ledger 2").0),
        }
    }

    #[test]
    fn the_first_cluster_by_name_words_the_row_whichever_answers_first() {
        for order in [["a", "b", "c"], ["c", "b", "a"], ["a", "c", "b"], ["c", "a", "b"]] {
            let mut sweep = Sweep::new(order.map(Name::from));
            for name in order {
                answer(&mut sweep, name);
            }
            let titles: Vec<_> = sweep
                .finish(&Questions::default())
                .diagnosis
                .findings
                .into_iter()
                .map(|finding| finding.title)
                .collect();
            assert_eq!(titles, ["exit 1: cannot open ledger 1: 2 of 3 clusters"]);
        }
    }

    #[test]
    fn findings_wait_only_for_the_clusters_before_theirs() {
        let mut sweep = Sweep::new(["a", "b", "c", "d"].map(Name::from));
        let waiting = ["b", "d", "a", "c"].map(|name| {
            answer(&mut sweep, name);
            sweep.waiting.len()
        });
        assert_eq!(waiting, [1, 2, 1, 0]);
    }
}
