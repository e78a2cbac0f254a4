//! Situations to stage. Pods on the node "lab" really run; those on any other node are objects only.
#![allow(dead_code, reason = "the tests and the benchmark each use a part of it")]

use serde_json::{Value, json};

use crate::{
    admin::Lab,
    support::{eventually, titles},
};

pub const IMAGE: &str = "lab.invalid/workload:1";
pub const AGENT: &str = "open-cluster-management-agent";
pub const ADD_ONS: &str = "open-cluster-management-agent-addon";
pub const HUB: &str = "open-cluster-management";
pub const ENGINE: &str = "multicluster-engine";
const OLM: &str = "openshift-operator-lifecycle-manager";
const UPDATES: &str = "openshift-update-service";
const HEALTHY: &str = "exec workload healthy";

pub const FIVE_CAUSES: [&str; 5] = [
    "cache sync timed out after Secret lists failed",
    "exec format error",
    "no resource type \"Subscription\"",
    "concurrent map read and map write in SafeToSkipApply",
    "concurrent map writes in transitionCSVState",
];

pub fn namespace(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
}

/// Runs the script in a container of this name, with a folder `/state` that outlasts restarts.
pub fn spec(name: &str, script: &str) -> Value {
    json!({
        "hostNetwork": true, "terminationGracePeriodSeconds": 1, "nodeSelector": {"kubernetes.io/hostname": "lab"},
        "containers": [{"name": name, "image": IMAGE, "command": ["sh", "-c", script], "volumeMounts": [{"name": "state", "mountPath": "/state"}]}],
        "volumes": [{"name": "state", "emptyDir": {}}],
    })
}

pub fn pod(namespace: &str, name: &str, spec: &Value) -> Value {
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "namespace": namespace}, "spec": spec})
}

pub fn deploy(lab: &Lab, space: &str, name: &str, spec: &Value) {
    lab.apply(&namespace(space));
    lab.apply(&json!({
        "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name, "namespace": space},
        "spec": {"selector": {"matchLabels": {"app": name}}, "template": {"metadata": {"labels": {"app": name}}, "spec": spec}},
    }));
}

