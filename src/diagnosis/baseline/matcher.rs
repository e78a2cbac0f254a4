//! Matches today's rows with the baseline's, and says how each has changed.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::{
    earlier::{Baseline, EarlierFinding, Object},
    sight::Sight,
};
use crate::{
    analysis::pattern,
    diagnosis::finding::{Facts, Finding, Severity, Source, Standing, Trend, extend_unique},
    kinds,
    model::{Kind, ObjectRef, Workload},
    text,
};

#[derive(Clone)]
pub struct Compared {
    pub trend: Trend,
    pub id: String,
    pub severity: Severity,
    pub place: String,
    pub title: String,
    /// Why it is worse or unknown, or how an unchanged one read before.
    pub why: Option<String>,
}

pub struct Matcher<'a> {
    baseline: &'a Baseline,
    sights: &'a [Sight],
    /// The positions of the earlier findings, by their own ids and by those that were folded into them.
    by_id: HashMap<&'a str, usize>,
    by_alias: HashMap<&'a str, usize>,
    /// The baseline's name for each of today's clusters.
    earlier_names: HashMap<&'a str, &'a str>,
    still_there: HashSet<usize>,
}

/// How a row was found in the baseline.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Basis {
    Id,
    /// Its symptoms were rows of their own, and it is the cause that the baseline lacked.
    Symptoms,
    /// Its object was at fault then too, under another id.
    Object,
}

/// A cluster, a namespace, and the name of a workload or of any other object.
type Owner = (String, String, String);

