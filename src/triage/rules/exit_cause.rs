//! Why one run of a container ended: the surest explanation first, its last words last.

use chrono::TimeDelta;

use super::{Site, crash, oom_kill, probes, signature, world};
use crate::{
    analysis::{
        Cause, LogMatch, message,
        signature::{Category, Hit},
    },
    model::Termination,
    triage::{Finding, Severity, Source, case::Run},
};

/// A signature this long before an exit is no longer taken for its cause.
const LAST_WORDS: TimeDelta = TimeDelta::minutes(2);
/// An unknown error this much later than a signature is the better suspect.
const AFTERTHOUGHT: TimeDelta = TimeDelta::seconds(5);

/// The position in `findings` of the cause, which is added if it is not among them.
pub(super) fn find(site: &Site<'_>, run: &Run, end: &Termination, findings: &mut Vec<Finding>) -> usize {
    let fatal = run
        .last_crash()
        .filter(|(_, time)| time.zip(end.finished).is_none_or(|(time, finished)| finished - time <= crash::DYING_TIME));
    let crash = fatal.and_then(|(key, _)| {
        findings.iter().position(|finding| finding.answers_to(&crash::id(key)) && !finding.recovered)
    });
    if let Some(position) = crash.filter(|_| !end.is_oom_kill()) {
        return position;
    }
    let cause = oom_kill::check(site, end)
        .or_else(|| probes::kill(site, end))
        .or_else(|| from_signature(site, run, end))
        .unwrap_or_else(|| unknown(site, run, end));
    findings
        .iter()
        .position(|finding| finding.id == cause.id || cause.hit.is_some() && finding.answers_to(&cause.id))
        .unwrap_or_else(|| {
            findings.push(cause);
            findings.len() - 1
        })
}

pub(super) fn unknown_id(site: &Site<'_>) -> String {
    site.id("crash-loop", ["crash-loop"])
}

fn from_signature(site: &Site<'_>, run: &Run, end: &Termination) -> Option<Finding> {
    let was_killed = matches!(end.exit_code, 137 | 143) || end.is_lost();
    let logged = last_signature(run, end).filter(|_| !was_killed).cloned();
    let hit = logged.or_else(|| site.recognise(&end.reason, &end.message, None))?;
    Some(signature::describe(site, &hit, false))
}

fn last_signature<'r>(run: &'r Run, end: &Termination) -> Option<&'r Hit> {
    let close = |sighting: &LogMatch, later: Option<crate::model::Time>, limit| {
        sighting.time.zip(later).is_none_or(|(time, later)| later - time <= limit)
    };
    let hits = || {
        run.last_errors.iter().rev().filter(|sighting| close(sighting, end.finished, LAST_WORDS)).filter_map(
            |sighting| match &sighting.cause {
                Cause::Signature(hit) => Some((sighting, hit)),
                _ => None,
            },
        )
    };
    let (sighting, last) = hits().next()?;
    if !close(sighting, run.last_errors.last()?.time, AFTERTHOUGHT) {
        return None;
    }
    let behind_it = |hit: &&Hit| {
        hit.primary().kind == Category::Bug && hit.covers(last) || last.primary().symptom && hit.primary().shared
    };
    Some(hits().map(|(_, hit)| hit).find(behind_it).unwrap_or(last))
}

fn unknown(site: &Site<'_>, run: &Run, end: &Termination) -> Finding {
    let is_last_word = |time: Option<crate::model::Time>| {
        time.zip(end.finished).is_none_or(|(time, finished)| finished - time <= LAST_WORDS)
    };
    let error = run.last_errors.last().filter(|error| is_last_word(error.time)).map(|error| (error.time, &error.line));
    let words = error.or(run.last_record.as_ref().map(|(time, line)| (*time, line)));
    let exit = format!("exit {}", end.exit_code);
    let was_killed = end.exit_code > 128 && end.exit_code != 255 || end.is_lost();
    let (title, explanation) = match words {
        _ if was_killed => {
            (format!("{exit}, {}", end.meaning()), "Nothing that was read says what ended it.".to_owned())
        }
        Some((_, line)) if error.is_some() => (
            format!("{exit}: {}", world::gist(&message::message_of(line))),
            "No signature knows its last error, which is the likely cause.".to_owned(),
        ),
        _ if !end.message.is_empty() => (
            format!("{exit}: {}", world::gist(innermost(&end.message))),
            "This is the reason in its status.".to_owned(),
        ),
        Some((_, line)) => (
            format!("{exit}, last line: {}", world::gist(&message::message_of(line))),
            "It logged no error, so its last line may have nothing to do with it.".to_owned(),
        ),
        None => silent(site, run, end),
    };
    let mut finding =
        Finding { id: unknown_id(site), explanation, ..site.finding("crash-loop", Severity::Info, title) };
    if let Some((time, line)) = words {
        finding.quote(Source::PreviousLog, time, line);
    } else if dies_at_once(end) {
        site.suggest(&mut finding, "oc get nodes -L kubernetes.io/arch");
        site.suggest(&mut finding, "oc image info {image}");
    }
    finding
}

/// The runtime wraps its reason for not starting a container in five of its own.
fn innermost(message: &str) -> &str {
    message
        .find("exec: ")
        .or_else(|| message.find("error mounting"))
        .map_or(message, |at| &message[at..])
        .trim_end_matches(": unknown")
}

fn silent(site: &Site<'_>, run: &Run, end: &Termination) -> (String, String) {
    let (log, mut explanation) = if run.fully_read {
        ("with an empty log", "It logged nothing.".to_owned())
    } else {
        ("log not read", "Its log has not been read, so the cause is not known.".to_owned())
    };
    if dies_at_once(end) {
        let node = site
            .pod()
            .and_then(|pod| site.world.node_of(pod))
            .map(|history| &history.node.architecture)
            .filter(|name| !name.is_empty());
        explanation += " It ends in the second that it starts. One guess is an image built for another CPU";
        explanation +=
            &node.map_or_else(|| ".".to_owned(), |architecture| format!(" than this node's {architecture}."));
    }
    (format!("{}, {log}", end.summary()), explanation)
}

fn dies_at_once(end: &Termination) -> bool {
    matches!(end.exit_code, 1 | 255) && end.run_time().is_some_and(|ran| ran <= TimeDelta::zero())
}
