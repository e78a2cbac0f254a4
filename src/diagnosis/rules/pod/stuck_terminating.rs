//! A pod that takes too long to go away.

use crate::{
    diagnosis::{
        context::PodContext,
        finding::{Finding, RuleId, Severity, Source},
        rule::{Check, Rule},
        title,
    },
    time,
};

pub static RULE: Rule = Rule {
    id: RuleId("stuck-terminating"),
    summary: "A pod that is still there 2 min past its grace period",
    check: Check::Pod(check),
};

fn check(&PodContext { target, pod, .. }: &PodContext<'_>) -> Option<Finding> {
    let (asked, deadline) = pod.deletion?;
    let overdue = target.cluster.now - deadline;
    if overdue <= target.cluster.thresholds.stuck_terminating {
        return None;
    }
    let finalizers = pod.finalizers.join(", ");
    let (title, explanation) = if finalizers.is_empty() {
        (
            "stuck terminating".to_owned(),
            "It has no finalizers, so the kubelet has probably not confirmed that its containers stopped.",
        )
    } else {
        (
            format!("stuck terminating: held by finalizer {}", title::excerpt(&finalizers)),
            "It stays until the controller that owns each finalizer removes it.",
        )
    };
    let mut finding = target.finding(RULE.id, Severity::Warning, title);
    finding.distinguish_by(&finalizers);
    finding.explain(&format!("Its grace period ended {} ago. {explanation}", time::brief(overdue)));
    finding.seen(Some(deadline));
    finding.quote(Source::Status, Some(asked), format!("deletion was due by {}", time::rfc3339(deadline)));
    target.suggest_describe(&mut finding);
    Some(finding)
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn a_pod_stuck_terminating_names_its_finalizer() {
        let patch = json!({"metadata": {"deletionTimestamp": at(30), "finalizers": ["example.com/hold"]}});
        let mut cluster = Cluster::new();
        cluster.pod(&with(pod("web-0", running("run", 0)), &patch)).at(100).expect(&[]);
        cluster.at(200).expect(&["warning web: stuck terminating: held by finalizer example.com/hold"]);
    }
}
