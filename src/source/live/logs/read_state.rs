//! How far one container's logs have been read, across its restarts, and what to read next.

use std::collections::VecDeque;

use chrono::TimeDelta;

use super::cursor::LogCursor;
use crate::model::{Container, Name, State, Termination, Time};

/// The log of an instance that ended longer ago than this is not read as evidence.
const EVIDENCE_WINDOW: TimeDelta = TimeDelta::days(7);
/// Status has whole seconds, and the last lines can be stamped just after the exit.
const TIME_MARGIN: TimeDelta = TimeDelta::seconds(2);

#[derive(Default)]
pub struct ReadState {
    /// The instance that `cursor` is in.
    instance: Name,
    pub cursor: LogCursor,
    /// Its follow has ended cleanly, so there is probably no more to it.
    pub seemed_to_end: bool,
    /// The cursor of an earlier instance. A request cannot name an instance, so its lines may really have been a later
    /// one's, and are then not read again.
    earlier_cursor: LogCursor,
    /// The last few instances that have been read to their end.
    finished: VecDeque<Name>,
}

/// One run of a container, whose log is to be read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LogRun {
    pub instance: Name,
    /// It has to be asked for with `previous=true`.
    pub previous: bool,
    pub started: Option<Time>,
    /// `None` while it runs.
    pub end: Option<Termination>,
}

impl LogRun {
    /// Whether a line with this time can be its own.
    pub fn spans(&self, time: Time) -> bool {
        self.started.is_none_or(|started| time >= started - TIME_MARGIN)
            && self.end.as_ref().and_then(|end| end.finished).is_none_or(|finished| time <= finished + TIME_MARGIN)
    }
}

/// Which ended instances are worth reading, if they were not being read already.
#[derive(Clone, Copy)]
pub struct Lookback {
    /// Any that ended after this.
    pub since: Time,
    /// Those that failed, up to a week before this.
    pub evidence_at: Option<Time>,
}

impl ReadState {
    pub fn next_run(&self, container: &Container, lookback: Lookback) -> Option<LogRun> {
        let is_wanted = |end: &Termination, is_previous: bool| {
            let is_evidence = lookback.evidence_at.is_some_and(|now| {
                (end.is_failure() || is_previous)
                    && end.finished.is_none_or(|finished| now - finished <= EVIDENCE_WINDOW)
            });
            is_evidence || end.finished.is_none_or(|finished| finished >= lookback.since)
        };
        let ended = |end: &Termination, previous| LogRun {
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
            .filter(|last| last.instance == self.instance || (!is_superseded && is_wanted(last, true)));
        let current = match &container.state {
            State::Running { instance, started } => {
                Some(LogRun { instance: instance.clone(), previous: false, started: *started, end: None })
            }
            State::Terminated(end) if end.instance == self.instance || is_wanted(end, false) => Some(ended(end, false)),
            _ => None,
        };
        last.map(|last| ended(last, true))
            .into_iter()
            .chain(current)
            .find(|run| !run.instance.is_empty() && !self.finished.contains(&run.instance))
    }

    /// Moves the cursor to this run. If that leaves an instance unfinished, returns it with the time of its last line.
    pub fn begin(&mut self, run: &LogRun) -> Option<(Name, Time)> {
        let has_read_other_run = self.cursor.first.is_some_and(|first| !run.spans(first));
        if self.instance == run.instance && !(has_read_other_run && run.end.is_some()) {
            return None;
        }
        let old_instance = std::mem::replace(&mut self.instance, run.instance.clone());
        let mut abandoned = None;
        if old_instance != run.instance && !self.finished.contains(&old_instance) {
            if !self.seemed_to_end {
                abandoned = self.cursor.newest.map(|time| (old_instance, time));
            }
            self.seemed_to_end = false;
        }
        let cursor = std::mem::take(&mut self.cursor);
        if cursor.newest > self.earlier_cursor.newest {
            self.earlier_cursor = cursor;
        }
        let is_inside =
            |newest: Time| run.spans(newest) && run.started.is_some_and(|started| newest >= started + TIME_MARGIN);
        if self.earlier_cursor.newest.is_some_and(is_inside) {
            self.cursor = std::mem::take(&mut self.earlier_cursor);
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

    fn begin_next(read_state: &mut ReadState, container: &Container) -> String {
        let run = read_state.next_run(container, Lookback { since: at(0), evidence_at: Some(at(100)) }).unwrap();
        read_state.begin(&run);
        format!("{}{}", run.instance, if run.previous { " previous" } else { "" })
    }

    #[test]
    fn the_dead_instance_is_read_first_unless_a_later_one_died_too() {
        let mut read_state = ReadState::default();
        let mut container = running("b", 10, Some(died("a", 0, 9)));
        assert_eq!(begin_next(&mut read_state, &container), "a previous");
        read_state.finish();
        assert_eq!(begin_next(&mut read_state, &container), "b");
        container.state = State::Terminated(died("b", 10, 20).into());
        assert_eq!(begin_next(&mut ReadState::default(), &container), "b");
    }

    #[test]
    fn lines_read_under_a_stale_status_are_not_read_twice_and_the_death_is_not_missed() {
        let mut read_state = ReadState::default();
        begin_next(&mut read_state, &running("a", 0, None));
        read_state.cursor.commit(&[Line { time: Some(at(15)), text: "really from b" }].into_iter().collect());

        let restarted = running("b", 10, Some(died("a", 0, 9)));
        assert_eq!((begin_next(&mut read_state, &restarted), read_state.cursor.newest), ("a previous".into(), None));
        read_state.finish();
        assert_eq!((begin_next(&mut read_state, &restarted), read_state.cursor.newest), ("b".into(), Some(at(15))));
    }
}
