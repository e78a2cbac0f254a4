//! Runs the rules, and boils what they say down to one row for each cause.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use chrono::TimeDelta;

use super::{
    Finding, Severity, Upgrade,
    rules::{self, World},
};

/// This many workloads that begin to fail in one way within `AT_ONCE` share a cause.
const MANY_WORKLOADS: usize = 4;
const AT_ONCE: TimeDelta = TimeDelta::minutes(5);
const CHRONIC_AFTER: TimeDelta = TimeDelta::hours(1);

/// There is one world for each cluster.
pub fn judge(worlds: &[World<'_>], mutes: &BTreeSet<String>) -> (Vec<Finding>, Vec<Upgrade>) {
    let (mut sightings, mut chains) = (Vec::new(), Vec::new());
    for world in worlds {
        let mut own = rules::run(world);
        chains.extend(rules::upgrade::assess(world, &mut own));
        sightings.extend(own);
    }
    let mut findings = merge_outbreaks(merge_by_id(sightings));
    for finding in &mut findings {
        if let Some(world) = worlds
            .iter()
            .find(|world| finding.subjects.first().is_some_and(|subject| subject.object.cluster == *world.cluster))
        {
            finding.chronic |= !world.is_within(finding.onset(), CHRONIC_AFTER);
            rules::image_change::annotate(world, finding);
        }
        finding.muted = mutes.iter().any(|mute| silences(mute, finding));
        if finding.muted {
            finding.severity = Severity::Info;
        }
        finding.evidence.sort_by_key(|evidence| evidence.time);
    }
    chains.sort_by_key(Upgrade::rank);
    for chain in &mut chains {
        name_blockers(chain, &mut findings);
    }
    sort(&mut findings);
    (findings, chains)
}

pub fn sort(findings: &mut [Finding]) {
    findings.sort_by_cached_key(|finding| {
        (Reverse(finding.severity), finding.is_noise(), finding.chronic, finding.place(), finding.id.clone())
    });
}

/// A finding may have a new id since the chain was laid out.
fn name_blockers(chain: &mut Upgrade, findings: &mut [Finding]) {
    const HOLDS_UP: &str = "It holds up the upgrade of";
    for id in std::mem::take(&mut chain.blocked_by) {
        let position = findings
            .iter()
            .position(|finding| finding.id == id)
            .or_else(|| findings.iter().position(|finding| finding.answers_to(&id)));
        let Some(finding) = position.map(|position| &mut findings[position]) else { continue };
        if !finding.explanation.contains(HOLDS_UP) {
            finding.explain(&format!("{}.", format!("{HOLDS_UP} {} {}", chain.name, chain.versions()).trim_end()));
        }
        super::finding::extend_unique(&mut chain.blocked_by, [finding.id.clone()]);
    }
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
