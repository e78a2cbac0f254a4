//! Folds each symptom under its cause. This is the only place that decides what a link does to severity and mutes.
//!
//! - Every finding ends up as a root, or under exactly one.
//! - A symptom that began before its cause, or before any cause above that one, is not linked.
//! - A cycle is broken at the finding that began first.
//! - A root is as severe as the worst unmuted finding that is broken in its tree. One that is expected, or only
//!   repeats its cause, does not raise it.
//! - Muting a symptom leaves its root unmuted.
//! - A tree is left out unless it has a finding that stands alone, or a slight one that has a cause.
//! - A root that is reported only for its symptoms is muted when they all are.
//! - The symptoms of a muted root become roots, except those that only repeat it.

use std::collections::VecDeque;

use chrono::TimeDelta;

use super::{
    finding::{CausedBy, FaultState, Finding, Severity, Source, Standing},
    link::{Effect, Link},
    mutes::Mutes,
};
use crate::model::Time;

/// A node is seen to be down some time after it stops working, and a drain comes before a reboot.
const ONSET_SLACK: TimeDelta = TimeDelta::minutes(10);

/// Returns the roots, each with its tree of symptoms.
pub fn fold(mut findings: Vec<Finding>, links: &[Link], mutes: &Mutes) -> Vec<Finding> {
    for finding in &mut findings {
        finding.muted = mutes.covers(finding);
    }
    let causes = choose_causes(&findings, links);
    let mut symptoms = vec![Vec::new(); findings.len()];
    for link in causes.iter().flatten() {
        symptoms[link.cause].push(*link);
    }
    let mut forest =
        Forest { findings: findings.into_iter().map(Some).collect(), symptoms, roots: without_cause(&causes).into() };
    let mut roots = Vec::new();
    while let Some(index) = forest.roots.pop_front() {
        if let Some((mut root, harm)) = forest.take(index, None) {
            if harm > root.severity {
                root.severity = harm;
                root.state = FaultState::Active;
            }
            roots.extend(if_reported(root));
        }
    }
    roots
}

fn if_reported(mut root: Finding) -> Option<Finding> {
    if root.standing == Standing::Always {
        return Some(root);
    }
    let symptoms = root.all_symptoms().into_iter().map(|symptom| symptom.finding);
    let reasons: Vec<_> = symptoms.filter(|symptom| symptom.standing != Standing::IfCause).collect();
    if reasons.is_empty() {
        // One that the user has muted stays, so that it can be unmuted.
        return if root.muted && root.standing == Standing::IfCause { Some(root) } else { None };
    }
    let alone: Vec<_> = reasons.iter().filter(|symptom| symptom.standing == Standing::Always).collect();
    if !alone.is_empty() && alone.iter().all(|symptom| symptom.muted) {
        root.muted = true;
        root.severity = Severity::Info;
    }
    Some(root)
}

/// The positions of the findings that have no cause, whatever is muted.
pub fn roots(findings: &[Finding], links: &[Link]) -> Vec<usize> {
    without_cause(&choose_causes(findings, links))
}

fn without_cause(causes: &[Option<&Link>]) -> Vec<usize> {
    (0..causes.len()).filter(|&index| causes[index].is_none()).collect()
}

/// At most one link for each finding: from an unmuted cause if it has one, then the surest, then the first.
fn choose_causes<'l>(findings: &[Finding], links: &'l [Link]) -> Vec<Option<&'l Link>> {
    let rank = |link: &Link| (findings[link.cause].muted, link.certainty);
    let mut causes: Vec<Option<&Link>> = vec![None; findings.len()];
    for link in links.iter().filter(|link| !began_before(&findings[link.symptom], &findings[link.cause])) {
        if causes[link.symptom].is_none_or(|chosen| rank(link) < rank(chosen)) {
            causes[link.symptom] = Some(link);
        }
    }
    break_cycles(findings, &mut causes);
    unlink_older(findings, &mut causes);
    causes
}

fn began_before(symptom: &Finding, cause: &Finding) -> bool {
    symptom.onset().zip(cause.began).is_some_and(|(symptom, cause)| cause - symptom > ONSET_SLACK)
}

fn break_cycles(findings: &[Finding], causes: &mut [Option<&Link>]) {
    let mut is_visited = vec![false; causes.len()];
    for start in 0..causes.len() {
        let mut path = Vec::new();
        let mut next = Some(start);
        while let Some(index) = next
            && !is_visited[index]
        {
            is_visited[index] = true;
            path.push(index);
            next = causes[index].map(|link| link.cause);
        }
        // The walk ended at a root, on an earlier walk, or on itself. Only the last is a cycle.
        let cycle = path.iter().copied().skip_while(|&index| Some(index) != next);
        if let Some(earliest) = cycle.min_by_key(|&index| (findings[index].onset().unwrap_or(Time::MAX_UTC), index)) {
            causes[earliest] = None;
        }
    }
}

