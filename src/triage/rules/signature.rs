//! A known failure, or known noise, in a log or an event.

use super::{Site, World, crash};
use crate::{
    analysis::{
        Cause,
        signature::{Category, Hit},
    },
    triage::{
        Finding, Severity,
        case::History,
        finding::make_id,
        tally::{self, Tally},
    },
};

pub(super) fn in_log(site: &Site<'_>, history: &History) -> Vec<Finding> {
    history.tallies.iter().filter_map(|tally| from_tally(site, history, tally)).collect()
}

pub(super) fn id(site: &Site<'_>, hit: &Hit) -> String {
    let signature = hit.primary();
    if signature.shared || signature.kind == Category::Noise {
        make_id(&signature.id, hit.identity())
    } else {
        site.id(&signature.id, hit.identity())
    }
}

pub(super) fn describe(site: &Site<'_>, hit: &Hit, is_frequent: bool) -> Finding {
    let severity = Severity::warning_if(is_frequent && hit.primary().kind != Category::Noise);
    let common_id = Some(make_id(&hit.primary().id, hit.identity()));
    let mut finding = Finding { id: id(site, hit), common_id, ..site.finding("signature", severity, hit.title()) };
    site.annotate(&mut finding, hit);
    finding
}

fn from_tally(site: &Site<'_>, history: &History, tally: &Tally) -> Option<Finding> {
    let Cause::Signature(hit) = &tally.last.cause else { return None };
    let is_frequent =
        tally.frequent_at.is_some() && site.world.is_within(tally.frequent_at, site.world.thresholds.silent_after);
    let mut finding = Finding { count: tally.count, ..describe(site, hit, is_frequent) };
    finding.subjects[0].instance = Some(tally.instance.clone());
    finding.seen(tally.first_time);
    finding.seen(tally.last.time);
    finding.quote(crash::log_source(history, &tally.instance), tally.last.time, &tally.last.line);
    site.suggest_logs(&mut finding, &tally.instance);
    Some(finding)
}

/// A match that a crash or a named bug in the same container already accounts for is its evidence.
pub(super) fn fold_covered(findings: &mut Vec<Finding>) {
    let covers = |cause: &Finding, symptom: &Finding| {
        let by_signature =
            cause.hit.as_ref().zip(symptom.hit.as_ref()).is_some_and(|(cause, symptom)| cause.covers(symptom));
        let by_line = cause.crash.is_some()
            && symptom.evidence.iter().any(|quote| cause.evidence.iter().any(|own| own.text == quote.text));
        symptom.crash.is_none() && cause.severity >= symptom.severity && (by_signature || by_line)
    };
    let mut index = 0;
    while index < findings.len() {
        match (0..findings.len()).find(|&cause| cause != index && covers(&findings[cause], &findings[index])) {
            Some(cause) => {
                let symptom = findings.remove(index);
                findings[cause - usize::from(cause > index)].absorb(symptom);
            }
            None => index += 1,
        }
    }
}

/// Warnings about objects that no other rule has spoken of.
pub(super) fn in_events(world: &World<'_>, known: &[Finding]) -> Vec<Finding> {
    let loud = known.iter().filter(|finding| finding.severity > Severity::Info);
    let explained: std::collections::HashSet<_> =
        loud.flat_map(|finding| &finding.subjects).map(|subject| subject.object.by_name()).collect();
    let mut events: Vec<_> = world.events.warnings().filter_map(|(event, hit)| Some((event, hit?))).collect();
    events.sort_by_key(|(event, _)| &event.id);
    let mut findings = Vec::new();
    for (event, hit) in events {
        let object = &event.about.object;
        let case = world.cases.get(object);
        // A pod that is not known is outside the label selector, or long gone.
        if explained.contains(&object.by_name())
            || world.resources.complaint(object).is_some()
            || !world.in_scope(object)
            || object.is_pod() && case.is_none()
        {
            continue;
        }
        let workload = case.and_then(|case| case.pod.as_ref()).map_or(&event.workload, |pod| &pod.workload).clone();
        let site = Site { case, container: event.container.clone(), ..world.site(object, workload) };
        let (needed, window) = tally::rate_that_matters(&Cause::Signature(hit.clone()), world.thresholds);
        let span = event.last_seen.zip(event.first_seen).map_or(0, |(last, first)| (last - first).num_seconds());
        let often = event.count >= needed && i64::from(event.count) * window.num_seconds() >= i64::from(needed) * span;
        // A pod that is well has got over it, and a controller's failure to create is judged by its own rule.
        let is_over =
            event.reason == "FailedCreate" || site.is_deleted() || site.pod().is_some_and(crate::model::Pod::is_well);
        let mut finding =
            describe(&site, hit, often && !is_over && world.is_within(event.last_seen, world.thresholds.silent_after));
        site.cite_event(&mut finding, event);
        findings.push(finding);
    }
    findings
}
