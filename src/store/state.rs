//! The state of all clusters, and the log lines and limits that they share.

use std::{collections::BTreeMap, sync::Arc};

use super::{
    answers::Answers, cluster::ClusterState, coverage::SourceStatus, error_counts::ErrorCounts,
    history::ContainerHistory, limits, logs::Logs, revisions::Revisions, stream::Chunk,
};
use crate::{
    analysis::{
        Analysis, Analyzer, Cause,
        signature::{Catalogue, Origin},
    },
    model::{
        ContainerRef, Dropped, Lines, LogEvent, LogPage, LogPageRequest, LogPageResult, Name, ObjectRef, Observation,
        Pod, Scope, StreamRef, Time,
    },
    thresholds::Thresholds,
};

/// The counters of all pods are weighed this often.
const TRIM_SECONDS: i64 = 10;

pub struct Store {
    pub catalogue: Arc<Catalogue>,
    pub thresholds: Thresholds,
    pub(super) clusters: BTreeMap<Name, ClusterState>,
    /// The latest of the clusters' clocks.
    pub(super) now: Time,
    pub(super) source: SourceStatus,
    /// Absent where nobody will read the lines.
    pub(super) logs: Option<Logs>,
    /// The answer to the latest request for a page of a log.
    pub(super) page: Option<(LogPageRequest, LogPageResult<Arc<Chunk>>)>,
    pub(super) answers: Answers,
    pub(super) errors: ErrorCounts,
    pub(super) revisions: Revisions,
}

impl Store {
    pub fn new(catalogue: Arc<Catalogue>, thresholds: Thresholds) -> Self {
        Self {
            catalogue,
            thresholds,
            clusters: BTreeMap::new(),
            now: Time::UNIX_EPOCH,
            source: SourceStatus::default(),
            logs: None,
            page: None,
            answers: Answers::default(),
            errors: ErrorCounts::default(),
            revisions: Revisions::default(),
        }
    }

    pub fn keep_logs(&mut self) {
        self.logs = Some(Logs::default());
    }