impl<'a> Matcher<'a> {
    pub fn new(baseline: &'a Baseline, sights: &'a [Sight]) -> Self {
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

    /// Sets the trend of each row, and returns those that are loud or were.
    pub fn compare(&mut self, rows: &mut [Finding]) -> Vec<Compared> {
        let all = rows.iter().flat_map(Finding::and_symptoms);
        self.still_there =
            all.filter(|finding| !self.is_fixed(finding)).flat_map(|finding| self.same_as(finding)).collect();
        rows.iter_mut().filter_map(|row| self.compare_row(row)).collect()
    }

    /// The loud findings of the baseline that no row has matched.
    pub fn those_gone(&self) -> impl Iterator<Item = Compared> {
        let read: HashSet<_> = self.earlier_names.values().copied().collect();
        let findings = self.baseline.findings.iter().enumerate();
        findings.filter(|(index, finding)| finding.was_loud() && !self.still_there.contains(index)).map(
            move |(index, finding)| {
                let why = match finding.objects().find(|object| !read.contains(&*object.cluster)) {
                    Some(object) if object.cluster.is_empty() => Some("its log file was not read".to_owned()),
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

    /// The first release had no recovery, so what it last saw at the same time is only rated lower now.
    fn is_fixed(&self, row: &Finding) -> bool {
        let is_as_before = |index: usize| {
            self.baseline.is_of_first_release && self.baseline.findings[index].last_seen == row.last_seen
        };
        row.is_recovered() && !row.severity.is_loud() && !self.same_as(row).into_iter().any(is_as_before)
    }

    /// Different crashes of one workload share a former id, so one of the two ids must be a finding's own.
    fn same_as(&self, finding: &Finding) -> BTreeSet<usize> {
        let own = [finding.id.as_str(), finding.exact_id()];
        let ids = own.into_iter().chain(finding.former_ids.iter().map(String::as_str));
        let as_rows: BTreeSet<_> = ids.filter_map(|id| self.by_id.get(id)).copied().collect();
        if !as_rows.is_empty() {
            return as_rows;
        }
        // An exit has its former id for its own if its log was not read, or if that log shows another cause.
        let shows_own_cause =
            finding.exit.is_some() && finding.evidence.iter().any(|line| line.source == Source::PreviousLog);
        let is_same = |index: &usize| {
            !shows_own_cause || self.baseline.findings[*index].symptoms.iter().any(|own| *own.id == *finding.id)
        };
        own.iter().filter_map(|id| self.by_alias.get(id)).copied().filter(is_same).collect()
    }

    fn find(&self, row: &Finding) -> Option<(Basis, BTreeSet<usize>)> {
        let same = self.same_as(row);
        if !same.is_empty() {
            return Some((Basis::Id, same));
        }
        let is_of_object = row.severity.is_loud() && row.object().by_name() == row.root && !row.root.is_pod();
        let of_object = if is_of_object { self.unmatched_in(&row.root) } else { Vec::new() };
        let is_younger =
            row.standing == Standing::Always && self.baseline.time.is_some_and(|time| row.first_seen > Some(time));
        let mut explained = BTreeSet::new();
        for symptom in active_symptoms(row).filter(|_| !is_younger) {
            explained.extend(self.by_id.get(symptom.id.as_str()));
            // It took some errors for other ones, and so gave them other ids.
            if self.baseline.is_of_first_release && symptom.root != row.root {
                explained.extend(self.unmatched_in(symptom.object()));
            }
        }
        let basis = if explained.is_empty() { Basis::Object } else { Basis::Symptoms };
        explained.extend(of_object);
        if explained.is_empty() { None } else { Some((basis, explained)) }
    }

    /// The loud findings of the baseline in this object or its workload, of those that no id has matched.
    fn unmatched_in(&self, object: &ObjectRef) -> Vec<usize> {
        let (kind, owner) = (kinds::unambiguous_name(&object.kind), self.owner(object));
        let is_in_it = |earlier: &EarlierFinding| {
            earlier.subjects.first().is_some_and(|subject| *subject.kind == *kind && owner_of(subject) == owner)
        };
        let unmatched =
            self.baseline.findings.iter().enumerate().filter(|(index, _)| !self.still_there.contains(index));
        unmatched.filter(|(_, earlier)| earlier.was_loud() && is_in_it(earlier)).map(|(index, _)| index).collect()
    }

    fn compare_row(&mut self, row: &mut Finding) -> Option<Compared> {
        let (basis, positions) = self.find(row).unwrap_or((Basis::Id, BTreeSet::new()));
        let earlier: Vec<_> = positions.iter().map(|&index| &self.baseline.findings[index]).collect();
        let was_loud = earlier.iter().any(|earlier| earlier.was_loud());
        if self.is_fixed(row) && was_loud {
            row.trend = Some(Trend::Fixed);
            return None;
        }
        self.still_there.extend(positions);
        let (trend, why) = match earlier.first().map(|first| (first, self.how_worse(row, basis, &earlier))) {
            None => (Trend::New, None),
            Some((_, Some(why))) => {
                row.explain(&format!("It is worse than in the baseline: {why}."));
                (Trend::Worse, Some(why))
            }
            Some((first, None)) => {
                let is_reworded =
                    !self.baseline.is_of_first_release && pattern::mask(&first.title) != pattern::mask(&row.title);
                (Trend::Unchanged, is_reworded.then(|| format!("it was: {}", first.title)))
            }
        };
        row.trend = Some(trend);
        let compared = Compared {
            trend,
            id: row.id.clone(),
            severity: row.severity,
            place: row.place(),
            title: row.title.clone(),
            why,
        };
        (row.severity.is_loud() || was_loud).then_some(compared)
    }

    /// A count that has gone up does not make it worse, since that of any lasting fault does.
    fn how_worse(&self, row: &Finding, basis: Basis, earlier: &[&EarlierFinding]) -> Option<String> {
        let severity_of = |earlier: &&EarlierFinding| {
            earlier
                .symptoms
                .iter()
                .find(|symptom| *symptom.id == *row.id)
                .map_or(earlier.severity, |symptom| symptom.severity)
        };
        let severity = earlier.iter().map(severity_of).max()?;
        let is_rated_alike = basis != Basis::Symptoms || !self.baseline.is_of_first_release;
        if row.severity > severity && is_rated_alike && !(severity.is_loud() && self.has_only_waited(row)) {
            return Some(format!("it has gone from {} to {}", severity.word(), row.severity.word()));
        }
        if basis == Basis::Object && matches!(row.facts, Facts::Condition { .. }) {
            return Some(format!("it reports another failure than before, which was: {}", earlier[0].title));
        }
        let spread = self.spread(row, basis, earlier);
        if spread.is_empty() || !row.severity.is_loud() {
            None
        } else {
            Some(format!("it now affects {} too", text::listed(spread)))
        }
    }

    /// It is critical only for pods that were pending then too, which turn so with time.
    fn has_only_waited(&self, row: &Finding) -> bool {
        let was_pending = |finding: &Finding| {
            matches!(finding.facts, Facts::Pending { .. } | Facts::Unschedulable { .. })
                && !self.same_as(finding).is_empty()
        };
        // A cause takes the severity of its symptoms, but an exit or a node can be critical by itself.
        let mut critical: Vec<_> =
            active_symptoms(row).filter(|symptom| symptom.severity == Severity::Critical).collect();
        if critical.is_empty() || row.exit.is_some() || matches!(row.facts, Facts::Node(_)) {
            critical.push(row);
        }
        critical.into_iter().all(was_pending)
    }

    /// The names of the workloads and other objects that it affects, and did not.
    fn spread(&self, row: &Finding, basis: Basis, earlier: &[&EarlierFinding]) -> Vec<String> {
        let folded =
            active_symptoms(row).flat_map(|symptom| self.same_as(symptom)).map(|index| &self.baseline.findings[index]);
        let before = earlier.iter().copied().chain(folded);
        let known: HashSet<_> =
            before.flat_map(|earlier| earlier.objects().chain(&earlier.root)).map(owner_of).collect();

        let mut objects: Vec<_> =
            row.subjects.iter().filter(|_| basis != Basis::Symptoms).map(|subject| &subject.object).collect();
        for symptom in active_symptoms(row).filter(|symptom| symptom.severity.is_loud()) {
            // The baseline has all the pods of a symptom, but only the first of its other objects.
            let is_new =
                self.same_as(symptom).is_empty() && basis != Basis::Symptoms && !self.baseline.is_of_first_release;
            objects.extend(
                symptom.subjects.iter().map(|subject| &subject.object).filter(|object| is_new || object.is_pod()),
            );
        }
        let mut names = Vec::new();
        for object in objects.into_iter().filter(|object| object.kind != Kind::FILE) {
            let owner = self.owner(object);
            if !known.contains(&owner) {
                let place =
                    if self.baseline.clusters.len() > 1 { format!(" on {}", object.cluster) } else { String::new() };
                extend_unique(&mut names, [owner.2 + &place]);
            }
        }
        names
    }

    fn owner(&self, object: &ObjectRef) -> Owner {
        let cluster = self.earlier_names.get(&*object.cluster).copied().unwrap_or(&object.cluster);
        (cluster.to_owned(), object.namespace.to_string(), lasting_name(&object.kind, &object.name))
    }
}

fn active_symptoms(row: &Finding) -> impl Iterator<Item = &Finding> {
    row.all_symptoms().into_iter().map(|symptom| symptom.finding).filter(|symptom| !symptom.is_recovered())
}

fn owner_of(object: &Object) -> Owner {
    (object.cluster.to_string(), object.namespace.to_string(), lasting_name(&kinds::parse(&object.kind), &object.name))
}

/// Without what differs between the pods, ReplicaSets or Jobs of one workload.
fn lasting_name(kind: &Kind, name: &str) -> String {
    let name = Workload::guess(kind, name).name;
    let numbered =
        name.rsplit_once('-').filter(|(_, end)| *kind == Kind::POD && end.bytes().all(|byte| byte.is_ascii_digit()));
    numbered.map_or(&*name, |(workload, _)| workload).to_owned()
}
