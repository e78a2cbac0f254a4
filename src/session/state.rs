//! The one owner of everything observed.

use std::{collections::HashMap, sync::Arc};

use super::{
    entry::TimelineEntry,
    memory::Memory,
    timeline::{ChangeCounts, Timeline},
};
use crate::{
    analysis::signature::Catalogue,
    diagnosis::{Baseline, Diagnosis, Finding, Inquiry, Mutes, Questions, Reply, Severity, extend_unique},
    model::{Checkpoint, LogEvent, Note, ObjectRef, Observation, Playback, Request},
    store::{self, Revisions, Store},
    thresholds::Thresholds,
};

pub struct Session {
    pub(super) store: Store,
    pub(super) diagnosis: Diagnosis,
    pub(super) timeline: Timeline,
    pub(super) mutes: Mutes,
    pub(super) memory: Memory,
    notes: Vec<Arc<Note>>,
    pub(super) questions: Questions,
    pub(super) inquiry: Option<Inquiry>,
    pub(super) reply: Option<Reply>,
    /// The worst loud finding of each object that has one.
    pub(super) severities: HashMap<ObjectRef, Severity>,
    /// The store's revisions at the last diagnosis. `None` after a mute or a question has changed.
    pub(super) diagnosed_at: Option<Revisions>,
    pub(super) diagnoses: u64,
}

impl Session {
    pub fn new(catalogue: Arc<Catalogue>, thresholds: Thresholds, mutes: Mutes) -> Self {
        Self {
            store: Store::new(catalogue, thresholds),
            diagnosis: Diagnosis::default(),
            timeline: Timeline::default(),
            mutes,
            memory: Memory::default(),
            notes: Vec::new(),
            questions: Questions::default(),
            inquiry: None,
            reply: None,
            severities: HashMap::new(),
            diagnosed_at: None,
            diagnoses: 0,
        }
    }

    /// A session with the same settings that has seen nothing.
    #[must_use]
    pub fn fresh(&self) -> Self {
        let fresh = Self::new(self.store.catalogue.clone(), self.store.thresholds.clone(), self.mutes.clone());
        Self { questions: self.questions.clone(), ..fresh }
    }

    #[must_use]
    pub fn keeping_logs(mut self) -> Self {
        self.store.keep_logs();
        self
    }

    pub fn observe(&mut self, observation: Observation) {
        self.timeline.observe(&observation, &self.store);
        if matches!(observation, Observation::Rewound | Observation::StartOver) {
            self.memory.forget();
        }
        match observation {
            Observation::Note(note) => extend_unique(&mut self.notes, [note]),
            Observation::FindingsChanged { .. } => self.diagnose(),
            Observation::Rewound => {
                self.store.observe(Observation::Rewound);
                // The store has forgotten which objects are cited, so the next diagnosis must name them again.
                self.severities.clear();
            }
            other => self.store.observe(other),
        }
    }

    /// Like observing each in turn, but the objects go first and the logs are analysed on all cores.
    pub fn observe_all(&mut self, batch: Vec<Observation>) {
        let (logs, objects): (Vec<_>, Vec<_>) = batch.into_iter().partition(Observation::queues_with_lines);
        for object in objects {
            self.observe(object);
        }
        let mut analyses = store::analyse_in_parallel(&mut self.store, &logs);
        for (index, observation) in logs.into_iter().enumerate() {
            match (observation, analyses.remove(&index)) {
                (Observation::Log(stream, LogEvent::Lines(lines)), Some(found)) => {
                    self.store.add_lines(&stream, lines, found);
                }
                (other, _) => self.observe(other),
            }
        }
    }

    /// Has this object examined, even if nothing fails that depends on it.
    pub fn ask_about(&mut self, object: ObjectRef) {
        self.questions.object = Some(object);
        self.diagnosed_at = None;
    }

    /// The checks before an upgrade read kinds that nothing else needs, so they run only while they are wanted.
    pub fn set_preflight(&mut self, is_wanted: bool) {
        if std::mem::replace(&mut self.questions.preflight, is_wanted) != is_wanted {
            self.diagnosed_at = None;
        }
    }

    /// Returns whether it differs from the last one.
    pub fn set_inquiry(&mut self, inquiry: Option<Inquiry>) -> bool {
        let is_new = self.inquiry != inquiry;
        if is_new {
            self.inquiry = inquiry;
            self.diagnosed_at = None;
        }
        is_new
    }

    /// `None` until a diagnosis has followed the asking.
    pub fn reply_to(&self, inquiry: &Inquiry) -> Option<&Reply> {
        self.reply.as_ref().filter(|reply| reply.inquiry == *inquiry)
    }

    /// Makes room for the answers to a request, before it is sent.
    pub fn prepare_for(&mut self, request: &Request) {
        self.store.prepare_for(request);
    }

    pub fn compare_with(&mut self, baseline: Baseline) {
        self.questions.baseline = Some(baseline.into());
        self.diagnosed_at = None;
    }

    pub fn questions(&self) -> &Questions {
        &self.questions
    }

    pub fn toggle_mute(&mut self, id: &str) {
        if let Some(finding) = self.diagnosis.finding(id) {
            self.mutes.toggle(finding);
            self.diagnosed_at = None;
        }
    }

