//! A step of an upgrade that has made no progress. No status has a phase for this, so it goes by time alone.

use crate::{
    diagnosis::{
        context::{ClusterContext, FindingTarget},
        finding::{Dependency, Facts, Finding, RuleId, Severity, Source},
        rule::{Check, Rule},
        title,
        upgrade::{self, Progress, Step},
    },
    model::Kind,
    text, time,
};

pub static RULE: Rule = Rule {
    id: RuleId("upgrade-stuck"),
    summary: "A step of an upgrade that has made no progress for 20 min, or 45 for OpenShift",
    check: Check::Cluster(check),
};

fn check(cluster: &ClusterContext<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for steps in upgrade::steps_under_way(cluster) {
        check_steps(cluster, &steps, &mut findings);
    }
    findings
}

fn check_steps(cluster: &ClusterContext<'_>, steps: &[Step], findings: &mut Vec<Finding>) {
    for step in steps.iter().filter(|step| step.progress.is_active()) {
        if step.progress == Progress::Running && is_overdue(cluster, step) {
            findings.push(describe(cluster, step));
        }
        check_steps(cluster, &step.children, findings);
    }
}

/// A step that waits for one with a time limit of its own is judged by that one.
fn is_overdue(cluster: &ClusterContext<'_>, step: &Step) -> bool {
    if step.children.iter().any(|child| child.progress.is_active() && child.time_limit.is_some()) {
        return false;
    }
    let last_moved =
        step.children.iter().map(|child| child.until).chain([step.since, step.last_progress]).max().flatten();
    step.time_limit.is_some_and(|limit| cluster.age(last_moved) > limit)
}

fn describe(cluster: &ClusterContext<'_>, step: &Step) -> Finding {
    let target = FindingTarget::of_object(cluster, &step.object);
    let kind = &step.object.kind;
    let status = if step.status.is_empty() { "unfinished" } else { &step.status };
    let awaited: Vec<_> = step.children.iter().filter(|child| child.progress == Progress::Running).collect();
    let age = time::brief(cluster.age(step.since));
    let title = match awaited.as_slice() {
        [] => format!("upgrade seems stuck: {kind} has been {status} for {age}: {}", title::excerpt(&step.note)),
        [only] => {
            let state = if only.note.is_empty() { &only.status } else { &only.note };
            format!("upgrade has waited {age} for {} {}: {}", only.object.kind, only.object.name, title::excerpt(state))
        }
        several => {
            format!("upgrade has waited {age} for {}", text::listed(several.iter().map(|child| &child.object.name)))
        }
    };
    let mut finding = target.finding(RULE.id, Severity::warning_if(!cluster.was_not_asked_about(&step.object)), title);
    finding.distinguish_by(kind.name());
    finding.facts = Facts::OverdueStep;
    finding.explain("Nothing reports a failure, so this goes only by how long the step has taken.");
    if !awaited.is_empty() {
        finding.explain(&format!("It waits for {}.", text::listed(awaited.iter().map(|child| &child.object))));
    }
    if let [only] = awaited.as_slice() {
        FindingTarget::of_object(cluster, &only.object).suggest_yaml(&mut finding);
        finding.root = only.object.by_name();
    }
    finding.needs.extend(awaited.iter().map(|child| Dependency::likely(&child.object, "the upgrade waits for it")));
    finding.seen(step.since);
    finding.quote(Source::Status, step.since, format!("{}: {status}. {}", step.object, step.note).trim_end());
    if *kind == Kind::NODE {
        target.suggest(&mut finding, "oc describe {kind} {name}");
    } else {
        target.suggest_yaml(&mut finding);
    }
    finding
}

#[cfg(test)]
mod tests {
    use crate::{kinds::acm, testing::*};

    #[test]
    fn only_the_step_whose_turn_it_is_gets_stuck_with_time() {
        let mut cluster = Cluster::new();
        let engine = json!({"status": {"phase": "Progressing", "currentVersion": "2.1.4", "desiredVersion": "2.2.0", "components": [
            {"name": "ocm-webhook", "kind": "Deployment", "type": "Progressing", "status": "True", "message": "is progressing"},
            {"name": "off", "type": "NotPresent", "status": "True"},
        ]}});
        cluster.hub("Updating", "2.6.3", "2.7.0").csv("Succeeded", "", "").resource(&acm::ENGINE, "engine", &engine);
        cluster.at(19 * 60).upgrade("progressing 2.6.3 → 2.7.0", &[]);
        cluster
            .at(21 * 60)
            .upgrade("blocked 2.6.3 → 2.7.0", &["upgrade has waited 21m for Deployment ocm-webhook: is progressing"]);
        assert!(cluster.worst().explanation.contains("It waits for deployment multicluster-engine/ocm-webhook."));
        assert_eq!(cluster.findings().len(), 1);
    }
}
