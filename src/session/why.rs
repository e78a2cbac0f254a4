//! Cuts a scan down to what concerns one object.

use super::{
    answer::{Answer, Verdict},
    scan_result::ScanResult,
    state::Session,
};
use crate::{
    diagnosis::{self, Diagnosis, Finding},
    kinds,
    model::{Gap, GapReason, GapSubject, Kind, LeadState, ObjectRef, api::Service},
    text,
};

impl ScanResult {
    /// Keeps only what concerns one object. For a pod, `workload` is its owner, and otherwise the object again.
    pub fn about(session: &Session, diagnosis: &Diagnosis, object: &ObjectRef, workload: &ObjectRef) -> Self {
        let mut result = Self::with(session, diagnosis);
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
        // What it depends on elsewhere is a lead.
        result.gaps.retain(|gap| match &gap.subject {
            GapSubject::Objects { namespace: Some(other), .. } => {
                object.namespace.is_empty() || *other == object.namespace
            }
            _ => true,
        });
        result.gaps.extend(unread_leads(session).chain(beyond_judging(session, object)));
        if !session.store().coverage().is_settled() {
            result.gaps.push(Gap::new(GapSubject::StillLoading, "it has not all been read yet"));
        }
        if session.store().is_in_other_namespace(object) {
            let subject = GapSubject::Recorded(format!("the rest of namespace {}", object.namespace));
            result.gaps.push(Gap::new(subject, "it is not in scope"));
        }

        let loud: Vec<_> = result.diagnosis.findings.iter().filter(|row| row.severity.is_loud()).collect();
        let verdict = if loud.iter().any(|row| row.root == *workload) {
            Verdict::Cause
        } else if !loud.is_empty() {
            Verdict::Affected
        } else if result.diagnosis.findings.iter().any(Finding::may_be_starting) {
            Verdict::Waiting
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

/// A Service is judged by the pods that it selects, and a custom resource by its status.
fn beyond_judging(session: &Session, object: &ObjectRef) -> Option<Gap> {
    let resource = session.store().resource(object)?;
    let (subject, reason) = match resource.body() {
        Some(Service { spec }) if spec.selector.is_empty() => (format!("what {object} leads to"), "it has no selector"),
        _ if kinds::find(&object.kind).is_none() && resource.conditions.is_empty() => {
            (format!("the state of {object}"), "it reports no conditions and no phase")
        }
        _ => return None,
    };
    Some(Gap::new(GapSubject::Recorded(subject), GapReason::from(reason)))
}

fn checked(kind: &Kind, pods: usize, verdict: Verdict) -> Vec<String> {
    let mut checked = Vec::new();
    if *kind == Kind::NODE {
        checked.push("Its conditions and events".to_owned());
    } else if *kind != Kind::POD {
        checked.push("Its conditions, events and finalizers".to_owned());
    }
    if pods > 0 {
        let caveat = if verdict == Verdict::Unknown { ", where they could be read" } else { "" };
        checked.push(format!("The states, events and logs of {}{caveat}", text::counted(pods, "pod")));
    }
    let outcome = if verdict == Verdict::Healthy { "Ruled out" } else { "Looked for" };
    checked.extend(diagnosis::rules_for(kind).map(|fault| format!("{outcome}: {fault}")));
    checked.push("Whether it is the cause of anything that fails in scope".to_owned());
    checked
}