/// Deploys a script in which `replay` prints one of the demo's logs.
fn deploy_replaying(lab: &Lab, space: &str, name: &str, log: &str, script: &str) {
    let text =
        std::fs::read_to_string(format!("{}/src/source/demo/logs/{log}.log", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let mut spec = spec(name, &format!("replay() {{ printf %s \"$LOG\" >&2; }}; {script}"));
    spec["containers"][0]["env"] = json!([{"name": "LOG", "value": text}]);
    deploy(lab, space, name, &spec);
}

/// The five faults among healthy pods. Returns once they have all happened.
pub fn incidents(lab: &Lab) {
    let crash_once = "[ -e /state/ran ] && exec workload healthy; echo >/state/ran; sleep 1; replay; exit 2";
    deploy_replaying(lab, AGENT, "klusterlet-agent", "klusterlet", crash_once);
    deploy_replaying(lab, OLM, "olm-operator", "olm", crash_once);
    deploy_replaying(lab, ADD_ONS, "klusterlet-addon-workmgr", "workmgr", "while :; do replay; sleep 5; done");
    deploy_replaying(lab, HUB, "multiclusterhub-operator", "multiclusterhub", "sleep 2; replay; exit 1");
    deploy_replaying(lab, UPDATES, "updateservice-operator", "updateservice", "replay; exec workload healthy");
    let mut sample = spec("sample", HEALTHY);
    sample["initContainers"] = json!([{"name": "graph-data", "image": IMAGE, "command": ["/bin/foreign"]}]);
    deploy(lab, UPDATES, "sample", &sample);
    for (space, name) in [
        (AGENT, "klusterlet"),
        (ADD_ONS, "config-policy-controller"),
        (ADD_ONS, "governance-policy-framework"),
        (HUB, "grc-policy-propagator"),
        (HUB, "search-api"),
        (ENGINE, "managedcluster-import-controller-v2"),
        (ENGINE, "cluster-manager"),
        (OLM, "catalog-operator"),
        (OLM, "packageserver"),
    ] {
        deploy(lab, space, name, &spec(name, HEALTHY));
    }
    eventually(|| {
        let report = lab.scan("admin", &[]);
        let count =
            |wanted: fn(&Value) -> bool| report["pods"].as_array().unwrap().iter().filter(|pod| wanted(pod)).count();
        let has_settled = count(|pod| pod["restarts"] != 0) == 4
            && count(|pod| pod["ready"] == "1/1") >= 13
            && titles(&report).len() >= 5;
        if has_settled { Ok(()) } else { Err(format!("{:#}", report["pods"])) }
    });
}

/// Operators that log routine errors, and a dead node with 40 pods.
pub fn noise(lab: &Lab) {
    for index in 0..6 {
        deploy_replaying(
            lab,
            ENGINE,
            &format!("busy-operator-{index}"),
            "routine",
            "while :; do replay; sleep 2; done",
        );
    }
    lab.apply(&node("worker-1", 10261, "Unknown"));
    lab.apply_each(40, |index| {
        let mut pod = stand_in(ENGINE, &format!("stranded{index}-0"), "manager", "worker-1");
        pod["status"]["conditions"][0]["status"] = "False".into();
        pod
    });
}

pub const OLM_API: &str = "operators.coreos.com/v1alpha1";

/// A hub's upgrade from 2.6.3 to 2.7.0, whose new CSV is in this phase.
pub fn upgrade(lab: &Lab, phase: &str) {
    let (old, new) = ("advanced-cluster-management.v2.6.3", "advanced-cluster-management.v2.7.0");
    let is_done = phase == "Succeeded";
    let product = |[busy, ready]: [&str; 2], from: &str, to: &str| json!({"status": {"phase": if is_done { ready } else { busy }, "currentVersion": if is_done { to } else { from }, "desiredVersion": to}});
    let (reason, message) = if phase == "Failed" { ("InstallCheckFailed", "install timeout") } else { ("", "") };
    lab.apply(&namespace(HUB));
    lab.custom(OLM_API, "ClusterServiceVersion", &format!("{HUB}/{new}"), json!({
        "spec": {"version": "2.7.0", "replaces": old, "install": {"spec": {"deployments": [{"name": "multiclusterhub-operator"}]}}},
        "status": {"phase": phase, "reason": reason, "message": message},
    }));
    lab.custom(
        "operator.open-cluster-management.io/v1",
        "MultiClusterHub",
        &format!("{HUB}/multiclusterhub"),
        product(["Updating", "Running"], "2.6.3", "2.7.0"),
    );
    lab.custom(
        "multicluster.openshift.io/v1",
        "MultiClusterEngine",
        "multiclusterengine",
        product(["Progressing", "Available"], "2.1.4", "2.2.0"),
    );
    lab.custom(OLM_API, "InstallPlan", &format!("{HUB}/install-k85n7"), json!({"status": {"phase": "Complete"}}));
    lab.custom(OLM_API, "Subscription", &format!("{HUB}/acm"), json!({
        "spec": {"name": "advanced-cluster-management"},
        "status": {"state": "AtLatestKnown", "installedCSV": new, "currentCSV": new, "installPlanRef": {"name": "install-k85n7"}},
    }));
}

pub fn condition(kind: &str, status: &str, reason: &str) -> Value {
    json!({"type": kind, "status": status, "reason": reason, "lastTransitionTime": now()})
}

/// A large hub: a namespace and four add-ons for each managed cluster, and idle pods. Every hundredth has lost its lease.
pub fn fleet(lab: &Lab, clusters: usize, pods: usize) {
    let cluster_group = "cluster.open-cluster-management.io";
    let (cluster_api, add_on_api) = (&format!("{cluster_group}/v1"), "addon.open-cluster-management.io/v1alpha1");
    lab.define(cluster_api, "ManagedCluster", "Cluster");
    lab.define(add_on_api, "ManagedClusterAddOn", "Namespaced");
    let name = |index: usize| format!("vm{:05}", index % clusters);
    let status = |kind: &str, index: usize| {
        let available = if index % clusters % 100 == 99 {
            condition(kind, "Unknown", "ManagedClusterLeaseUpdateStopped")
        } else {
            condition(kind, "True", "Available")
        };
        json!({"conditions": [available]})
    };
    lab.apply(&far_node());
    lab.apply_each(clusters, |index| {
        let mut namespace = namespace(&name(index));
        namespace["metadata"]["labels"] = json!({format!("{cluster_group}/managedCluster"): name(index)});
        namespace
    });
    lab.apply_each(clusters, |index| json!({"apiVersion": cluster_api, "kind": "ManagedCluster", "metadata": {"name": name(index)}, "status": status("ManagedClusterConditionAvailable", index)}));
    lab.apply_each(4 * clusters, |index| {
    let metadata = json!({"name": format!("add-on-{}", index / clusters), "namespace": name(index)});
    json!({"apiVersion": add_on_api, "kind": "ManagedClusterAddOn", "metadata": metadata, "status": status("Available", index)})
});
    lab.apply_each(pods, |index| stand_in(&name(index), &format!("idle-{index}"), "r0-n0", "far"));
}

pub fn node(name: &str, kubelet_port: u16, ready: &str) -> Value {
    json!({
        "apiVersion": "v1", "kind": "Node", "metadata": {"name": name}, "spec": {"taints": [{"key": "lab.invalid/stand-in", "effect": "NoSchedule"}]},
        "status": {
            "addresses": [{"type": "InternalIP", "address": "192.0.2.1"}], "daemonEndpoints": {"kubeletEndpoint": {"Port": kubelet_port}},
            "conditions": [{"type": "Ready", "status": ready, "lastTransitionTime": now()}],
        },
    })
}

/// The node whose logs `farnode` serves.
pub fn far_node() -> Value {
    node("far", 10260, "True")
}

/// A running pod the size of a real operator's. On the node "far", a container `r<RATE>-n<TOTAL>` logs TOTAL lines.
pub fn stand_in(namespace: &str, name: &str, container: &str, node: &str) -> Value {
    let image = format!("lab.invalid/operator@sha256:{}", "e1f2095b".repeat(8));
    let environment: Vec<_> =
        (0..20).map(|index| json!({"name": format!("OPERAND_IMAGE_{index}"), "value": image})).collect();
    let mut pod = pod(
        namespace,
        name,
        &json!({"nodeName": node, "terminationGracePeriodSeconds": 0, "containers": [{"name": container, "image": image, "env": environment}]}),
    );
    pod["status"] = json!({
        "phase": "Running", "startTime": now(),
        "conditions": (["Ready", "Initialized", "ContainersReady", "PodScheduled"].map(|kind| json!({"type": kind, "status": "True", "lastTransitionTime": now()}))),
        "containerStatuses": [{
            "name": container, "image": image, "imageID": image, "ready": true, "started": true, "restartCount": 0,
            "containerID": format!("cri-o://{namespace}-{name}"), "state": {"running": {"startedAt": now()}},
        }],
    });
    pod
}

pub fn now() -> String {
    chrono::Utc::now().to_rfc3339_opts(chrono::SecondsFormat::Secs, true)
}
