//! A container that exited when it should not have: once, in a loop, or as an init container.
//! The exit is a symptom, so it goes on the row of its cause wherever one is known.

use chrono::TimeDelta;

use super::{Site, crash, exit_cause};
use crate::{
    model::{Container, Pod, Role, State, Termination, Time},
    text,
    triage::{
        Finding, Severity, Source,
        case::{History, Run},
    },
};

/// The kubelet never waits longer than this before a restart.
const LONGEST_BACK_OFF: TimeDelta = TimeDelta::minutes(5);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Course {
    Looping,
    /// It has exited, and has not been started again yet.
    Down,
    /// It will not be started again.
    Failed,
    CameBack,
    Deleted,
}

pub(super) fn check(site: &Site<'_>, history: &History, findings: &mut Vec<Finding>) {
    let (Some(pod), Some(container)) = (site.pod(), site.status()) else { return };
    // The kubelet ended it, for a reason that another rule reports.
    if pod.has_failed() && !pod.reason.is_empty() {
        return;
    }
    let must_stay_up = container.role == Role::Sidecar || container.role == Role::Regular && pod.always_restarts;
    let ends: Vec<_> = history
        .runs
        .iter()
        .filter_map(|run| Some((run, run.end.as_ref()?)))
        .filter(|(_, end)| end.is_failure() || must_stay_up)
        .collect();
    let course = course(site, container, &ends);
    let is_fault = |end: &Termination| end.is_failure() || course == Course::Looping;

    let mut explained: Vec<String> = Vec::new();
    for (index, (run, end)) in ends.iter().enumerate().rev().filter(|(_, (_, end))| is_fault(end)) {
        // An exit whose log has not been read must not displace one whose cause is known.
        let older_is_read = ends[..index].iter().any(|(older, end)| older.fully_read && is_fault(end));
        let is_unread = !run.fully_read && run.last_crash().is_none() && !end.is_oom_kill();
        if is_unread && (older_is_read || !explained.is_empty()) {
            continue;
        }
        let position = exit_cause::find(site, run, end, findings);
        let finding = &mut findings[position];
        finding.seen(end.finished);
        if explained.contains(&finding.id) {
            continue;
        }
        let is_latest = explained.is_empty();
        explained.push(finding.id.clone());
        escalate(
            site,
            container,
            finding,
            run,
            end,
            if is_latest || site.is_deleted() { course } else { Course::CameBack },
        );
        if is_latest {
            finding.seen(ends.last().and_then(|(_, end)| end.finished));
            finding.looping_since = loop_start(pod, container, &ends).filter(|_| course == Course::Looping);
            fold_last_errors(findings, position, run, end, course);
        }
    }
}

/// The status tells of the last exit only. Each of the others is taken to have had the longest back-off.
fn loop_start(pod: &Pod, container: &Container, ends: &[(&Run, &Termination)]) -> Option<Time> {
    let (_, oldest) = ends.first()?;
    let unseen = i32::try_from((container.restarts as usize).checked_sub(ends.len())?).ok()?;
    let earlier = (LONGEST_BACK_OFF + oldest.run_time()?).checked_mul(unseen)?;
    oldest.finished?.checked_sub_signed(earlier).max(pod.created)
}

fn course(site: &Site<'_>, container: &Container, ends: &[(&Run, &Termination)]) -> Course {
    let (world, thresholds) = (site.world, site.world.thresholds);
    let running_for = match &container.state {
        _ if site.is_deleted() || site.pod().is_some_and(|pod| pod.deletion.is_some()) => return Course::Deleted,
        State::Terminated(_) if site.pod().is_some_and(Pod::has_failed) => return Course::Failed,
        State::Terminated(end) if !end.is_failure() && container.role == Role::Init => return Course::CameBack,
        State::Running { started, .. } => Some(world.age(*started)),
        _ => None,
    };
    let recent =
        ends.iter().filter(|(_, end)| !end.is_lost() && world.is_within(end.finished, thresholds.loop_window)).count();
    // The status shows only the last exit, but a short run implies another one just before it.
    let exits = container.restarts + u32::from(running_for.is_none());
    let ran_briefly = ends
        .last()
        .and_then(|(_, end)| end.run_time())
        .is_some_and(|ran| ran + LONGEST_BACK_OFF <= thresholds.loop_window);
    let is_backing_off = container.waiting().is_some_and(|(reason, _)| reason == "CrashLoopBackOff");
    let loops = recent >= thresholds.loop_exits as usize
        || (recent > 0 && ran_briefly || is_backing_off) && exits >= thresholds.loop_exits;
    match running_for {
        Some(running_for) if loops && running_for < thresholds.loop_cleared_after => Course::Looping,
        Some(_) => Course::CameBack,
        None if loops => Course::Looping,
        // It is waiting for something else now, which has a rule of its own.
        None if container.waiting().is_some() && !is_backing_off => Course::CameBack,
        None => Course::Down,
    }
}

