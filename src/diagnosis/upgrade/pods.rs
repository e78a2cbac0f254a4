//! The steps below an object that waits for pods: their Deployment, and those of them that have a finding.

use super::model::{Progress, Step};
use crate::{
    diagnosis::{
        context::ClusterContext,
        finding::{Finding, Severity},
    },
    model::{Kind, ObjectRef, Workload},
};

const PODS_SHOWN: usize = 3;

pub fn workload_step(cluster: &ClusterContext<'_>, workload: &ObjectRef, findings: &[&Finding]) -> Step {
    let children = failing_pods(cluster, &workload.namespace, Some(&workload.name), findings);
    let progress = if children.is_empty() { Progress::Running } else { Progress::Failed };
    let status = if cluster.in_scope(workload) { "" } else { "its pods are outside the scope" };
    Step { progress, children, status: status.to_owned(), ..Step::new(workload.clone()) }
}

/// With no workload, those of the whole namespace.
pub fn failing_pods(
    cluster: &ClusterContext<'_>,
    namespace: &str,
    workload: Option<&str>,
    findings: &[&Finding],
) -> Vec<Step> {
    let there = findings.iter().filter(|finding| &*finding.object().namespace == namespace);
    there.filter_map(|finding| pod_step(cluster, workload, finding)).take(PODS_SHOWN).collect()
}

fn pod_step(cluster: &ClusterContext<'_>, workload: Option<&str>, finding: &Finding) -> Option<Step> {
    let object = finding.object();
    let history = cluster.state.pods.get(object);
    let pod = cluster.state.pods.status(object);
    let owner = pod.map_or_else(|| Workload::guess(&object.kind, &object.name), |pod| pod.workload.clone());
    // A pod that is well again holds nothing up, unless it is between two crashes.
    let is_failing = match finding.severity {
        Severity::Critical => true,
        Severity::Warning => pod.map_or(Kind::CONTROLLERS.contains(&object.kind), |pod| !pod.is_well()),
        Severity::Info => false,
    };
    if !is_failing
        || history.is_some_and(|history| history.is_deleted)
        || workload.is_some_and(|name| *owner.name != *name)
    {
        return None;
    }
    Some(Step {
        progress: Progress::Failed,
        status: pod.map(|pod| pod.columns.status.clone()).unwrap_or_default(),
        note: finding.title.clone(),
        since: finding.onset(),
        causes: vec![finding.exact_id().to_owned()],
        ..Step::new(object.clone())
    })
}
