//! The runs, exits and log matches of one pod. They outlive the pod.

use std::{collections::VecDeque, sync::Arc};

use chrono::TimeDelta;

use super::match_counter::MatchCounter;
use crate::{
    analysis::{Analysis, Analyzer, Cause, LogMatch},
    model::{Container, Lines, Name, Pod, Termination, Time},
    text,
    thresholds::Thresholds,
    time,
};

/// Limits for each container.
const RUN_LIMIT: usize = 12;
const COUNTER_LIMIT: usize = 64;
const RESTART_LIMIT: usize = 64;
const LAST_ERRORS_LIMIT: usize = 6;

/// The kubelet's last delete moves `deletionTimestamp` on, and the first status that is seen may be from after it.
const DELETION_SLACK: TimeDelta = TimeDelta::seconds(10);

#[derive(Default)]
pub struct PodHistory {
    /// The last status seen. A log from a file has none.
    pub pod: Option<Arc<Pod>>,
    pub is_deleted: bool,
    /// It goes up when the pod's status, its logs or its events change.
    pub revision: u64,
    pub containers: Vec<ContainerHistory>,
    /// When its deletion was first seen to be asked for.
    deletion_asked: Option<Time>,
}

/// One container, across its restarts.
pub struct ContainerHistory {
    pub name: Name,
    /// Oldest first.
    pub runs: VecDeque<ContainerRun>,
    pub counters: Vec<MatchCounter>,
    /// The time of the earliest line read.
    pub read_from: Option<Time>,
    pub(super) restarts: VecDeque<Time>,
    pub(super) restart_count: u32,
    /// Counters that a rule could have used, and that gave way to others since this was last taken.
    pub(super) lost_counters: usize,
}

pub struct ContainerRun {
    pub instance: Name,
    pub end: Option<Termination>,
    pub analyzer: Option<Box<Analyzer>>,
    /// Its log was read to the end.
    pub fully_read: bool,
    /// The counter key and time of the last settled crash.
    pub(super) last_crash: Option<(u64, Option<Time>)>,
    /// Crashes whose text may go on in the next batch of lines.
    pub unsettled: Vec<LogMatch>,
    /// The last match of each of the latest errors and signatures, oldest first.
    pub last_errors: Vec<LogMatch>,
    pub last_record: Option<(Option<Time>, String)>,
}

impl PodHistory {
    /// Its status, unless it has been deleted.
    pub fn present(&self) -> Option<&Arc<Pod>> {
        if self.is_deleted { None } else { self.pod.as_ref() }
    }

    pub fn container(&self, name: &str) -> Option<&ContainerHistory> {
        self.containers.iter().find(|history| &*history.name == name)
    }

    pub fn container_mut(&mut self, container: &Name) -> &mut ContainerHistory {
        self.revision += 1;
        let index = self.containers.iter().position(|history| history.name == *container).unwrap_or_else(|| {
            self.containers.push(ContainerHistory {
                name: container.clone(),
                runs: VecDeque::with_capacity(1),
                counters: Vec::new(),
                read_from: None,
                restarts: VecDeque::new(),
                restart_count: 0,
                lost_counters: 0,
            });
            self.containers.len() - 1
        });
        &mut self.containers[index]
    }

    pub fn update(&mut self, pod: Arc<Pod>, thresholds: &Thresholds) {
        self.deletion_asked = self.deletion_asked.or(pod.deletion.map(|(asked, _)| asked - DELETION_SLACK));
        let asked = self.deletion_asked;
        for container in pod.containers.iter().filter(|container| container.terminations().next().is_some()) {
            let history = self.container_mut(&container.name);
            // An exit that the deletion itself asked for is no failure.
            let before_deletion =
                |end: &&Termination| asked.is_none_or(|asked| end.finished.is_some_and(|finished| finished < asked));
            for end in container.terminations().filter(before_deletion) {
                history.record_end(end, thresholds);
            }
            history.record_restarts(container, pod.created);
        }
        self.pod = Some(pod);
        self.is_deleted = false;
        self.revision += 1;
    }

    /// Whether the rules can skip it, since none could find anything.
    pub fn is_quiet(&self) -> bool {
        let well = self.is_deleted || self.pod.as_ref().is_none_or(|pod| pod.is_well_and_never_restarted());
        well && self.containers.iter().all(|history| history.counters.is_empty() && !history.has_evidence())
    }

    pub fn has_evidence(&self) -> bool {
        self.containers.iter().any(ContainerHistory::has_evidence)
    }

    pub fn counters(&self) -> impl Iterator<Item = &MatchCounter> {
        self.containers.iter().flat_map(|history| &history.counters)
    }

    pub fn restart_times(&self) -> impl Iterator<Item = Time> {
        self.containers.iter().flat_map(|history| history.restarts.iter().copied())
    }
}

impl ContainerHistory {
    pub fn run(&self, instance: &str) -> Option<&ContainerRun> {
        self.runs.iter().find(|run| &*run.instance == instance)
    }

    pub fn run_mut(&mut self, instance: &Name, thresholds: &Thresholds) -> &mut ContainerRun {
        let index = self.runs.iter().position(|run| run.instance == *instance).unwrap_or_else(|| {
            if self.runs.len() == RUN_LIMIT {
                self.settle(0, thresholds);
                self.runs.pop_front();
            }
            self.runs.push_back(ContainerRun {
                instance: instance.clone(),
                end: None,
                analyzer: None,
                fully_read: false,
                last_crash: None,
                unsettled: Vec::new(),
                last_errors: Vec::new(),
                last_record: None,
            });
            self.runs.len() - 1
        });
        &mut self.runs[index]
    }

