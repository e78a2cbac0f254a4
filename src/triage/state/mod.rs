//! The one owner of everything observed.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
};

use super::{
    Chunk, Coverage, Finding, Severity, Thresholds, Upgrade, case::Case, events::Events, judge, logs::Logs,
    manifests::Manifests, nodes::NodeHistory, resources::Resources, rollouts::Rollouts, rules::World, tally::Tally,
    timeline::Timeline,
};
use crate::{
    analysis::signature::{Catalogue, Origin, Query},
    model::{
        ConnectionState, Event, Kind, LogPageRequest, LogPageResult, Name, Note, ObjectRef, Observation, Pod, Resource,
        StreamRef, Time, Topic,
    },
};

mod lines;
mod reading;
mod recall;

const DELETED_POD_LIMIT: usize = 300;
const TALLY_MEMORY_LIMIT: usize = 32 << 20;

pub struct Triage {
    /// The latest of the clocks.
    now: Time,
    clocks: HashMap<Name, Time>,
    resources: Resources,
    rollouts: Rollouts,
    timeline: Timeline,
    upgrades: Vec<Upgrade>,
    thresholds: Thresholds,
    catalogue: Arc<Catalogue>,
    cases: HashMap<ObjectRef, Case>,
    deleted: Vec<ObjectRef>,
    /// Under their names, which is all that a pod knows of its node.
    nodes: HashMap<ObjectRef, NodeHistory>,
    events: Events,
    manifests: Manifests,
    /// Absent where nobody will read them.
    logs: Option<Logs>,
    /// The answer to the latest request for a part of a log.
    passage: Option<(LogPageRequest, LogPageResult<Arc<Chunk>>)>,
    notes: Vec<Arc<Note>>,
    coverage: Coverage,
    mutes: BTreeSet<String>,
    findings: Vec<Finding>,
    /// The worst finding of each object that has one.
    severities: HashMap<ObjectRef, Severity>,
    stale: bool,
    revisions: Revisions,
}

/// Each goes up when its subject changes, so that views can cache what they derive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Revisions {
    pub pods: u64,
    pub events: u64,
    pub logs: u64,
    pub manifests: u64,
    pub findings: u64,
    pub fleet: u64,
    pub passages: u64,
}

impl Triage {
    pub fn new(catalogue: Arc<Catalogue>, thresholds: Thresholds, mutes: impl IntoIterator<Item = String>) -> Self {
        Self {
            now: Time::UNIX_EPOCH,
            clocks: HashMap::new(),
            resources: Resources::default(),
            rollouts: Rollouts::default(),
            timeline: Timeline::default(),
            upgrades: Vec::new(),
            thresholds,
            catalogue,
            cases: HashMap::new(),
            deleted: Vec::new(),
            nodes: HashMap::new(),
            events: Events::default(),
            manifests: Manifests::default(),
            logs: None,
            passage: None,
            notes: Vec::new(),
            coverage: Coverage::default(),
            mutes: mutes.into_iter().collect(),
            findings: Vec::new(),
            severities: HashMap::new(),
            stale: false,
            revisions: Revisions::default(),
        }
    }

    /// One with the same settings that has seen nothing.
    #[must_use]
    pub fn fresh(&self) -> Self {
        Self::new(self.catalogue.clone(), self.thresholds.clone(), self.mutes.iter().cloned())
    }

    /// No more will be read, though not everything has been.
    pub fn give_up(&mut self, why: &str) {
        self.coverage.gaps.insert((Name::default(), "whatever was still loading".to_owned()), why.to_owned());
    }

    #[must_use]
    pub fn keeping_logs(self) -> Self {
        Self { logs: Some(Logs::default()), ..self }
    }

