//! Pods that do not start, do not become ready, or do not go away.

use super::*;
use crate::model::Manifest;

fn pending(status: Value) -> Value {
    with(pod("web-0", status), &json!({"status": {"phase": "Pending"}}))
}

#[test]
fn an_image_pull_keeps_the_registrys_answer_during_back_off() {
    let mut cluster = Cluster::new();
    cluster.pod(&pending(waiting("ImagePullBackOff", "Back-off pulling image")));
    cluster.event("Pod/web-0", "Failed", "Failed to pull image: manifest unknown", 4, 0).at(1000);
    cluster.expect(&["critical web: cannot pull image registry.example.com/app:1: the registry has no such image"]);
}

#[test]
fn a_config_error_names_what_is_missing_and_ends_with_the_pod() {
    let mut cluster = Cluster::new();
    cluster
        .pod(&pending(waiting("CreateContainerConfigError", "secret \"db\" not found")))
        .expect(&["critical web: container config error: secret \"db\" not found"]);
    cluster.observe(Observation::Deleted(pod_id("web-0"))).expect(&[]);
}

#[test]
fn an_unschedulable_pod_gives_the_schedulers_reason() {
    let condition = json!({"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": "0/3 nodes are available: 3 Insufficient cpu. preemption: no"});
    let mut cluster = Cluster::new();
    cluster.pod(&with(pending(json!({})), &json!({"spec": {"nodeName": null}, "status": {"conditions": [condition]}})));
    cluster.expect(&["warning web: unschedulable: 0/3 nodes are available: 3 Insufficient cpu"]);
    cluster.at(301).expect(&["critical web: unschedulable: 0/3 nodes are available: 3 Insufficient cpu"]);
}

#[test]
fn a_pod_that_is_merely_starting_is_given_time() {
    let mut cluster = Cluster::new();
    cluster
        .pod(&pending(waiting("ContainerCreating", "")))
        .at(200)
        .expect(&[])
        .at(301)
        .expect(&["warning web: stuck pending in ContainerCreating"]);
    cluster
        .event("Pod/web-0", "FailedMount", "configmap \"c\" not found", 9, 300)
        .expect(&["critical web: stuck pending: configmap \"c\" not found"]);
}

#[test]
fn a_readiness_probe_matters_only_while_it_keeps_failing() {
    let mut cluster = Cluster::new();
    cluster.pod(&pod("web-0", with(running("run", 0), &json!({"ready": false})))).at(30);
    cluster.event("Pod/web-0", "Unhealthy", "Readiness probe failed: HTTP 503", 2, 20).expect(&[]);
    cluster
        .event("Pod/web-0", "Unhealthy", "Readiness probe failed: HTTP 503", 3, 30)
        .expect(&["warning web: readiness probe failed: HTTP 503"]);
    cluster.pod(&pod("web-0", running("run", 0))).expect(&[]);
}

#[test]
fn an_eviction_is_one_row_and_not_also_an_exit() {
    let patch = json!({"status": {"phase": "Failed", "reason": "Evicted", "message": "The node was low on resource: memory. Threshold quantity: 1"}});
    Cluster::new()
        .pod(&with(pod("web-0", json!({"state": ended("old", 137, 0, 0)})), &patch))
        .expect(&["warning web: evicted: The node was low on resource: memory"]);
}

#[test]
fn a_pod_stuck_terminating_names_its_finalizer() {
    let patch = json!({"metadata": {"deletionTimestamp": at(30), "finalizers": ["example.com/hold"]}});
    let mut cluster = Cluster::new();
    cluster.pod(&with(pod("web-0", running("run", 0)), &patch)).at(100).expect(&[]);
    cluster.at(200).expect(&["warning web: stuck terminating: held by finalizer example.com/hold"]);
}

#[test]
fn a_workload_that_cannot_create_pods_is_found_until_it_does_or_is_gone() {
    let blocked = || {
        let mut cluster = Cluster::new();
        cluster.event("StatefulSet/web", "FailedCreate", "pods \"web-0\" is forbidden: exceeded quota: small", 7, -5);
        cluster.expect(&["critical web: cannot create pods: exceeded quota: small"]);
        cluster
    };
    blocked().pod(&pod("web-0", running("run", 0))).expect(&[]);
    blocked()
        .observe(Observation::Manifest(ObjectRef { kind: "StatefulSet".into(), ..pod_id("web") }, Manifest::NotFound))
        .expect(&[]);
}

#[test]
fn a_signature_in_an_event_is_a_finding() {
    Cluster::new()
        .event("Subscription/acm", "Failed", "bundle unpacking failed. Reason: DeadlineExceeded", 5, 0)
        .expect(&["warning acm: OLM cannot unpack an operator bundle"]);
}
