//! What was seen to change, for which there may be no Kubernetes event.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::{changes, entry::TimelineEntry};
use crate::{
    diagnosis::{Finding, Severity},
    model::{Change, Observation, PastEntry, Time},
    store::Store,
};

const ENTRY_LIMIT: usize = 5000;
/// How many entries with the same time are looked through for a duplicate.
const DUPLICATES_COMPARED: usize = 50;

#[derive(Default)]
pub struct Timeline {
    /// By time, and then by arrival.
    entries: BTreeMap<(Time, u64), TimelineEntry>,
    pub revision: u64,
    pub counts: ChangeCounts,
    /// The findings that are above info or muted, by exact id. `None` until the first pass is over.
    open: Option<HashMap<String, TimelineEntry>>,
    /// The findings that were open when the scope was switched, by id. Whether they have resolved is not known.
    out_of_scope: HashMap<String, TimelineEntry>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ChangeCounts {
    /// Findings that have opened or got worse.
    pub opened: u64,
    pub resolved: u64,
    /// Findings that turned critical after the first pass.
    pub alarms: u64,
}

impl Timeline {
    pub fn entries(&self) -> impl Iterator<Item = &TimelineEntry> {
        self.entries.values()
    }

    /// The entries that a replay of the present state would not show again.
    pub fn past_entries(&self) -> impl Iterator<Item = PastEntry> {
        self.entries().filter_map(past_entry)
    }

    /// The same, without the opening of the findings that are still open, which a diagnosis adds again.
    pub fn closed_entries(&self) -> impl Iterator<Item = PastEntry> {
        let mut open: HashSet<_> = self.open.iter().flat_map(HashMap::values).map(|entry| &entry.finding).collect();
        let newest_first = self.entries.values().rev();
        let closed: Vec<_> =
            newest_first.filter(|entry| entry.change != Change::Opened || !open.remove(&entry.finding)).collect();
        closed.into_iter().rev().filter_map(past_entry)
    }

    /// Compares an observation with the store, before the store takes it in.
    pub fn observe(&mut self, observation: &Observation, store: &Store) {
        match observation {
            Observation::Rewound => *self = Self { revision: self.revision + 1, ..Self::default() },
            Observation::StartOver => {
                self.out_of_scope.extend(by_row_id(self.open.take().unwrap_or_default()));
            }
            _ => {}
        }
        for entry in changes::of(observation, store) {
            self.add(entry);
        }
    }

    pub fn findings_changed(&mut self, findings: &[Finding], now: Time) {
        let is_first_pass = self.open.is_none();
        let findings: Vec<_> = findings.iter().filter(|finding| finding.severity.is_loud() || finding.muted).collect();

        // Each finding claims its own entry first, since its id may also be an alias of another row.
        let mut before = self.open.take().unwrap_or_default();
        let own_entries: Vec<_> = findings.iter().map(|finding| before.remove(finding.exact_id())).collect();
        let mut unclaimed: BTreeMap<_, _> = by_row_id(before).collect();

        let mut open = HashMap::new();
        for (finding, own) in findings.into_iter().zip(own_entries) {
            let Some(subject) = finding.subjects.first().cloned() else { continue };
            let mut was = own.as_ref().map(|entry| entry.severity);
            // If it was listed under its variant's id, the shared id belonged to a different fault.
            let was_variant = own.is_some_and(|entry| entry.finding == finding.variant_id);
            if !was_variant {
                for id in finding.aliases().into_iter().chain([finding.id.as_str()]) {
                    let earlier = unclaimed.remove(id).or_else(|| self.out_of_scope.remove(id));
                    was = was.max(earlier.map(|entry| entry.severity));
                }
            }
            let entry = TimelineEntry {
                time: if is_first_pass { finding.onset().unwrap_or(now) } else { now },
                change: Change::Opened,
                severity: finding.severity.max(was.unwrap_or_default()),
                subject,
                text: finding.title.clone(),
                finding: Some(finding.id.clone()),
                note: None,
                spec_change: None,
            };
            if !finding.muted && Some(finding.severity) > was {
                self.counts.alarms += u64::from(finding.severity == Severity::Critical && !is_first_pass);
                self.add(entry.clone());
            }
            open.insert(finding.exact_id().to_owned(), entry);
        }
        for entry in unclaimed.into_values() {
            self.add(TimelineEntry { time: now, change: Change::Resolved, severity: Severity::Info, ..entry });
        }
        self.open = Some(open);
    }

