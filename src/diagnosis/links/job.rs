//! A Job gives up because its pods fail.

use std::cmp::Reverse;

use crate::diagnosis::{
    context::ClusterContext,
    finding::Finding,
    link::{Effect, Link},
    rules::workload::job_failed,
};

/// How much of a Job's name is sure to be in the names of its pods, which may have an index too.
const NAME_KEPT: usize = 52;

pub fn links(_: &ClusterContext<'_>, findings: &[Finding]) -> Vec<Link> {
    let mut links = Vec::new();
    for (symptom, job) in findings.iter().enumerate().filter(|(_, finding)| finding.rule == job_failed::RULE.id) {
        let in_its_pods = findings
            .iter()
            .enumerate()
            .filter(|(_, finding)| finding.severity.is_loud() && is_in_its_pod(job, finding));
        if let Some((cause, _)) =
            in_its_pods.min_by_key(|(_, finding)| Reverse((finding.exit.is_some(), finding.severity)))
        {
            links.push(Link::likely(cause, Effect::Breaks, symptom, "the pods that fail are this job's"));
        }
    }
    links
}

/// The Jobs of a CronJob have one root, and each names its pods after itself.
fn is_in_its_pod(job: &Finding, finding: &Finding) -> bool {
    let pod = finding.object();
    let name = &job.object().name;
    pod.is_pod() && finding.root == job.root && pod.name.starts_with(name.get(..NAME_KEPT).unwrap_or(name))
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

    #[test]
    fn one_run_of_a_cron_job_is_not_blamed_on_another() {
        let owned = json!({"metadata": {"ownerReferences": [{"kind": "Job", "name": "report-28000060"}]}});
        for (job, rows) in [("Job/report-28000000", 2), ("Job/report-28000060", 1)] {
            let mut cluster = Cluster::new();
            cluster.pod(&with(pod("report-28000060-b2x4z", waiting("ErrImagePull", "")), &owned));
            assert_eq!(cluster.event(job, "DeadlineExceeded", "too long", 1, 0).findings().len(), rows);
        }
    }
}
