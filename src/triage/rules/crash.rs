//! A crash in a log. One bug is one finding, whichever pod, run or build it shows in.

use chrono::TimeDelta;

use super::Site;
use crate::{
    analysis::{
        Cause,
        crash::{Crash, Language},
    },
    triage::{Finding, Severity, Source, case::History, tally::Tally},
};

/// The kubelet can take this long to report an exit.
const STATUS_LAG: TimeDelta = TimeDelta::seconds(15);
/// A process that is still there this long after a crash was not ended by it.
pub(super) const DYING_TIME: TimeDelta = TimeDelta::seconds(60);

pub(super) fn id(fingerprint: u64) -> String {
    format!("crash-{:012x}", fingerprint >> 16)
}

pub(super) fn check(site: &Site<'_>, history: &History) -> Vec<Finding> {
    let unsettled = history.runs.iter().flat_map(|run| {
        run.unsettled.iter().map(|sighting| Tally::new(sighting.clone(), &run.instance, site.world.thresholds))
    });
    let unsettled: Vec<_> = unsettled.collect();
    let mut sightings: Vec<_> =
        history.tallies.iter().chain(&unsettled).filter_map(|tally| describe(site, history, tally)).collect();
    // A headline whose frames were cut off is the same bug as one that has them.
    sightings.sort_by_key(|finding| {
        (
            finding.crash.as_ref().map(|crash| (crash.culprit.is_none(), crash.frames().is_empty())),
            std::cmp::Reverse(finding.last_seen),
        )
    });
    let mut findings: Vec<Finding> = Vec::new();
    for sighting in sightings {
        let is_retold = |crash: &Crash, known: &Crash| crash.culprit.is_none() && crash.has_message_of(known);
        let same = |known: &&mut Finding| {
            known.id == sighting.id
                || sighting
                    .crash
                    .as_ref()
                    .zip(known.crash.as_ref())
                    .is_some_and(|(crash, known)| is_retold(crash, known))
        };
        match findings.iter_mut().find(same) {
            Some(known) => {
                known.count += sighting.count;
                known.recovered &= sighting.recovered;
                known.severity = known.severity.max(sighting.severity);
                known.seen(sighting.first_seen);
                known.seen(sighting.last_seen);
                known.absorb(sighting);
            }
            None => findings.push(sighting),
        }
    }
    findings
}

fn describe(site: &Site<'_>, history: &History, tally: &Tally) -> Option<Finding> {
    let Cause::Crash(crash, hit) = &tally.last.cause else { return None };
    let recovered = was_survived(site, history, tally, crash);
    // These two print a caught exception just as they print a fatal one.
    if recovered && matches!(crash.language, Language::Python | Language::Java) {
        return None;
    }
    let message = crash.message.strip_prefix("runtime error: ").unwrap_or(&crash.message);
    let message = crate::text::shorten(message, 120);
    let mut title =
        crash.culprit().map_or_else(|| message.clone(), |culprit| format!("{message} in {}", culprit.short_name()));
    if recovered {
        title.push_str(" (recovered)");
    }
    let severity = Severity::warning_if(site.world.is_within(tally.last.time, site.world.thresholds.crash_window));
    let mut finding = Finding {
        id: id(crash.fingerprint),
        count: tally.count,
        recovered,
        crash: Some(crash.clone()),
        ..site.finding("crash", severity, title)
    };
    finding.subjects[0].instance = Some(tally.instance.clone());
    finding.seen(tally.first_time);
    finding.seen(tally.last.time);

    site.suggest_logs(&mut finding, &tally.instance);
    if let Some(hit) = hit {
        site.annotate(&mut finding, hit);
    }
    let outcome = if recovered { "The process survived a crash" } else { "It crashed" };
    finding.explain(&match crash.culprit() {
        Some(culprit) if culprit.location.is_empty() => format!("{outcome} in {}.", culprit.short_name()),
        Some(culprit) => format!(
            "{outcome} in {}, at {}.",
            culprit.short_name(),
            culprit.location.rsplit('/').next().unwrap_or_default()
        ),
        None => format!("{outcome}, and the log does not show in which of its own functions."),
    });

    let source = log_source(history, &tally.instance);
    finding.quote(source, tally.last.time, &tally.last.line);
    if let Some(culprit) = crash.culprit() {
        finding.quote(source, tally.last.time, format!("{} {}", culprit.function, culprit.location).trim());
    }
    Some(finding)
}

pub(super) fn log_source(history: &History, instance: &str) -> Source {
    if history.run(instance).is_some_and(|run| run.end.is_some()) { Source::PreviousLog } else { Source::Log }
}

/// Container status overrules the text where it has something to say.
fn was_survived(site: &Site<'_>, history: &History, tally: &Tally, crash: &Crash) -> bool {
    let end = history.run(&tally.instance).and_then(|run| run.end.as_ref());
    let is_running = site.status().and_then(|container| container.running_instance()) == Some(&tally.instance);
    match (end, tally.last.time) {
        (Some(end), Some(time)) => match end.finished.map(|finished| finished - time) {
            Some(lived) if lived > DYING_TIME => true,
            // Go exits with 2 on a panic, so the handler that logged this one did not keep it.
            Some(lived) if lived <= TimeDelta::seconds(2) && end.exit_code == 2 => false,
            _ => crash.recovered,
        },
        (None, Some(time)) if is_running && site.is_watched() && site.world.now - time > STATUS_LAG => true,
        _ => crash.recovered,
    }
}
