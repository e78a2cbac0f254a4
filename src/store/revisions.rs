//! Counters that tell when a part of the store has changed.

use crate::{kinds, model::Kind};

/// Each goes up when its subject changes, so that whatever is derived from it can be cached.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Revisions {
    /// Anything that a rule can see.
    pub state: u64,
    /// How many of those changes were only of the clock.
    pub ticks: u64,
    pub pods: u64,
    pub events: u64,
    pub rollouts: u64,
    pub logs: u64,
    pub manifests: u64,
    pub fleet: u64,
    pub pages: u64,
    /// Nodes, and every kind that has no counter of its own.
    pub objects: u64,
    pub usage: u64,
    pub answers: u64,
}

impl Revisions {
    /// An object of this kind has changed or gone.
    pub(super) fn bump_for(&mut self, kind: &Kind) {
        if *kind == Kind::POD {
            self.pods += 1;
        } else if *kind == Kind::EVENT {
            self.events += 1;
        } else if *kind == Kind::REPLICA_SET {
            self.rollouts += 1;
        } else if kinds::behaviour(kind).is_fleet {
            self.fleet += 1;
        } else {
            self.objects += 1;
        }
    }

    pub(super) fn bump_all(&mut self) {
        let Self { state, pods, events, rollouts, logs, manifests, fleet, pages, objects, usage, answers, ticks: _ } =
            self;
        for revision in [state, pods, events, rollouts, logs, manifests, fleet, pages, objects, usage, answers] {
            *revision += 1;
        }
    }
}
