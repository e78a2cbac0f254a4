//! Matches today's rows with the baseline's by their ids, and says how each has changed.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::{
    earlier::{Baseline, EarlierFinding},
    pairing::Sameness,
    sight::Sight,
};
use crate::{
    diagnosis::{
        finding::{Finding, Severity, Standing, Trend},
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
pub struct Compared {
    pub trend: Trend,
    pub id: String,
    pub severity: Severity,
    pub place: String,
    pub title: String,
    /// Why it is worse, or unknown.
    pub why: Option<String>,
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
        // Among several clusters, one that merely could be the same is not taken to be.
        if clusters.len() > 1 || baseline.clusters.len() > 1 {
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
            comparison.findings.extend(rows.iter_mut().filter_map(|row| matcher.compare(row)));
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

struct Matcher<'a> {
    baseline: &'a Baseline,
    sights: &'a [Sight],
    /// The positions of the earlier findings, by their own ids and by those that were folded into them.
    by_id: HashMap<&'a str, usize>,
    by_alias: HashMap<&'a str, usize>,
    /// The baseline's name for each of today's clusters.
    earlier_names: HashMap<&'a str, &'a str>,
    still_there: HashSet<usize>,
}

impl<'a> Matcher<'a> {
    fn new(baseline: &'a Baseline, sights: &'a [Sight]) -> Self {
        let findings = || baseline.findings.iter().enumerate().rev();
        Self {
            baseline,
            sights,
            by_id: findings().map(|(index, finding)| (&*finding.id, index)).collect(),
            by_alias: findings()
                .flat_map(|(index, finding)| finding.aliases.iter().map(move |id| (&**id, index)))
                .collect(),
            earlier_names: sights
                .iter()
                .map(|sight| (&*sight.cluster, &*baseline.clusters[sight.earlier].name))
                .collect(),
            still_there: HashSet::new(),
        }
    }

    /// Two different crashes of one workload share a former id, so one of the two ids must be a finding's own.
    fn same_as(&self, finding: &Finding) -> BTreeSet<usize> {
        let own = [finding.id.as_str(), finding.exact_id()];
        let as_rows =
            own.into_iter().chain(finding.former_ids.iter().map(String::as_str)).filter_map(|id| self.by_id.get(id));
        let same: BTreeSet<_> = as_rows.copied().collect();
        if same.is_empty() { own.iter().filter_map(|id| self.by_alias.get(id)).copied().collect() } else { same }
    }

    /// `None` for a row that is not loud, and was not.
    fn compare(&mut self, row: &mut Finding) -> Option<Compared> {
        let own = self.same_as(row);
        let symptoms = row.all_symptoms().into_iter().map(|symptom| symptom.finding);
        let of_symptoms: BTreeSet<_> =
            symptoms.filter(|symptom| !symptom.is_recovered()).flat_map(|symptom| self.same_as(symptom)).collect();
        // A root that is reported only for its symptoms is an explanation that the baseline lacked, and no new fault.
        let matches = if own.is_empty() && row.standing != Standing::Always { &of_symptoms } else { &own };
        let earlier: Vec<_> = matches.iter().map(|&index| &self.baseline.findings[index]).collect();
        if row.is_recovered() && !row.severity.is_loud() {
            let was_loud = earlier.iter().any(|earlier| earlier.was_loud());
            row.trend = Some(if was_loud {
                Trend::Fixed
            } else if earlier.is_empty() {
                Trend::New
            } else {
                Trend::Unchanged
            });
            return None;
        }
        let why = self.how_worse(row, &earlier);
        let trend = match why {
            _ if earlier.is_empty() => Trend::New,
            Some(_) => Trend::Worse,
            None => Trend::Unchanged,
        };
        row.trend = Some(trend);
        let is_listed = row.severity.is_loud() || earlier.iter().any(|earlier| earlier.was_loud());
        self.still_there.extend(own.into_iter().chain(of_symptoms));
        if let Some(why) = &why {
            row.explain(&format!("It is worse than in the baseline: {why}."));
        }
        is_listed.then(|| Compared {
            trend,
            id: row.id.clone(),
            severity: row.severity,
            place: row.place(),
            title: row.title.clone(),
            why,
        })
    }

    /// A count that has gone up does not make it worse, since that of any lasting fault does.
    fn how_worse(&self, row: &Finding, earlier: &[&EarlierFinding]) -> Option<String> {
        let severity_of = |earlier: &&EarlierFinding| {
            earlier
                .symptoms
                .iter()
                .find(|symptom| *symptom.id == *row.id)
                .map_or(earlier.severity, |symptom| symptom.severity)
        };
        let severity = earlier.iter().map(severity_of).max()?;
        if row.severity > severity {
            return Some(format!("it has gone from {} to {}", severity.word(), row.severity.word()));
        }
        let clusters: HashSet<_> =
            earlier.iter().flat_map(|earlier| earlier.objects()).map(|object| &*object.cluster).collect();
        let is_new = |cluster: &&Name| self.earlier_names.get(&***cluster).is_none_or(|name| !clusters.contains(name));
        let places: HashSet<_> =
            earlier.iter().flat_map(|earlier| earlier.places.iter()).map(|place| &**place).collect();
        let symptoms = row.all_symptoms().into_iter().map(|symptom| symptom.finding);
        let broken = symptoms
            .filter(|symptom| symptom.severity.is_loud() && symptom.object().is_pod() && symptom.root != row.root);
        let mut spread: Vec<_> =
            broken.filter(|symptom| self.same_as(symptom).is_empty()).map(Finding::place).collect();
        spread.extend(row.clusters().into_iter().filter(is_new).map(|cluster| format!("cluster {cluster}")));
        if row.places.len() > places.len().max(1) {
            spread.extend(row.places.iter().filter(|place| !places.contains(place.as_str())).cloned());
        }
        if spread.is_empty() || !row.severity.is_loud() {
            None
        } else {
            Some(format!("it now affects {} too", text::listed(spread)))
        }
    }

    fn those_gone(&self) -> impl Iterator<Item = Compared> {
        let read: HashSet<_> = self.earlier_names.values().copied().collect();
        let findings = self.baseline.findings.iter().enumerate();
        findings.filter(|(index, finding)| finding.was_loud() && !self.still_there.contains(index)).map(
            move |(index, finding)| {
                let unread = finding.objects().find(|object| !read.contains(&*object.cluster));
                let why = match unread {
                    Some(object) => Some(format!("cluster {} was not read", object.cluster)),
                    None => self.sights.iter().find_map(|sight| sight.unseen.get(&index)).cloned(),
                };
                Compared {
                    trend: if why.is_some() { Trend::Unknown } else { Trend::Fixed },
                    id: finding.id.to_string(),
                    severity: finding.severity,
                    place: text::first_of(&finding.places),
                    title: finding.title.to_string(),
                    why,
                }
            },
        )
    }
}
