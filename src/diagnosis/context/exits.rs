//! The exits of one container that should not have happened: once, in a loop, or as an init container.

use chrono::TimeDelta;

use super::{cluster::ClusterContext, crashes::CrashGroup, exit_cause::ExitCause, target::FindingTarget};
use crate::{
    diagnosis::finding::{ExitFacts, Outcome},
    model::{Container, Pod, Role, State, Termination, Time, Workload},
    store::{ContainerHistory, ContainerRun},
    thresholds::Thresholds,
};

/// The kubelet never waits longer than this before a restart.
const LONGEST_BACK_OFF: TimeDelta = TimeDelta::minutes(5);

/// The newest of the exits that have one cause.
pub struct Exit<'a> {
    pub cause: ExitCause<'a>,
    pub run: &'a ContainerRun,
    pub end: &'a Termination,
    pub outcome: Outcome,
    /// The container is well again, or another pod has taken its place.
    pub is_over: bool,
    /// When each exit that is put down to this cause happened.
    pub times: Vec<Option<Time>>,
    /// Set on the container's latest exit.
    pub latest: Option<ExitFacts>,
}

type Ended<'a> = (&'a ContainerRun, &'a Termination);

impl<'a> Exit<'a> {
    /// One for each cause, newest first.
    pub fn all(target: &FindingTarget<'a>, history: &'a ContainerHistory, crashes: &[CrashGroup<'_>]) -> Vec<Self> {
        let (Some(pod), Some(container)) = (target.pod(), target.status()) else { return Vec::new() };
        if pod.was_ended_by_kubelet() {
            return Vec::new();
        }
        let must_stay_up = container.role == Role::Sidecar || container.role == Role::Regular && pod.always_restarts;
        let ended = history.runs.iter().filter_map(|run| Some((run, run.end.as_ref()?)));
        let ends: Vec<_> = ended.filter(|(_, end)| end.is_failure() || must_stay_up).collect();
        let outcome = outcome(target, pod, container, &ends);
        // Exiting with 0 is a fault only if it keeps happening.
        let faults: Vec<_> = ends.iter().filter(|(_, end)| end.is_failure() || outcome == Outcome::Looping).collect();

        let mut exits: Vec<Self> = Vec::new();
        for (index, &&(run, end)) in faults.iter().enumerate().rev() {
            // An exit whose log has not been read must not displace one whose cause is known.
            let is_unread = !run.fully_read && run.last_crash().is_none() && !end.is_oom_kill();
            if is_unread && (!exits.is_empty() || faults[..index].iter().any(|(older, _)| older.fully_read)) {
                continue;
            }
            let cause = ExitCause::of(target, crashes, run, end);
            if let Some(newer) = exits.iter_mut().find(|newer| newer.cause.is_same(&cause)) {
                newer.times.push(end.finished);
                continue;
            }
            let outcome = if exits.is_empty() || target.is_deleted() { outcome } else { Outcome::CameBack };
            let is_over = is_over(target, container, outcome) || !exits.is_empty();
            exits.push(Self { cause, run, end, outcome, is_over, times: vec![end.finished], latest: None });
        }
        if let Some(latest) = exits.first_mut() {
            let looping_since = if outcome == Outcome::Looping { loop_start(pod, container, &ends) } else { None };
            latest.latest =
                Some(ExitFacts { outcome, code: latest.end.exit_code, finished: latest.end.finished, looping_since });
            latest.times.extend(ends.last().map(|(_, end)| end.finished));
        }
        exits
    }

    /// A job is expected to be between tries now and then.
    pub fn is_down(&self, workload: &Workload) -> bool {
        self.outcome == Outcome::Looping || self.outcome == Outcome::Down && !workload.is_job()
    }
}

fn is_over(target: &FindingTarget<'_>, container: &Container, outcome: Outcome) -> bool {
    match outcome {
        Outcome::Looping | Outcome::Down => false,
        Outcome::CameBack => target.cluster.is_well_again(container),
        Outcome::Failed => target.was_retried_well(),
        Outcome::Deleted if target.workload.is_job() => target.was_retried_well(),
        Outcome::Deleted => target.cluster.is_workload_well(&target.workload.object_for(target.object)),
    }
}

fn outcome(target: &FindingTarget<'_>, pod: &Pod, container: &Container, ends: &[Ended<'_>]) -> Outcome {
    if target.is_deleted() || pod.deletion.is_some() {
        return Outcome::Deleted;
    }
    let cluster = target.cluster;
    match &container.state {
        State::Terminated(_) if pod.has_failed() => Outcome::Failed,
        State::Terminated(end) if !end.is_failure() && container.role == Role::Init => Outcome::CameBack,
        State::Running { started, .. } if cluster.age(*started) >= cluster.thresholds.loop_cleared_after => {
            Outcome::CameBack
        }
        State::Running { .. } if cluster.is_well_again(container) => Outcome::CameBack,
        _ if loops(cluster, container, ends) => Outcome::Looping,
        State::Running { .. } => Outcome::CameBack,
        // It is waiting for something else now, which has a rule of its own.
        State::Waiting { .. } if !is_backing_off(container) => Outcome::CameBack,
        _ => Outcome::Down,
    }
}

fn loops(cluster: &ClusterContext<'_>, container: &Container, ends: &[Ended<'_>]) -> bool {
    let Thresholds { loop_exits, loop_window, .. } = *cluster.thresholds;
    let recent = ends.iter().filter(|(_, end)| !end.is_lost() && cluster.is_within(end.finished, loop_window)).count();
    if recent >= loop_exits as usize {
        return true;
    }
    if let State::Running { started, .. } = container.state
        && container.ready
        && cluster.age(started) >= cluster.thresholds.recovered_after
    {
        return false;
    }
    // The status shows only the last exit, but a short run implies another one just before it.
    let ran_briefly =
        ends.last().and_then(|(_, end)| end.run_time()).is_some_and(|ran| ran + LONGEST_BACK_OFF <= loop_window);
    let exits = container.restarts + u32::from(container.running_instance().is_none());
    exits >= loop_exits && (recent > 0 && ran_briefly || is_backing_off(container))
}

fn is_backing_off(container: &Container) -> bool {
    container.waiting().is_some_and(|(reason, _)| reason == "CrashLoopBackOff")
}

/// Each exit that was not seen is taken to have had the longest back-off.
fn loop_start(pod: &Pod, container: &Container, ends: &[Ended<'_>]) -> Option<Time> {
    let (_, oldest) = ends.first()?;
    let unseen = i32::try_from((container.restarts as usize).checked_sub(ends.len())?).ok()?;
    let earlier = (LONGEST_BACK_OFF + oldest.run_time()?).checked_mul(unseen)?;
    oldest.finished?.checked_sub_signed(earlier).max(pod.created)
}
