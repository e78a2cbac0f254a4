//! A controller that keeps reporting, in events alone, that it cannot do what an object asks for.

use std::collections::BTreeMap;

use chrono::TimeDelta;
use heck::ToSnakeCase;

use crate::{
    diagnosis::{
        context::{ClusterContext, FindingTarget},
        finding::{Finding, RuleId, Severity},
        rule::{Check, Rule},
        title,
    },
    kinds::storage,
    model::{Event, Kind},
    store::Lookup,
    time,
};

pub static RULE: Rule = Rule {
    id: RuleId("failing-event"),
    summary: "A failure that an object's events have reported three times over 2 min, such as a load balancer that cannot be made",
    check: Check::Cluster(check),
};

const REPEATS: u32 = 3;
const LASTING: TimeDelta = TimeDelta::minutes(2);
/// These have rules of their own, and operators post events about other things on them.
static JUDGED_ELSEWHERE: [Kind; 7] =
    [Kind::POD, Kind::DEPLOYMENT, Kind::REPLICA_SET, Kind::STATEFUL_SET, Kind::DAEMON_SET, Kind::JOB, Kind::NAMESPACE];

fn check(cluster: &ClusterContext<'_>) -> Vec<Finding> {
    let mut series = BTreeMap::<_, Vec<&Event>>::new();
    for (event, hit) in cluster.state.events.warnings() {
        let object = &event.about.object;
        let names_failure = ["Fail", "Err", "BackOff"].iter().any(|word| event.reason.contains(word));
        let is_failure = names_failure || ["Error", "Failed"].iter().any(|word| event.message.starts_with(word));
        // The kubelet's reasons name a failure. A program that posts events on its own pod has others.
        let is_from_program =
            object.is_pod() && !names_failure && cluster.state.pods.status(object).is_some_and(|pod| pod.is_well());
        let is_unjudged = hit.is_none() && (is_from_program || !JUDGED_ELSEWHERE.contains(&object.kind));
        if is_failure && is_unjudged && cluster.reports_on(object) {
            series.entry((object, &event.reason)).or_default().push(event);
        }
    }
    series.into_values().filter_map(|events| describe(cluster, &events)).collect()
}

fn describe(cluster: &ClusterContext<'_>, events: &[&Event]) -> Option<Finding> {
    let last = *events.iter().max_by_key(|event| event.last_seen)?;
    let first_seen = events.iter().filter_map(|event| event.first_seen).min();
    let count = events.iter().fold(0_u32, |sum, event| sum.saturating_add(event.count));
    let object = &last.about.object;
    let has_lasted = count >= REPEATS && time::is_apart(first_seen, last.last_seen, LASTING);
    if !has_lasted || !cluster.is_within(last.last_seen, cluster.thresholds.silent_after) || is_settled(cluster, last) {
        return None;
    }
    let target = FindingTarget::of_event(cluster, last);
    let error = title::excerpt(&last.message);
    // The reason is not worth a cut in the error.
    let title =
        if last.reason.len() + error.len() + 2 > title::LIMIT { error } else { format!("{}: {error}", last.reason) };
    let mut finding = target.finding(RULE.id, Severity::Warning, title);
    finding.distinguish_by(&format!("{} {}", object.kind, last.reason));
    finding.explain(&format!("The events of this {} keep saying so, and no later one tells of success.", object.kind));
    target.cite_event(&mut finding, last);
    finding.count = count.into();
    finding.seen(first_seen);
    Some(finding)
}

/// The object itself or a later event has the last word.
fn is_settled(cluster: &ClusterContext<'_>, failure: &Event) -> bool {
    let object = &failure.about.object;
    let says_so_itself = match cluster.look_up(object) {
        Lookup::Found(resource) if object.kind == storage::CLAIM => {
            resource.phase() == "Pending" || failure.reason == "ProvisioningFailed"
        }
        Lookup::Found(resource) => resource.is_true("Ready"),
        Lookup::Missing => object.kind != Kind::NODE && !object.is_pod(),
        Lookup::NotRead => false,
    };
    // `EnsuredLoadBalancer` and `ProvisioningSucceeded` tell of an end, and `EnsuringLoadBalancer` of another try.
    let tells_of_success = |event: &Event| {
        let words = event.reason.to_snake_case() + "_";
        !event.warning && (words.contains("ed_") || words.contains("success")) && event.last_seen > failure.last_seen
    };
    says_so_itself || cluster.state.events.about(object).iter().any(|event| tells_of_success(event))
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn a_failure_is_loud_from_its_third_report_until_it_succeeds() {
        let fail = |cluster: &mut Cluster, second: i64| {
            let message =
                format!("Error syncing load balancer: the account has too many balancers. Request id: {second}");
            cluster.at(second).event("Service/web", "SyncLoadBalancerFailed", &message, 1, second);
        };
        let mut cluster = Cluster::new();
        fail(&mut cluster, 0);
        fail(&mut cluster, 130);
        cluster.expect(&[]);
        fail(&mut cluster, 140);
        let loud = ["warning web: SyncLoadBalancerFailed: the account has too many balancers"];
        cluster.expect(&loud).normal_event("Service/web", "EnsuringLoadBalancer", 150).expect(&loud);
        cluster.normal_event("Service/web", "EnsuredLoadBalancer", 160).expect(&[]);
    }

    #[test]
    fn a_program_may_report_a_failure_on_its_own_pod() {
        let mut cluster = Cluster::fully_read();
        cluster.pod(&server("proxy"));
        for second in [700, 800, 890] {
            cluster.event("Pod/proxy-0", "RELOAD", &format!("Error reloading: line {second} is not valid"), 1, second);
            cluster.event("Pod/proxy-0", "FailedMount", &format!("Failed at {second}"), 1, second);
        }
        cluster.expect(&["warning proxy: RELOAD: line 890 is not valid"]);
    }
}
