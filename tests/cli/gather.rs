//! Builds an `oc adm inspect` folder, object by object.

use std::{fs, path::Path, process::Command};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Outcome, ktriage};

pub const SUBSCRIPTION: &str = "operators.coreos.com/v1alpha1 Subscription";
const CSV: &str = "operators.coreos.com/v1alpha1 ClusterServiceVersion";
pub const REFUSED: &str = "dial tcp api.shop.svc:80: connect: connection refused";
pub const PANIC: &str = "panic: boom\n\ngoroutine 1 [running]:\nmain.explode()\n\t/src/main.go:9 +0x2f";

/// A folder to scan. Pods and events are in the namespace `shop`, and a pod's only container is `app`.
pub struct Input(TempDir);

/// An empty `oc adm inspect` folder, collected at noon.
pub fn gather() -> Input {
    Input(TempDir::new().unwrap()).append("timestamp", "2024-03-01 12:00:00 +0000 UTC m=+0.05\n")
}

pub fn log_file(text: &str) -> Input {
    Input(TempDir::new().unwrap()).append("app.log", text)
}

impl Input {
    /// The folder is the last argument.
    pub fn run(&self, arguments: &[&str]) -> Outcome {
        Outcome::of(&mut self.command(arguments))
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = ktriage(arguments);
        command.arg(self.0.path());
        command
    }

    #[track_caller]
    pub fn has(&self, id: &str) -> Value {
        let report = self.run(&["scan", "-o", "json"]).json();
        let findings = report["findings"].as_array().unwrap();
        let found = findings.iter().find(|finding| finding["id"] == id);
        found.unwrap_or_else(|| panic!("no finding has the id {id}: {report:#}")).clone()
    }

    #[track_caller]
    pub fn has_alias(&self, id: &str, alias: &str) {
        let finding = self.has(id);
        assert!(finding["aliases"].as_array().unwrap().contains(&json!(alias)), "no alias {alias}: {finding:#}");
    }

