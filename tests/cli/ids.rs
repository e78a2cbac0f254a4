//! Pins the ids of findings. Mutes and scripts hold them, so a literal here must never change.
//! There is one case for each way that an id is made, and one for each way that an id becomes an alias.

use std::{fs, path::Path};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Outcome, ktriage};

const PANIC: &str = "panic: boom\n\ngoroutine 1 [running]:\nmain.explode()\n\t/src/main.go:9 +0x2f";
const UNKNOWN_ERROR: &str = "ERROR the ledger is out of balance by 12";
const OPEN_FILES: &str = "ERROR failed to create fsnotify watcher: too many open files";
const FORBIDDEN: &str = r#"ERROR pods is forbidden: User "system:serviceaccount:shop:web" cannot list resource "pods""#;
const WEBHOOK: &str = r#"Internal error occurred: failed calling webhook "check.example.com": EOF"#;
const EXPIRED: &str = "x509: certificate has expired or is not yet valid";
const NO_PACKAGE: &str = "constraints not satisfiable: no operators found in package etcd in the catalog";

const MANAGED_CLUSTER: &str = "cluster.open-cluster-management.io/v1 ManagedCluster";
const ADD_ON: &str = "addon.open-cluster-management.io/v1alpha1 ManagedClusterAddOn";
const SUBSCRIPTION: &str = "operators.coreos.com/v1alpha1 Subscription";
const CSV: &str = "operators.coreos.com/v1alpha1 ClusterServiceVersion";

#[test]
fn crashes() {
    gather().pod("web", running()).log("web", "11:59:58", PANIC).has("crash-3c7995f7487d");
    log_file(PANIC).has("crash-3c7995f7487d");
}

#[test]
fn rules_on_containers() {
    gather().pod("web", running()).repeated_log("web", UNKNOWN_ERROR).has("error-68189b89");
    log_file(&format!("{UNKNOWN_ERROR}\n").repeat(30)).has("error-c1126002");
    gather().pod("web", looping(1, "Error")).previous_log("web", "starting").has("crash-loop-cb1b7a53");
    gather().pod("web", looping(137, "OOMKilled")).has("oom-kill-eaf89262");
    gather()
        .pod("web", looping(137, "Error"))
        .event("Pod web", "Unhealthy", "Liveness probe failed: connection refused")
        .event("Pod web", "Killing", "Container app failed liveness probe, will be restarted")
        .has("probe-8a6cef5f");
    gather().pod("api", container(json!({"state": {"running": {"startedAt": at("11:01:00")}}}))).has("probe-a9dfbe34");
    gather().pod("web", waiting("ImagePullBackOff", "Back-off pulling image \"app:1\"")).has("image-pull-1c0d432b");
    gather()
        .pod("web", waiting("CreateContainerConfigError", "configmap \"settings\" not found"))
        .has("config-error-2bb01c51");
}

#[test]
fn rules_on_pods() {
    let no_node = condition("PodScheduled=False", "Unschedulable", "0/3 nodes are available: 3 Too many pods.");
    gather().pod("web", json!({"status": {"phase": "Pending", "conditions": [no_node]}})).has("unschedulable-fb3a5b7f");
    let evicted = json!({"phase": "Failed", "reason": "Evicted", "message": "The node was low on resource: memory."});
    gather().pod("web", json!({"status": evicted})).has("evicted-db18f8d3");
    gather().pod("web", waiting("ContainerCreating", "")).has("stuck-pending-6679fda7");
    let mut terminating = running();
    terminating["metadata"] = json!({"deletionTimestamp": at("11:30:00"), "finalizers": ["example.com/hold"]});
    gather().pod("web", terminating).has("stuck-terminating-ae79132c");
}

#[test]
fn rules_on_other_objects() {
    let over_quota = "create Pod db-0 in StatefulSet db failed error: pods \"db-0\" is forbidden: exceeded quota: pods";
    gather().event("StatefulSet db", "FailedCreate", over_quota).has("cannot-create-130f17fa");
    gather()
        .event("Job export", "BackoffLimitExceeded", "Job has reached the specified backoff limit")
        .has("job-failed-da96fb85");
    let silent = condition("Ready=Unknown", "NodeStatusUnknown", "Kubelet stopped posting node status.");
    gather().object("v1 Node", "worker-0", reporting(&silent)).has("node-55b71b0f");
    let degraded = reporting(&condition("Degraded=True", "SyncError", "the route is not admitted"));
    gather().object("config.openshift.io/v1 ClusterOperator", "console", degraded).has("condition-b86bd03b");
    gather().operator_upgrade("Installing").has("upgrade-stuck-6897e45d");
}

