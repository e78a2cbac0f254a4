//! A workload whose pods are refused, by a quota, a webhook or a missing account. It has no pod to show for it.

use chrono::TimeDelta;

use super::{World, world};
use crate::{
    model::{Event, Manifest},
    triage::{Finding, Severity},
};

/// A controller's retries grow to about 17 minutes apart.
const LONGEST_RETRY: TimeDelta = TimeDelta::minutes(20);

pub(super) fn check(world: &World<'_>) -> Vec<Finding> {
    let failures = world.events.warnings().map(|(event, _)| event).filter(|event| event.reason == "FailedCreate");
    let mut failures: Vec<_> =
        failures.filter(|event| world.in_scope(&event.about.object) && is_unresolved(world, event)).collect();
    failures.sort_by_key(|event| (std::cmp::Reverse(event.last_seen), &event.id));
    failures.into_iter().map(|event| describe(world, event)).collect()
}

fn is_unresolved(world: &World<'_>, event: &Event) -> bool {
    let object = &event.about.object;
    let has_created = || {
        let mut pods = world.cases.values().filter_map(|case| case.pod.as_ref());
        pods.any(|pod| pod.id.is_beside(object) && pod.workload == event.workload && pod.created > event.last_seen)
    };
    let still_wants_pods = match world.manifests.get(object) {
        Some(Manifest::NotFound) => false,
        // A ReplicaSet says so itself. Other controllers have no such condition.
        Some(Manifest::Json(json)) if &*object.kind == "ReplicaSet" => json.contains("\"ReplicaFailure\""),
        _ => true,
    };
    still_wants_pods && world.is_within(event.last_seen, LONGEST_RETRY) && !has_created()
}

fn describe(world: &World<'_>, event: &Event) -> Finding {
    let site = world.site(&event.about.object, event.workload.clone());
    let reason =
        ["is forbidden: ", "Error creating: ", "failed error: "].iter().find_map(|lead| event.message.split_once(lead));
    let reason = reason.map_or(&*event.message, |(_, reason)| reason);
    let mut finding =
        site.finding("cannot-create", Severity::Critical, format!("cannot create pods: {}", world::gist(reason)));
    finding.explain("The API server refuses the pods that this workload asks for, so they are in no list of pods.");

    site.suggest(&mut finding, "oc describe -n {namespace} {kind}/{name}");
    if reason.contains("quota") {
        site.suggest(&mut finding, "oc describe resourcequota -n {namespace}");
    }
    site.cite_event(&mut finding, event);
    site.annotate_status(&mut finding, &event.reason, &event.message);
    finding
}
