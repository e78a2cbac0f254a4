//! The steps below an object that waits for pods: their Deployment, and those of them that have a finding.

use super::World;
use crate::{
    model::{ObjectRef, Workload},
    triage::{
        Finding, Severity,
        upgrade::{Progress, Step},
    },
};

const PODS_SHOWN: usize = 3;

pub(super) fn step(world: &World<'_>, workload: &ObjectRef, findings: &[Finding]) -> Step {
    let children = sick_pods(world, &workload.namespace, Some(&workload.name), findings);
    let progress = if children.is_empty() { Progress::Running } else { Progress::Failed };
    let status = if world.in_scope(workload) { "" } else { "its pods are outside the scope" };
    Step { progress, children, status: status.to_owned(), ..Step::new(workload.clone()) }
}

/// A pod that is well again holds nothing up, unless it is between two crashes.
pub(super) fn sick_pods(world: &World<'_>, namespace: &str, workload: Option<&str>, findings: &[Finding]) -> Vec<Step> {
    let sick = |finding: &Finding| {
        let object = &finding.subjects.first().filter(|subject| &*subject.object.namespace == namespace)?.object;
        let case = world.cases.get(object);
        let pod = case.and_then(|case| case.pod.as_ref());
        let owner = pod.map_or_else(|| Workload::guess(&object.kind, &object.name), |pod| pod.workload.clone());
        let is_sick = finding.severity == Severity::Critical
            || finding.severity == Severity::Warning && pod.is_some_and(|pod| !pod.is_well());
        let applies = is_sick
            && case.is_none_or(|case| case.deleted.is_none())
            && workload.is_none_or(|name| *owner.name == *name);
        applies.then(|| Step {
            progress: Progress::Failed,
            status: pod.map(|pod| pod.columns.status.clone()).unwrap_or_default(),
            note: finding.title.clone(),
            since: finding.onset(),
            causes: vec![finding.id.clone()],
            ..Step::new(object.clone())
        })
    };
    findings.iter().filter_map(sick).take(PODS_SHOWN).collect()
}
