//! The containers whose logs are to be read: those that are not due yet, and those that wait for the request budget.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
};

use tokio::time::Instant;

use crate::model::ContainerRef;

pub type ContainerKey = Arc<ContainerRef>;

/// Most urgent first. Within a priority, the container that has waited longest goes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    /// The user is looking at it.
    Focused,
    Unhealthy,
    /// It started a short while ago.
    RecentlyStarted,
    /// It is in one of the well-known namespaces.
    Operator,
    Other,
}

#[derive(Default)]
pub struct ReadQueue {
    /// One that is not due yet has no priority, since that may change meanwhile.
    entries: HashMap<ContainerKey, (Option<Priority>, Instant)>,
    waiting: BTreeSet<(Instant, ContainerKey)>,
    ready: BTreeSet<(Priority, Instant, ContainerKey)>,
}

impl ReadQueue {
    pub fn push_waiting(&mut self, key: &ContainerKey, until: Instant) {
        self.remove(key);
        self.entries.insert(key.clone(), (None, until));
        self.waiting.insert((until, key.clone()));
    }

    pub fn push_ready(&mut self, key: &ContainerKey, priority: Priority) {
        let now = Instant::now();
        self.remove(key);
        self.entries.insert(key.clone(), (Some(priority), now));
        self.ready.insert((priority, now, key.clone()));
    }

    pub fn contains(&self, key: &ContainerKey) -> bool {
        self.entries.contains_key(key)
    }

    pub fn remove(&mut self, key: &ContainerKey) {
        match self.entries.remove(key) {
            Some((Some(priority), since)) => {
                self.ready.remove(&(priority, since, key.clone()));
            }
            Some((None, until)) => {
                self.waiting.remove(&(until, key.clone()));
            }
            None => {}
        }
    }

    pub fn first_waiting(&self) -> Option<(Instant, ContainerKey)> {
        self.waiting.first().cloned()
    }

    pub fn first_ready(&self) -> Option<(Priority, ContainerKey)> {
        self.ready.first().map(|(priority, _, key)| (*priority, key.clone()))
    }
}
