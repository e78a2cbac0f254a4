//! A Job gives up because its pods fail.

use std::cmp::Reverse;

use crate::diagnosis::{
    context::ClusterContext,
    finding::Finding,
    link::{Effect, Link},
    rules::workload::job_failed,
};

pub fn links(_: &ClusterContext<'_>, findings: &[Finding]) -> Vec<Link> {
    let mut links = Vec::new();
    for (symptom, job) in findings.iter().enumerate().filter(|(_, finding)| finding.rule == job_failed::RULE.id) {
        let in_its_pods = findings
            .iter()
            .enumerate()
            .filter(|(_, finding)| finding.root == job.root && finding.object().is_pod() && finding.severity.is_loud());
        if let Some((cause, _)) =
            in_its_pods.min_by_key(|(_, finding)| Reverse((finding.exit.is_some(), finding.severity)))
        {
            links.push(Link::likely(cause, Effect::Breaks, symptom, "the pods that fail are this job's"));
        }
    }
    links
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn a_job_that_gave_up_is_under_the_failure_of_its_own_pod_only() {
        let patch = json!({"metadata": {"ownerReferences": [{"kind": "Job", "name": "report"}]}, "spec": {"restartPolicy": "Never"}, "status": {"phase": "Failed"}});
        let mut cluster = Cluster::new();
        cluster
            .pod(&with(pod("report-a", json!({"state": ended("old", 2, 0, 5)})), &patch))
            .last_words("report-a", 5, PANIC);
        for job in ["Job/report", "Job/unrelated"] {
            cluster.event(job, "BackoffLimitExceeded", "It has reached the limit", 1, 6);
        }
        cluster.expect(&[
            "warning report: job failed: boom in explode",
            "warning unrelated: job failed: It has reached the limit",
        ]);
        cluster.expect_symptoms(&["report: job failed: It has reached the limit"]);
    }
}
