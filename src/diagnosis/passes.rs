//! The passes, in order. A link holds within one cluster, and a row may span several.

use std::{
    collections::{BTreeMap, HashSet},
    sync::Arc,
};

use super::{
    annotate,
    baseline::{Baseline, Comparison, Sight},
    changes,
    context::ClusterContext,
    detect,
    finding::{Finding, RuleId, Severity, Standing},
    fold,
    group::{self, Groups},
    identity::ClusterIdentity,
    links,
    mutes::Mutes,
    order,
    pod_cache::PodCache,
    preflight::{self, Preflight},
    rules, trace,
    upgrade::{self, Upgrade},
};
use crate::{
    model::{Lead, Name, ObjectRef},
    store::Store,
};

/// What the user wants to know besides the findings.
#[derive(Clone, Default)]
pub struct Questions {
    /// It is examined even if nothing fails that depends on it.
    pub object: Option<ObjectRef>,
    pub preflight: bool,
    pub baseline: Option<Arc<Baseline>>,
}

/// What was found on one cluster, before it is grouped with what was found on others.
pub struct ClusterDiagnosis {
    identity: ClusterIdentity,
    roots: Vec<Finding>,
    upgrades: Vec<Upgrade>,
    leads: Vec<Lead>,
    preflight: Option<Preflight>,
    sight: Option<Sight>,
}

/// Adds up the diagnoses of clusters. The first to have a fault words its row, so they are added in order of name.
#[derive(Default)]
pub struct DiagnosisBuilder {
    groups: Groups,
    hazards: Groups,
    sights: Vec<Sight>,
    /// All but what the groups will give.
    diagnosis: Diagnosis,
}

#[derive(Clone, Default)]
pub struct Diagnosis {
    /// One for each root cause, worst first.
    pub findings: Vec<Finding>,
    /// The most pressing first.
    pub upgrades: Vec<Upgrade>,
    /// For each cluster, what should be read to find the causes, the nearest to a symptom first.
    pub leads: BTreeMap<Name, Vec<Lead>>,
    pub clusters: Vec<ClusterIdentity>,
    /// These two are there if they were asked for.
    pub preflight: Option<Preflight>,
    pub comparison: Option<Comparison>,
}

impl ClusterDiagnosis {
    /// `caches` has one for each cluster, where findings may be reused.
    pub fn of_all(
        store: &Store,
        mutes: &Mutes,
        questions: &Questions,
        mut caches: Option<&mut BTreeMap<Name, PodCache>>,
    ) -> Vec<Self> {
        let clusters = store.clusters().filter_map(|state| ClusterContext::new(store, state));
        let diagnose = |cluster: ClusterContext<'_>| {
            let cache = caches.as_mut().map(|caches| caches.entry(cluster.state.name.clone()).or_default());
            Self::of(&cluster, mutes, questions, cache)
        };
        clusters.map(diagnose).collect()
    }

    pub(super) fn of(
        cluster: &ClusterContext<'_>,
        mutes: &Mutes,
        questions: &Questions,
        mut cache: Option<&mut PodCache>,
    ) -> Self {
        let asked = questions.object.as_ref().filter(|asked| asked.cluster == cluster.state.name);
        let mut findings = detect::all(cluster, cache.as_deref_mut());
        let mut links = links::all(cluster, &findings);
        let mut unexplained = fold::roots(&findings, &links);
        links.extend(trace::trace(cluster, &mut findings, &unexplained, asked, cache));
        // A finding that only repeats another does not hold an upgrade up by itself.
        unexplained.retain(|&index| findings[index].standing == Standing::Always);
        let (upgrades, upgrade_links) = upgrade::assess(cluster, &findings, &unexplained);
        links.extend(upgrade_links);
        detect::gatherings(cluster, &mut findings, &mut links);
        let mut roots = group::merge_alike(fold::fold(findings, &links, mutes));
        for root in &mut roots {
            trace::blame_peer(cluster, root);
            annotate::new_image(cluster, root);
            annotate::alerts(cluster, root);
            root.blocks_upgrade = upgrades.iter().flat_map(|upgrade| &upgrade.blocked_by).any(|id| root.answers_to(id));
            if root.severity.is_loud() {
                root.changes = changes::before(cluster, root);
            }
        }
        let identity = ClusterIdentity::of(cluster, &upgrades);
        let lead_count = cluster.lead_count();
        let preflight = questions.preflight.then(|| preflight::run(cluster, &upgrades, &roots, mutes));
        let sight = questions.baseline.as_ref().and_then(|baseline| Sight::of(baseline, cluster, &identity));
        // Only so many leads are followed, and what was asked for matters most.
        cluster.put_leads_first(lead_count);
        Self { identity, roots, upgrades, leads: cluster.leads_since(0), preflight, sight }
    }

    /// A sweep holds thousands of these. It reports no steps, and has followed the leads.
    pub fn shrink(&mut self) {
        self.leads = Vec::new();
        for upgrade in &mut self.upgrades {
            (upgrade.steps, upgrade.agents) = Default::default();
        }
    }
}

