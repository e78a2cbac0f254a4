//! Runs the rules, and boils what they say down to one row for each cause.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use chrono::TimeDelta;

use super::{
    Finding, Severity,
    rules::{self, World},
};

/// This many workloads that begin to fail in one way within `AT_ONCE` share a cause.
const MANY_WORKLOADS: usize = 4;
const AT_ONCE: TimeDelta = TimeDelta::minutes(5);
const CHRONIC_AFTER: TimeDelta = TimeDelta::hours(1);

pub fn findings(world: &World<'_>, mutes: &BTreeSet<String>) -> Vec<Finding> {
    let mut findings = merge_outbreaks(merge_by_id(rules::run(world)));
    for finding in &mut findings {
        finding.chronic |= !world.is_within(finding.first_seen, CHRONIC_AFTER);
        finding.muted = mutes.iter().any(|mute| silences(mute, finding));
        if finding.muted {
            finding.severity = Severity::Info;
        }
        finding.evidence.sort_by_key(|evidence| evidence.time);
    }
    findings.sort_by_cached_key(|finding| {
        (Reverse(finding.severity), finding.is_noise(), finding.chronic, finding.place(), finding.id.clone())
    });
    findings
}

/// A mute names a finding, or the signature that one rests on.
pub fn silences(mute: &str, finding: &Finding) -> bool {
    finding.answers_to(mute) || finding.hit.as_ref().is_some_and(|hit| hit.includes(mute))
}

fn merge_by_id(sightings: Vec<Finding>) -> Vec<Finding> {
    let mut by_id = BTreeMap::<String, Finding>::new();
    for sighting in sightings {
        match by_id.get_mut(&sighting.id) {
            Some(finding) => finding.merge(sighting),
            None => drop(by_id.insert(sighting.id.clone(), sighting)),
        }
    }
    by_id.into_values().collect()
}

fn merge_outbreaks(findings: Vec<Finding>) -> Vec<Finding> {
    let mut by_cause = BTreeMap::<Option<String>, Vec<Finding>>::new();
    for finding in findings {
        by_cause.entry(finding.common_id.clone()).or_default().push(finding);
    }
    let mut merged = by_cause.remove(&None).unwrap_or_default();
    for (common_id, alike) in by_cause {
        let together = |onset: &Finding, other: &Finding| match (onset.first_seen, other.first_seen) {
            (Some(onset), Some(other)) => (TimeDelta::zero()..=AT_ONCE).contains(&(other - onset)),
            (onset, other) => onset == other,
        };
        let size = |onset: &Finding| alike.iter().filter(|other| together(onset, other)).count();
        let Some(onset) =
            alike.iter().max_by_key(|onset| size(onset)).filter(|onset| size(onset) >= MANY_WORKLOADS).cloned()
        else {
            merged.extend(alike);
            continue;
        };
        let (outbreak, apart): (Vec<_>, Vec<_>) = alike.into_iter().partition(|other| together(&onset, other));
        let workloads = outbreak.len();
        merged.extend(apart);
        merged.extend(outbreak.into_iter().reduce(|mut all, next| {
            all.merge(next);
            all
        }).map(|mut all| {
            all.aliases.push(std::mem::replace(&mut all.id, common_id.unwrap_or_default()));
            all.explain(&format!("{workloads} workloads began to report it at about the same time, so they probably share the cause."));
            all
        }));
    }
    merged
}
