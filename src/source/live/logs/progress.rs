//! How far one container's logs have been read, across its restarts, and what to read next.

use std::collections::VecDeque;

use chrono::TimeDelta;

use super::cursor::Cursor;
use crate::model::{Container, Name, State, Termination, Time};

/// A death longer ago than this is not looked into.
const EVIDENCE_WINDOW: TimeDelta = TimeDelta::days(7);
/// Status has whole seconds, and the last lines can be stamped just after the exit.
const SLACK: TimeDelta = TimeDelta::seconds(2);

#[derive(Default)]
pub struct Progress {
    /// The instance that `cursor` is in.
    instance: Name,
    pub cursor: Cursor,
    /// Its follow has ended cleanly, so there is probably no more to it.
    pub seemed_to_end: bool,
    /// An earlier cursor. The endpoint cannot be asked for one instance, so it may have read on into a later one.
    stray: Cursor,
    finished: VecDeque<Name>,
}

/// One instance to read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    pub instance: Name,
    pub previous: bool,
    pub started: Option<Time>,
    /// `None` while it runs.
    pub end: Option<Termination>,
}

impl Step {
    /// Whether a line with this time can be its own.
    pub fn spans(&self, time: Time) -> bool {
        self.started.is_none_or(|started| time >= started - SLACK)
            && self.end.as_ref().and_then(|end| end.finished).is_none_or(|finished| time <= finished + SLACK)
    }
}

/// Which ended instances are worth reading, if they were not being read already.
#[derive(Clone, Copy)]
pub struct Interest {
    /// Any that ended after this.
    pub since: Time,
    /// Those that failed, up to a week before this.
    pub evidence_at: Option<Time>,
}

impl Progress {
    pub fn next_step(&self, container: &Container, interest: Interest) -> Option<Step> {
        let is_wanted = |end: &Termination, is_previous: bool| {
            let is_evidence = interest.evidence_at.is_some_and(|now| {
                (end.is_failure() || is_previous)
                    && end.finished.is_none_or(|finished| now - finished <= EVIDENCE_WINDOW)
            });
            is_evidence || end.finished.is_none_or(|finished| finished >= interest.since)
        };
        let ended = |end: &Termination, previous| Step {
            instance: end.instance.clone(),
            previous,
            started: end.started,
            end: Some(end.clone()),
        };
        // Once the next instance has died too, the kubelet soon removes the one before it.
        let is_superseded = matches!(&container.state, State::Terminated(end) if end.is_failure());
        let last = container
            .last
            .as_ref()
            .filter(|last| last.instance == self.instance || !is_superseded && is_wanted(last, true));
        let current = match &container.state {
            State::Running { instance, started } => {
                Some(Step { instance: instance.clone(), previous: false, started: *started, end: None })
            }
            State::Terminated(end) if end.instance == self.instance || is_wanted(end, false) => Some(ended(end, false)),
            _ => None,
        };
        last.map(|last| ended(last, true))
            .into_iter()
            .chain(current)
            .find(|step| !step.instance.is_empty() && !self.finished.contains(&step.instance))
    }

    /// Moves the cursor to the step's instance. Returns an instance that is thereby left unfinished, with its last time.
    pub fn begin(&mut self, step: &Step) -> Option<(Name, Time)> {
        let has_strayed = self.cursor.first.is_some_and(|first| !step.spans(first));
        if self.instance == step.instance && !(has_strayed && step.end.is_some()) {
            return None;
        }
        let left = std::mem::replace(&mut self.instance, step.instance.clone());
        let is_cut_short =
            left != step.instance && !self.finished.contains(&left) && !std::mem::take(&mut self.seemed_to_end);
        let abandoned = self.cursor.newest.filter(|_| is_cut_short).map(|time| (left, time));
        let cursor = std::mem::take(&mut self.cursor);
        if cursor.newest > self.stray.newest {
            self.stray = cursor;
        }
        let is_inside =
            |newest: Time| step.spans(newest) && step.started.is_some_and(|started| newest >= started + SLACK);
        if self.stray.newest.is_some_and(is_inside) {
            self.cursor = std::mem::take(&mut self.stray);
            self.cursor.first = None;
        }
        abandoned
    }

    pub fn finish(&mut self) {
        self.finished.push_front(self.instance.clone());
        self.finished.truncate(3);
        self.seemed_to_end = false;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Line, Role};

    fn at(second: i64) -> Time {
        Time::from_timestamp(1_000_000 + second, 0).unwrap()
    }

    fn died(instance: &str, from: i64, to: i64) -> Termination {
        Termination {
            instance: instance.into(),
            exit_code: 1,
            reason: String::new(),
            message: String::new(),
            started: Some(at(from)),
            finished: Some(at(to)),
        }
    }

    fn running(instance: &str, from: i64, last: Option<Termination>) -> Container {
        let state = State::Running { instance: instance.into(), started: Some(at(from)) };
        Container {
            name: "c".into(),
            role: Role::Regular,
            image: "i".into(),
            memory_limit: None,
            ready: true,
            restarts: 0,
            state,
            last: last.map(Box::new),
        }
    }

    fn begin_next(progress: &mut Progress, container: &Container) -> String {
        let step = progress.next_step(container, Interest { since: at(0), evidence_at: Some(at(100)) }).unwrap();
        progress.begin(&step);
        format!("{}{}", step.instance, if step.previous { " previous" } else { "" })
    }

    #[test]
    fn the_dead_instance_is_read_first_unless_a_later_one_died_too() {
        let (mut progress, mut container) = (Progress::default(), running("b", 10, Some(died("a", 0, 9))));
        assert_eq!(begin_next(&mut progress, &container), "a previous");
        progress.finish();
        assert_eq!(begin_next(&mut progress, &container), "b");
        container.state = State::Terminated(died("b", 10, 20).into());
        assert_eq!(begin_next(&mut Progress::default(), &container), "b");
    }

    #[test]
    fn lines_read_under_a_stale_status_are_not_read_twice_and_the_death_is_not_missed() {
        let mut progress = Progress::default();
        begin_next(&mut progress, &running("a", 0, None));
        progress.cursor.commit(&[Line { time: Some(at(15)), text: "really from b" }].into_iter().collect());

        let restarted = running("b", 10, Some(died("a", 0, 9)));
        assert_eq!((begin_next(&mut progress, &restarted), progress.cursor.newest), ("a previous".into(), None));
        progress.finish();
        assert_eq!((begin_next(&mut progress, &restarted), progress.cursor.newest), ("b".into(), Some(at(15))));
    }
}