impl DiagnosisBuilder {
    pub fn add(&mut self, cluster: ClusterDiagnosis) {
        let ClusterDiagnosis { identity, roots, upgrades, leads, preflight, sight } = cluster;
        self.groups.add_roots(roots);
        self.sights.extend(sight);
        self.diagnosis.upgrades.extend(upgrades);
        if !leads.is_empty() {
            self.diagnosis.leads.insert(identity.name.clone(), leads);
        }
        if let Some(mut preflight) = preflight {
            self.hazards.add_roots(std::mem::take(&mut preflight.hazards));
            self.diagnosis.preflight.get_or_insert_default().add_results(preflight);
        }
        self.diagnosis.clusters.push(identity);
    }

    pub fn build(self, questions: &Questions) -> Diagnosis {
        let mut diagnosis = Diagnosis { findings: self.groups.into_rows(), ..self.diagnosis };
        diagnosis.upgrades.sort_by_key(Upgrade::rank);
        diagnosis.name_blockers();
        if questions.preflight {
            diagnosis.preflight.get_or_insert_default().hazards = self.hazards.into_rows();
        }
        if let Some(baseline) = &questions.baseline {
            diagnosis.comparison =
                Some(Comparison::new(baseline, &diagnosis.clusters, self.sights, &mut diagnosis.findings));
            order::sort(&mut diagnosis.findings);
        }
        diagnosis
    }
}

/// What a rule or a check before an upgrade looks for.
pub fn rule_summary(id: RuleId) -> &'static str {
    rules::summary_of(id).or_else(|| preflight::summary_of(id)).unwrap_or_default()
}

impl Diagnosis {
    /// The result does not depend on the order of the clusters.
    pub fn combine(mut clusters: Vec<ClusterDiagnosis>, questions: &Questions) -> Self {
        clusters.sort_by(|a, b| a.identity.name.cmp(&b.identity.name));
        let mut builder = DiagnosisBuilder::default();
        for cluster in clusters {
            builder.add(cluster);
        }
        builder.build(questions)
    }

    /// The row with this id, or else the one that it became a part of.
    pub fn finding(&self, id: &str) -> Option<&Finding> {
        let hazards = self.preflight.as_ref().map_or(&[][..], |preflight| &preflight.hazards);
        [&self.findings[..], hazards].into_iter().find_map(|rows| rows.get(position(rows, id)?))
    }

    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.severity == severity).count()
    }

    /// Grouping may have changed the ids of the findings that block an upgrade.
    fn name_blockers(&mut self) {
        let mut explained = HashSet::new();
        for upgrade in &mut self.upgrades {
            for id in std::mem::take(&mut upgrade.blocked_by) {
                let Some(index) = position(&self.findings, &id) else { continue };
                let finding = &mut self.findings[index];
                if explained.insert(index) {
                    let name = format!("{} {}", upgrade.name, upgrade.versions());
                    finding.explain(&format!("It holds up the upgrade of {}.", name.trim_end()));
                }
                super::finding::extend_unique(&mut upgrade.blocked_by, [finding.id.clone()]);
            }
        }
    }
}

fn position(findings: &[Finding], id: &str) -> Option<usize> {
    let exact = findings.iter().position(|finding| finding.id == id || finding.exact_id() == id);
    exact.or_else(|| findings.iter().position(|finding| finding.answers_to(id)))
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn the_demo_runs_into_exactly_its_five_faults_within_45_seconds() {
        let mut cluster = Cluster::new();
        let mut hub = crate::source::demo::Hub::new(at(0));
        hub.advance().into_iter().for_each(|observation| cluster.0.observe(observation));
        cluster.0.diagnose();
        cluster.expect(&[]);
        (1..45).flat_map(|_| hub.advance()).for_each(|observation| cluster.0.observe(observation));
        cluster.at(45).expect(&[
            "critical multiclusterhub-operator: crash loop: cache sync timed out after Secret lists failed",
            "critical sample/graph-data (init): crash loop: exec format error: image is likely for another CPU",
            "warning klusterlet-addon-workmgr: server has no resource type \"Subscription\"",
            "warning olm-operator: concurrent map writes in transitionCSVState",
            "warning klusterlet-agent: concurrent map read and map write in SafeToSkipApply",
        ]);
        cluster.expect_symptoms(&["advanced-cluster-management.v2.7.0: an operator's Deployment did not become ready in time", "multiclusterhub-operator: lists of Secret break off midway", "multiclusterhub-operator-webhook: Service has no ready endpoints", " multiclusterhub-operator-webhook: webhook multiclusterhub.validating-webhook.open-cluster-management.io fails closed", "  config-policy-controller: calls to the webhook multiclusterhub.validating-webhook.open-cluster-management.io fail"]);
        assert_eq!(
            cluster.worst().changes[0].summary,
            "containers[multiclusterhub-operator].image: …:v2.6.3 → …:v2.7.0"
        );
    }
}
