//! A rollout that has stalled, is paused halfway, or has not been looked at.

use chrono::TimeDelta;

use crate::{
    diagnosis::{
        context::{ObjectContext, quote_condition},
        finding::{Dependency, Facts, Finding, RuleId, Severity},
        rule::{Check, Rule},
    },
    model::{Kind, Reconciling, Time, api::Controller},
    time,
};

pub static RULE: Rule = Rule {
    id: RuleId("rollout"),
    summary: "A rollout that is past its deadline, or that has been paused halfway or ignored by its controller for 2 min",
    check: Check::Objects(&Kind::CONTROLLERS, |workload| check(workload).into_iter().collect()),
};

const GRACE_PERIOD: TimeDelta = TimeDelta::minutes(2);

fn check(workload: &ObjectContext<'_>) -> Option<Finding> {
    let ObjectContext { cluster, resource, .. } = *workload;
    let controller = resource
        .body::<Controller>()
        .filter(|controller| !controller.wants_no_pods() && resource.deletion.is_none())?;
    let progressing = resource.condition("Progressing");
    let edited = resource.last_edit("spec").and_then(|edit| edit.time);
    let has_lasted = |since: Option<Time>| !cluster.is_within(since, GRACE_PERIOD);
    let wanted = controller.spec.replicas.unwrap_or(0);
    let updated = controller.status.updated_replicas;

    let mut finding = workload.target.finding(RULE.id, Severity::Warning, String::new());
    let paused_at = edited.max(progressing.and_then(|progressing| progressing.since));
    if resource.reconciling == Reconciling::Behind && has_lasted(edited) {
        finding.title = format!("its controller has not acted on a change for {}", time::brief(cluster.age(edited)));
        finding.facts = Facts::NotObserved;
        finding.explain("Its status.observedGeneration is behind its generation.");
        finding.seen(edited);
    } else if controller.spec.paused && updated < wanted && has_lasted(paused_at) {
        finding.title = format!("rollout is paused, with {updated} of {wanted} pods updated");
        finding.explain("Its template has changed, and no pod will be replaced until it is resumed.");
        finding.remedy = Some("Set its spec.paused to false.".to_owned());
        finding.seen(paused_at);
    } else {
        let stalled = progressing.filter(|progressing| progressing.reason == "ProgressDeadlineExceeded")?;
        finding.title = format!("rollout has stalled, with {updated} of {wanted} pods updated");
        finding.explain("Its new pods did not become available within spec.progressDeadlineSeconds.");
        finding.needs.push(Dependency::certain(&resource.id, "the rollout waits for those pods"));
        finding.seen(stalled.since);
    }
    if let Some(condition) = progressing {
        quote_condition(&mut finding, resource, condition);
    }
    workload.target.suggest(&mut finding, "oc describe -n {namespace} {kind}/{name}");
    Some(finding)
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    fn deployment(patch: &Value) -> Cluster {
        let usual = json!({"metadata": {"generation": 2}, "spec": {"replicas": 3}, "status": {"observedGeneration": 2, "updatedReplicas": 1}});
        let mut cluster = Cluster::fully_read();
        cluster.resource(&Kind::DEPLOYMENT, "ns/web", &with(with(usual, &edited("helm", "spec.template", 600)), patch));
        cluster
    }

    #[test]
    fn a_rollout_that_is_stalled_paused_halfway_or_ignored() {
        deployment(&json!({})).expect(&[]);
        deployment(&json!({"spec": {"paused": true}, "status": {"updatedReplicas": 3}})).expect(&[]);
        deployment(&json!({"spec": {"paused": true}})).shows(expect![[r#"
            Deployment/web: rollout is paused, with 1 of 3 pods updated
        "#]]);
        deployment(&conditions(&["Progressing=False ProgressDeadlineExceeded"])).shows(expect![[r#"
            Deployment/web: rollout has stalled, with 1 of 3 pods updated
        "#]]);
        deployment(&json!({"metadata": {"generation": 3}})).shows(expect![[r#"
            Lease/kube-controller-manager: the controller manager seems to be down
              Deployment/web (likely): its controller has not acted on a change for 5m
        "#]]);
    }
}