    pub fn record_log(&mut self, instance: &Name, lines: &Lines, analysis: &mut Analysis, thresholds: &Thresholds) {
        self.read_from = time::earliest(self.read_from, lines.iter().next().and_then(|line| line.time));
        let run = self.run_mut(instance, thresholds);
        if let Some(line) = analysis.tags.iter().rposition(|tag| tag.starts_record).map(|index| lines.get(index)) {
            run.last_record = Some((line.time, text::shorten(line.text, 400)));
        }
        if let Some(unsettled) = analysis.unsettled.take() {
            run.unsettled = unsettled;
        }
        // A flood of errors need not all be copied to find its last few.
        for found in &analysis.matches[analysis.matches.len().saturating_sub(8 * LAST_ERRORS_LIMIT)..] {
            run.keep_as_latest(found);
        }
        for found in analysis.matches.drain(..) {
            self.count(found, instance, thresholds);
        }
    }

    pub fn finish_log(&mut self, instance: &Name, thresholds: &Thresholds) {
        let run = self.run_mut(instance, thresholds);
        run.fully_read = true;
        run.analyzer = None;
        if let Some(index) = self.runs.iter().position(|run| run.instance == *instance) {
            self.settle(index, thresholds);
        }
    }

    /// Counts the crashes that were waiting for more lines.
    fn settle(&mut self, run: usize, thresholds: &Thresholds) {
        let instance = self.runs[run].instance.clone();
        for found in std::mem::take(&mut self.runs[run].unsettled) {
            self.runs[run].keep_as_latest(&found);
            self.count(found, &instance, thresholds);
        }
    }

    fn count(&mut self, found: LogMatch, instance: &Name, thresholds: &Thresholds) {
        let key = MatchCounter::key_of(&found.cause);
        if let Some(counter) = self.counters.iter_mut().find(|counter| counter.key == key) {
            counter.add(found, instance, thresholds);
            return;
        }
        if self.counters.len() == COUNTER_LIMIT
            && let Some(least) = (0..COUNTER_LIMIT).min_by_key(|&index| self.counters[index].priority())
        {
            self.lost_counters += usize::from(self.counters.remove(least).is_telling());
        }
        self.counters.push(MatchCounter::new(found, instance, thresholds));
    }

    fn record_end(&mut self, end: &Termination, thresholds: &Thresholds) {
        // A container that never started has no ID, so the time of its exit stands in for one.
        let instance =
            if end.instance.is_empty() { format!("{:?}", end.finished).into() } else { end.instance.clone() };
        self.run_mut(&instance, thresholds).end = Some(end.clone());
        self.runs
            .make_contiguous()
            .sort_by_key(|run| run.end.as_ref().map_or((true, None), |end| (false, end.finished)));
    }

    /// The status gives only the number of restarts and the time of the last. Earlier ones are spread evenly before it.
    fn record_restarts(&mut self, container: &Container, created: Option<Time>) {
        let new = container.restarts.saturating_sub(self.restart_count);
        let Some(last) = container.last.as_ref().and_then(|last| last.finished) else { return };
        if new == 0 {
            return;
        }
        let new = i32::try_from(new).unwrap_or(i32::MAX);
        let from = self.restarts.back().copied().or(created).unwrap_or(last);
        let step = (last - from).max(TimeDelta::zero()) / new;
        // Over a longer time, spreading them evenly would only be a guess.
        let count = if last - from > TimeDelta::hours(1) { 1 } else { new.min(64) };
        self.restarts.extend((0..count).rev().map(|back| last - step * back));
        self.restarts.drain(..self.restarts.len().saturating_sub(RESTART_LIMIT));
        self.restart_count = container.restarts;
    }

    fn has_evidence(&self) -> bool {
        self.counters.iter().any(|counter| counter.evidence_rank() > 0)
            || self
                .runs
                .iter()
                .any(|run| !run.unsettled.is_empty() || run.end.as_ref().is_some_and(Termination::is_failure))
    }
}

impl ContainerRun {
    /// The counter key and time of the last crash in its log.
    pub fn last_crash(&self) -> Option<(u64, Option<Time>)> {
        self.unsettled.last().map(|found| (MatchCounter::key_of(&found.cause), found.time)).or(self.last_crash)
    }

    fn keep_as_latest(&mut self, found: &LogMatch) {
        let key = MatchCounter::key_of(&found.cause);
        match &found.cause {
            Cause::Crash(..) => self.last_crash = Some((key, found.time)),
            Cause::Signature(hit) if hit.is_noise() => {}
            Cause::Pattern(_) if found.is_minor => {}
            Cause::Signature(_) | Cause::Pattern(_) => {
                self.last_errors.retain(|earlier| MatchCounter::key_of(&earlier.cause) != key);
                if self.last_errors.len() == LAST_ERRORS_LIMIT {
                    let oldest_unknown =
                        self.last_errors.iter().position(|earlier| matches!(earlier.cause, Cause::Pattern(_)));
                    self.last_errors.remove(oldest_unknown.unwrap_or(0));
                }
                self.last_errors.push(found.clone());
            }
        }
    }
}
