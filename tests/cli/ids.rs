//! Pins the ids of findings. Mutes and scripts hold them, so a literal here must never change.
//! There is one case for each way that an id is made, and one for each way that an id becomes an alias.

use serde_json::{Value, json};

use crate::{
    gather::*,
    support::{Outcome, ktriage},
};

const UNKNOWN_ERROR: &str = "ERROR the ledger is out of balance by 12";
const OPEN_FILES: &str = "ERROR failed to create fsnotify watcher: too many open files";
const FORBIDDEN: &str = r#"ERROR pods is forbidden: User "system:serviceaccount:shop:web" cannot list resource "pods""#;
const WEBHOOK: &str = r#"Internal error occurred: failed calling webhook "check.example.com": EOF"#;
const EXPIRED: &str = "x509: certificate has expired or is not yet valid";
const NO_PACKAGE: &str = "constraints not satisfiable: no operators found in package etcd in the catalog";

const MANAGED_CLUSTER: &str = "cluster.open-cluster-management.io/v1 ManagedCluster";
const DEPLOYMENT: &str = "apps/v1 Deployment";
const CLAIM: &str = "v1 PersistentVolumeClaim";
const WEBHOOKS: &str = "admissionregistration.k8s.io/v1 ValidatingWebhookConfiguration";
const ADD_ON: &str = "addon.open-cluster-management.io/v1alpha1 ManagedClusterAddOn";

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
fn rules_on_the_network() {
    let shop = || gather().complete(&["core Pod", "core Service"]).pod("api", running());
    shop().service("api", "api-v2").dying("web", REFUSED).has("service-4b03a67d");
    let env = json!([{"name": "API", "value": "api.shop.svc:81"}]);
    let template = json!({"spec": {"containers": [{"name": "app", "env": env}]}});
    shop()
        .service("api", "api")
        .object(DEPLOYMENT, "shop/web", json!({"spec": {"template": template}}))
        .has("address-878e863a");
    let client = json!({"service": {"namespace": "shop", "name": "guard", "port": 80}});
    let webhooks = json!({"webhooks": [{"name": "check.example.com", "clientConfig": client}]});
    let guarded = || shop().object(WEBHOOKS, "guard", webhooks.clone());
    guarded().has("backend-5a00aec9");
    guarded().service("guard", "api").dying("web", WEBHOOK).has("webhook-9b4324d7");
    let deny_all = json!({"spec": {"podSelector": {}, "policyTypes": ["Ingress"]}});
    shop()
        .complete(&["networking.k8s.io NetworkPolicy"])
        .service("api", "api")
        .object("networking.k8s.io/v1 NetworkPolicy", "shop/deny", deny_all)
        .dying("web", "dial tcp api.shop.svc:80: i/o timeout")
        .has("network-policy-8f0e16b7");
}