/// Works from the top down, so that the symptoms of an unlinked finding are compared only with what is still above them.
fn unlink_older(findings: &[Finding], causes: &mut [Option<&Link>]) {
    let mut symptoms: Vec<_> = causes.iter().flatten().map(|link| link.symptom).collect();
    symptoms.sort_by_cached_key(|&symptom| causes_above(causes, symptom).count());
    for symptom in symptoms {
        if causes_above(causes, symptom).any(|cause| began_before(&findings[symptom], &findings[cause])) {
            causes[symptom] = None;
        }
    }
}

fn causes_above<'a>(causes: &'a [Option<&Link>], symptom: usize) -> impl Iterator<Item = usize> + 'a {
    std::iter::successors(causes[symptom], |link| causes[link.cause]).map(|link| link.cause)
}

struct Forest<'l> {
    /// Each is taken out when it gets its place in a tree.
    findings: Vec<Option<Finding>>,
    symptoms: Vec<Vec<&'l Link>>,
    /// The roots whose trees have not been built yet.
    roots: VecDeque<usize>,
}

/// What a finding needs to know of the one above it.
#[derive(Clone, Copy)]
struct Above {
    effect: Effect,
    is_muted: bool,
    /// The root of this tree is muted.
    is_row_muted: bool,
}

impl Forest<'_> {
    /// The finding with its symptoms, and the severity of the worst of them that is broken.
    fn take(&mut self, index: usize, above: Option<Above>) -> Option<(Finding, Severity)> {
        let mut finding = self.findings[index].take()?;
        finding.muted |= above.is_some_and(|above| above.is_muted && above.effect == Effect::Repeats);
        if finding.muted {
            finding.severity = Severity::Info;
        }
        let is_row_muted = above.map_or(finding.muted, |above| above.is_row_muted);
        let mut harm = Severity::Info;
        for link in std::mem::take(&mut self.symptoms[index]) {
            if is_row_muted && link.effect != Effect::Repeats {
                self.roots.push_back(link.symptom);
                continue;
            }
            let above = Above { effect: link.effect, is_muted: finding.muted, is_row_muted };
            let Some((mut symptom, harm_below)) = self.take(link.symptom, Some(above)) else { continue };
            harm = harm.max(harm_below);
            if link.effect == Effect::Breaks {
                harm = harm.max(symptom.severity);
            }
            if link.effect == Effect::Repeats && adds_nothing(&symptom, &finding) {
                finding.former_ids.push(symptom.id);
                continue;
            }
            symptom.caused_by = Some(CausedBy { via: link.via.clone(), certainty: link.certainty });
            finding.explain(link.remark.as_deref().unwrap_or_default());
            finding.cite_symptom(&symptom);
            finding.symptoms.push(symptom);
        }
        Some((finding, harm))
    }
}

