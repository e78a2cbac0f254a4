//! The images that each workload has run, as its pods and replica sets show.

use std::collections::HashMap;

use crate::model::{Name, ObjectRef, Pod, Revision, Time};

const REVISION_LIMIT: usize = 12;
const WORKLOAD_LIMIT: usize = 20_000;

#[derive(Default)]
pub struct Rollouts(HashMap<ObjectRef, Vec<Revision>>);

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

/// The step from one revision to the next.
pub struct Rollout<'r> {
    pub workload: &'r ObjectRef,
    pub time: Time,
    pub hash: &'r str,
    pub changes: Vec<ImageChange>,
}

impl Rollouts {
    pub fn observe_pod(&mut self, pod: &Pod) {
        let Some(since) = pod.created else { return };
        if pod.revision.is_empty() {
            return;
        }
        let images = pod.containers.iter().map(|container| (container.name.clone(), container.image.clone())).collect();
        self.record(pod.owner(), Revision { hash: pod.revision.clone(), number: 0, since, images }, None);
    }

    /// The result does not depend on whether a ReplicaSet or its pods come first.
    pub fn record(&mut self, workload: ObjectRef, revision: Revision, seen_at: Option<Time>) {
        if self.0.len() >= WORKLOAD_LIMIT && !self.0.contains_key(&workload) {
            self.forget_older_half();
        }
        let revisions = self.0.entry(workload).or_default();
        match revisions.iter_mut().find(|known| known.hash == revision.hash) {
            // Only pods have shown it so far. A ReplicaSet's images replace theirs, as do those of an earlier pod.
            Some(known) if known.number == 0 => {
                let since = known.since.min(revision.since);
                if revision.number > 0 || (revision.since, &revision.images) < (known.since, &known.images) {
                    *known = Revision { since, ..revision };
                }
            }
            // A rollback reuses an old ReplicaSet under a new number.
            Some(known) if revision.number > known.number => {
                known.number = revision.number;
                known.since = seen_at.unwrap_or(known.since);
            }
            Some(_) => {}
            None => {
                revisions.reserve_exact(1);
                revisions.push(revision);
            }
        }
        revisions.sort_by(|a, b| (a.since, a.number, &a.hash).cmp(&(b.since, b.number, &b.hash)));
        revisions.drain(..revisions.len().saturating_sub(REVISION_LIMIT));
    }

    fn forget_older_half(&mut self) {
        let latest = |revisions: &Vec<Revision>| revisions.last().map(|last| last.since);
        let mut times: Vec<_> = self.0.values().map(latest).collect();
        let median = *times.select_nth_unstable(WORKLOAD_LIMIT / 2).1;
        self.0.retain(|_, revisions| latest(revisions) > median);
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

    /// The revisions of each workload that has had more than one.
    pub fn revisions(&self) -> impl Iterator<Item = (&ObjectRef, &Revision)> {
        let changed = self.0.iter().filter(|(_, revisions)| revisions.len() > 1);
        changed.flat_map(|(workload, revisions)| revisions.iter().map(move |revision| (workload, revision)))
    }

    /// The changes that brought this pod's images.
    pub fn leading_to(&self, pod: &Pod) -> Vec<ImageChange> {
        let revisions = self.0.get(&pod.owner()).map_or(&[][..], Vec::as_slice);
        let own = revisions.iter().position(|known| known.hash == pod.revision).unwrap_or(0);
        let mut earlier = revisions.array_windows().take(own).rev().map(|[old, new]| changes(old, new));
        earlier.find(|changes| !changes.is_empty()).unwrap_or_default()
    }
}

fn changes(old: &Revision, new: &Revision) -> Vec<ImageChange> {
    let change = |(container, to): &(Name, Name)| {
        let (_, from) = old.images.iter().find(|(name, from)| name == container && from != to)?;
        Some(ImageChange { time: new.since, container: container.clone(), from: from.clone(), to: to.clone() })
    };
    new.images.iter().filter_map(change).collect()
}