#[test]
fn rules_on_storage() {
    let claim = |phase| json!({"spec": {"storageClassName": "fast"}, "status": {"phase": phase}});
    gather()
        .object(CLAIM, "shop/data", claim("Pending"))
        .event("PersistentVolumeClaim data", "ProvisioningFailed", r#"storageclass.storage.k8s.io "fast" not found"#)
        .has("claim-c05452c6");
    let mut pod = looping(1, "Error");
    pod["spec"] = json!({
        "containers": [{"volumeMounts": [{"name": "data", "mountPath": "/data"}]}],
        "volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}],
    });
    gather()
        .object(CLAIM, "shop/data", claim("Bound"))
        .pod("db", pod)
        .previous_log("db", "ERROR write /data/wal: no space left on device")
        .has("volume-02caff60");
}

#[test]
fn rules_on_admission_and_rights() {
    let refused = |input: Input, name: &str, why: &str| {
        input.event(&format!("StatefulSet {name}"), "FailedCreate", &format!("pods \"{name}-0\" is forbidden: {why}"))
    };
    let quota = json!({"status": {"hard": {"pods": "2"}, "used": {"pods": "2"}}});
    let over_quota = "exceeded quota: team, requested: pods=1, used: pods=2, limited: pods=2";
    refused(gather().object("v1 ResourceQuota", "shop/team", quota), "db", over_quota).has("quota-c447be9c");
    let too_large = "maximum memory usage per Container is 32Mi, but limit is 64Mi";
    let limited = gather().complete(&["core LimitRange"]).object("v1 LimitRange", "shop/caps", json!({}));
    refused(refused(limited, "db", too_large), "web", too_large).has("admission-ed6157e6");
    let subjects = json!([{"kind": "ServiceAccount", "namespace": "shop", "name": "web"}]);
    let binding = json!({"roleRef": {"kind": "Role", "name": "reader"}, "subjects": subjects});
    gather()
        .complete(&["rbac.authorization.k8s.io Role", "rbac.authorization.k8s.io RoleBinding"])
        .complete(&["rbac.authorization.k8s.io ClusterRoleBinding"])
        .object("rbac.authorization.k8s.io/v1 RoleBinding", "shop/read", binding)
        .dying("web", &format!(r#"{FORBIDDEN} in API group "" in the namespace "shop""#))
        .has("binding-78aa542d");
    let expired = json!({"status": {"notAfter": at("11:30:00")}});
    gather().object("cert-manager.io/v1 Certificate", "shop/api", expired).has("certificate-93e4fd64");
}

#[test]
fn rules_on_workloads() {
    let stalled = reporting(&condition("Progressing=False", "ProgressDeadlineExceeded", ""));
    gather().object(DEPLOYMENT, "shop/web", stalled).has("rollout-c09a0caf");
    let spec = json!({"replicas": 0, "template": {"metadata": {"labels": {"app": "api"}}}});
    gather()
        .complete(&["core Pod"])
        .object(DEPLOYMENT, "shop/api", json!({"spec": spec}))
        .service("api", "api")
        .dying("web", REFUSED)
        .has("scaled-to-zero-272d50a9");
    let fields = json!({"f:data": {"f:WORKERS": {}}});
    let edit = json!({"manager": "kubectl-edit", "operation": "Update", "time": at("11:50:00"), "fieldsV1": fields});
    let settings = json!({"metadata": {"managedFields": [edit]}, "data": {"WORKERS": "eight"}});
    let mut pod = looping(1, "Error");
    pod["spec"]["containers"] = json!([{"envFrom": [{"configMapRef": {"name": "settings"}}]}]);
    gather()
        .object("v1 ConfigMap", "shop/settings", settings)
        .pod("web", pod)
        .previous_log("web", r#"ERROR parsing "eight": invalid syntax"#)
        .has("config-change-1f439a6f");
    let asking = || waiting("CreateContainerConfigError", "couldn't find key HOST in ConfigMap shop/settings");
    gather()
        .object("v1 ConfigMap", "shop/settings", json!({}))
        .pod("web", asking())
        .pod("api", asking())
        .has("config-key-849a9eff");
}

#[test]
fn rules_on_the_cluster() {
    let deleted = json!({"metadata": {"deletionTimestamp": at("11:30:00"), "finalizers": ["example.com/hold"]}});
    gather().object("example.com/v1 Widget", "shop/old", deleted).has("finalizer-8a2776f2");
    let conditions = [condition("Ready=True", "", ""), condition("DiskPressure=True", "KubeletHasDiskPressure", "")];
    gather().object("v1 Node", "worker-0", json!({"status": {"conditions": conditions}})).has("node-pressure-a05b9320");
    let lease = json!({"spec": {"renewTime": at("11:30:00")}});
    gather()
        .object("coordination.k8s.io/v1 Lease", "kube-system/kube-scheduler", lease)
        .pod("web", json!({"status": {"phase": "Pending"}}))
        .has("control-plane-16cc8caa");
    let conditions = [
        condition("ManagedClusterConditionAvailable=Unknown", "ManagedClusterLeaseUpdateStopped", ""),
        condition("ClusterCertificateRotated=False", "Stalled", "try 3 failed"),
    ];
    gather()
        .object(MANAGED_CLUSTER, "east", json!({"status": {"conditions": conditions}}))
        .has("agent-certificate-b1ef3435");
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

#[test]
fn rules_on_restarts_events_and_pasted_tables() {
    let lost_lease = |input: Input, pod| {
        let ended = json!({"exitCode": 1, "containerID": "old", "startedAt": at("10:00:00"), "finishedAt": at("11:00:00"), "message": "leader election lost"});
        let state = json!({"running": {"startedAt": at("11:00:05")}});
        input.pod(
            pod,
            container(json!({"ready": true, "restartCount": 1, "state": state, "lastState": {"terminated": ended}})),
        )
    };
    lost_lease(lost_lease(gather(), "web"), "db").has("restarts-5c9bdee3");
    let about = json!({"kind": "Service", "apiVersion": "v1", "namespace": "shop", "name": "web"});
    let event = json!({
        "type": "Warning", "reason": "SyncLoadBalancerFailed", "message": "too many balancers", "count": 9,
        "involvedObject": about, "firstTimestamp": at("11:00:00"), "lastTimestamp": at("11:59:00"),
    });
    gather().object("v1 Event", "shop/web.1", event).has("failing-event-f358f740");
    log_file("NAME    READY   STATUS             RESTARTS   AGE\nweb-0   0/1     CrashLoopBackOff   9          3h\n")
        .has("pasted-status-9cb2a34b");
}