#[test]
fn signatures() {
    let logging = |line: &str| gather().pod("web", running()).repeated_log("web", line);
    // Of one workload, with key captures, shared between workloads, and noise.
    logging(OPEN_FILES).has("too-many-open-files-2e38884a");
    logging(FORBIDDEN).has("rbac-forbidden-c43868cb");
    logging(WEBHOOK).has("webhook-call-failed-3deb0e03");
    logging("ERROR the object has been modified; please apply your changes").has("update-conflict-70b74879");
    log_file(FORBIDDEN).has("rbac-forbidden-d1bd10df");
    gather().event("Service web", "SyncLoadBalancerFailed", EXPIRED).has("x509-expired-5c2b2500");
    let unresolved = reporting(&condition("ResolutionFailed=True", "ConstraintsNotSatisfiable", NO_PACKAGE));
    gather().object(SUBSCRIPTION, "shop/etcd", unresolved).has("olm-package-not-found-3ec95ad0");
    let untrusted = reporting(&condition("Degraded=True", "SyncError", EXPIRED));
    gather().object("config.openshift.io/v1 ClusterOperator", "console", untrusted).has("x509-expired-d50155ed");
}

#[test]
fn fleet_groups() {
    let fleet = |kind, names: [&str; 2], condition: Value| {
        names.iter().fold(gather(), |gather, name| gather.object(kind, name, reporting(&condition)))
    };
    let (clusters, add_ons) = (["east", "west"], ["east/search", "west/search"]);
    let silent = condition("ManagedClusterConditionAvailable=Unknown", "ManagedClusterLeaseUpdateStopped", "");
    fleet(MANAGED_CLUSTER, clusters, silent).has("cluster-lease-stopped-467e2eba");
    fleet(MANAGED_CLUSTER, clusters, condition("ClusterCertificateRotated=False", "Stalled", "try 3 failed"))
        .has("condition-bdb47f6a");
    fleet(ADD_ON, add_ons, condition("Available=Unknown", "ManagedClusterAddOnLeaseUpdateStopped", ""))
        .has("addon-unavailable-cf53d1b9");
    fleet(ADD_ON, add_ons, condition("Degraded=True", "Behind", "the index is 40 items behind"))
        .has("condition-551a8503");
}

#[test]
fn an_outbreak_keeps_the_ids_of_its_members() {
    let outbreak = |line| {
        let workloads = ["web", "api", "cart", "mail"];
        workloads.iter().fold(gather(), |gather, name| gather.pod(name, running()).repeated_log(name, line))
    };
    outbreak(OPEN_FILES).has_alias("too-many-open-files-8590f5e3", "too-many-open-files-2e38884a");
    outbreak(UNKNOWN_ERROR).has_alias("error-25d2b7fe", "error-68189b89");
}

#[test]
fn an_exit_that_gains_a_cause_keeps_its_id() {
    let exiting = |code, reason| gather().pod("web", looping(code, reason));
    exiting(2, "Error").previous_log("web", PANIC).has_alias("crash-3c7995f7487d", "crash-loop-cb1b7a53");
    exiting(1, "Error")
        .previous_log("web", OPEN_FILES)
        .has_alias("too-many-open-files-2e38884a", "crash-loop-cb1b7a53");
    exiting(137, "OOMKilled").has_alias("oom-kill-eaf89262", "crash-loop-cb1b7a53");
}

#[test]
fn a_crash_keeps_the_id_of_its_repeat_without_frames() {
    log_file(&format!("{PANIC}\nINFO starting\npanic: boom\n")).has_alias("crash-3c7995f7487d", "crash-889522842306");
}

#[test]
fn an_exit_keeps_the_id_of_its_last_error() {
    let errors = format!("{UNKNOWN_ERROR}\n").repeat(30);
    gather()
        .pod("web", looping(1, "Error"))
        .previous_log("web", &errors)
        .has_alias("crash-loop-cb1b7a53", "error-68189b89");
}

