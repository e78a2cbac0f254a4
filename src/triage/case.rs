//! Everything learnt about one pod. It outlives the pod.

use std::{collections::VecDeque, sync::Arc};

use chrono::TimeDelta;

use super::{Thresholds, tally::Tally};
use crate::{
    analysis::{Analysis, Analyzer, Cause, LogMatch, signature::Category},
    model::{Container, Lines, Name, Pod, Termination, Time},
    text,
};

/// Limits for each container.
const RUN_LIMIT: usize = 12;
const TALLY_LIMIT: usize = 64;
const RESTART_LIMIT: usize = 64;
const LAST_ERRORS_LIMIT: usize = 6;

/// The first status that is seen may already be from after that final deletion.
const DELETION_SLACK: TimeDelta = TimeDelta::seconds(10);

#[derive(Default)]
pub struct Case {
    /// The last status seen. A log from a file has none.
    pub pod: Option<Arc<Pod>>,
    pub deleted: Option<Time>,
    pub histories: Vec<History>,
    /// The earliest that was seen, since the kubelet's final deletion moves it on.
    deletion_asked: Option<Time>,
}

/// One container, across its restarts.
pub struct History {
    pub container: Name,
    /// Oldest first.
    pub runs: VecDeque<Run>,
    pub tallies: Vec<Tally>,
    /// The time of the earliest line read.
    pub read_from: Option<Time>,
    restarts: VecDeque<Time>,
    restart_count: u32,
}

pub struct Run {
    pub instance: Name,
    pub end: Option<Termination>,
    pub analyzer: Option<Box<Analyzer>>,
    /// Its log was read to the end.
    pub fully_read: bool,
    /// The tally key and time of the last settled crash.
    last_crash: Option<(u64, Option<Time>)>,
    pub unsettled: Vec<LogMatch>,
    /// The last sighting of each of the latest errors and signatures, oldest first.
    pub last_errors: Vec<LogMatch>,
    pub last_record: Option<(Option<Time>, String)>,
}

impl Case {
    pub fn history_mut(&mut self, container: &Name) -> &mut History {
        let index = self.histories.iter().position(|history| history.container == *container).unwrap_or_else(|| {
            self.histories.push(History {
                container: container.clone(),
                runs: VecDeque::with_capacity(1),
                tallies: Vec::new(),
                read_from: None,
                restarts: VecDeque::new(),
                restart_count: 0,
            });
            self.histories.len() - 1
        });
        &mut self.histories[index]
    }

    pub fn update(&mut self, pod: Arc<Pod>, thresholds: &Thresholds) {
        self.deletion_asked = self.deletion_asked.or(pod.deletion.map(|(asked, _)| asked - DELETION_SLACK));
        let asked = self.deletion_asked;
        for container in pod.containers.iter().filter(|container| container.terminations().next().is_some()) {
            let history = self.history_mut(&container.name);
            // An exit that the deletion itself asked for is no failure.
            let before_deletion =
                |end: &&Termination| asked.is_none_or(|asked| end.finished.is_some_and(|finished| finished < asked));
            for end in container.terminations().filter(before_deletion) {
                history.record_end(end, thresholds);
            }
            history.record_restarts(container, pod.created);
        }
        (self.pod, self.deleted) = (Some(pod), None);
    }

    /// No rule could have anything to say.
    pub fn is_quiet(&self) -> bool {
        let well = self.deleted.is_some() || self.pod.as_ref().is_none_or(|pod| pod.is_spotless());
        well && self.histories.iter().all(|history| history.tallies.is_empty() && !history.has_evidence())
    }

    pub fn has_evidence(&self) -> bool {
        self.histories.iter().any(History::has_evidence)
    }

    pub fn restart_times(&self) -> impl Iterator<Item = Time> {
        self.histories.iter().flat_map(|history| history.restarts.iter().copied())
    }
}

impl History {
    pub fn run(&self, instance: &str) -> Option<&Run> {
        self.runs.iter().find(|run| &*run.instance == instance)
    }

