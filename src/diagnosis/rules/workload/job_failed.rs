//! A Job that gave up. Its controller often deletes the pods, which leaves only an event to show for it.

use crate::{
    diagnosis::{
        context::{ClusterContext, FindingTarget},
        finding::{Finding, RuleId, Severity},
        rule::{Check, Rule},
        title,
    },
    model::{Event, Kind},
};

pub static RULE: Rule = Rule {
    id: RuleId("job-failed"),
    summary: "A Job that reached its deadline or its limit of retries",
    check: Check::Cluster(check),
};

fn check(cluster: &ClusterContext<'_>) -> Vec<Finding> {
    let failures = cluster.state.events.warnings().map(|(event, _)| event).filter(|event| {
        event.about.object.kind == Kind::JOB
            && matches!(event.reason.as_str(), "BackoffLimitExceeded" | "DeadlineExceeded")
            && cluster.in_scope(&event.about.object)
    });
    failures.map(|event| describe(&FindingTarget::of_event(cluster, event), event)).collect()
}

fn describe(target: &FindingTarget<'_>, event: &Event) -> Finding {
    let severity =
        Severity::warning_if(target.cluster.is_within(event.last_seen, target.cluster.thresholds.crash_window));
    let mut finding = target.finding(RULE.id, severity, format!("job failed: {}", title::excerpt(&event.message)));
    finding.distinguish_by(&event.reason);
    if target.has_succeeded_since(event.last_seen) {
        finding.recover();
    }
    if target.workload_pods().next().is_none() {
        finding.explain("The Job will start no more pods, and none that it ran is left to say why.");
    } else {
        finding.explain("The Job will start no more pods.");
    }
    target.cite_event(&mut finding, event);
    target.suggest(&mut finding, "oc describe -n {namespace} job/{name}");
    finding
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn a_failed_job_whose_pods_are_gone_is_still_found() {
        let mut cluster = Cluster::new();
        cluster.event("Job/report", "DeadlineExceeded", "Job was active longer than specified deadline", 1, 0);
        cluster.expect(&["warning report: job failed: Job was active longer than specified deadline"]);
    }
}
