//! A warning event about an object that has a finding already is one more report of its trouble.

use std::collections::HashMap;

use crate::{
    diagnosis::{
        context::ClusterContext,
        finding::Finding,
        link::{Effect, Link},
        rules::cluster::{condition, event, failing_event, fleet},
    },
    model::ObjectRef,
};

pub fn links(_: &ClusterContext<'_>, findings: &[Finding]) -> Vec<Link> {
    let is_event = |finding: &Finding| finding.rule == event::RULE.id || finding.rule == failing_event::RULE.id;
    if !findings.iter().any(is_event) {
        return Vec::new();
    }
    // An object's own conditions are more current than its events, even where they are only info.
    let is_condition = |finding: &Finding| finding.rule == condition::RULE.id || finding.rule == fleet::RULE.id;
    let mut worst = HashMap::<ObjectRef, usize>::new();
    for (index, finding) in findings.iter().enumerate() {
        if is_event(finding) || !finding.severity.is_loud() && !is_condition(finding) {
            continue;
        }
        for subject in &finding.subjects {
            let known = worst.entry(subject.object.by_name()).or_insert(index);
            if finding.severity > findings[*known].severity {
                *known = index;
            }
        }
    }
    let events = findings.iter().enumerate().filter(|(_, finding)| is_event(finding));
    let link = |(symptom, finding): (usize, &Finding)| {
        let cause = *worst.get(&finding.object().by_name())?;
        // A pod's events stay for an hour, and one that stopped before the fault began is about something else.
        let ended_before = finding.last_seen.zip(findings[cause].onset()).is_some_and(|(last, onset)| last < onset);
        if finding.object().is_pod() && ended_before {
            return None;
        }
        Some(Link::likely(cause, Effect::Repeats, symptom, "it is a warning about the same object"))
    };
    events.filter_map(link).collect()
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn an_event_is_under_the_finding_of_its_own_object_only() {
        let mut cluster = Cluster::new();
        cluster.resource(
            &crate::kinds::olm::SUBSCRIPTION,
            "ns/acm",
            &conditions(&["ResolutionFailed=True X: it is odd"]),
        );
        for about in ["Subscription/acm", "Subscription/other"] {
            cluster.event(about, "Failed", "bundle unpacking failed. Reason: DeadlineExceeded", 5, 0);
        }
        cluster.expect(&[
            "warning acm: OLM cannot resolve a subscription: it is odd",
            "warning other: OLM cannot unpack an operator bundle: DeadlineExceeded",
        ]);
        cluster.expect_symptoms(&["acm: OLM cannot unpack an operator bundle: DeadlineExceeded"]);
    }

    #[test]
    fn an_event_from_before_a_crash_is_not_its_symptom() {
        let symptoms_with_event_at = |second| {
            let mut cluster = Cluster::new();
            cluster.at(900).pod(&pod("web-0", restarted(1, 2, 100, 800))).last_words("web-0", 800, PANIC);
            let message = "mkdir /var/lib/kubelet/pods/web: no space left on device";
            cluster.event("Pod/web-0", "FailedMount", message, 1, second);
            cluster.worst().symptoms.len()
        };
        assert_eq!([90, 810].map(symptoms_with_event_at), [0, 1]);
    }
}