    fn add(&mut self, entry: TimelineEntry) {
        self.counts.opened += u64::from(entry.change == Change::Opened);
        self.counts.resolved += u64::from(entry.change == Change::Resolved);
        // A replay can derive an entry that the recording also holds.
        let mut same_time = self.entries.range((entry.time, 0)..=(entry.time, u64::MAX)).take(DUPLICATES_COMPARED);
        let duplicate = same_time.find(|(_, known)| {
            known.change == entry.change && known.subject.object == entry.subject.object && known.text == entry.text
        });
        if let Some((&key, _)) = duplicate {
            self.entries.remove(&key);
        }
        self.revision += 1;
        self.entries.insert((entry.time, self.revision), entry);
        if self.entries.len() > ENTRY_LIMIT {
            self.entries.pop_first();
        }
    }
}

fn past_entry(entry: &TimelineEntry) -> Option<PastEntry> {
    (entry.change != Change::Restart).then(|| PastEntry {
        time: entry.time,
        change: entry.change,
        is_trouble: entry.severity.is_loud(),
        object: entry.subject.object.clone(),
        text: entry.text.clone(),
    })
}

/// The entries under the ids that their rows had.
fn by_row_id(entries: HashMap<String, TimelineEntry>) -> impl Iterator<Item = (String, TimelineEntry)> {
    entries.into_values().filter_map(|entry| Some((entry.finding.clone()?, entry)))
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    use crate::model::{Gap, GapReason, GapSubject};

    fn timeline(cluster: &Cluster) -> Vec<String> {
        let mut entries: Vec<_> = cluster.0.timeline().collect();
        entries.sort_by_key(|entry| entry.time);
        entries
            .iter()
            .map(|entry| format!("{} {}: {}", (entry.time - at(0)).num_seconds(), entry.change.word(), entry.text))
            .collect()
    }

    #[test]
    fn a_crash_after_an_image_change_names_both_images_and_all_of_it_is_on_the_timeline() {
        let mut cluster = Cluster::new();
        cluster.pod(&pod_with_image("web-0", "app:1", -9000, running("run", -9000)));
        cluster
            .at(130)
            .pod(&pod_with_image("web-1", "app:2", 100, restarted(1, 2, 100, 130)))
            .last_words("web-1", 130, PANIC);
        assert!(cluster.worst().explanation.ends_with("began soon after the image changed from app:1 to app:2."));
        cluster
            .at(200)
            .observe(Observation::Gap(
                "hub".into(),
                Gap::new(
                    GapSubject::Objects { kind: Kind::NODE, resource: "nodes".into(), namespace: None },
                    GapReason::Forbidden,
                ),
            ))
            .at(100_000);
        assert_eq!(
            timeline(&cluster),
            [
                "100 image changed: 1 → 2 in app",
                "130 exit: app: exit 2 after 30s, often a Go panic or bad arguments",
                "130 finding: boom in explode",
                "200 coverage: cannot see nodes: forbidden",
                "100000 resolved: boom in explode",
            ]
        );
    }

    #[test]
    fn only_a_finding_that_turns_critical_while_it_is_watched_is_an_alarm() {
        let mut cluster = Cluster::connecting();
        cluster.pod(&pod("old-0", restarted(5, 1, 0, 0))).observe(Observation::Settled("hub".into()));
        assert_eq!(cluster.0.change_counts().alarms, 0);
        cluster.pod(&pod("new-0", restarted(5, 1, 0, 0))).at(5).pod(&pod("new-0", restarted(6, 1, 0, 5)));
        assert_eq!(cluster.0.change_counts().alarms, 1);
    }

    #[test]
    fn the_timeline_outlives_a_switch_of_scope_and_tells_of_no_finding_twice() {
        let mut cluster = Cluster::new();
        let looping = pod("web-0", restarted(5, 1, 0, 10));
        cluster.at(10).pod(&looping);
        let mut expected = timeline(&cluster);
        let scope = cluster.0.store().coverage().scope("hub").unwrap().clone();
        cluster.at(20).observe(Observation::StartOver).observe(Observation::Scope(scope)).at(30);
        cluster.observe(Observation::Settled("hub".into())).pod(&looping);
        expected.push("20 coverage: the scope was switched".to_owned());
        let mut seen = timeline(&cluster);
        seen.sort();
        expected.sort();
        assert_eq!(seen, expected);
    }

    #[test]
    fn a_row_whose_id_is_also_that_of_a_symptom_opens_once() {
        let looping = |name, node| with(pod(name, restarted(5, 1, 0, 0)), &json!({"spec": {"nodeName": node}}));
        let mut cluster = Cluster::new();
        cluster.node(&with(node_down(0), &json!({"metadata": {"name": "dead"}})));
        cluster.pod(&looping("web-0", "dead")).pod(&looping("web-1", "worker"));
        assert!(cluster.worst().aliases().contains(&cluster.findings()[1].id.as_str()));
        let counts = cluster.0.change_counts();
        assert_eq!(cluster.at(1).at(2).0.change_counts(), counts);
    }

    #[test]
    fn faults_that_share_an_id_open_and_resolve_under_their_own_titles() {
        let failing = |name, image| pod_with_image(name, image, 0, waiting("ErrImagePull", ""));
        let mut cluster = Cluster::new();
        cluster.pod(&failing("web-0", "app:1")).at(1).pod(&failing("web-1", "app:2"));
        cluster.at(2).observe(Observation::Deleted(pod_id("web-0")));
        cluster.at(3).pod(&failing("web-0", "app:1")).at(4).observe(Observation::Deleted(pod_id("web-1")));
        let mut entries = timeline(&cluster);
        entries.retain(|entry| entry.contains("cannot pull"));
        assert_eq!(
            entries,
            [
                "0 finding: cannot pull image app:1",
                "1 finding: cannot pull image app:2",
                "2 resolved: cannot pull image app:1",
                "3 finding: cannot pull image app:1",
                "4 resolved: cannot pull image app:2",
            ]
        );
    }
}
