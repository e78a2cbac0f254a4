//! The containers whose logs are to be read: those that are not due yet, and those that wait for the request budget.

use std::{
    collections::{BTreeSet, HashMap},
    hash::BuildHasher,
    sync::Arc,
};

use tokio::time::Instant;

use crate::model::{ContainerRef, ObjectRef};

pub type ContainerKey = Arc<ContainerRef>;

/// Most urgent first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Priority {
    /// The user is looking at it.
    Focused,
    /// The log is that of a run which failed.
    Failed,
    Unhealthy,
    /// It started a short while ago.
    RecentlyStarted,
    /// It is in one of the well-known namespaces.
    Operator,
    Other,
}

/// Within a priority, logs are read in rounds, each with one unread log of every workload.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    priority: Priority,
    round: u32,
    since: Instant,
}

#[derive(Clone, Copy)]
enum Entry {
    /// It has no priority yet, since that may change meanwhile.
    WaitingUntil(Instant),
    Ready(Place),
}

#[derive(Default)]
pub struct ReadQueue {
    entries: HashMap<ContainerKey, Entry>,
    waiting: BTreeSet<(Instant, ContainerKey)>,
    ready: BTreeSet<(Place, ContainerKey)>,
    /// By a hash of the priority and the workload, to save memory. A collision only delays a log by a round.
    next_rounds: HashMap<u64, u32>,
    last_round: u32,
}

impl ReadQueue {
    pub fn push_waiting(&mut self, key: &ContainerKey, until: Instant) {
        self.remove(key);
        self.entries.insert(key.clone(), Entry::WaitingUntil(until));
        self.waiting.insert((until, key.clone()));
    }

    /// Into its workload's next round. One that is ready at this priority already keeps its place.
    pub fn push_unread(&mut self, key: &ContainerKey, priority: Priority, workload: ObjectRef) {
        if matches!(self.entries.get(key), Some(Entry::Ready(place)) if place.priority == priority) {
            return;
        }
        let hash = self.next_rounds.hasher().hash_one((priority, workload));
        let next_round = self.next_rounds.entry(hash).or_default();
        let round = std::mem::replace(next_round, next_round.saturating_add(1));
        self.last_round = self.last_round.max(round);
        self.push_ready(key, priority, round);
    }

    /// Behind all of its priority that are ready now.
    pub fn push_last(&mut self, key: &ContainerKey, priority: Priority) {
        self.push_ready(key, priority, self.last_round);
    }

    fn push_ready(&mut self, key: &ContainerKey, priority: Priority, round: u32) {
        let place = Place { priority, round, since: Instant::now() };
        self.remove(key);
        self.entries.insert(key.clone(), Entry::Ready(place));
        self.ready.insert((place, key.clone()));
    }

    /// For when nothing is unread: every workload starts again from the first round.
    pub fn reset_rounds(&mut self) {
        self.next_rounds = HashMap::new();
    }

    pub fn contains(&self, key: &ContainerKey) -> bool {
        self.entries.contains_key(key)
    }

    pub fn remove(&mut self, key: &ContainerKey) {
        match self.entries.remove(key) {
            Some(Entry::Ready(place)) => self.ready.remove(&(place, key.clone())),
            Some(Entry::WaitingUntil(until)) => self.waiting.remove(&(until, key.clone())),
            None => return,
        };
    }

    pub fn first_waiting(&self) -> Option<(Instant, ContainerKey)> {
        self.waiting.first().cloned()
    }

    pub fn first_ready(&self) -> Option<(Priority, ContainerKey)> {
        self.ready.first().map(|(place, key)| (place.priority, key.clone()))
    }

    /// The first, unless a pod that has not been listed yet could come before it.
    pub fn first_certain(&self) -> Option<(Priority, ContainerKey)> {
        let (Place { priority, round, .. }, key) = self.ready.first()?;
        let is_certain = *priority == Priority::Focused || (*priority == Priority::Failed && *round == 0);
        is_certain.then(|| (*priority, key.clone()))
    }
}