    pub fn observe(&mut self, observation: Observation) {
        match observation {
            Observation::Log(stream, event) => return self.observe_log(&stream, event),
            Observation::LogState(container, state) => {
                if self.cases.get(&container.pod).is_none_or(|case| case.deleted.is_none()) {
                    self.coverage.logs.insert(container, state);
                }
                return;
            }
            Observation::Tick(cluster, now) => self.tick(cluster, now),
            Observation::Scope(scope) => {
                let entry = self.coverage.clusters.entry(scope.cluster.clone()).or_default();
                entry.0 = scope;
            }
            Observation::Connection(cluster, link) => self.observe_link(&cluster, link),
            Observation::Resource(resource) => self.observe_resource(&resource),
            Observation::Listing(cluster, kind, listing) => {
                self.coverage.listings.insert((cluster, kind), listing);
                self.revisions.fleet += 1;
            }
            Observation::Pod(pod) => self.observe_pod(pod),
            Observation::Node(node) => {
                let now = self.now_on(&node.id.cluster);
                match self.nodes.get_mut(&node.id.by_name()) {
                    Some(history) => history.update(node, now),
                    None => drop(self.nodes.insert(node.id.by_name(), NodeHistory::new(node, now))),
                }
            }
            Observation::Event(event) => self.observe_event(event),
            Observation::Deleted(object) => self.observe_deletion(&object),
            Observation::Manifest(object, manifest) => {
                self.manifests.insert(object, manifest, |object| self.severities.contains_key(object));
                self.revisions.manifests += 1;
            }
            Observation::Gap(cluster, gap) => {
                let text = format!("cannot see {}: {}", gap.what, gap.why);
                if self.coverage.gaps.insert((cluster.clone(), gap.what), gap.why).is_none() {
                    self.note_coverage(&cluster, Severity::Warning, text);
                }
            }
            Observation::GapClosed(cluster, what) => {
                let text = format!("can see {what} again");
                if self.coverage.gaps.remove(&(cluster.clone(), what)).is_some() {
                    self.note_coverage(&cluster, Severity::Info, text);
                }
            }
            Observation::Settled(cluster) => _ = self.coverage.settled.insert(cluster),
            Observation::StartOver => self.start_over(),
            Observation::Rewound => self.rewind(),
            Observation::FindingsChanged(_) => return self.judge(),
            Observation::PastEntry(moment) => self.timeline.remember(*moment),
            Observation::Note(note) if self.notes.contains(&note) => {}
            Observation::Note(note) => self.notes.push(note),
            Observation::LogPage(seek, found) => return self.observe_passage(*seek, found),
            Observation::Progress(percent) => return self.coverage.progress = Some(percent),
            Observation::Playback(playback) => return self.coverage.playback = Some(playback),
            Observation::Refused(why) => self.coverage.refusal = Some(why),
        }
        self.stale = true;
    }

    /// Brings the findings up to date with what has been observed.
    pub fn judge(&mut self) {
        if !std::mem::take(&mut self.stale) {
            return;
        }
        let world = |cluster| World {
            cluster,
            now: self.now_on(cluster),
            resources: &self.resources,
            rollouts: &self.rollouts,
            thresholds: &self.thresholds,
            catalogue: &self.catalogue,
            cases: &self.cases,
            nodes: &self.nodes,
            events: &self.events,
            manifests: &self.manifests,
            coverage: &self.coverage,
        };
        let worlds: Vec<_> = self.coverage.clusters.keys().map(world).collect();
        (self.findings, self.upgrades) = judge::judge(&worlds, &self.mutes);
        if self.coverage.is_settled() {
            self.timeline.findings_changed(&self.findings, self.now);
        }
        self.revisions.findings += 1;
        let mut severities = HashMap::new();
        for finding in self.findings.iter().filter(|finding| finding.severity > Severity::Info) {
            for subject in &finding.subjects {
                severities.entry(subject.object.clone()).or_insert(finding.severity);
            }
        }
        if severities != self.severities {
            self.severities = severities;
            self.revisions.pods += 1;
        }
    }

    pub fn toggle_mute(&mut self, id: &str) {
        let Some(finding) = self.findings.iter().find(|finding| finding.answers_to(id)) else { return };
        if finding.muted {
            self.mutes.retain(|mute| !judge::silences(mute, finding));
        } else {
            self.mutes.insert(finding.id.clone());
        }
        self.stale = true;
    }

    /// Prepares for another scope or cluster. Deleted pods stay, since nothing can read them again.
    fn start_over(&mut self) {
        let present: Vec<_> =
            self.cases.iter().filter(|(_, case)| case.deleted.is_none()).map(|(id, _)| id.clone()).collect();
        for pod in &present {
            self.forget(pod);
        }
        let expired: Vec<_> = self
            .events
            .all()
            .filter(|event| !self.cases.contains_key(&event.about.object))
            .map(|event| event.id.clone())
            .collect();
        for event in &expired {
            self.events.remove(event);
        }
        self.nodes.clear();
        for cluster in self.coverage.clusters.keys().cloned().collect::<Vec<_>>() {
            self.note_coverage(&cluster, Severity::Info, "the scope was switched".to_owned());
        }
        self.timeline.start_over();
        self.clocks.clear();
        (self.resources, self.rollouts) = Default::default();
        self.revisions.fleet += 1;
        self.coverage = Coverage { playback: self.coverage.playback, ..Coverage::default() };
        self.revisions.events += 1;
        self.stale = true;
    }

    /// Forgets all but the notes and the mutes. The revisions go on counting, or views would keep what they cached.
    fn rewind(&mut self) {
        let fresh = Self {
            logs: self.logs.take().map(|_| Logs::default()),
            notes: std::mem::take(&mut self.notes),
            ..self.fresh()
        };
        let before = std::mem::replace(self, fresh);
        let Revisions { pods, events, logs, manifests, findings, fleet, passages } = before.revisions;
        let events = events + before.timeline.revision + 1;
        self.revisions =
            Revisions { pods: pods + 1, events, logs: logs + 1, manifests, findings, fleet: fleet + 1, passages };
        self.coverage.playback = before.coverage.playback;
    }

    fn tick(&mut self, cluster: Name, now: Time) {
        self.clocks.insert(cluster, now);
        // A log file is of no date, so beside an archive it does not set the clock.
        let latest =
            self.clocks.iter().max_by_key(|(cluster, now)| (!cluster.is_empty(), **now)).map_or(now, |(_, now)| *now);
        if std::mem::replace(&mut self.now, latest).timestamp() != latest.timestamp() {
            self.trim();
        }
    }