#[test]
fn a_named_bug_keeps_the_id_of_the_signature_that_it_covers() {
    let log = "ERROR failed to list *v1.Secret: stream error when reading response body, may be caused by closed connection\n\
               ERROR failed to wait for multiclusterhub caches to sync: timed out waiting for cache to be synced";
    log_file(log).has_alias("mch-secret-cache-768603e0", "list-stream-error-98b7764b");
}

#[test]
fn a_finding_in_an_agents_log_keeps_the_id_of_the_hubs_report() {
    let message = r#"failed to query resource: the server doesn't have a resource type "Widget""#;
    let view = reporting(&condition("Processing=False", "GetResourceFailed", message));
    gather()
        .pod("work-manager", running())
        .log("work-manager", "11:29:00", &format!("ERROR controllers.ManagedClusterView {message}"))
        .repeated_log("work-manager", &format!("ERROR controllers.ManagedClusterView {message}"))
        .object("view.open-cluster-management.io/v1beta1 ManagedClusterView", "east/widget", view)
        .has_alias("workmgr-view-kind-f708ab81", "workmgr-view-kind-ae58d91d");
}

#[test]
fn a_cause_keeps_the_id_of_the_upgrade_step_that_it_fails() {
    let mut pod = waiting("ImagePullBackOff", "Back-off pulling image \"app:1\"");
    let owner = json!({"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "etcd-7d9c5b8f6d", "controller": true});
    pod["metadata"] = json!({"ownerReferences": [owner], "labels": {"pod-template-hash": "7d9c5b8f6d"}});
    gather()
        .operator_upgrade("Failed")
        .pod("etcd-7d9c5b8f6d-x2x4q", pod)
        .has_alias("image-pull-b0d78161", "condition-8ba05a49");
}

/// It holds what version-1.ktr lacks: a blocked drain, an OpenShift update, a lease, refused pods and gaps.
#[test]
fn a_version_1_recording_of_a_drain_still_opens() {
    let recording = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/recordings/version-1-drain.ktr");
    insta::assert_snapshot!(Outcome::of(&mut ktriage(&["scan", "-o", "json", recording])).stdout);
}

/// A folder to scan. Pods and events are in the namespace `shop`, and a pod's only container is `app`.
struct Input(TempDir);

/// An empty `oc adm inspect` folder, collected at noon.
fn gather() -> Input {
    Input(TempDir::new().unwrap()).append("timestamp", "2024-03-01 12:00:00 +0000 UTC m=+0.05\n")
}

fn log_file(text: &str) -> Input {
    Input(TempDir::new().unwrap()).append("app.log", text)
}

impl Input {
    #[track_caller]
    fn has(&self, id: &str) -> Value {
        let report = Outcome::of(ktriage(&["scan", "-o", "json"]).arg(self.0.path())).json();
        let findings = report["findings"].as_array().unwrap();
        let found = findings.iter().find(|finding| finding["id"] == id);
        found.unwrap_or_else(|| panic!("no finding has the id {id}: {report:#}")).clone()
    }

    #[track_caller]
    fn has_alias(&self, id: &str, alias: &str) {
        let finding = self.has(id);
        assert!(finding["aliases"].as_array().unwrap().contains(&json!(alias)), "no alias {alias}: {finding:#}");
    }

    fn append(self, path: impl AsRef<Path>, text: &str) -> Self {
        let path = self.0.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, fs::read_to_string(&path).unwrap_or_default() + text).unwrap();
        self
    }

    /// `kind` is `API_VERSION KIND`, and `name` is `NAME` or `NAMESPACE/NAME`.
    fn object(self, kind: &str, name: &str, mut object: Value) -> Self {
        let (api_version, kind) = kind.split_once(' ').unwrap();
        let (namespace, name) = name.split_once('/').unwrap_or(("", name));
        object["apiVersion"] = json!(api_version);
        object["kind"] = json!(kind);
        object["metadata"]["name"] = json!(name);
        object["metadata"]["namespace"] = json!(namespace);
        object["metadata"]["creationTimestamp"] = at("11:00:00");
        let group = api_version.split_once('/').map_or("core", |(group, _)| group);
        let plural = format!("{}s", kind.to_lowercase());
        let path = match (kind, namespace) {
            ("Pod", _) => format!("namespaces/{namespace}/pods/{name}/{name}.yaml"),
            (_, "") => format!("cluster-scoped-resources/{group}/{plural}/{name}.yaml"),
            _ => format!("namespaces/{namespace}/{group}/{plural}/{name}.yaml"),
        };
        self.append(path, &object.to_string())
    }

    fn pod(self, name: &str, mut pod: Value) -> Self {
        pod["spec"] = json!({"containers": [{"name": "app", "image": "app:1"}]});
        self.object("v1 Pod", &format!("shop/{name}"), pod)
    }

    /// A warning about `KIND NAME` that has repeated for the last two minutes.
    fn event(self, about: &str, reason: &str, message: &str) -> Self {
        let (kind, name) = about.split_once(' ').unwrap();
        let api_version = match kind {
            "StatefulSet" => "apps/v1",
            "Job" => "batch/v1",
            _ => "v1",
        };
        let mut object = json!({"apiVersion": api_version, "kind": kind, "namespace": "shop", "name": name});
        if kind == "Pod" {
            object["fieldPath"] = json!("spec.containers{app}");
        }
        let event = json!({
            "involvedObject": object, "type": "Warning", "reason": reason, "message": message,
            "count": 5, "firstTimestamp": at("11:58:00"), "lastTimestamp": at("11:59:00"),
        });
        self.object("v1 Event", &format!("shop/{name}.{reason}"), event)
    }

    fn log(self, pod: &str, time: &str, text: &str) -> Self {
        self.append(format!("namespaces/shop/pods/{pod}/app/app/logs/current.log"), &stamped(time, text))
    }

    /// Thirty times in the last minute.
    fn repeated_log(self, pod: &str, line: &str) -> Self {
        (10..40).fold(self, |input, second| input.log(pod, &format!("11:59:{second}"), line))
    }

    /// What the last run of a [`looping`] pod logged as it ended.
    fn previous_log(self, pod: &str, text: &str) -> Self {
        self.append(format!("namespaces/shop/pods/{pod}/app/app/logs/previous.log"), &stamped("11:59:00", text))
    }

    /// An operator whose new version has been in this phase for half an hour.
    fn operator_upgrade(self, phase: &str) -> Self {
        let status = json!({"state": "UpgradePending", "installedCSV": "etcd.v1.0.0", "currentCSV": "etcd.v1.1.0"});
        let install = json!({"spec": {"deployments": [{"name": "etcd"}]}});
        let csv = json!({
            "spec": {"version": "1.1.0", "replaces": "etcd.v1.0.0", "install": install},
            "status": {"phase": phase, "message": "waiting for etcd", "lastTransitionTime": at("11:30:00")},
        });
        let subscription = json!({"spec": {"name": "etcd"}, "status": status});
        self.object(SUBSCRIPTION, "shop/etcd", subscription).object(CSV, "shop/etcd.v1.1.0", csv)
    }
}

fn at(time: &str) -> Value {
    json!(format!("2024-03-01T{time}Z"))
}

fn stamped(time: &str, text: &str) -> String {
    text.lines().map(|line| format!("2024-03-01T{time}Z {line}\n")).collect::<Vec<_>>().concat()
}

/// `state` is `TYPE=STATUS`.
fn condition(state: &str, reason: &str, message: &str) -> Value {
    let (kind, status) = state.split_once('=').unwrap();
    json!({"type": kind, "status": status, "reason": reason, "message": message, "lastTransitionTime": at("11:30:00")})
}

fn reporting(condition: &Value) -> Value {
    json!({"status": {"conditions": [condition]}})
}

/// A running pod whose container has this status.
fn container(mut status: Value) -> Value {
    status["name"] = json!("app");
    status["containerID"] = json!("run-now");
    json!({"status": {"phase": "Running", "containerStatuses": [status]}})
}

fn running() -> Value {
    container(json!({"ready": true, "state": {"running": {"startedAt": at("11:01:00")}}}))
}

fn waiting(reason: &str, message: &str) -> Value {
    let status = json!({"name": "app", "state": {"waiting": {"reason": reason, "message": message}}});
    json!({"status": {"phase": "Pending", "containerStatuses": [status]}})
}

fn looping(exit_code: i32, reason: &str) -> Value {
    let end = json!({
        "containerID": "run-now", "exitCode": exit_code, "reason": reason,
        "startedAt": at("11:58:30"), "finishedAt": at("11:59:00"),
    });
    let state = json!({"waiting": {"reason": "CrashLoopBackOff"}});
    container(json!({"restartCount": 5, "state": state, "lastState": {"terminated": end}}))
}
