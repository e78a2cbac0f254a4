//! A known failure, or known noise, in a warning event about any object.

use crate::{
    analysis::{Cause, signature::Hit},
    diagnosis::{
        context::{ClusterContext, FindingTarget},
        finding::{Finding, RuleId},
        rule::{Check, Rule},
    },
    model::{Event, Pod},
    store::rate_that_matters,
    thresholds::Thresholds,
};

pub static RULE: Rule =
    Rule { id: RuleId("event"), summary: "A signature in a warning event", check: Check::Cluster(check) };

fn check(cluster: &ClusterContext<'_>) -> Vec<Finding> {
    cluster.state.events.warnings().filter_map(|(event, hit)| describe(cluster, event, hit?)).collect()
}

fn describe(cluster: &ClusterContext<'_>, event: &Event, hit: &Hit) -> Option<Finding> {
    let target = FindingTarget::of_event(cluster, event);
    // A pod that is not known is outside the label selector, or long gone.
    if !cluster.in_scope(target.object) || target.object.is_pod() && target.history.is_none() {
        return None;
    }
    // Whether a controller still fails to create pods cannot be told from the event alone.
    let may_be_over = event.reason == "FailedCreate" || target.is_deleted() || target.pod().is_some_and(Pod::is_well);
    let is_current = !may_be_over && cluster.is_within(event.last_seen, cluster.thresholds.silent_after);
    let mut finding = target.signature_finding(
        RULE.id,
        hit,
        &event.message,
        is_current && is_frequent(event, hit, cluster.thresholds),
    );
    target.cite_event(&mut finding, event);
    Some(finding)
}

/// An event has only a total and the span that it covers, so its average rate is used.
fn is_frequent(event: &Event, hit: &Hit, thresholds: &Thresholds) -> bool {
    let (needed, window) = rate_that_matters(&Cause::Signature(hit.clone()), thresholds);
    let span = event.last_seen.zip(event.first_seen).map_or(0, |(last, first)| (last - first).num_seconds());
    event.count >= needed && i64::from(event.count) * window.num_seconds() >= i64::from(needed) * span
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn an_event_about_the_other_kind_of_subscription_is_not_about_olms() {
        let json = json!({"metadata": {"name": "e"}, "involvedObject": {"apiVersion": "apps.open-cluster-management.io/v1", "kind": "Subscription", "name": "acm", "namespace": "ns"}});
        let event = crate::decode::event(&"hub".into(), &json.to_string()).unwrap();
        let mut cluster = Cluster::new();
        assert!(cluster.subscription(NEW_CSV, &json!({})).0.store().resource(&event.about.object).is_none());
    }

    #[test]
    fn a_signature_in_an_event_is_a_finding() {
        Cluster::new()
            .event("Subscription/acm", "Failed", "bundle unpacking failed. Reason: DeadlineExceeded", 5, 0)
            .expect(&["warning acm: OLM cannot unpack an operator bundle: DeadlineExceeded"]);
    }
}
