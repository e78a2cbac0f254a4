//! A workload that is meant to have no pods, though something depends on it.

use crate::{
    diagnosis::{
        context::ObjectContext,
        finding::{Finding, RuleId, Severity, Source},
        rule::{Check, Rule},
    },
    model::{Kind, api::Controller},
};

pub static RULE: Rule = Rule {
    id: RuleId("scaled-to-zero"),
    summary: "A workload with zero replicas, or a DaemonSet for no node, that something failing depends on",
    check: Check::Objects(&Kind::CONTROLLERS, |workload| check(workload).into_iter().collect()),
};

fn check(workload: &ObjectContext<'_>) -> Option<Finding> {
    let ObjectContext { cluster, resource, .. } = *workload;
    if !workload.is_suspect || !resource.body::<Controller>()?.wants_no_pods() {
        return None;
    }
    let kind = &resource.id.kind;
    let mut finding = workload.target.cause(RULE.id, format!("{kind} is scaled to zero"));
    finding.severity = Severity::Warning;
    if *kind == Kind::DAEMON_SET {
        finding.title = format!("{kind} runs on no node");
        let selector = &resource.template()?.spec.node_selector;
        finding.explain(&format!("No node meets its node selector ({selector}), its affinity and its tolerations."));
        finding.remedy = Some("Correct its spec.template.spec.nodeSelector, or label the nodes.".to_owned());
        return Some(finding);
    }
    finding.explain("It has no pods, so whatever needs it fails.");
    if let Some(edit) = resource.edits.iter().find(|edit| edit.owns("spec.replicas")) {
        finding.explain(&format!("Its replicas were last set by {}.", edit.manager));
    }
    if let Some(event) =
        cluster.state.events.about(&resource.id).iter().find(|event| event.reason == "ScalingReplicaSet")
    {
        finding.seen(event.last_seen);
    }
    finding.quote(Source::Status, None, format!("{}: spec.replicas is 0", resource.id));
    finding.remedy =
        Some("Raise its spec.replicas. If it was stopped for good, remove what still refers to it.".to_owned());
    Some(finding)
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn zero_replicas_are_a_fault_only_where_something_depends_on_them() {
        let mut cluster = Cluster::fully_read();
        cluster.workload("api", 0, &json!({})).service("api", &json!({})).expect(&[]);
        cluster.cannot_call("web", "api").shows(expect![[r#"
            StatefulSet/api: StatefulSet is scaled to zero
              Service/api (certain): Service has no ready endpoints
                StatefulSet/web (certain): crash loop: exit 1: dial tcp api.ns.svc:80: connect: connection refused
        "#]]);
    }
}
