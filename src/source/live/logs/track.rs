//! One container that is in scope: what to read of it, how urgently, and what to do after each reading.

use std::{sync::Arc, time::Duration};

use chrono::TimeDelta;
use tokio::sync::oneshot;

use super::{
    job::Finished,
    nodes,
    progress::{Interest, Progress, Step},
    queue::Rank,
    reader::{Outcome, Start},
};
use crate::{
    model::{Container, LogEvent, Name, Pod, State, Termination, Time},
    source::live::{Options, api::Failure, budget::back_off, discovery},
};

/// How long a container counts as newly changed.
const FRESH: TimeDelta = TimeDelta::minutes(5);
/// The status may be a moment behind the kubelet, so a log is asked for this often before it is given up.
const TRIES: u32 = 3;
/// A follow that lasted this long was healthy, whatever ended it.
const SUSTAINED: Duration = Duration::from_secs(10);

pub struct Track {
    pub pod: Arc<Pod>,
    /// Its position among the pod's containers, which only ever grow at the end.
    pub index: usize,
    pub activity: Activity,
    pub failures: u32,
    /// Some state has been reported for it.
    pub is_reported: bool,
}

pub enum Activity {
    Resting(Box<Progress>),
    /// A job has its progress, and is interrupted if `hold` is dropped.
    Reading {
        instance: Name,
        hold: Option<oneshot::Sender<()>>,
    },
}

/// What follows from a reading.
pub enum NextAction {
    /// Go on with whatever is next, after this long.
    Continue(Duration),
    /// The kubelet has no more of an ended run, which this event tells.
    Gone(LogEvent),
    Polled,
    /// An outage cut it short.
    Requeue,
    CannotFollow,
    KubeletFailed(Failure),
    Unreadable {
        why: String,
        retry: Duration,
    },
}

impl Track {
    pub fn container(&self) -> Option<&Container> {
        self.pod.containers.get(self.index)
    }

    pub fn node(&self) -> Name {
        self.pod.node.clone().unwrap_or_default()
    }

    pub fn is_running(&self, instance: &Name) -> bool {
        self.container().and_then(Container::running_instance) == Some(instance)
    }

    /// Says whether it was being read.
    pub fn interrupt(&mut self) -> bool {
        let Activity::Reading { hold, .. } = &mut self.activity else { return false };
        *hold = None;
        true
    }

    pub fn next_step(&self, options: &Options, began: Time) -> Option<Step> {
        let (Activity::Resting(progress), Some(container)) = (&self.activity, self.container()) else { return None };
        // With no use for evidence, a run that has been followed by another is old news unless we saw it.
        let looks_back = options.window.tail != Some(0) && (options.evidence || container.running_instance().is_none());
        let since = if looks_back { began - options.window.since } else { began };
        progress.next_step(container, Interest { since, evidence_at: options.evidence.then_some(began) })
    }

    pub fn rank(&self, step: Option<&Step>, began: Time, now: Time) -> Rank {
        let has_unread_death = step.and_then(|step| step.end.as_ref()).is_some_and(Termination::is_failure);
        match self.container().map(|container| &container.state) {
            _ if has_unread_death || !self.pod.is_well() => Rank::Sick,
            Some(State::Running { started: Some(started), .. }) if *started > began && now - *started < FRESH => {
                Rank::Changed
            }
            Some(State::Running { .. }) if discovery::is_well_known(&self.pod.id.namespace) => Rank::Operator,
            _ => Rank::Other,
        }
    }

    /// For a run of it that the kubelet can still be asked for, whether that takes `previous`.
    pub fn is_previous(&self, instance: &Name) -> Option<bool> {
        let container = self.container()?;
        let is_current = self.is_running(instance)
            || matches!(&container.state, State::Terminated(end) if end.instance == *instance);
        if is_current {
            Some(false)
        } else {
            container.last.as_ref().is_some_and(|last| last.instance == *instance).then_some(true)
        }
    }

    /// Takes its progress back from a job.
    pub fn conclude(&mut self, finished: Finished, now: Time, server_is_up: bool) -> NextAction {
        let Finished { step, mut progress, outcome, was_follow, lasted, has_advanced, .. } = finished;
        let follow_ended = was_follow && matches!(outcome, Outcome::CaughtUp);
        let is_trouble = follow_ended || matches!(outcome, Outcome::Failed(_) | Outcome::Unavailable(_));
        self.failures =
            if was_follow && lasted > SUSTAINED || !is_trouble { 0 } else { self.failures } + u32::from(is_trouble);
        progress.seemed_to_end = follow_ended || progress.seemed_to_end && !has_advanced;
        let retry = back_off(Duration::from_millis(500), Duration::from_secs(8), self.failures);
        let (is_last_try, ended_at) =
            (self.failures >= TRIES, step.end.as_ref().map(|end| end.finished.unwrap_or(now)));

        let verdict = match (outcome, ended_at) {
            (Outcome::Unavailable(_) | Outcome::Failed(Failure::Status(400 | 404, _)), Some(at))
                if is_last_try || progress.seemed_to_end =>
            {
                let lost = LogEvent::Break(at, "the kubelet no longer has the log of a run that ended".to_owned());
                let event = if progress.seemed_to_end { LogEvent::End } else { lost };
                progress.finish();
                NextAction::Gone(event)
            }
            (Outcome::Complete, _) => {
                progress.finish();
                NextAction::Continue(Duration::ZERO)
            }
            (Outcome::CaughtUp | Outcome::Interrupted, _) if !self.is_running(&step.instance) => {
                NextAction::Continue(Duration::ZERO)
            }
            // It has probably died, and the status that says so is on its way.
            (Outcome::CaughtUp, _) if was_follow => NextAction::Continue(retry.max(Duration::from_secs(1))),
            (Outcome::Interrupted, _) if !server_is_up || !was_follow => NextAction::Requeue,
            (Outcome::CaughtUp | Outcome::Interrupted, _) => NextAction::Polled,
            (Outcome::Unavailable(why), _) if was_follow && why.contains("fsnotify") => NextAction::CannotFollow,
            (Outcome::Failed(failure), _)
                if server_is_up
                    && nodes::blames_kubelet(&failure)
                    && (self.failures > 1 || failure == Failure::TimedOut) =>
            {
                NextAction::KubeletFailed(failure)
            }
            (Outcome::Failed(failure), _) if failure.code() == Some(403) => NextAction::Unreadable {
                why: failure.to_string(),
                retry: back_off(Duration::from_secs(2), Duration::from_mins(5), self.failures),
            },
            _ if !is_last_try => NextAction::Continue(retry),
            (Outcome::Failed(failure), _) => NextAction::Unreadable { why: failure.to_string(), retry: retry * 4 },
            (Outcome::Unavailable(why), _) => NextAction::Unreadable { why, retry: retry * 4 },
        };
        self.activity = Activity::Resting(progress);
        verdict
    }
}

pub fn start_of(step: &Step, options: &Options, began: Time) -> Start {
    match &step.end {
        // Status has whole seconds.
        _ if options.follow && step.started > Some(began - TimeDelta::seconds(1)) => Start::Beginning,
        Some(end) if options.evidence && (end.is_failure() || step.previous) => {
            Start::Evidence { at_least: options.window.tail }
        }
        _ => Start::Window(options.window),
    }
}
