//! A workload whose pods are refused, by a quota, a webhook or a missing account.

use std::{
    cmp::Reverse,
    collections::{HashMap, HashSet},
};

use chrono::TimeDelta;

use crate::{
    analysis::pattern,
    diagnosis::{
        context::{ClusterContext, FindingTarget, quote_condition},
        finding::{Finding, RuleId, Severity, SharedCause, Standing},
        rule::{Check, Rule},
        title,
    },
    model::{Event, Kind, Resource, Time, Workload, api::Controller},
    store::Lookup,
};

pub static RULE: Rule = Rule {
    id: RuleId("cannot-create"),
    summary: "A workload whose pods the API server refuses",
    check: Check::Cluster(check),
};

/// A controller's retries grow to about 17 minutes apart.
const LONGEST_RETRY: TimeDelta = TimeDelta::minutes(20);
/// What controllers put before the API server's reason.
const PREFIXES: [&str; 3] = ["is forbidden: ", "Error creating: ", "failed error: "];

fn check(cluster: &ClusterContext<'_>) -> Vec<Finding> {
    let warnings = cluster.state.events.warnings().map(|(event, _)| event);
    let mut failures: Vec<_> =
        warnings.filter(|event| event.reason == "FailedCreate" && is_unresolved(cluster, event)).collect();
    // The newest gives the wording when they are merged.
    failures.sort_by_key(|event| Reverse(event.last_seen));
    let mut latest_reasons = HashMap::new();
    let mut findings = Vec::new();
    for event in failures {
        let target = FindingTarget::of_event(cluster, event);
        let mut finding = describe(&target, &event.message);
        target.cite_event(&mut finding, event);
        // An older refusal of the same object has been overtaken, and is only evidence.
        let reason = *latest_reasons.entry(&event.about.object).or_insert_with(|| reason_of(&event.message));
        finding.distinguish_by(&pattern::mask(reason));
        findings.push(finding);
    }
    // Events expire, and are not read outside the scope. These two kinds keep the refusal in a condition.
    let mut reported: HashSet<_> = findings.iter().map(|finding| finding.root.clone()).collect();
    let resources = &cluster.state.resources;
    for controller in resources.all(&Kind::DEPLOYMENT).chain(resources.all(&Kind::REPLICA_SET)) {
        let Some(failure) = controller.condition("ReplicaFailure").filter(|failure| failure.reason == "FailedCreate")
        else {
            continue;
        };
        let target = FindingTarget {
            workload: Workload::guess(&controller.id.kind, &controller.id.name),
            ..FindingTarget::of_object(cluster, &controller.id)
        };
        let workload = target.workload.object_for(target.object);
        // A Deployment comes before its sets, and speaks for them if it has the condition too.
        if reported.insert(workload) && !has_pod_since(cluster, controller, failure.since) {
            let mut finding = describe(&target, &failure.message);
            finding.distinguish_by(&pattern::mask(reason_of(&failure.message)));
            finding.seen(failure.since);
            quote_condition(&mut finding, controller, failure);
            findings.push(finding);
        }
    }
    findings
}

/// With all the pods that it wants, its condition is only out of date.
fn has_pod_since(cluster: &ClusterContext<'_>, deployment: &Resource, since: Option<Time>) -> bool {
    let is_complete =
        deployment.body::<Controller>().is_some_and(|own| Some(own.status.updated_replicas) >= own.spec.replicas);
    is_complete && cluster.state.pods_of(&deployment.id).any(|pod| pod.created >= since)
}

fn is_unresolved(cluster: &ClusterContext<'_>, event: &Event) -> bool {
    let object = &event.about.object;
    if !cluster.is_within(event.last_seen, LONGEST_RETRY) {
        return false;
    }
    let still_wants_pods = match cluster.state.resource(object) {
        Lookup::Missing => false,
        // A ReplicaSet says so itself. Other controllers have no such condition.
        Lookup::Found(set) if object.kind == Kind::REPLICA_SET => set.condition("ReplicaFailure").is_some(),
        Lookup::Found(_) | Lookup::NotRead => true,
    };
    still_wants_pods
        && !FindingTarget::of_event(cluster, event).workload_pods().any(|pod| pod.created > event.last_seen)
}

fn reason_of(message: &str) -> &str {
    PREFIXES.iter().find_map(|prefix| message.split_once(prefix)).map_or(message, |(_, reason)| reason)
}

fn describe(target: &FindingTarget<'_>, message: &str) -> Finding {
    let reason = reason_of(message);
    // A quota's refusal is a list of amounts, and no chain of causes.
    let summary = match reason.split_once(", used: ") {
        Some((request, _)) => request.replace(": ", " "),
        None => title::excerpt(reason),
    };
    let mut finding = target.finding(RULE.id, Severity::Critical, format!("cannot create pods: {summary}"));
    // A quota or an account of the same name in another namespace is another object.
    finding.share_cause(SharedCause::likely(RULE.id.0, [&*target.object.namespace, reason], finding.title.clone()));
    finding.explain("The API server refuses the pods that this workload asks for, so they are in no list of pods.");
    target.suggest(&mut finding, "oc describe -n {namespace} {kind}/{name}");
    if reason.contains("quota") {
        target.suggest(&mut finding, "oc describe resourcequota -n {namespace}");
    }
    target.add_status_signature(&mut finding, "FailedCreate", message);
    if !target.cluster.in_scope(target.object) {
        finding.standing = Standing::IfCause;
    }
    finding
}

#[cfg(test)]
mod tests {
    use crate::{
        model::{Manifest, ObjectRef},
        testing::*,
    };

    #[test]
    fn a_workload_that_cannot_create_pods_is_found_until_it_does_or_is_gone() {
        let blocked = || {
            let mut cluster = Cluster::new();
            cluster.event(
                "StatefulSet/web",
                "FailedCreate",
                "pods \"web-0\" is forbidden: exceeded quota: small",
                7,
                -5,
            );
            cluster.expect(&["critical web: cannot create pods: exceeded quota: small"]);
            cluster
        };
        blocked().pod(&pod("web-0", running("run", 0))).expect(&[]);
        blocked()
            .observe(Observation::Manifest(ObjectRef { kind: Kind::STATEFUL_SET, ..pod_id("web") }, Manifest::NotFound))
            .expect(&[]);
    }

    #[test]
    fn the_latest_refusal_of_a_workload_is_its_only_row() {
        let mut cluster = Cluster::new();
        cluster.event("StatefulSet/web", "FailedCreate", "Error creating: no account", 1, -60);
        cluster.event("StatefulSet/web", "FailedCreate", "Error creating: exceeded quota", 7, 0);
        cluster.expect(&["critical web: cannot create pods: exceeded quota"]);
        assert_eq!(cluster.worst().evidence.len(), 2);
    }

    #[test]
    fn a_replica_set_says_itself_whether_it_still_fails() {
        let mut cluster = Cluster::new();
        cluster.event("ReplicaSet/web-5c474997f9", "FailedCreate", "Error creating: no account", 7, 0);
        cluster.resource(&Kind::REPLICA_SET, "ns/web-5c474997f9", &conditions(&["ReplicaFailure=True FailedCreate"]));
        cluster.expect(&["critical web: cannot create pods: no account"]);
        assert_eq!(cluster.worst().root.to_string(), "deployment ns/web");
        cluster.resource(&Kind::REPLICA_SET, "ns/web-5c474997f9", &json!({})).expect(&[]);
    }
}
