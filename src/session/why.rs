//! Cuts a scan down to what concerns one object.

use super::{
    answer::{Answer, Verdict},
    scan_result::ScanResult,
    state::Session,
};
use crate::{
    diagnosis::{self, Finding},
    model::{Gap, GapReason, GapSubject, Kind, LeadState, ObjectRef, api::Service},
    text,
};

impl ScanResult {
    /// Keeps only what concerns one object. For a pod, `workload` is its owner, and otherwise the object again.
    pub fn about(session: &Session, object: &ObjectRef, workload: &ObjectRef) -> Self {
        let mut result = Self::of(session);
        let is_it = |other: &ObjectRef| {
            let is_inside = object.kind == Kind::NAMESPACE && other.namespace == object.name;
            is_inside || other.by_name() == object.by_name()
        };
        let is_found_in_it =
            |finding: &Finding| is_it(&finding.root) || finding.subjects.iter().any(|subject| is_it(&subject.object));
        let has_pod_of_it = |finding: &Finding| {
            finding
                .affected()
                .any(|subject| session.store().pod(&subject.object).is_some_and(|pod| is_it(&pod.owner())))
        };
        result.diagnosis.findings.retain(|row| {
            is_found_in_it(row)
                || has_pod_of_it(row)
                || row.all_symptoms().iter().any(|symptom| is_found_in_it(symptom.finding))
        });
        result.diagnosis.upgrades.clear();
        result.fleet = None;
        result.gaps.extend(unread_leads(session).chain(unread_endpoints(session, object)));

        let loud: Vec<_> = result.diagnosis.findings.iter().filter(|row| row.severity.is_loud()).collect();
        let verdict = if loud.iter().any(|row| row.root == *workload) {
            Verdict::Cause
        } else if !loud.is_empty() {
            Verdict::Affected
        } else if result.gaps.is_empty() {
            Verdict::Healthy
        } else {
            Verdict::Unknown
        };
        let pods = session.store().pods().filter(|pod| is_it(&pod.id) || is_it(&pod.owner())).count();
        result.answer =
            Some(Answer { object: object.by_name(), verdict, checked: checked(&object.kind, pods, verdict) });
        result
    }
}

fn unread_leads(session: &Session) -> impl Iterator<Item = Gap> {
    session.store().clusters().flat_map(|cluster| &cluster.coverage.leads).filter_map(|(lead, state)| {
        let reason = match state {
            LeadState::Read => return None,
            LeadState::Reading => GapReason::from("no answer in time"),
            LeadState::Unread(reason) => reason.clone(),
        };
        Some(Gap::new(GapSubject::Recorded(lead.to_string()), reason))
    })
}

/// A Service is judged by the pods that it selects.
fn unread_endpoints(session: &Session, object: &ObjectRef) -> Option<Gap> {
    let Service { spec } = session.store().resource(object)?.body()?;
    let subject = GapSubject::Recorded(format!("what {object} leads to"));
    spec.selector.is_empty().then(|| Gap::new(subject, GapReason::from("it has no selector")))
}

fn checked(kind: &Kind, pods: usize, verdict: Verdict) -> Vec<String> {
    let mut checked = Vec::new();
    if *kind == Kind::NODE {
        checked.push("Its conditions and events".to_owned());
    } else if *kind != Kind::POD {
        checked.push("Its conditions, events and finalizers".to_owned());
    }
    if pods > 0 {
        checked.push(format!("The states, events and logs of {}", text::counted(pods, "pod")));
    }
    let outcome = if verdict == Verdict::Healthy { "Ruled out" } else { "Looked for" };
    checked.extend(diagnosis::rules_for(kind).map(|fault| format!("{outcome}: {fault}")));
    checked.push("Whether anything that fails in scope leads to it".to_owned());
    checked
}