/// Two rules may both report one event of a workload.
fn adds_nothing(symptom: &Finding, cause: &Finding) -> bool {
    let is_quoted =
        symptom.evidence.last().is_some_and(|last| last.source == Source::Event && cause.evidence.contains(last));
    symptom.symptoms.is_empty() && !symptom.object().is_pod() && is_quoted
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, sample::select};

    use super::*;
    use crate::testing::at;

    /// Each finding's id is its position, and each link's `via` is its own.
    #[derive(Clone, Debug)]
    struct Graph {
        findings: Vec<Finding>,
        links: Vec<Link>,
        muted: Vec<bool>,
    }

    fn graphs() -> impl Strategy<Value = Graph> {
        let severities = select(vec![Severity::Info, Severity::Warning, Severity::Critical]);
        let finding = (severities, 0..40_i64, prop::bool::weighted(0.3), prop::bool::weighted(0.25));
        let link =
            (0..8_usize, select(vec![Effect::Breaks, Effect::Breaks, Effect::Expected, Effect::Repeats]), 0..8_usize);
        (prop::collection::vec(finding, 8), prop::collection::vec(link, 0..12)).prop_map(|(findings, links)| Graph {
            muted: findings.iter().map(|finding| finding.3).collect(),
            findings: (findings.into_iter().enumerate())
                .map(|(index, (severity, minute, knows_start, _))| Finding {
                    id: index.to_string(),
                    severity,
                    first_seen: Some(at(60 * minute)),
                    began: knows_start.then(|| at(60 * minute)),
                    ..Finding::default()
                })
                .collect(),
            links: (links.into_iter().enumerate())
                .map(|(index, (cause, effect, symptom))| Link::certain(cause, effect, symptom, index.to_string()))
                .collect(),
        })
    }

    impl Graph {
        fn fold(&self) -> Vec<Finding> {
            let mutes = (0..8).filter(|&index| self.muted[index]).map(|index| index.to_string()).collect();
            fold(self.findings.clone(), &self.links, &mutes)
        }

        fn effect_on(&self, symptom: &Finding) -> Effect {
            self.links[symptom.caused_by.as_ref().unwrap().via.parse::<usize>().unwrap()].effect
        }

        fn worst_broken(&self, cause: &Finding) -> Severity {
            let own = if cause.muted { Severity::Info } else { self.findings[position(cause)].severity };
            let symptoms = cause.all_symptoms().into_iter().map(|symptom| symptom.finding);
            let broken = symptoms.filter(|symptom| !symptom.muted && self.effect_on(symptom) == Effect::Breaks);
            broken.map(|symptom| self.findings[position(symptom)].severity).fold(own, Severity::max)
        }
    }

    fn position(finding: &Finding) -> usize {
        finding.id.parse().unwrap()
    }

    proptest! {
        #![proptest_config(crate::seeded(300))]

        #[test]
        fn no_finding_is_lost_or_repeated(graph in graphs()) {
            let roots = graph.fold();
            let symptoms = roots.iter().flat_map(Finding::all_symptoms).map(|symptom| symptom.finding);
            let mut all: Vec<_> = roots.iter().chain(symptoms).map(position).collect();
            all.sort_unstable();
            prop_assert_eq!(all, (0..8).collect::<Vec<_>>());
        }

        #[test]
        fn a_symptom_is_linked_unless_it_began_before_its_cause(cause in 0..40_i64, symptom in 0..40_i64) {
            let began = |minute| Finding { first_seen: Some(at(60 * minute)), began: Some(at(60 * minute)), ..Finding::default() };
            let roots = fold(vec![began(cause), began(symptom)], &[Link::certain(0, Effect::Breaks, 1, "")], &Mutes::default());
            prop_assert_eq!(roots.len(), if cause - symptom > 10 { 2 } else { 1 });
        }

        #[test]
        fn nothing_is_under_a_cause_that_began_after_it(graph in graphs()) {
            for root in graph.fold() {
                let symptoms = root.all_symptoms();
                for cause in symptoms.iter().map(|symptom| symptom.finding).chain([&root]) {
                    prop_assert!(cause.all_symptoms().iter().all(|symptom| !began_before(symptom.finding, cause)));
                }
            }
        }

        #[test]
        fn a_cycle_is_broken_at_its_earliest_finding(seconds in prop::collection::vec(0..1000_i64, 1..7)) {
            let findings = seconds.iter().map(|&second| Finding { first_seen: Some(at(second)), ..Finding::default() });
            let ring: Vec<_> = (0..seconds.len()).map(|index| Link::certain(index, Effect::Breaks, (index + 1) % seconds.len(), "")).collect();
            let roots = fold(findings.collect(), &ring, &Mutes::default());
            prop_assert_eq!(roots.len(), 1);
            prop_assert_eq!(roots[0].first_seen, seconds.iter().copied().min().map(at));
        }

        #[test]
        fn a_root_is_as_severe_as_the_worst_unmuted_finding_that_is_broken_in_its_tree(graph in graphs()) {
            for root in graph.fold() {
                prop_assert_eq!(root.severity, graph.worst_broken(&root));
                for symptom in root.all_symptoms().iter().map(|symptom| symptom.finding).filter(|symptom| !symptom.muted) {
                    prop_assert_eq!(symptom.severity, graph.findings[position(symptom)].severity);
                }
            }
        }

        #[test]
        fn a_root_is_muted_only_by_a_mute_of_its_own(graph in graphs()) {
            for root in graph.fold() {
                prop_assert_eq!(root.muted, graph.muted[position(&root)]);
            }
        }

        #[test]
        fn a_muted_root_keeps_only_the_symptoms_that_repeat_it(graph in graphs()) {
            for root in graph.fold().iter().filter(|root| root.muted) {
                prop_assert_eq!(root.severity, Severity::Info);
                for symptom in root.all_symptoms() {
                    prop_assert!(symptom.finding.muted && graph.effect_on(symptom.finding) == Effect::Repeats);
                }
            }
        }
    }
}