    pub fn append(self, path: impl AsRef<Path>, text: &str) -> Self {
        let path = self.0.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, fs::read_to_string(&path).unwrap_or_default() + text).unwrap();
        self
    }

    /// `kind` is `API_VERSION KIND`, and `name` is `NAME` or `NAMESPACE/NAME`.
    pub fn object(self, kind: &str, name: &str, mut object: Value) -> Self {
        let (api_version, kind) = kind.split_once(' ').unwrap();
        let (namespace, name) = name.split_once('/').unwrap_or(("", name));
        object["apiVersion"] = json!(api_version);
        object["kind"] = json!(kind);
        object["metadata"]["name"] = json!(name);
        object["metadata"]["namespace"] = json!(namespace);
        object["metadata"]["creationTimestamp"] = at("11:00:00");
        let group = api_version.split_once('/').map_or("core", |(group, _)| group);
        let plural = plural(kind);
        let path = match (kind, namespace) {
            ("Pod", _) => format!("namespaces/{namespace}/pods/{name}/{name}.yaml"),
            (_, "") => format!("cluster-scoped-resources/{group}/{plural}/{name}.yaml"),
            _ => format!("namespaces/{namespace}/{group}/{plural}/{name}.yaml"),
        };
        self.append(path, &object.to_string())
    }

    /// Says that the folder has every object of these kinds, each as `GROUP KIND`, in `shop` or in the cluster.
    pub fn complete(self, kinds: &[&str]) -> Self {
        kinds.iter().fold(self, |input, kind| {
            let (group, kind) = kind.split_once(' ').unwrap();
            let empty = json!({"apiVersion": "v1", "kind": "List", "items": []});
            let scope = if kind.starts_with("Cluster") { "cluster-scoped-resources" } else { "namespaces/shop" };
            input.append(format!("{scope}/{group}/{}.yaml", plural(kind)), &empty.to_string())
        })
    }

    pub fn pod(self, name: &str, mut pod: Value) -> Self {
        if pod["spec"]["containers"].is_null() {
            pod["spec"]["containers"] = json!([{}]);
        }
        pod["spec"]["containers"][0]["name"] = json!("app");
        pod["spec"]["containers"][0]["image"] = json!("app:1");
        pod["metadata"]["labels"]["app"] = json!(name);
        self.object("v1 Pod", &format!("shop/{name}"), pod)
    }

    /// It forwards port 80 to port 8080 of the pod of this name.
    pub fn service(self, name: &str, pod: &str) -> Self {
        let spec = json!({"selector": {"app": pod}, "ports": [{"port": 80, "targetPort": 8080}]});
        self.object("v1 Service", &format!("shop/{name}"), json!({"spec": spec}))
    }

    /// A crash loop that ends on this error.
    pub fn dying(self, pod: &str, error: &str) -> Self {
        self.pod(pod, looping(1, "Error")).previous_log(pod, &format!("ERROR {error}"))
    }

    /// A warning about `KIND NAME` that has repeated for the last two minutes.
    pub fn event(self, about: &str, reason: &str, message: &str) -> Self {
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

    pub fn log(self, pod: &str, time: &str, text: &str) -> Self {
        self.append(format!("namespaces/shop/pods/{pod}/app/app/logs/current.log"), &stamped(time, text))
    }

    /// Thirty times in the last minute.
    pub fn repeated_log(self, pod: &str, line: &str) -> Self {
        (10..40).fold(self, |input, second| input.log(pod, &format!("11:59:{second}"), line))
    }

    /// What the last run of a [`looping`] pod logged as it ended.
    pub fn previous_log(self, pod: &str, text: &str) -> Self {
        self.append(format!("namespaces/shop/pods/{pod}/app/app/logs/previous.log"), &stamped("11:59:00", text))
    }

    /// An operator whose new version has been in this phase for half an hour.
    pub fn operator_upgrade(self, phase: &str) -> Self {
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

pub fn at(time: &str) -> Value {
    json!(format!("2024-03-01T{time}Z"))
}

fn stamped(time: &str, text: &str) -> String {
    text.lines().map(|line| format!("2024-03-01T{time}Z {line}\n")).collect::<Vec<_>>().concat()
}

/// `state` is `TYPE=STATUS`.
pub fn condition(state: &str, reason: &str, message: &str) -> Value {
    let (kind, status) = state.split_once('=').unwrap();
    json!({"type": kind, "status": status, "reason": reason, "message": message, "lastTransitionTime": at("11:30:00")})
}

pub fn reporting(condition: &Value) -> Value {
    json!({"status": {"conditions": [condition]}})
}

/// A running pod whose container has this status.
pub fn container(mut status: Value) -> Value {
    status["name"] = json!("app");
    status["containerID"] = json!("run-now");
    json!({"status": {"phase": "Running", "containerStatuses": [status]}})
}

pub fn running() -> Value {
    let mut pod = container(json!({"ready": true, "state": {"running": {"startedAt": at("11:01:00")}}}));
    pod["status"]["conditions"] = json!([condition("Ready=True", "", "")]);
    pod
}

pub fn waiting(reason: &str, message: &str) -> Value {
    let status = json!({"name": "app", "state": {"waiting": {"reason": reason, "message": message}}});
    json!({"status": {"phase": "Pending", "containerStatuses": [status]}})
}

pub fn looping(exit_code: i32, reason: &str) -> Value {
    let end = json!({
        "containerID": "run-now", "exitCode": exit_code, "reason": reason,
        "startedAt": at("11:58:30"), "finishedAt": at("11:59:00"),
    });
    let state = json!({"waiting": {"reason": "CrashLoopBackOff"}});
    container(json!({"restartCount": 5, "state": state, "lastState": {"terminated": end}}))
}

fn plural(kind: &str) -> String {
    let lower = kind.to_lowercase();
    match lower.strip_suffix('y') {
        Some(stem) => format!("{stem}ies"),
        None => format!("{lower}s"),
    }
}
