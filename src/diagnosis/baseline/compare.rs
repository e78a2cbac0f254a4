//! The comparison as a whole: whether the baseline fits, how the findings differ, and which versions changed.

use std::collections::HashMap;

use super::{
    earlier::Baseline,
    matcher::{Compared, Matcher},
    pairing::Sameness,
    sight::Sight,
};
use crate::{
    diagnosis::{
        finding::{Finding, Trend},
        identity::ClusterIdentity,
    },
    model::{Name, Time},
    text,
};

#[derive(Clone)]
pub struct Comparison {
    pub name: String,
    pub time: Option<Time>,
    /// Why the baseline is of no use here. Nothing is then compared.
    pub mismatch: Option<String>,
    /// What limits the comparison, in sentences.
    pub caveats: Vec<&'static str>,
    /// The findings that are loud or were, the new ones first.
    pub findings: Vec<Compared>,
    pub versions: Vec<VersionChange>,
}

#[derive(Clone)]
pub struct VersionChange {
    pub cluster: Name,
    pub name: String,
    pub from: String,
    pub to: String,
}

impl Comparison {
    /// Sets the trend of each row.
    pub fn new(
        baseline: &Baseline,
        clusters: &[ClusterIdentity],
        mut sights: Vec<Sight>,
        rows: &mut [Finding],
    ) -> Self {
        // Among several clusters, one that merely could be the same is not taken to be. The first release made
        // several clusters of one archive whose layout it did not know.
        if clusters.len() > 1 || baseline.clusters.len() > 1 && !baseline.is_of_first_release {
            sights.retain(|sight| sight.sameness > Sameness::Possible);
        }
        let mut comparison = Self {
            name: baseline.name.clone(),
            time: baseline.time,
            mismatch: mismatch(baseline, clusters, &sights),
            caveats: caveats(baseline, &sights),
            findings: Vec::new(),
            versions: version_changes(baseline, clusters, &sights),
        };
        if comparison.mismatch.is_none() {
            let mut matcher = Matcher::new(baseline, &sights);
            comparison.findings = matcher.compare(rows);
            comparison.findings.extend(matcher.those_gone());
            comparison.findings.sort_by_key(|compared| compared.trend);
        }
        comparison
    }

    pub fn with(&self, trend: Trend) -> impl Iterator<Item = &Compared> {
        self.findings.iter().filter(move |compared| compared.trend == trend)
    }

    /// `1 new, 0 worse, 2 fixed, 3 unchanged`.
    pub fn counts(&self) -> String {
        let counts = Trend::ALL.map(|trend| (trend, self.with(trend).count()));
        let shown = counts.iter().filter(|(trend, count)| *trend != Trend::Unknown || *count > 0);
        shown.map(|(trend, count)| format!("{count} {}", trend.word())).collect::<Vec<_>>().join(", ")
    }
}

fn mismatch(baseline: &Baseline, clusters: &[ClusterIdentity], sights: &[Sight]) -> Option<String> {
    if !sights.is_empty() || clusters.is_empty() || baseline.clusters.is_empty() {
        return None;
    }
    let name = |name: &str| if name.is_empty() { "log files".to_owned() } else { name.to_owned() };
    let earlier = text::listed(baseline.clusters.iter().map(|cluster| name(&cluster.name)));
    let own = text::listed(clusters.iter().map(|cluster| name(&cluster.name)));
    let difference = if earlier == own {
        format!("both are named {own}, but their ids differ")
    } else {
        format!("it is of {earlier}, and this is {own}")
    };
    Some(format!("the baseline {} is from another cluster: {difference}", baseline.name))
}

fn caveats(baseline: &Baseline, sights: &[Sight]) -> Vec<&'static str> {
    let mut caveats = Vec::new();
    if sights.iter().any(|sight| sight.sameness == Sameness::Possible) {
        caveats.push("Nothing shows whether the baseline is of the same cluster.");
    }
    if sights.iter().any(|sight| sight.sameness == Sameness::SameName) {
        caveats.push("Only its name shows that the baseline is of the same cluster.");
    }
    if baseline.is_of_first_release {
        caveats.push(
            "An earlier release wrote the baseline. Its rules differed, so some of these changes may not be the cluster's.",
        );
    }
    caveats
}

fn version_changes(baseline: &Baseline, clusters: &[ClusterIdentity], sights: &[Sight]) -> Vec<VersionChange> {
    let pairs: HashMap<_, _> = sights.iter().map(|sight| (&sight.cluster, &baseline.clusters[sight.earlier])).collect();
    let mut changes = Vec::new();
    for (cluster, earlier) in clusters.iter().filter_map(|cluster| Some((cluster, pairs.get(&cluster.name)?))) {
        for (name, to) in &cluster.versions {
            if let Some(from) = earlier.versions.get(name.as_str()).filter(|from| !from.is_empty() && ***from != **to) {
                changes.push(VersionChange {
                    cluster: cluster.name.clone(),
                    name: name.clone(),
                    from: from.to_string(),
                    to: to.clone(),
                });
            }
        }
    }
    changes
}