    fn note_coverage(&mut self, cluster: &Name, severity: Severity, text: String) {
        self.timeline.coverage_changed(cluster, self.now_on(cluster), severity, text);
    }

    fn observe_link(&mut self, cluster: &Name, link: ConnectionState) {
        let before = std::mem::replace(&mut self.coverage.clusters.entry(cluster.clone()).or_default().1, link.clone());
        match (matches!(before, ConnectionState::Down { .. }), link) {
            (false, ConnectionState::Down { why, .. }) => {
                self.note_coverage(cluster, Severity::Warning, format!("disconnected: {why}"));
            }
            (true, ConnectionState::Live) => self.note_coverage(cluster, Severity::Info, "connected again".to_owned()),
            _ => {}
        }
    }

    fn observe_resource(&mut self, resource: &Arc<Resource>) {
        let now = self.now_on(&resource.id.cluster);
        if resource.kind == Kind::ReplicaSet {
            self.timeline.revision += 1;
            return self.rollouts.observe_replica_set(resource, now);
        }
        self.revisions.fleet += u64::from(resource.kind.topic() == Topic::Fleet);
        if let Some(old) = self.resources.insert(resource, &self.catalogue, now) {
            self.timeline.resource_changed(&old, resource, now);
        }
    }

    fn observe_pod(&mut self, pod: Arc<Pod>) {
        let now = self.now_on(&pod.id.cluster);
        self.timeline.pod_changed(self.cases.get(&pod.id).and_then(|case| case.pod.as_deref()), &pod, now);
        self.rollouts.observe_pod(&pod);
        if let Some(logs) = &mut self.logs {
            for container in &pod.containers {
                for end in container.terminations().filter(|end| !end.instance.is_empty()) {
                    logs.mark_end(
                        &StreamRef { container: pod.container_ref(container), instance: end.instance.clone() },
                        end,
                    );
                    self.revisions.logs += 1;
                }
            }
        }
        let case = self.cases.entry(pod.id.clone()).or_default();
        if case.deleted.is_some() {
            self.deleted.retain(|id| *id != pod.id);
        }
        case.update(pod, &self.thresholds);
        self.revisions.pods += 1;
    }

    fn observe_event(&mut self, event: Arc<Event>) {
        let origin = Origin { container: event.container.clone(), image: None };
        let probe = Query { origin: &origin, reason: Some(&event.reason), ..Query::text(&event.message) };
        let hit = event.warning.then(|| self.catalogue.find(&probe)).flatten();
        self.events.insert(event, hit);
        self.events.trim(|event| self.severities.contains_key(&event.about.object));
        self.revisions.events += 1;
    }

    fn observe_deletion(&mut self, object: &ObjectRef) {
        self.nodes.remove(&object.by_name());
        self.revisions.fleet += u64::from(self.resources.remove(object));
        if self
            .events
            .get(object)
            .is_some_and(|event| !self.severities.contains_key(&event.about.object) || !event.about.object.is_pod())
        {
            self.events.remove(object);
            self.revisions.events += 1;
        }
        let Some(case) = self.cases.get_mut(object).filter(|case| case.deleted.is_none()) else { return };
        case.deleted = Some(self.now);
        self.coverage
            .forget(object, case.pod.iter().flat_map(|pod| &pod.containers).map(|container| container.name.clone()));
        self.deleted.push(object.clone());
        self.revisions.pods += 1;
        if self.deleted.len() > DELETED_POD_LIMIT {
            let worth =
                |id: &ObjectRef| (self.severities.contains_key(id), self.cases.get(id).is_some_and(Case::has_evidence));
            let least = (0..self.deleted.len()).min_by_key(|&index| worth(&self.deleted[index])).unwrap_or(0);
            let pod = self.deleted.remove(least);
            self.forget(&pod);
        }
    }

    fn forget(&mut self, pod: &ObjectRef) {
        self.cases.remove(pod);
        self.manifests.remove(pod);
        if let Some(logs) = &mut self.logs {
            logs.forget(pod);
        }
        self.revisions.pods += 1;
        self.revisions.logs += 1;
    }

    /// Over the limit, noise and unknown errors go first and crashes last, the oldest of each first.
    fn trim(&mut self) {
        let tallies = || self.cases.values().flat_map(|case| &case.histories).flat_map(|history| &history.tallies);
        let mut excess = tallies().map(Tally::memory).sum::<usize>().saturating_sub(TALLY_MEMORY_LIMIT);
        if excess == 0 {
            return;
        }
        let mut sizes: Vec<_> = tallies().map(|tally| (tally.worth(), tally.memory())).collect();
        sizes.sort_unstable();
        let Some((cut_off, _)) = sizes.into_iter().find(|(_, size)| {
            excess = excess.saturating_sub(*size);
            excess == 0
        }) else {
            return;
        };
        for history in self.cases.values_mut().flat_map(|case| &mut case.histories) {
            history.tallies.retain(|tally| tally.worth() > cut_off);
        }
    }
}
