//! Containers that wait for a time, and then for a turn.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
};

use tokio::time::Instant;

use crate::model::ContainerRef;

pub type Key = Arc<ContainerRef>;

/// Who goes first. Within a rank, it is whoever has waited longest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Focused,
    Sick,
    Changed,
    Operator,
    Other,
}

#[derive(Default)]
pub struct Queue {
    /// One that is not due yet has no rank, since that may change meanwhile.
    places: HashMap<Key, (Option<Rank>, Instant)>,
    waiting: BTreeSet<(Instant, Key)>,
    ready: BTreeSet<(Rank, Instant, Key)>,
}

impl Queue {
    pub fn wait(&mut self, key: &Key, until: Instant) {
        self.remove(key);
        self.places.insert(key.clone(), (None, until));
        self.waiting.insert((until, key.clone()));
    }

    pub fn line_up(&mut self, key: &Key, rank: Rank) {
        let now = Instant::now();
        self.remove(key);
        self.places.insert(key.clone(), (Some(rank), now));
        self.ready.insert((rank, now, key.clone()));
    }

    /// Says whether it was queued.
    pub fn remove(&mut self, key: &Key) -> bool {
        match self.places.remove(key) {
            Some((Some(rank), since)) => self.ready.remove(&(rank, since, key.clone())),
            Some((None, until)) => self.waiting.remove(&(until, key.clone())),
            None => false,
        }
    }

    pub fn first_waiting(&self) -> Option<(Instant, Key)> {
        self.waiting.first().cloned()
    }

    pub fn first_ready(&self) -> Option<(Rank, Key)> {
        self.ready.first().map(|(rank, _, key)| (*rank, key.clone()))
    }
}
