//! The images that each workload has run, as its pods and `ReplicaSet`s tell.

use std::collections::HashMap;

use crate::model::{Detail, Kind, Name, ObjectRef, Pod, Resource, Time};

const REVISION_LIMIT: usize = 12;
const WORKLOAD_LIMIT: usize = 20_000;

#[derive(Default)]
pub struct Rollouts(HashMap<ObjectRef, Vec<Revision>>);

struct Revision {
    hash: Name,
    number: u32,
    since: Time,
    images: Vec<(Name, Name)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ImageChange {
    pub time: Time,
    pub container: Name,
    pub from: Name,
    pub to: Name,
}

/// `v1 → v2 in registry/app`, so that what differs comes first.
impl std::fmt::Display for ImageChange {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match [&self.from, &self.to].map(|image| image.rsplit_once(':').filter(|(_, tag)| !tag.contains('/'))) {
            [Some((name, from)), Some((other, to))] if name == other => write!(formatter, "{from} → {to} in {name}"),
            _ => write!(formatter, "{} → {}", self.from, self.to),
        }
    }
}

pub struct Rollout<'r> {
    pub workload: &'r ObjectRef,
    pub time: Time,
    pub hash: &'r str,
    pub changes: Vec<ImageChange>,
}

impl Rollouts {
    pub fn observe_pod(&mut self, pod: &Pod) {
        let Some(since) = pod.created.filter(|_| !pod.revision.is_empty()) else { return };
        let images = pod.containers.iter().map(|container| (container.name.clone(), container.image.clone())).collect();
        self.record(workload_of(pod), Revision { hash: pod.revision.clone(), number: 0, since, images }, since);
    }

    pub fn observe_replica_set(&mut self, set: &Resource, now: Time) {
        let (Some(owner), Some(since), Detail::Template { revision, images }) =
            (set.names.first(), set.created, &set.detail)
        else {
            return;
        };
        let hash = set.id.name.strip_prefix(&format!("{}-", owner.name)).unwrap_or(&set.id.name).into();
        self.record(owner.clone(), Revision { hash, number: *revision, since, images: images.clone() }, now);
    }

    fn record(&mut self, workload: ObjectRef, revision: Revision, now: Time) {
        if self.0.len() >= WORKLOAD_LIMIT && !self.0.contains_key(&workload) {
            let mut latest: Vec<_> = self.0.values().map(|all| all.last().map(|last| last.since)).collect();
            let median = *latest.select_nth_unstable(WORKLOAD_LIMIT / 2).1;
            self.0.retain(|_, all| all.last().map(|last| last.since) > median);
        }
        let revisions = self.0.entry(workload).or_default();
        match revisions.iter_mut().find(|known| known.hash == revision.hash) {
            // A rollback takes up an old set again, under a new number.
            Some(known) if known.number > 0 && revision.number > known.number => {
                (known.number, known.since) = (revision.number, now);
            }
            Some(known) if known.number == 0 => {
                (known.number, known.since) = (revision.number, known.since.min(revision.since));
            }
            Some(_) => {}
            None => {
                revisions.reserve_exact(1);
                revisions.push(revision);
            }
        }
        revisions.sort_by_key(|known| (known.since, known.number));
        revisions.drain(..revisions.len().saturating_sub(REVISION_LIMIT));
    }

    pub fn all(&self) -> impl Iterator<Item = Rollout<'_>> {
        self.0.iter().flat_map(|(workload, revisions)| {
            revisions.array_windows().map(move |[old, new]| Rollout {
                workload,
                time: new.since,
                hash: &new.hash,
                changes: changes(old, new),
            })
        })
    }

    /// A set for each revision, from which the same history can be learnt again.
    pub fn recall(&self) -> impl Iterator<Item = Resource> {
        self.0.iter().flat_map(|(workload, revisions)| {
            revisions.iter().filter(|_| revisions.len() > 1).map(move |revision| Resource {
                id: workload.neighbour(
                    Kind::ReplicaSet.name(),
                    &workload.namespace,
                    &format!("{}-{}", workload.name, revision.hash),
                ),
                kind: Kind::ReplicaSet,
                api_version: Kind::ReplicaSet.api_version().into(),
                created: Some(revision.since),
                conditions: Vec::new(),
                current: None,
                desired: None,
                names: vec![workload.clone()],
                detail: Detail::Template { revision: revision.number, images: revision.images.clone() },
            })
        })
    }

    /// The changes that brought this pod's images.
    pub fn leading_to(&self, pod: &Pod) -> Vec<ImageChange> {
        let revisions = self.0.get(&workload_of(pod)).map_or(&[][..], Vec::as_slice);
        let own = revisions.iter().position(|known| known.hash == pod.revision).unwrap_or(0);
        let mut earlier = revisions.array_windows().take(own).rev().map(|[old, new]| changes(old, new));
        earlier.find(|changes| !changes.is_empty()).unwrap_or_default()
    }
}

fn workload_of(pod: &Pod) -> ObjectRef {
    pod.id.neighbour(&pod.workload.kind, &pod.id.namespace, &pod.workload.name)
}

fn changes(old: &Revision, new: &Revision) -> Vec<ImageChange> {
    let change = |(container, to): &(Name, Name)| {
        let (_, from) = old.images.iter().find(|(name, from)| name == container && from != to)?;
        Some(ImageChange { time: new.since, container: container.clone(), from: from.clone(), to: to.clone() })
    };
    new.images.iter().filter_map(change).collect()
}