    pub fn run_mut(&mut self, instance: &Name, thresholds: &Thresholds) -> &mut Run {
        let index = self.runs.iter().position(|run| run.instance == *instance).unwrap_or_else(|| {
            if self.runs.len() == RUN_LIMIT {
                self.settle(0, thresholds);
                self.runs.pop_front();
            }
            self.runs.push_back(Run {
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
        self.read_from = self.read_from.into_iter().chain(lines.iter().next().and_then(|line| line.time)).min();
        let run = self.run_mut(instance, thresholds);
        if let Some(line) = analysis.tags.iter().rposition(|tag| tag.starts_record).map(|index| lines.get(index)) {
            run.last_record = Some((line.time, text::shorten(line.text, 400)));
        }
        if let Some(unsettled) = analysis.unsettled.take() {
            run.unsettled = unsettled;
        }
        // A flood of errors need not all be copied to find its last few.
        for sighting in &analysis.matches[analysis.matches.len().saturating_sub(8 * LAST_ERRORS_LIMIT)..] {
            run.note(sighting);
        }
        for sighting in analysis.matches.drain(..) {
            self.tally(sighting, instance, thresholds);
        }
    }

    pub fn finish_log(&mut self, instance: &Name, thresholds: &Thresholds) {
        let run = self.run_mut(instance, thresholds);
        (run.fully_read, run.analyzer) = (true, None);
        if let Some(index) = self.runs.iter().position(|run| run.instance == *instance) {
            self.settle(index, thresholds);
        }
    }

    fn settle(&mut self, run: usize, thresholds: &Thresholds) {
        let instance = self.runs[run].instance.clone();
        for sighting in std::mem::take(&mut self.runs[run].unsettled) {
            self.runs[run].note(&sighting);
            self.tally(sighting, &instance, thresholds);
        }
    }

    fn tally(&mut self, sighting: LogMatch, instance: &Name, thresholds: &Thresholds) {
        let key = Tally::key_of(&sighting.cause);
        if let Some(tally) = self.tallies.iter_mut().find(|tally| tally.key == key) {
            return tally.add(sighting, instance, thresholds);
        }
        if self.tallies.len() == TALLY_LIMIT
            && let Some(least) = (0..TALLY_LIMIT).min_by_key(|&index| self.tallies[index].worth())
        {
            self.tallies.remove(least);
        }
        self.tallies.push(Tally::new(sighting, instance, thresholds));
    }

    fn record_end(&mut self, end: &Termination, thresholds: &Thresholds) {
        // A container that never started has no ID, and is told from the next by its time.
        let instance =
            if end.instance.is_empty() { format!("{:?}", end.finished).into() } else { end.instance.clone() };
        self.run_mut(&instance, thresholds).end = Some(end.clone());
        self.runs
            .make_contiguous()
            .sort_by_key(|run| run.end.as_ref().map_or((true, None), |end| (false, end.finished)));
    }

    /// The status gives a count and the time of the last. Earlier ones are spread over the time they must lie in.
    fn record_restarts(&mut self, container: &Container, created: Option<Time>) {
        let new = container.restarts.saturating_sub(self.restart_count);
        let Some(last) = container.last.as_ref().and_then(|last| last.finished).filter(|_| new > 0) else { return };
        let from = self.restarts.back().copied().or(created).unwrap_or(last);
        let step = (last - from).max(TimeDelta::zero()) / i32::try_from(new).unwrap_or(i32::MAX);
        let count = if last - from > TimeDelta::hours(1) { 1 } else { i32::try_from(new).unwrap_or(i32::MAX).min(64) };
        self.restarts.extend((0..count).rev().map(|back| last - step * back));
        self.restarts.drain(..self.restarts.len().saturating_sub(RESTART_LIMIT));
        self.restart_count = container.restarts;
    }

    fn has_evidence(&self) -> bool {
        self.tallies.iter().any(|tally| tally.rank() > 0)
            || self
                .runs
                .iter()
                .any(|run| !run.unsettled.is_empty() || run.end.as_ref().is_some_and(Termination::is_failure))
    }
}

impl Run {
    /// The tally key and time of the last crash in its log.
    pub fn last_crash(&self) -> Option<(u64, Option<Time>)> {
        self.unsettled.last().map(|sighting| (Tally::key_of(&sighting.cause), sighting.time)).or(self.last_crash)
    }

    fn note(&mut self, sighting: &LogMatch) {
        let key = Tally::key_of(&sighting.cause);
        match &sighting.cause {
            Cause::Crash(..) => self.last_crash = Some((key, sighting.time)),
            Cause::Signature(hit) if hit.primary().kind == Category::Noise => {}
            Cause::Signature(_) | Cause::Pattern(_) => {
                self.last_errors.retain(|earlier| Tally::key_of(&earlier.cause) != key);
                if self.last_errors.len() == LAST_ERRORS_LIMIT {
                    let oldest_unknown =
                        self.last_errors.iter().position(|earlier| matches!(earlier.cause, Cause::Pattern(_)));
                    self.last_errors.remove(oldest_unknown.unwrap_or(0));
                }
                self.last_errors.push(sighting.clone());
            }
        }
    }
}
