//! A pod stays pending until each of its sidecars has passed its startup probe.

use std::collections::HashMap;

use crate::diagnosis::{
    context::ClusterContext,
    finding::Finding,
    link::{Effect, Link},
    rules::{container::probe, pod::stuck_pending},
};

pub fn links(_: &ClusterContext<'_>, findings: &[Finding]) -> Vec<Link> {
    let mut failing = HashMap::new();
    for (index, finding) in findings.iter().enumerate() {
        if finding.rule == probe::RULE.id && finding.severity.is_loud() {
            failing.entry(finding.object()).or_insert(index);
        }
    }
    let mut links = Vec::new();
    for (symptom, finding) in findings.iter().enumerate() {
        // In a pending pod, only a sidecar can be running with a probe.
        if finding.rule == stuck_pending::RULE.id
            && let Some(&cause) = failing.get(finding.object())
        {
            links.push(Link::likely(cause, Effect::Breaks, symptom, "the pod waits for that sidecar to start"));
        }
    }
    links
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn a_pod_whose_sidecar_fails_its_startup_probe_is_one_row() {
        let sidecar = with(running("run", 0), &json!({"name": "proxy", "ready": false}));
        let patch = json!({
            "spec": {"initContainers": [{"name": "proxy", "restartPolicy": "Always"}]},
            "status": {"phase": "Pending", "initContainerStatuses": [sidecar]},
        });
        let mut cluster = Cluster::new();
        cluster.pod(&with(pod("web-0", waiting("PodInitializing", "")), &patch));
        cluster.event("Pod/web-0", "Unhealthy", "Startup probe failed: HTTP 503", 30, 390).at(400);
        assert_eq!(cluster.findings().len(), 1);
        cluster.expect_symptoms(&["web: stuck pending: Startup probe failed: HTTP 503"]);
    }
}
