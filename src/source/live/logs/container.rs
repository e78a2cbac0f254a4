//! One container that is in scope: what to read of it, how urgently, and what to do after each read.

use std::{sync::Arc, time::Duration};

use chrono::TimeDelta;
use tokio::sync::oneshot;

use super::{
    job::JobResult,
    kubelet,
    queue::Priority,
    read_state::{LogRun, Lookback, ReadState},
    reader::{ReadOutcome, StartAt},
};
use crate::{
    model::{Container, GapReason, LogEvent, Name, Pod, State, Termination, Time},
    source::live::{
        client::{Failure, back_off},
        namespaces,
        options::Options,
    },
};

/// How long a container counts as newly changed.
const RECENT_START: TimeDelta = TimeDelta::minutes(5);
/// The status may be a moment behind the kubelet, so a log is asked for this often before it is given up.
const TRIES: u32 = 3;
/// A follow that lasted this long was healthy, whatever ended it.
const HEALTHY_DURATION: Duration = Duration::from_secs(10);
/// If a follow ended because its container died, the status says so within this time.
pub const WAIT_FOR_STATUS: Duration = Duration::from_secs(1);

pub struct TrackedContainer {
    pub pod: Arc<Pod>,
    /// Its position among the pod's containers, which only ever grow at the end.
    pub index: usize,
    pub activity: Activity,
    pub failures: u32,
    /// Some state has been reported for it.
    pub is_reported: bool,
}

pub enum Activity {
    Idle(Box<ReadState>),
    /// A job has taken its `ReadState`. Dropping `keep_alive` interrupts the job.
    Reading {
        instance: Name,
        keep_alive: Option<oneshot::Sender<()>>,
    },
}

/// What to do after a read.
pub enum NextAction {
    /// Go on with whatever is next, after this long.
    Continue(Duration),
    /// A follow that had been healthy has ended, though its container seems to run. It is to be opened again.
    Cut,
    /// The kubelet no longer has the log of an ended run. This event is to be sent for it.
    Gone(LogEvent),
    /// It has been read up to now, and is to be polled again.
    Polled,
    /// An outage cut it short.
    Requeue,
    /// The node is out of inotify instances.
    CannotFollow,
    KubeletFailed(Failure),
    Unreadable {
        reason: GapReason,
        retry: Duration,
    },
}

impl TrackedContainer {
    pub fn new(pod: Arc<Pod>, index: usize) -> Self {
        Self { pod, index, activity: Activity::Idle(Box::default()), failures: 0, is_reported: false }
    }

    pub fn container(&self) -> Option<&Container> {
        self.pod.containers.get(self.index)
    }

    pub fn node(&self) -> Name {
        self.pod.node.clone().unwrap_or_default()
    }

    pub fn is_running(&self, instance: &Name) -> bool {
        self.container().and_then(Container::running_instance) == Some(instance)
    }

    pub fn is_being_read(&self) -> bool {
        matches!(self.activity, Activity::Reading { .. })
    }

    /// Ends its job, if it has one.
    pub fn interrupt(&mut self) {
        if let Activity::Reading { keep_alive, .. } = &mut self.activity {
            *keep_alive = None;
        }
    }

    pub fn next_run(&self, options: &Options, began: Time) -> Option<LogRun> {
        let (Activity::Idle(read_state), Some(container)) = (&self.activity, self.container()) else { return None };
        // Unless evidence is wanted, a container that is running again has its earlier run read only if that ended
        // after we began.
        let looks_back = options.window.tail != Some(0) && (options.evidence || container.running_instance().is_none());
        let since = if looks_back { began - options.window.since } else { began };
        let evidence_at = if options.evidence { Some(began) } else { None };
        read_state.next_run(container, Lookback { since, evidence_at })
    }

    pub fn priority(&self, run: Option<&LogRun>, began: Time, now: Time) -> Priority {
        let has_unread_failure = run.and_then(|run| run.end.as_ref()).is_some_and(Termination::is_failure);
        match self.container().map(|container| &container.state) {
            _ if has_unread_failure => Priority::Failed,
            _ if !self.pod.is_well() => Priority::Unhealthy,
            Some(State::Running { started: Some(started), .. })
                if *started > began && now - *started < RECENT_START =>
            {
                Priority::RecentlyStarted
            }
            Some(State::Running { .. }) if namespaces::is_well_known(&self.pod.id.namespace) => Priority::Operator,
            _ => Priority::Other,
        }
    }

