//! An earlier scan, read from its JSON. Fields that the first release did not write may be missing.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use crate::{
    diagnosis::finding::Severity,
    model::{Time, api::Text},
};

pub struct Baseline {
    /// What to call it: the name of its file.
    pub name: String,
    pub time: Option<Time>,
    /// The release that wrote it had other rules, so a finding may differ though the cluster does not.
    pub is_of_first_release: bool,
    /// Too little of each log is read this time to tell that an error has stopped.
    pub are_logs_cut_short: bool,
    pub(super) clusters: Vec<EarlierCluster>,
    pub(super) findings: Vec<EarlierFinding>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct EarlierCluster {
    pub name: Text,
    pub openshift_id: Text,
    pub kubernetes_id: Text,
    pub versions: BTreeMap<Text, Text>,
    /// Namespaces and names.
    #[serde(skip)]
    pub pods: BTreeSet<(Text, Text)>,
}

#[derive(Deserialize)]
pub(super) struct EarlierFinding {
    pub id: Text,
    pub severity: Severity,
    pub title: Text,
    pub subjects: Vec<Object>,
    #[serde(default)]
    pub aliases: Vec<Text>,
    #[serde(default)]
    pub muted: bool,
    #[serde(default)]
    pub places: Vec<Text>,
    #[serde(default)]
    pub evidence: Vec<Evidence>,
    pub last_seen: Option<Time>,
    pub root: Option<Object>,
    #[serde(default)]
    pub symptoms: Vec<Symptom>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Object {
    pub cluster: Text,
    pub kind: Text,
    pub namespace: Text,
    pub name: Text,
    pub container: Text,
}

#[derive(Deserialize)]
pub(super) struct Symptom {
    pub id: Text,
    pub severity: Severity,
    pub subject: Object,
}

#[derive(Deserialize)]
pub(super) struct Evidence {
    pub source: Text,
}

#[derive(Deserialize)]
struct Report {
    findings: Vec<EarlierFinding>,
    time: Option<Time>,
    clusters: Option<Vec<EarlierCluster>>,
    #[serde(default)]
    pods: Vec<Object>,
    upgrade: Option<Upgrade>,
    #[serde(default)]
    upgrades: Vec<Upgrade>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Upgrade {
    cluster: Text,
    name: Text,
    state: Text,
    from: Text,
    to: Text,
}

impl Baseline {
    /// `report` is the output of `scan -o json`.
    pub fn new<'de, D: serde::Deserializer<'de>>(name: String, report: D) -> Result<Self, D::Error> {
        let mut report = Report::deserialize(report)?;
        let is_of_first_release = report.clusters.is_none();
        let mut clusters = report.clusters.take().unwrap_or_else(|| report.clusters_named());
        let positions: BTreeMap<_, _> =
            clusters.iter().enumerate().map(|(index, own)| (own.name.clone(), index)).collect();
        for pod in &report.pods {
            if let Some(&index) = positions.get(&pod.cluster) {
                clusters[index].pods.insert((pod.namespace.clone(), pod.name.clone()));
            }
        }
        Ok(Self {
            name,
            time: report.time,
            is_of_first_release,
            are_logs_cut_short: false,
            clusters,
            findings: report.findings,
        })
    }
}

impl Report {
    /// The first release has no list of clusters, and versions only where it tells of an upgrade.
    fn clusters_named(&self) -> Vec<EarlierCluster> {
        let objects = self.findings.iter().flat_map(|finding| finding.subjects.iter()).chain(self.pods.iter());
        let mut versions: BTreeMap<_, BTreeMap<_, _>> =
            objects.map(|object| (&object.cluster, BTreeMap::new())).collect();
        for upgrade in self.upgrade.iter().chain(self.upgrades.iter()) {
            let is_under_way = upgrade.state == "progressing" || upgrade.state == "blocked";
            let version = if is_under_way { &upgrade.from } else { &upgrade.to };
            versions.entry(&upgrade.cluster).or_default().insert(upgrade.name.clone(), version.clone());
        }
        let cluster =
            |(name, versions): (&Text, _)| EarlierCluster { name: name.clone(), versions, ..EarlierCluster::default() };
        versions.into_iter().map(cluster).collect()
    }
}

impl EarlierFinding {
    /// Only these are missed when they are gone.
    pub fn was_loud(&self) -> bool {
        self.severity.is_loud() && !self.muted
    }

    /// Where it and its symptoms were seen.
    pub fn objects(&self) -> impl Iterator<Item = &Object> {
        self.subjects.iter().chain(self.symptoms.iter().map(|symptom| &symptom.subject))
    }

    /// A symptom's own evidence is not in the JSON, so any in a pod may have come from its log.
    pub fn may_rest_on_logs(&self) -> bool {
        self.rests_on(|source| source.ends_with("log"))
            || self.symptoms.iter().any(|symptom| symptom.subject.kind == "Pod")
    }

    pub fn rests_on(&self, is_source: fn(&str) -> bool) -> bool {
        self.evidence.iter().any(|evidence| is_source(&evidence.source))
    }
}
