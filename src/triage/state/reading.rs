//! What views and reports read.

use std::sync::Arc;

use super::{Revisions, Triage};
use crate::{
    model::{Event, LogPageRequest, LogPageResult, Manifest, Note, ObjectRef, Playback, Pod, Resource, Time},
    triage::{
        Chunk, Coverage, Finding, Fleet, FleetCounts, Severity, Stream, TimelineEntry, Upgrade, case::Case, logs::Logs,
    },
};

impl Triage {
    pub fn now(&self) -> Time {
        self.now
    }

    /// By one cluster's own clock.
    pub fn now_on(&self, cluster: &str) -> Time {
        self.clocks.get(cluster).copied().unwrap_or(self.now)
    }

    /// The most pressing first.
    pub fn upgrades(&self) -> &[Upgrade] {
        &self.upgrades
    }

    pub fn census(&self) -> Option<FleetCounts> {
        FleetCounts::of(&self.resources)
    }

    pub fn fleet(&self) -> Fleet {
        Fleet::of(&self.resources)
    }

    pub fn resource(&self, id: &ObjectRef) -> Option<&Arc<Resource>> {
        self.resources.get(id)
    }

    pub fn is_leader(&self, pod: &ObjectRef) -> bool {
        self.resources.is_leader(pod)
    }

    /// In no order.
    pub fn moments(&self) -> impl Iterator<Item = TimelineEntry> {
        let rollouts = self.rollouts.all().flat_map(|rollout| TimelineEntry::of_rollout(&rollout));
        // Those of a cluster that was switched away from wait for its return.
        let seen =
            self.timeline.moments().filter(|moment| self.coverage.scope(&moment.subject.object.cluster).is_some());
        seen.cloned().chain(rollouts).chain(self.notes().map(TimelineEntry::of_note))
    }

    /// In the order in which they came. In the middle of a replay, the later ones have not been written yet.
    pub fn notes(&self) -> impl Iterator<Item = &Arc<Note>> {
        let shows_all = self.coverage.playback.is_none_or(Playback::is_at_end);
        self.notes.iter().filter(move |note| shows_all || note.time <= self.now)
    }

    pub fn notes_on<'t>(&'t self, finding: &'t Finding) -> impl Iterator<Item = &'t Arc<Note>> {
        self.notes().filter(|note| match &note.about.finding {
            Some(id) => finding.answers_to(id),
            None => finding.subjects.iter().any(|subject| subject.object == note.about.object),
        })
    }

    /// How many findings have opened or got worse, and how many have resolved.
    pub fn turns(&self) -> (u64, u64) {
        self.timeline.turns
    }

    pub fn passage(&self, seek: &LogPageRequest) -> Option<&LogPageResult<Arc<Chunk>>> {
        self.passage.as_ref().filter(|(answered, _)| answered == seek).map(|(_, found)| found)
    }

    pub fn timeline_revision(&self) -> u64 {
        self.timeline.revision + self.revisions.events + self.notes().count() as u64
    }

    /// How many errors were logged from each time on, oldest first.
    pub fn errors(&self) -> impl Iterator<Item = (Time, u32)> {
        self.timeline.errors()
    }

    /// How often a finding has turned critical while it was being watched.
    pub fn alarms(&self) -> u64 {
        self.timeline.alarms
    }

    pub fn revisions(&self) -> Revisions {
        self.revisions
    }

    pub fn coverage(&self) -> &Coverage {
        &self.coverage
    }

    /// Worst first, as of the last call to [`Self::judge`].
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    pub fn finding(&self, id: &str) -> Option<&Finding> {
        let exact = self.findings.iter().find(|finding| finding.id == id);
        exact.or_else(|| self.findings.iter().find(|finding| finding.answers_to(id)))
    }

    /// Of the worst finding about it, if that is above info.
    pub fn severity(&self, object: &ObjectRef) -> Option<Severity> {
        self.severities.get(object).copied()
    }

    /// The pods that exist now, in no order.
    pub fn pods(&self) -> impl Iterator<Item = &Arc<Pod>> {
        self.cases.values().filter(|case| case.deleted.is_none()).filter_map(|case| case.pod.as_ref())
    }

    /// Deleted pods that a finding still names.
    pub fn deleted_pods(&self) -> impl Iterator<Item = &Arc<Pod>> {
        self.deleted.iter().filter(|id| self.severities.contains_key(id)).filter_map(|id| self.pod(id))
    }

    /// Its last known status, even if it has been deleted.
    pub fn pod(&self, id: &ObjectRef) -> Option<&Arc<Pod>> {
        self.cases.get(id)?.pod.as_ref()
    }

    pub fn is_deleted(&self, pod: &ObjectRef) -> bool {
        self.cases.get(pod).is_some_and(|case| case.deleted.is_some())
    }

    pub fn restart_times(&self, pod: &ObjectRef) -> impl Iterator<Item = Time> {
        self.cases.get(pod).into_iter().flat_map(Case::restart_times)
    }

    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    pub fn events(&self) -> impl Iterator<Item = &Arc<Event>> {
        self.events.all()
    }

    /// Newest first.
    pub fn events_about(&self, object: &ObjectRef) -> Vec<&Arc<Event>> {
        self.events.about(object)
    }

    pub fn dropped_events(&self) -> usize {
        self.events.dropped
    }

    pub fn manifest(&self, object: &ObjectRef) -> Option<&Manifest> {
        self.manifests.get(object)
    }

    pub fn streams(&self) -> impl Iterator<Item = &Stream> {
        let in_scope =
            |pod: &ObjectRef| self.coverage.scope(&pod.cluster).is_some_and(|scope| scope.contains(&pod.namespace));
        self.logs.iter().flat_map(Logs::all).filter(move |stream| in_scope(&stream.id.container.pod))
    }

    pub fn streams_of(&self, pod: &ObjectRef) -> &[Stream] {
        self.logs.as_ref().map_or(&[], |logs| logs.of(pod))
    }
}
