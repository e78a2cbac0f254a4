//! The present state as observations, for a recording that begins in the middle of an incident.

use std::sync::Arc;

use super::Triage;
use crate::{
    analysis::Cause,
    model::{Container, Kind, Line, LogEvent, Name, Node, ObjectRef, Observation, Pod, Resource, State, Time},
    triage::case::Case,
};

impl Triage {
    pub fn recall(&self) -> Vec<Observation> {
        let coverage = &self.coverage;
        let mut all: Vec<_> =
            self.clocks.iter().map(|(cluster, now)| Observation::Tick(cluster.clone(), *now)).collect();
        for (scope, link) in coverage.clusters() {
            all.extend([
                Observation::Scope(scope.clone()),
                Observation::Connection(scope.cluster.clone(), link.clone()),
            ]);
        }
        all.extend(
            coverage
                .listings
                .iter()
                .map(|((cluster, kind), listing)| Observation::Listing(cluster.clone(), *kind, *listing)),
        );
        for history in self.nodes.values() {
            let node = Node { cordoned_at: history.cordoned_since, ..Node::clone(&history.node) };
            let before = history.rebooted.map(|time| {
                (Node { boot_id: "before".into(), cordoned: history.last_planned.is_some(), ..node.clone() }, time)
            });
            all.extend(
                self.as_it_changed(&history.node.id.cluster, before, node, |node| Observation::Node(Arc::new(node))),
            );
        }
        all.extend(self.rollouts.recall().map(|set| Observation::Resource(Arc::new(set))));
        for resource in Kind::ALL.iter().flat_map(|&kind| self.resources.all(kind)) {
            let with_version =
                |version: &Name| Arc::new(Resource { current: Some(version.clone()), ..Resource::clone(resource) });
            let before = self.resources.last_move(&resource.id).map(|(version, time)| (with_version(version), *time));
            all.extend(self.as_it_changed(&resource.id.cluster, before, resource.clone(), Observation::Resource));
        }
        for (id, case) in &self.cases {
            all.extend(statuses(case).map(Observation::Pod));
            self.recall_logs(id, case, &mut all);
            all.extend(case.deleted.map(|_| Observation::Deleted(id.clone())));
        }
        all.extend(self.events.all().cloned().map(Observation::Event));
        all.extend(
            self.manifests.all().map(|(object, manifest)| Observation::Manifest(object.clone(), manifest.clone())),
        );
        all.extend(
            coverage.log_states().map(|(container, state)| Observation::LogState(container.clone(), state.clone())),
        );
        all.extend(coverage.gaps.iter().map(|((cluster, what), why)| {
            Observation::Gap(cluster.clone(), crate::model::Gap { what: what.clone(), why: why.clone() })
        }));
        all.extend(self.timeline.recall().map(|moment| Observation::PastEntry(moment.into())));
        all.extend(coverage.settled.iter().cloned().map(Observation::Settled));
        all
    }

    /// Only watching tells when some things changed, so the clock is turned back for them.
    fn as_it_changed<T>(
        &self,
        cluster: &Name,
        before: Option<(T, Time)>,
        after: T,
        wrap: fn(T) -> Observation,
    ) -> Vec<Observation> {
        let tick = |time| Observation::Tick(cluster.clone(), time);
        match before {
            Some((before, time)) => vec![tick(time), wrap(before), wrap(after), tick(self.now_on(cluster))],
            None => vec![wrap(after)],
        }
    }

    fn recall_logs(&self, pod: &ObjectRef, case: &Case, all: &mut Vec<Observation>) {
        for stream in self.streams_of(pod) {
            let history = case.histories.iter().find(|history| history.container == stream.id.container.name);
            let tallies = history
                .iter()
                .flat_map(|history| &history.tallies)
                .filter(|tally| tally.instance == stream.id.instance);
            let matches = tallies.filter(|tally| matches!(tally.last.cause, Cause::Signature(_)));
            let quotes: Vec<_> = matches.map(|tally| Line { time: tally.last.time, text: &tally.last.line }).collect();
            let has_ended =
                history.and_then(|history| history.run(&stream.id.instance)).is_some_and(|run| run.fully_read);
            let events =
                stream.recall(&quotes, self.now_on(&pod.cluster)).into_iter().chain(has_ended.then_some(LogEvent::End));
            all.extend(events.map(|event| Observation::Log((*stream.id).clone(), event)));
        }
    }
}

/// One for each exit that was seen, since a status tells only of the last, and then the real one.
fn statuses(case: &Case) -> impl Iterator<Item = Arc<Pod>> {
    let earlier = case.pod.iter().flat_map(|pod| {
        let ends = case
            .histories
            .iter()
            .flat_map(|history| history.runs.iter().filter_map(|run| Some((&history.container, run.end.clone()?))));
        ends.filter_map(move |(name, end)| {
            let container = Container {
                state: State::Unreported,
                restarts: 0,
                last: Some(end.into()),
                ..pod.container(name)?.clone()
            };
            Some(Arc::new(Pod {
                containers: vec![container],
                deletion: None,
                revision: Name::default(),
                ..Pod::clone(pod)
            }))
        })
    });
    earlier.chain(case.pod.clone())
}
