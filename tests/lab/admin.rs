//! The test cluster, as its administrator. It can only be the one that `run` started.
#![allow(dead_code, reason = "the tests and the benchmark each use a part of it")]

use std::{
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::Duration,
};

use kube::{Client, Config, config::Kubeconfig};
use serde_json::{Value, json};
use tokio::{runtime::Runtime, time::timeout};

use crate::support::{Outcome, eventually, ktriage};

/// kube's client has no read timeout, so a server that has frozen would hold a request for ever.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Lab {
    pub folder: PathBuf,
    runtime: Runtime,
    client: Client,
}

impl Lab {
    pub fn connect() -> Self {
        let folder =
            PathBuf::from(std::env::var_os("LAB_DIR").unwrap_or_else(|| panic!("start this with tests/lab/run")));
        let runtime = Runtime::new().unwrap();
        let config = Config::try_from(Kubeconfig::read_from(folder.join("admin.kubeconfig")).unwrap()).unwrap();
        let client = runtime.block_on(async { Client::try_from(config).unwrap() });
        Self { folder, runtime, client }
    }

    /// As `sre`, who may read everything, or `tenant`, who may read one namespace.
    pub fn ktriage(&self, user: &str, arguments: &[&str]) -> Command {
        let mut command = ktriage(arguments);
        command.env("KUBECONFIG", self.folder.join(format!("{user}.kubeconfig")));
        command
    }

    pub fn scan(&self, user: &str, arguments: &[&str]) -> Value {
        Outcome::of(self.ktriage(user, &["scan", "-o", "json"]).args(arguments)).json()
    }

    /// kubectl or oc, as the administrator.
    pub fn tool(&self, name: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(name);
        command
            .args(arguments)
            .env("KUBECONFIG", self.folder.join("admin.kubeconfig"))
            .env("HOME", self.folder.join("home"))
            .stdin(Stdio::null());
        command
    }

    /// Such as `signal kubelet STOP` or `start apiserver`.
    pub fn control(&self, words: &str) {
        let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/lab/lab");
        let outcome = Outcome::of(Command::new(script).args(words.split(' ')).env("LAB_DIR", &self.folder));
        assert_eq!(outcome.code, 0, "{}", outcome.stderr);
    }

    /// Creates or updates it, with its status if it has one.
    pub fn apply(&self, object: &Value) {
        let version = object["apiVersion"].as_str().unwrap();
        let kind = object["kind"].as_str().unwrap().to_lowercase();
        let group = if version == "v1" { "/api/v1".to_owned() } else { format!("/apis/{version}") };
        let namespace =
            object["metadata"]["namespace"].as_str().map(|name| format!("/namespaces/{name}")).unwrap_or_default();
        let path = format!("{group}{namespace}/{kind}s/{}", object["metadata"]["name"].as_str().unwrap());
        self.send(
            "PATCH",
            &format!("{path}?fieldManager=scene&force=true"),
            ("content-type", "application/apply-patch+yaml"),
            object,
        );
        if let Some(status) = object.get("status")
            && version == "v1"
        {
            self.send(
                "PATCH",
                &format!("{path}/status"),
                ("content-type", "application/merge-patch+json"),
                &json!({"status": status}),
            );
        }
    }

    /// Makes the objects for `0..count`, several at a time.
    pub fn apply_each(&self, count: usize, make: impl Fn(usize) -> Value + Sync) {
        const THREADS: usize = 8;
        std::thread::scope(|scope| {
            for first in 0..THREADS {
                let make = &make;
                scope.spawn(move || (first..count).step_by(THREADS).for_each(|index| self.apply(&make(index))));
            }
        });
    }

    /// Installs a custom resource that takes any fields.
    pub fn define(&self, api_version: &str, kind: &str, scope: &str) {
        let plural = format!("{}s", kind.to_lowercase());
        let (group, version) = api_version.split_once('/').unwrap();
        let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
        self.apply(&json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": format!("{plural}.{group}")},
        "spec": {"group": group, "scope": scope, "names": {"kind": kind, "plural": plural}, "versions": [{"name": version, "served": true, "storage": true, "schema": schema}]},
    }));
    }

    /// Defines the kind if need be, and applies one object of it.
    pub fn custom(&self, api_version: &str, kind: &str, path: &str, mut body: Value) {
        let (namespace, name) = path.split_once('/').map_or((None, path), |(namespace, name)| (Some(namespace), name));
        self.define(api_version, kind, if namespace.is_some() { "Namespaced" } else { "Cluster" });
        body["apiVersion"] = api_version.into();
        body["kind"] = kind.into();
        body["metadata"]["name"] = name.into();
        body["metadata"]["namespace"] = namespace.into();
        self.apply(&body);
    }

    /// Removes every custom resource, so that the next test starts on plain Kubernetes.
    pub fn undefine_all(&self) {
        let all = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
        // Deleting the collection would leave their objects stored, to come back when a kind is defined again.
        for definition in self.get(all)["items"].as_array().unwrap() {
            self.delete(&format!("{all}/{}", definition["metadata"]["name"].as_str().unwrap()));
        }
        eventually(|| if self.get(all)["items"] == json!([]) { Ok(()) } else { Err("some are left".to_owned()) });
    }

    pub fn delete(&self, path: &str) {
        self.send("DELETE", path, ("content-type", "application/json"), &json!({"gracePeriodSeconds": 0}));
    }

    pub fn get(&self, path: &str) -> Value {
        self.send("GET", path, ("accept", "application/json"), &Value::Null)
    }

    pub fn send(&self, method: &str, path: &str, (header, value): (&str, &str), body: &Value) -> Value {
        eventually(|| {
            let body = if body.is_null() { Vec::new() } else { body.to_string().into_bytes() };
            let request = http::Request::builder().method(method).uri(path).header(header, value).body(body).unwrap();
            match self.runtime.block_on(async { timeout(REQUEST_TIMEOUT, self.client.request(request)).await }) {
                Ok(Ok(response)) => Ok(response),
                Ok(Err(kube::Error::Api(status))) if matches!(status.code, 400 | 422) => panic!("{path}: {status}"),
                Ok(Err(error)) => Err(format!("{path}: {error}")),
                Err(_) => Err(format!("{path}: no answer in {REQUEST_TIMEOUT:?}")),
            }
        })
    }
}