    /// Whether this run has to be asked for with `previous=true`. `None` if the kubelet no longer has it.
    pub fn is_previous(&self, instance: &Name) -> Option<bool> {
        let container = self.container()?;
        let is_current = self.is_running(instance)
            || matches!(&container.state, State::Terminated(end) if end.instance == *instance);
        if is_current {
            Some(false)
        } else if container.last.as_ref().is_some_and(|last| last.instance == *instance) {
            Some(true)
        } else {
            None
        }
    }

    /// Takes its `ReadState` back from a job that has ended.
    pub fn finish_read(&mut self, result: JobResult, now: Time, server_is_up: bool) -> NextAction {
        let JobResult { run, mut read_state, outcome, was_follow, duration, has_advanced, .. } = result;
        let follow_ended = was_follow && matches!(outcome, ReadOutcome::CaughtUp);
        let has_failed = follow_ended || matches!(outcome, ReadOutcome::Failed(_) | ReadOutcome::Unavailable(_));
        if !has_failed || (was_follow && duration > HEALTHY_DURATION) {
            self.failures = 0;
        }
        if has_failed {
            self.failures += 1;
        }
        read_state.seemed_to_end = follow_ended || (read_state.seemed_to_end && !has_advanced);
        let retry = back_off(Duration::from_millis(500), Duration::from_secs(8), self.failures);
        let is_last_try = self.failures >= TRIES;
        let ended_at = run.end.as_ref().map(|end| end.finished.unwrap_or(now));

        let action = match (outcome, ended_at) {
            (ReadOutcome::Unavailable(_) | ReadOutcome::Failed(Failure::Status(400 | 404, _)), Some(at))
                if is_last_try || read_state.seemed_to_end =>
            {
                let lost = LogEvent::Break(at, "the kubelet no longer has the log of a run that ended".to_owned());
                let event = if read_state.seemed_to_end { LogEvent::End } else { lost };
                read_state.finish();
                NextAction::Gone(event)
            }
            (ReadOutcome::Complete, _) => {
                read_state.finish();
                NextAction::Continue(Duration::ZERO)
            }
            (ReadOutcome::CaughtUp | ReadOutcome::Interrupted, _) if !self.is_running(&run.instance) => {
                NextAction::Continue(Duration::ZERO)
            }
            (ReadOutcome::CaughtUp | ReadOutcome::Failed(Failure::Unreachable(_)), None)
                if was_follow && duration > HEALTHY_DURATION =>
            {
                NextAction::Cut
            }
            // It has probably died, and the status that says so is on its way.
            (ReadOutcome::CaughtUp, _) if was_follow => NextAction::Continue(retry.max(WAIT_FOR_STATUS)),
            (ReadOutcome::Interrupted, _) if !server_is_up || !was_follow => NextAction::Requeue,
            (ReadOutcome::CaughtUp | ReadOutcome::Interrupted, _) => NextAction::Polled,
            (ReadOutcome::Unavailable(why), _) if was_follow && why.contains("fsnotify") => NextAction::CannotFollow,
            (ReadOutcome::Failed(failure), _)
                if server_is_up
                    && kubelet::is_kubelet_failure(&failure)
                    && (self.failures > 1 || failure == Failure::TimedOut) =>
            {
                NextAction::KubeletFailed(failure)
            }
            (ReadOutcome::Failed(failure), _) if failure.code() == Some(403) => NextAction::Unreadable {
                reason: failure.to_gap_reason(),
                retry: back_off(Duration::from_secs(2), Duration::from_mins(5), self.failures),
            },
            _ if !is_last_try => NextAction::Continue(retry),
            (ReadOutcome::Failed(failure), _) => {
                NextAction::Unreadable { reason: failure.to_gap_reason(), retry: retry * 4 }
            }
            (ReadOutcome::Unavailable(why), _) => NextAction::Unreadable { reason: why.into(), retry: retry * 4 },
        };
        self.activity = Activity::Idle(read_state);
        action
    }
}

pub fn start_of(run: &LogRun, options: &Options, began: Time) -> StartAt {
    match &run.end {
        // Status has whole seconds.
        _ if options.follow && run.started > Some(began - TimeDelta::seconds(1)) => StartAt::Beginning,
        Some(end) if options.evidence && (end.is_failure() || run.previous) => {
            StartAt::Evidence { at_least: options.window.tail }
        }
        _ => StartAt::Window(options.window),
    }
}