fn escalate(
    site: &Site<'_>,
    container: &Container,
    finding: &mut Finding,
    run: &Run,
    end: &Termination,
    course: Course,
) {
    let (world, thresholds) = (site.world, site.world.thresholds);
    let severity = match course {
        Course::Looping | Course::Down if !site.workload.is_job() || course == Course::Looping => Severity::Critical,
        _ if end.is_lost()
            || course == Course::Failed && site.has_succeeded_since(site.pod().and_then(|pod| pod.created)) =>
        {
            Severity::Info
        }
        Course::Deleted if finding.crash.is_none() && !end.is_oom_kill() => {
            Severity::warning_if(world.is_within(end.finished, thresholds.silent_after))
        }
        _ => Severity::warning_if(world.is_within(end.finished, thresholds.crash_window)),
    };
    finding.severity = if course == Course::Failed { severity } else { finding.severity.max(severity) };
    finding.subjects[0].instance = Some(run.instance.clone());
    let loop_id = exit_cause::unknown_id(site);
    if finding.id != loop_id && !finding.aliases.contains(&loop_id) {
        finding.aliases.push(loop_id);
    }

    let exit = format!("{} ({})", end.summary(), end.meaning());
    let restarts = text::counted(container.restarts as usize, "restart");
    finding.explain(&match course {
        Course::Looping => format!("It keeps exiting, last with {exit}, and has had {restarts}."),
        Course::Down => format!("It ended with {exit} and has not started again yet."),
        Course::Failed => format!("It ended with {exit} and will not be started again."),
        Course::CameBack => format!("It ended with {exit} and was started again."),
        Course::Deleted => format!("It ended with {exit}. The pod has since been deleted; its evidence is kept."),
    });
    if container.role == Role::Init && matches!(course, Course::Looping | Course::Down) {
        finding.explain("The pod cannot start until this init container succeeds.");
    }
    let prefix = match course {
        Course::Looping => {
            finding.count = container.restarts.max(1).into();
            "crash loop: "
        }
        Course::Down | Course::Failed if container.role == Role::Init => "init failed: ",
        Course::Failed if site.workload.is_job() => "job failed: ",
        Course::CameBack if finding.crash.is_none() && finding.hit.is_some() && !end.is_oom_kill() => "restarted: ",
        _ => "",
    };
    finding.title.insert_str(0, prefix);
    let reason =
        [end.reason.as_str(), &end.message].into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": ");
    finding.quote(
        Source::Status,
        end.finished,
        format!("container {}: {}, {restarts}. {reason}", container.name, end.summary()).trim_end(),
    );
    let others = std::mem::take(&mut finding.next);
    site.suggest_logs(finding, &run.instance);
    crate::triage::finding::extend_unique(&mut finding.next, others);
    site.suggest_describe(finding);
}

/// The errors that a run logged on its way down are evidence of its exit, not more rows.
fn fold_last_errors(findings: &mut Vec<Finding>, position: usize, run: &Run, end: &Termination, course: Course) {
    let mut cause = findings.remove(position);
    let led_up_to_it = |other: &Finding| {
        let in_this_run = other.subjects[0].instance.as_ref() == Some(&run.instance);
        let just_before =
            other.last_seen.zip(end.finished).is_none_or(|(seen, finished)| finished - seen <= crash::DYING_TIME * 3);
        let is_error = other.crash.is_none() && !other.is_noise() && other.common_id.is_some();
        is_error
            && (cause.crash.is_none() || other.hit.is_none())
            && (course == Course::Looping || in_this_run && just_before)
    };
    let symptoms: Vec<_> = findings.extract_if(.., |other| led_up_to_it(other)).collect();
    for symptom in symptoms {
        if symptom.hit.is_some() && !cause.signatures.contains(&symptom.signatures[0]) {
            cause.explain(&format!("It also logged: {}.", symptom.title));
        }
        cause.absorb(symptom);
    }
    findings.insert(0, cause);
}
