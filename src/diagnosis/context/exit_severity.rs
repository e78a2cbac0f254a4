//! How loud an exit is. Real clusters restart containers all day, so one that is orderly and over is only info.

use super::{crashes::CrashGroup, exit_cause::ExitCause, exits::Exit, recovery::LONG_RUN, target::FindingTarget};
use crate::{
    analysis::signature::{Category, Hit},
    diagnosis::finding::{Outcome, Severity},
    thresholds::Thresholds,
};

/// With this many restarts, and the last after a short run, a container keeps exiting.
const MANY_RESTARTS: u32 = 3;

pub fn of(target: &FindingTarget<'_>, crashes: &[CrashGroup<'_>], exit: &Exit<'_>) -> Severity {
    let cluster = target.cluster;
    let Thresholds { recovered_after, silent_after, crash_window, .. } = *cluster.thresholds;
    let is_defect = is_defect(target, crashes, exit);
    if exit.is_down(&target.workload) {
        let is_restarting = exit.outcome == Outcome::Down && cluster.is_in_grace(exit.end.finished, recovered_after);
        return if is_restarting && !is_defect { Severity::Info } else { Severity::Critical };
    }
    let is_loud = match exit.outcome {
        _ if exit.end.is_lost() => false,
        Outcome::Failed => !exit.is_over,
        _ if is_defect => true,
        _ if exit.is_over => false,
        Outcome::CameBack => matches!(exit.cause, ExitCause::Probe(_)) || keeps_exiting(target, exit),
        Outcome::Deleted => cluster.is_within(exit.end.finished, silent_after),
        Outcome::Looping | Outcome::Down => true,
    };
    Severity::warning_if(is_loud && cluster.is_within(exit.end.finished, crash_window))
}

/// The program did not choose to exit, and a restart mends nothing.
fn is_defect(target: &FindingTarget<'_>, crashes: &[CrashGroup<'_>], exit: &Exit<'_>) -> bool {
    let is_named_bug = |hit: &Hit| hit.primary().category == Category::Bug;
    match &exit.cause {
        ExitCause::Crash(index) => {
            let report = &crashes[*index].best;
            !report.crash.is_orderly || report.hit.as_ref().is_some_and(is_named_bug)
        }
        ExitCause::OutOfMemory => !(exit.is_over && has_new_limit(target)),
        ExitCause::Signature(hit) => is_named_bug(hit),
        ExitCause::Probe(_) => false,
        // SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE and SIGSEGV.
        ExitCause::Unknown => matches!(exit.end.exit_code, 132..=136 | 139),
    }
}

/// Its pod has been replaced by one with another memory limit.
fn has_new_limit(target: &FindingTarget<'_>) -> bool {
    let (Some(pod), Some(killed)) = (target.pod(), target.status()) else { return false };
    let newest = target.workload_pods().max_by_key(|other| other.created).filter(|newest| newest.id != pod.id);
    newest.and_then(|newest| newest.container(&killed.name)).is_some_and(|new| new.memory_limit != killed.memory_limit)
}

fn keeps_exiting(target: &FindingTarget<'_>, exit: &Exit<'_>) -> bool {
    target.status().is_some_and(|container| container.restarts >= MANY_RESTARTS)
        && exit.end.run_time().is_none_or(|ran| ran <= LONG_RUN)
        && target.cluster.installation_at(exit.end.finished, &target.object.namespace).is_none()
}
