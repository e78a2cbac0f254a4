//! What was counted in a container's lines, saved so that a replay need not read them again.
//!
//! This is a cache and no format: only a store with the same [`Store::settings`] reads it back.

use std::{collections::VecDeque, sync::Arc};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    history::{ContainerHistory, ContainerRun},
    match_counter::MatchCounter,
    state::{Store, state_of},
};
use crate::{
    analysis::{
        Cause, LogMatch,
        crash::Crash,
        signature::{Catalogue, Hit, SavedHit},
    },
    model::{ContainerRef, Gap, GapSubject, Name, Observation, Time},
    text,
};

/// It must change with the types below, and with what the analysis makes of a line.
const LAYOUT: &str = concat!(env!("CARGO_PKG_VERSION"), " 1");

#[derive(Serialize, Deserialize)]
struct Tally {
    runs: Vec<SavedRun>,
    counters: Vec<SavedCounter>,
    read_from: Option<Time>,
    restarts: VecDeque<Time>,
    restart_count: u32,
}

#[derive(Serialize, Deserialize)]
struct SavedRun {
    instance: Name,
    fully_read: bool,
    last_crash: Option<(u64, Option<Time>)>,
    unsettled: Vec<SavedMatch>,
    last_errors: Vec<SavedMatch>,
    last_record: Option<(Option<Time>, String)>,
}

#[derive(Serialize, Deserialize)]
struct SavedCounter {
    count: u64,
    first_time: Option<Time>,
    last: SavedMatch,
    instance: Name,
    frequent_at: Option<Time>,
    recent: VecDeque<(i64, u32)>,
    recent_count: u32,
}

#[derive(Serialize, Deserialize)]
struct SavedMatch {
    cause: SavedCause,
    time: Option<Time>,
    line: String,
    is_minor: bool,
}

#[derive(Serialize, Deserialize)]
enum SavedCause {
    Crash(Arc<Crash>, Option<SavedHit>),
    Signature(SavedHit),
    Pattern(String),
}

impl Store {
    /// A checksum of all that decides what is counted.
    pub fn settings(&self) -> u64 {
        text::stable_hash([LAYOUT, &self.catalogue.checksum.to_string(), &format!("{:?}", self.thresholds)])
    }

    pub(super) fn tallies(&self) -> Vec<Observation> {
        let mut all = vec![(None, serde_json::to_value(&self.errors))];
        for (pod, history) in self.clusters().flat_map(|cluster| cluster.pods.histories()) {
            for history in &history.containers {
                let container = ContainerRef { pod: pod.clone(), name: history.name.clone() };
                all.push((Some(container), serde_json::to_value(Tally::of(history))));
            }
        }
        all.into_iter()
            .map(|(container, counts)| Observation::Tally(container, counts.unwrap_or_default().into()))
            .collect()
    }

    pub(super) fn restore_tally(&mut self, container: Option<ContainerRef>, counts: &Value) {
        let restored = match &container {
            None => Deserialize::deserialize(counts).map(|errors| self.errors = errors),
            Some(container) => Tally::deserialize(counts).map(|tally| self.restore(container, tally)),
        };
        if restored.is_err() {
            let cluster = container.map(|container| container.pod.cluster).unwrap_or_default();
            self.observe(Observation::Gap(cluster, Gap::new(GapSubject::PartOfRecording, "a checkpoint is damaged")));
        }
    }

    fn restore(&mut self, container: &ContainerRef, tally: Tally) {
        let history = state_of(&mut self.clusters, &container.pod.cluster).pods.container_mut(container);
        let matches = |all: Vec<SavedMatch>| all.into_iter().filter_map(|own| own.restore(&self.catalogue)).collect();
        for saved in tally.runs {
            let run = history.run_mut(&saved.instance, &self.thresholds);
            (run.fully_read, run.last_crash, run.last_record) = (saved.fully_read, saved.last_crash, saved.last_record);
            (run.unsettled, run.last_errors) = (matches(saved.unsettled), matches(saved.last_errors));
            if run.fully_read {
                run.analyzer = None;
            }
        }
        history.counters = tally.counters.into_iter().filter_map(|own| own.restore(&self.catalogue)).collect();
        (history.read_from, history.restarts) = (tally.read_from, tally.restarts);
        history.restart_count = tally.restart_count;
    }
}

impl Tally {
    fn of(history: &ContainerHistory) -> Self {
        Self {
            runs: history.runs.iter().map(SavedRun::of).collect(),
            counters: history.counters.iter().map(SavedCounter::of).collect(),
            read_from: history.read_from,
            restarts: history.restarts.clone(),
            restart_count: history.restart_count,
        }
    }
}

impl SavedRun {
    fn of(run: &ContainerRun) -> Self {
        Self {
            instance: run.instance.clone(),
            fully_read: run.fully_read,
            last_crash: run.last_crash,
            unsettled: run.unsettled.iter().map(SavedMatch::of).collect(),
            last_errors: run.last_errors.iter().map(SavedMatch::of).collect(),
            last_record: run.last_record.clone(),
        }
    }
}

impl SavedCounter {
    fn of(counter: &MatchCounter) -> Self {
        let MatchCounter { count, first_time, last, instance, frequent_at, recent, recent_count, .. } = counter.clone();
        Self { count, first_time, last: SavedMatch::of(&last), instance, frequent_at, recent, recent_count }
    }

    fn restore(self, catalogue: &Catalogue) -> Option<MatchCounter> {
        let Self { count, first_time, last, instance, frequent_at, recent, recent_count } = self;
        let last = last.restore(catalogue)?;
        let key = MatchCounter::key_of(&last.cause);
        Some(MatchCounter { key, count, first_time, last, instance, frequent_at, recent, recent_count })
    }
}

impl SavedMatch {
    fn of(found: &LogMatch) -> Self {
        let cause = match &found.cause {
            Cause::Crash(crash, hit) => SavedCause::Crash(crash.clone(), hit.as_ref().map(Hit::save)),
            Cause::Signature(hit) => SavedCause::Signature(hit.save()),
            Cause::Pattern(pattern) => SavedCause::Pattern(pattern.clone()),
        };
        Self { cause, time: found.time, line: found.line.clone(), is_minor: found.is_minor }
    }

    fn restore(self, catalogue: &Catalogue) -> Option<LogMatch> {
        let cause = match self.cause {
            SavedCause::Crash(crash, hit) => Cause::Crash(crash, hit.and_then(|hit| catalogue.restore(hit))),
            SavedCause::Signature(hit) => Cause::Signature(catalogue.restore(hit)?),
            SavedCause::Pattern(pattern) => Cause::Pattern(pattern),
        };
        Some(LogMatch { cause, time: self.time, line: self.line, is_minor: self.is_minor })
    }
}
