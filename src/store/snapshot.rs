//! The present state as observations, for a recording that begins in the middle of an incident.

use super::{
    cluster::ClusterState,
    history::{ContainerHistory, PodHistory},
    resources::VersionChange,
    state::Store,
    stream::Stream,
};
use crate::{
    analysis::Cause,
    model::{Checkpoint, Container, Line, LogEvent, Name, Node, Observation, Pod, Resource, State, StreamRef, Time},
};

/// Observing these in an empty store gives the same findings.
pub fn to_observations(store: &Store) -> Vec<Observation> {
    let mut all = state(store, WithLines::Yes);
    all.extend(settled(store));
    all
}

/// The same, with the counts of all lines in place of those that are still held.
pub fn to_checkpoint(store: &Store) -> Checkpoint {
    let after_lines = store.tallies().into_iter().chain(settled(store)).collect();
    Checkpoint { settings: store.settings(), before_lines: state(store, WithLines::No), after_lines }
}

fn state(store: &Store, with_lines: WithLines) -> Vec<Observation> {
    let mut all = Vec::new();
    for cluster in store.clusters() {
        let mut snapshot = Snapshot { store, cluster, with_lines, all: &mut all };
        snapshot.source();
        snapshot.nodes();
        snapshot.resources();
        snapshot.pods();
        snapshot.monitoring();
        snapshot.coverage();
    }
    all
}

fn settled(store: &Store) -> impl Iterator<Item = Observation> {
    let settled = store.clusters().filter(|cluster| cluster.coverage.is_settled);
    settled.map(|cluster| Observation::Settled(cluster.name.clone()))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum WithLines {
    Yes,
    No,
}

struct Snapshot<'a> {
    store: &'a Store,
    cluster: &'a ClusterState,
    with_lines: WithLines,
    all: &'a mut Vec<Observation>,
}

impl Snapshot<'_> {
    fn source(&mut self) {
        let ClusterState { name, clock, first_tick, coverage, .. } = self.cluster;
        // The first tick of a recording is where it begins, but a checkpoint's ticks do not move a replay.
        if let Some(first) = first_tick.filter(|_| self.with_lines == WithLines::No) {
            self.all.push(Observation::Tick(name.clone(), first));
        }
        if let Some(now) = clock {
            self.all.push(Observation::Tick(name.clone(), *now));
        }
        if let Some(scope) = &coverage.scope {
            self.all.push(Observation::Scope(scope.clone()));
            self.all.push(Observation::Connection(name.clone(), coverage.connection.clone()));
        }
    }

    fn nodes(&mut self) {
        for history in self.cluster.nodes.values() {
            let node = Node { cordoned_at: history.cordoned_since, ..Node::clone(&history.node) };
            if let Some(time) = history.rebooted {
                let before =
                    Node { boot_id: "before".into(), cordoned: history.last_planned.is_some(), ..node.clone() };
                self.change(time, Observation::Node(before.into()), Observation::Node(node.into()));
            } else {
                self.all.push(Observation::Node(node.into()));
            }
        }
        self.all.extend(self.cluster.evictable.values().cloned().map(Observation::Evictable));
    }

    fn resources(&mut self) {
        let ClusterState { rollouts, resources, .. } = self.cluster;
        for (workload, revision) in rollouts.revisions() {
            self.all.push(Observation::PastRevision(workload.clone(), revision.clone().into()));
        }
        self.all.extend(self.cluster.spec_changes.all().cloned().map(Observation::SpecChange));
        for resource in resources.iter() {
            let present = Observation::Resource(resource.clone());
            if let Some(VersionChange { from, time }) = resources.version_change(&resource.id) {
                let before = Resource { current: Some(from.clone()), ..Resource::clone(resource) };
                self.change(*time, Observation::Resource(before.into()), present);
            } else {
                self.all.push(present);
            }
        }
    }

    /// Some changes are dated only by when they were seen, so the clock is turned back for them.
    fn change(&mut self, time: Time, before: Observation, after: Observation) {
        let name = &self.cluster.name;
        let tick = |time| Observation::Tick(name.clone(), time);
        self.all.extend([tick(time), before, after, tick(self.store.now_on(name))]);
    }

    fn pods(&mut self) {
        let ClusterState { pods, events, manifests, .. } = self.cluster;
        for (id, history) in pods.histories() {
            self.statuses(history);
            if self.with_lines == WithLines::Yes {
                for stream in self.store.streams_of(id) {
                    self.log(stream, history);
                }
            }
            if history.is_deleted {
                self.all.push(Observation::Deleted(id.clone()));
            }
        }
        self.all.extend(events.all().cloned().map(Observation::Event));
        self.all
            .extend(manifests.all().map(|(object, manifest)| Observation::Manifest(object.clone(), manifest.clone())));
    }

    /// A status shows only the last exit, so there is one for each exit that was seen, and then the real one.
    fn statuses(&mut self, history: &PodHistory) {
        let Some(pod) = &history.pod else { return };
        for ContainerHistory { name, runs, .. } in &history.containers {
            let Some(status) = pod.container(name) else { continue };
            for end in runs.iter().filter_map(|run| run.end.clone()) {
                let container =
                    Container { state: State::Unreported, restarts: 0, last: Some(end.into()), ..status.clone() };
                let earlier =
                    Pod { containers: vec![container], deletion: None, revision: Name::default(), ..Pod::clone(pod) };
                self.all.push(Observation::Pod(earlier.into()));
            }
        }
        self.all.push(Observation::Pod(pod.clone()));
    }

    fn log(&mut self, stream: &Stream, pod: &PodHistory) {
        let StreamRef { container, instance } = &*stream.id;
        let history = pod.container(&container.name);
        let counters = history.iter().flat_map(|history| &history.counters);
        let quotes: Vec<_> = counters
            .filter(|counter| counter.instance == *instance && matches!(counter.last.cause, Cause::Signature(_)))
            .map(|counter| Line { time: counter.last.time, text: &counter.last.line })
            .collect();
        let mut events = stream.to_events(&quotes, self.store.now_on(&self.cluster.name));
        if history.and_then(|history| history.run(instance)).is_some_and(|run| run.fully_read) {
            events.push(LogEvent::End);
        }
        self.all.extend(events.into_iter().map(|event| Observation::Log(StreamRef::clone(&stream.id), event)));
    }

    fn monitoring(&mut self) {
        let ClusterState { name, usage, alerts, .. } = self.cluster;
        if !usage.is_empty() {
            self.all.push(Observation::Usage(usage.all().collect()));
        }
        if !alerts.is_empty() {
            self.all.push(Observation::Alerts(name.clone(), alerts.clone()));
        }
    }

    fn coverage(&mut self) {
        let ClusterState { name, coverage, .. } = self.cluster;
        for (kind, listing) in &coverage.listings {
            self.all.push(Observation::Listing(name.clone(), kind.clone(), *listing));
        }
        for (kind, extent) in &coverage.extents {
            self.all.push(Observation::ListedIn(name.clone(), kind.clone(), extent.clone()));
        }
        for (lead, state) in &coverage.leads {
            self.all.push(Observation::Lead(name.clone(), lead.clone(), Some(state.clone())));
        }
        for (container, state) in &coverage.logs {
            self.all.push(Observation::LogState(container.clone(), state.clone()));
        }
        self.all.extend(coverage.reported_gaps().map(|gap| Observation::Gap(name.clone(), gap)));
    }
}