    /// The present state, for a recording that begins now.
    pub fn to_observations(&self) -> Vec<Observation> {
        let mut all = store::to_observations(&self.store);
        all.extend(self.timeline.past_entries().map(|entry| Observation::PastEntry(entry.into())));
        all
    }

    pub fn to_checkpoint(&self) -> Checkpoint {
        let mut checkpoint = store::to_checkpoint(&self.store);
        let past = self.timeline.closed_entries().map(|entry| Observation::PastEntry(entry.into()));
        checkpoint.after_lines.extend(past.chain([Observation::FindingsChanged { opened: false }]));
        checkpoint
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    /// As of the last call to [`Self::diagnose`].
    pub fn diagnosis(&self) -> &Diagnosis {
        &self.diagnosis
    }

    /// It goes up with each new diagnosis.
    pub fn diagnosis_revision(&self) -> u64 {
        self.diagnoses
    }

    /// The severity of the worst finding that affects it, if that is above info.
    pub fn severity(&self, object: &ObjectRef) -> Option<Severity> {
        self.severities.get(object).copied()
    }

    pub fn change_counts(&self) -> ChangeCounts {
        self.timeline.counts
    }

    /// What was seen to change, with rollouts and notes, in no order.
    pub fn timeline(&self) -> impl Iterator<Item = TimelineEntry> {
        let rollouts = self.store.clusters().flat_map(|cluster| cluster.rollouts.all());
        let changes = self.store.clusters().flat_map(|cluster| cluster.spec_changes.all());
        // The entries of a cluster that is no longer being read are kept, but not shown.
        let seen = self
            .timeline
            .entries()
            .filter(|entry| self.store.coverage().scope(&entry.subject.object.cluster).is_some());
        seen.cloned()
            .chain(rollouts.flat_map(|rollout| TimelineEntry::of_rollout(&rollout)))
            .chain(changes.map(TimelineEntry::of_spec_change))
            .chain(self.notes().map(TimelineEntry::of_note))
    }

    /// It goes up when the timeline or the events change.
    pub fn timeline_revision(&self) -> u64 {
        let revisions = self.store.revisions();
        self.timeline.revision + revisions.events + revisions.rollouts + self.notes().count() as u64
    }

    /// In the order in which they came. In the middle of a replay, the later ones have not been written yet.
    pub fn notes(&self) -> impl Iterator<Item = &Arc<Note>> {
        let shows_all = self.store.coverage().playback().is_none_or(Playback::is_at_end);
        self.notes.iter().filter(move |note| shows_all || note.time <= self.store.now())
    }

    pub fn notes_on<'s>(&'s self, finding: &'s Finding) -> impl Iterator<Item = &'s Arc<Note>> {
        self.notes().filter(|note| match &note.about.finding {
            Some(id) => finding.answers_to(id),
            None => finding.affected().any(|subject| subject.object == note.about.object),
        })
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn a_flood_is_all_analysed_and_only_its_end_is_kept() {
        let mut cluster = Cluster::new();
        cluster.pod(&old_pod("web-0")).log("web-0", "run", 0, PANIC);
        let batch = format!("I0102 15:04:05.000000 1 a.go:1] {}\n", "x".repeat(1000)).repeat(50);
        for _ in 0..40 {
            cluster.log("web-0", "run", 0, &batch);
        }
        let stream = &cluster.0.store().streams_of(&pod_id("web-0"))[0];
        assert!(stream.dropped > 1000 && stream.chunks().map(|chunk| chunk.lines.memory()).sum::<usize>() <= 1 << 20);
        cluster.expect(&["warning web: boom in explode"]);
    }

    #[test]
    fn churn_forgets_quiet_pods_before_evidence() {
        let mut cluster = Cluster::new();
        cluster.pod(&old_pod("web-0")).log("web-0", "run", 0, PANIC).observe(Observation::Deleted(pod_id("web-0")));
        for name in (0..400).map(|index| format!("churn-{index}")) {
            cluster.pod(&old_pod(&name)).log(&name, "run", 0, "hello").observe(Observation::Deleted(pod_id(&name)));
        }
        assert!((270..=300).contains(&cluster.0.store().streams().count()));
        cluster.expect(&["warning web: boom in explode"]);
    }

    #[test]
    fn a_cluster_whose_login_failed_is_settled_until_it_connects() {
        use crate::model::ConnectionState;
        let down = ConnectionState::Down { since: at(0), why: String::new(), advice: String::new(), retry_at: at(1) };
        let mut cluster = Cluster::connecting();
        cluster.observe(Observation::Connection("hub".into(), down)).observe(Observation::Settled("hub".into()));
        assert!(cluster.0.store().coverage().is_settled());
        cluster.observe(Observation::Connection("hub".into(), ConnectionState::Connecting));
        assert!(!cluster.0.store().coverage().is_settled());
    }

    #[test]
    fn a_deleted_pod_that_a_finding_names_is_still_listed_after_a_rewind() {
        let mut cluster = Cluster::new();
        cluster.pod(&old_pod("web-0")).log("web-0", "run", 0, PANIC).observe(Observation::Deleted(pod_id("web-0")));
        let recorded = cluster.0.to_observations();
        cluster.0.observe(Observation::Rewound);
        cluster.0.observe_all(recorded);
        cluster.0.diagnose();
        assert_eq!(cluster.0.store().deleted_pods().count(), 1);
    }
}
