//! Why one run of a container ended. Each cause is reported by its own rule.

use chrono::TimeDelta;

use super::{
    crashes::{CrashGroup, DYING_TIME},
    target::FindingTarget,
};
use crate::{
    analysis::{
        Cause, Level, message,
        signature::{Category, Hit},
    },
    diagnosis::title,
    model::{Event, Termination},
    store::ContainerRun,
    time,
};

/// An error this long before an exit is no longer taken for its cause.
pub const LAST_WORDS: TimeDelta = TimeDelta::minutes(2);
/// An unknown error this much later than a signature is the better suspect.
const LATER_ERROR: TimeDelta = TimeDelta::seconds(5);

/// The surest first.
pub enum ExitCause<'a> {
    OutOfMemory,
    /// With its position among the container's crashes.
    Crash(usize),
    /// With the kubelet's `Killing` event.
    Probe(&'a Event),
    Signature(Hit),
    Unknown,
}

impl<'a> ExitCause<'a> {
    pub fn of(target: &FindingTarget<'a>, crashes: &[CrashGroup<'_>], run: &ContainerRun, end: &Termination) -> Self {
        if end.is_oom_kill() {
            Self::OutOfMemory
        } else if let Some(index) = fatal_crash(crashes, run, end) {
            Self::Crash(index)
        } else if let Some(event) = probe_kill(target, end) {
            Self::Probe(event)
        } else if let Some(hit) = signature(target, run, end) {
            Self::Signature(hit)
        } else {
            Self::Unknown
        }
    }

    pub fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Crash(own), Self::Crash(other)) => own == other,
            (Self::Signature(own), Self::Signature(other)) => own.identity().eq(other.identity()),
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }
}

fn fatal_crash(crashes: &[CrashGroup<'_>], run: &ContainerRun, end: &Termination) -> Option<usize> {
    let (fingerprint, logged) = run.last_crash()?;
    if time::is_apart(logged, end.finished, DYING_TIME) {
        return None;
    }
    crashes
        .iter()
        .position(|group| !group.recovered && group.reports().any(|report| report.crash.fingerprint == fingerprint))
}

fn probe_kill<'a>(target: &FindingTarget<'a>, end: &Termination) -> Option<&'a Event> {
    target.events("Killing").find(|event| {
        let began_after = time::is_apart(end.finished, event.first_seen, TimeDelta::seconds(5));
        // Repeats of an event are reported up to five minutes late, or not at all.
        let ended_before = time::is_apart(event.last_seen, end.started, TimeDelta::minutes(10));
        event.message.contains(" probe") && !began_after && !ended_before
    })
}

fn signature(target: &FindingTarget<'_>, run: &ContainerRun, end: &Termination) -> Option<Hit> {
    // What a process was logging does not say why something else killed it.
    let was_killed = matches!(end.exit_code, 137 | 143) || end.is_lost();
    if !was_killed && let Some(hit) = last_signature(run, end) {
        return Some(hit.clone());
    }
    target.recognise(&end.reason, &end.message, None)
}

fn last_signature<'r>(run: &'r ContainerRun, end: &Termination) -> Option<&'r Hit> {
    let mut newest_first = Vec::new();
    for error in run.last_errors.iter().rev() {
        if let Cause::Signature(hit) = &error.cause
            && !time::is_apart(error.time, end.finished, LAST_WORDS)
        {
            newest_first.push((error.time, hit));
        }
    }
    let &(logged, last) = newest_first.first()?;
    let latest = run.last_errors.last()?;
    let says_more = matches!(latest.cause, Cause::Pattern(_))
        && last.primary().category == Category::General
        && message::level(&latest.line) == Some(Level::Fatal)
        && !title::is_vague(&message::message_of(&latest.line));
    if says_more || time::is_apart(logged, latest.time, LATER_ERROR) {
        return None;
    }
    let explains_last = |hit: &&Hit| {
        hit.primary().category == Category::Bug && hit.covers(last) || last.primary().symptom && hit.primary().shared
    };
    Some(newest_first.into_iter().map(|(_, hit)| hit).find(explains_last).unwrap_or(last))
}