    /// Names the objects of the findings above info, whose evidence is the last to be dropped.
    pub fn set_cited<'a>(&mut self, objects: impl Iterator<Item = &'a ObjectRef>) {
        for cluster in self.clusters.values_mut() {
            cluster.cited.clear();
        }
        for object in objects {
            state_of(&mut self.clusters, &object.cluster).cited.insert(object.clone());
        }
        self.revisions.pods += 1;
    }

    pub fn observe(&mut self, observation: Observation) {
        match observation {
            Observation::Log(stream, event) => self.observe_log(&stream, event),
            Observation::LogState(container, state) => {
                if !self.is_deleted(&container.pod) {
                    state_of(&mut self.clusters, &container.pod.cluster).coverage.set_log_state(container, state);
                }
            }
            Observation::LogPage(request, result) => self.observe_page(*request, result),
            Observation::Table(request, event) => {
                self.answers.observe_table(&request, event);
                self.revisions.answers += 1;
            }
            Observation::Search(request, event) => {
                self.answers.observe_search(&request, event);
                self.revisions.answers += 1;
            }
            Observation::Progress(percent) => self.source.progress = Some(percent),
            Observation::Playback(playback) => self.source.playback = Some(playback),
            Observation::Refused(why) => self.source.refusal = Some(why),
            other => {
                self.observe_state(other);
                self.revisions.state += 1;
            }
        }
    }

    /// Takes in the observations that can change a finding.
    fn observe_state(&mut self, observation: Observation) {
        let Self { clusters, revisions, catalogue, .. } = self;
        match observation {
            Observation::Tick(cluster, now) => self.tick(&cluster, now),
            Observation::Scope(scope) => {
                let coverage = &mut state_of(clusters, &scope.cluster).coverage;
                coverage.scope = Some(scope);
            }
            Observation::Connection(cluster, connection) => {
                let coverage = &mut state_of(clusters, &cluster).coverage;
                coverage.scope.get_or_insert_with(|| Scope { cluster, ..Scope::default() });
                coverage.set_connection(connection);
            }
            Observation::Listing(cluster, kind, listing) => {
                state_of(clusters, &cluster).coverage.listings.insert(kind, listing);
                revisions.fleet += 1;
            }
            Observation::ListedIn(cluster, kind, extent) => {
                state_of(clusters, &cluster).coverage.extents.insert(kind, extent);
            }
            Observation::Lead(cluster, lead, state) => state_of(clusters, &cluster).coverage.set_lead(lead, state),
            Observation::Served(cluster, served) => state_of(clusters, &cluster).coverage.served = served,
            Observation::Gap(cluster, gap) => {
                state_of(clusters, &cluster).coverage.gaps.insert(gap.subject, gap.reason);
            }
            Observation::GapClosed(cluster, subject) => {
                state_of(clusters, &cluster).coverage.gaps.remove(&subject);
            }
            Observation::Settled(cluster) => state_of(clusters, &cluster).coverage.is_settled = true,
            Observation::Pod(pod) => self.observe_pod(pod),
            Observation::Node(node) => {
                let now = self.now_on(&node.id.cluster);
                state_of(&mut self.clusters, &node.id.cluster).put_node(node, now);
                self.revisions.objects += 1;
            }
            Observation::Event(event) => {
                state_of(clusters, &event.id.cluster).put_event(event, catalogue);
                limits::trim_events(clusters);
                revisions.events += 1;
            }
            Observation::Resource(resource) => {
                let now = self.now_on(&resource.id.cluster);
                state_of(&mut self.clusters, &resource.id.cluster).put_resource(&resource, &self.catalogue, now);
                self.revisions.bump_for(&resource.id.kind);
            }
            Observation::Evictable(pod) => {
                state_of(clusters, &pod.id.cluster).evictable.insert(pod.id.clone(), pod);
            }
            Observation::NotEvictable(pod) => {
                state_of(clusters, &pod.cluster).evictable.remove(&pod);
            }
            Observation::PastRevision(workload, revision) => {
                let now = self.now_on(&workload.cluster);
                let cluster = state_of(&mut self.clusters, &workload.cluster);
                cluster.rollouts.record(workload, *revision, cluster.time_of_change(now));
                self.revisions.rollouts += 1;
            }
            Observation::Manifest(object, manifest) => {
                state_of(clusters, &object.cluster).manifests.insert(object, manifest);
                limits::trim_manifests(clusters);
                revisions.manifests += 1;
            }
            Observation::SpecChange(change) => {
                state_of(clusters, &change.object.cluster).spec_changes.add(change);
                limits::trim_spec_changes(clusters);
                revisions.rollouts += 1;
            }
            Observation::Usage(all) => {
                for usage in all {
                    state_of(clusters, &usage.object.cluster).usage.add(usage);
                }
                revisions.usage += 1;
            }
            Observation::Alerts(cluster, alerts) => state_of(clusters, &cluster).alerts = alerts,
            Observation::Deleted(object) => {
                state_of(clusters, &object.cluster).delete(&object);
                revisions.bump_for(&object.kind);
                for pod in limits::trim_deleted_pods(clusters) {
                    self.forget_logs(&pod);
                }
            }
            Observation::Tally(container, counts) => self.restore_tally(container, &counts),
            Observation::StartOver => self.start_over(),
            Observation::Rewound => self.rewind(),
            // The session keeps the first three, and `observe` has dealt with the rest.
            Observation::Note(_)
            | Observation::FindingsChanged { .. }
            | Observation::PastEntry(_)
            | Observation::Log(..)
            | Observation::LogState(..)
            | Observation::LogPage(..)
            | Observation::Table(..)
            | Observation::Search(..)
            | Observation::Progress(_)
            | Observation::Playback(_)
            | Observation::Refused(_) => {}
        }
    }

    fn tick(&mut self, cluster: &Name, now: Time) {
        let state = state_of(&mut self.clusters, cluster);
        state.clock = Some(now);
        state.first_tick.get_or_insert(now);
        // Log files have no cluster and no date, so beside an archive they do not set the clock.
        let clocks = self.clusters().filter_map(|cluster| Some((!cluster.name.is_empty(), cluster.clock?)));
        let latest = clocks.max().map_or(now, |(_, latest)| latest);
        if latest.timestamp() / TRIM_SECONDS != self.now.timestamp() / TRIM_SECONDS {
            limits::trim_counters(&mut self.clusters);
            self.clusters.values_mut().for_each(|cluster| cluster.pods.forget_ended_trouble());
        }
        self.now = latest;
        self.revisions.ticks += 1;
    }

    fn observe_pod(&mut self, pod: Arc<Pod>) {
        if let Some(logs) = &mut self.logs {
            for container in &pod.containers {
                for end in container.terminations().filter(|end| !end.instance.is_empty()) {
                    let stream = StreamRef { container: pod.container_ref(container), instance: end.instance.clone() };
                    logs.mark_end(&stream, end);
                    self.revisions.logs += 1;
                }
            }
        }
        state_of(&mut self.clusters, &pod.id.cluster).put_pod(pod, &self.thresholds);
        self.revisions.pods += 1;
    }

    fn observe_log(&mut self, stream: &StreamRef, event: LogEvent) {
        if !self.expects(stream) {
            return;
        }
        self.revisions.logs += 1;
        let pod = &stream.container.pod;
        match event {
            LogEvent::Lines(lines) => {
                let mut analyzer = self.take_analyzer(stream);
                let analysis = analyzer.feed(&lines);
                self.return_analyzer(stream, analyzer);
                self.add_lines(stream, lines, analysis);
            }
            LogEvent::Older(request, lines) => {
                let chunk = self.highlight(stream, lines);
                if let Some(logs) = &mut self.logs {
                    logs.prepend(&request, chunk);
                }
            }
            LogEvent::Break(time, why) => {
                if let Some(logs) = &mut self.logs {
                    logs.mark_break(stream, time, &why);
                }
                if !self.is_deleted(pod) {
                    state_of(&mut self.clusters, &pod.cluster).coverage.breaks.insert(stream.container.clone(), why);
                }
            }
            LogEvent::Skipped(lines) => {
                if let Some(logs) = &mut self.logs {
                    logs.mark_skipped(stream, lines);
                }
            }
            LogEvent::End => {
                history_of(&mut self.clusters, stream).finish_log(&stream.instance, &self.thresholds);
                self.revisions.state += 1;
            }
        }
    }

    /// Takes in lines that have been analysed already.
    pub fn add_lines(&mut self, stream: &StreamRef, lines: Lines, mut analysis: Analysis) {
        let history = history_of(&mut self.clusters, stream);
        // The last line of a run that has ended is quoted in its finding.
        let has_ended = history.run(&stream.instance).is_some_and(|run| run.end.is_some());
        if has_ended || !analysis.matches.is_empty() || analysis.unsettled.is_some() {
            self.revisions.state += 1;
        }
        self.revisions.logs += 1;
        for found in &analysis.matches {
            let is_noise = matches!(&found.cause, Cause::Signature(hit) if hit.is_noise());
            if let Some(time) = found.time
                && !is_noise
                && !found.is_minor
            {
                self.errors.add(time);
            }
        }
        history.record_log(&stream.instance, &lines, &mut analysis, &self.thresholds);
        let lost = std::mem::take(&mut history.lost_counters);
        if lost > 0 {
            state_of(&mut self.clusters, &stream.container.pod.cluster).coverage.note_dropped(Dropped::Errors, lost);
        }
        if let Some(logs) = &mut self.logs {
            logs.append(stream, Chunk::new(lines, analysis.tags));
        }
    }

    /// Whether to take its lines. A pod with a UID always comes before them, so an unknown one has been forgotten.
    pub fn expects(&self, stream: &StreamRef) -> bool {
        stream.container.pod.uid.is_empty() || self.pod_history(&stream.container.pod).is_some()
    }

    pub(super) fn take_analyzer(&mut self, stream: &StreamRef) -> Box<Analyzer> {
        let run = history_of(&mut self.clusters, stream).run_mut(&stream.instance, &self.thresholds);
        run.analyzer.take().unwrap_or_else(|| self.new_analyzer(&stream.container).into())
    }

    pub(super) fn return_analyzer(&mut self, stream: &StreamRef, analyzer: Box<Analyzer>) {
        history_of(&mut self.clusters, stream).run_mut(&stream.instance, &self.thresholds).analyzer = Some(analyzer);
    }

    pub fn new_analyzer(&self, ContainerRef { pod, name }: &ContainerRef) -> Analyzer {
        let image = self.pod(pod).and_then(|pod| pod.container(name)).map(|container| container.image.clone());
        let container = if name.is_empty() { None } else { Some(name.clone()) };
        Analyzer::new(self.catalogue.clone(), Origin { container, image })
    }

    /// For lines that are only to be shown, and were counted when they first came.
    fn highlight(&self, stream: &StreamRef, lines: Lines) -> Arc<Chunk> {
        let tags = self.new_analyzer(&stream.container).feed(&lines).tags;
        Chunk::new(lines, tags)
    }

    fn observe_page(&mut self, request: LogPageRequest, result: LogPageResult) {
        let highlight = |LogPage { part, parts, streams }: LogPage| {
            let chunks = streams.into_iter().map(|(stream, lines)| {
                let chunk = self.highlight(&stream, lines);
                (stream, chunk)
            });
            LogPage { part, parts, streams: chunks.collect() }
        };
        self.page = Some((request, result.map(|page| page.map(highlight))));
        self.revisions.pages += 1;
    }

    fn forget_logs(&mut self, pod: &ObjectRef) {
        if let Some(logs) = &mut self.logs {
            logs.forget(pod);
        }
        self.revisions.logs += 1;
    }

    fn start_over(&mut self) {
        let forgotten: Vec<_> = self.clusters.values_mut().flat_map(ClusterState::start_over).collect();
        for pod in &forgotten {
            self.forget_logs(pod);
        }
        self.errors = ErrorCounts::default();
        self.source = SourceStatus { playback: self.source.playback, ..SourceStatus::default() };
        self.revisions.bump_all();
    }

    /// The revisions go on counting, or views would keep what they have cached.
    fn rewind(&mut self) {
        let mut fresh = Self::new(self.catalogue.clone(), self.thresholds.clone());
        if self.logs.is_some() {
            fresh.keep_logs();
        }
        fresh.source.playback = self.source.playback;
        fresh.answers = std::mem::take(&mut self.answers);
        fresh.revisions = self.revisions;
        fresh.revisions.bump_all();
        *self = fresh;
    }
}

pub(super) fn state_of<'c>(clusters: &'c mut BTreeMap<Name, ClusterState>, name: &Name) -> &'c mut ClusterState {
    clusters.entry(name.clone()).or_insert_with(|| ClusterState::new(name.clone()))
}

fn history_of<'c>(clusters: &'c mut BTreeMap<Name, ClusterState>, stream: &StreamRef) -> &'c mut ContainerHistory {
    state_of(clusters, &stream.container.pod.cluster).pods.container_mut(&stream.container)
}
