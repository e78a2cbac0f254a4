//! Observations in, findings out. Times are seconds from the start of the test's own clock.

mod changes;
mod exits;
mod fleet;
mod logs;
mod nodes;
mod states;
mod upgrades;

use std::sync::Arc;

use serde_json::{Value, json};

use super::{Finding, Severity, Thresholds, Triage};
use crate::{
    analysis::tests::CATALOGUE,
    model::{ConnectionState, ContainerRef, Kind, Line, LogEvent, ObjectRef, Observation, Scope, StreamRef, Time},
    source::decode,
};

pub const PANIC: &str = "panic: boom\n\ngoroutine 1 [running]:\nmain.explode()\n\t/src/main.go:9 +0x2f";

pub fn at(second: i64) -> Time {
    Time::from_timestamp(1_800_000_000 + second, 0).unwrap()
}

pub fn running(instance: &str, since: i64) -> Value {
    json!({"containerID": instance, "ready": true, "state": {"running": {"startedAt": at(since)}}})
}

pub fn ended(instance: &str, code: i32, from: i64, to: i64) -> Value {
    json!({"terminated": {"containerID": instance, "exitCode": code, "startedAt": at(from), "finishedAt": at(to)}})
}

pub fn waiting(reason: &str, message: &str) -> Value {
    json!({"state": {"waiting": {"reason": reason, "message": message}}})
}

/// Running again since `to`, after the run "old" ended.
pub fn restarted(restarts: u32, code: i32, from: i64, to: i64) -> Value {
    with(running("new", to), &json!({"restartCount": restarts, "lastState": ended("old", code, from, to)}))
}

/// A status with conditions, each written as `Type=Status Reason: message`, since second 0.
pub fn conditions(lines: &[&str]) -> Value {
    let parse = |line: &&str| {
        let (head, message) = line.split_once(": ").unwrap_or((line, ""));
        let (state, reason) = head.split_once(' ').unwrap_or((head, ""));
        let (kind, status) = state.split_once('=').unwrap();
        json!({"type": kind, "status": status, "reason": reason, "message": message, "lastTransitionTime": at(0)})
    };
    json!({"status": {"conditions": lines.iter().map(parse).collect::<Vec<_>>()}})
}

/// Merges the second into the first, object by object.
pub fn with(mut base: Value, patch: &Value) -> Value {
    for (key, value) in patch.as_object().unwrap() {
        base[key] =
            if base[key].is_object() && value.is_object() { with(base[key].take(), value) } else { value.clone() };
    }
    base
}

/// A pod of the stateful set that its name begins with, whose container "app" has this status.
pub fn pod(name: &str, status: Value) -> Value {
    let owner = json!({"kind": "StatefulSet", "name": name.rsplit_once('-').unwrap().0, "controller": true});
    json!({
        "metadata": {"name": name, "namespace": "ns", "uid": name, "creationTimestamp": at(0), "ownerReferences": [owner]},
        "spec": {"nodeName": "worker", "containers": [{"name": "app", "image": "registry.example.com/app:1", "resources": {"limits": {"memory": "64Mi"}}}]},
        "status": {"phase": "Running", "containerStatuses": [with(status, &json!({"name": "app"}))]},
    })
}

pub fn pod_id(name: &str) -> ObjectRef {
    ObjectRef { cluster: "hub".into(), namespace: "ns".into(), name: name.into(), kind: "Pod".into(), uid: name.into() }
}

pub struct Cluster(pub Triage);

impl Cluster {
    pub fn connecting() -> Self {
        let mut cluster = Self(Triage::new(CATALOGUE.clone(), Thresholds::default(), []).keeping_logs());
        let scope = Scope {
            cluster: "hub".into(),
            label: "ns".into(),
            command: ["oc", "--context", "hub"].map(String::from).to_vec(),
            ..Scope::default()
        };
        cluster.observe(Observation::Scope(scope)).at(0);
        cluster
    }

    pub fn new() -> Self {
        let mut cluster = Self::connecting();
        cluster
            .observe(Observation::Connection("hub".into(), ConnectionState::Live))
            .observe(Observation::Settled("hub".into()));
        cluster
    }

    pub fn observe(&mut self, observation: Observation) -> &mut Self {
        self.0.observe(observation);
        self.0.judge();
        self
    }

    pub fn at(&mut self, second: i64) -> &mut Self {
        self.observe(Observation::Tick("hub".into(), at(second)))
    }

    pub fn pod(&mut self, json: &Value) -> &mut Self {
        self.observe(Observation::Pod(Arc::new(
            decode::pod(&"hub".into(), &json.to_string(), decode::Release::LATEST).unwrap(),
        )))
    }

    pub fn node(&mut self, patch: &Value) -> &mut Self {
        let json = with(
            json!({"metadata": {"name": "worker"}, "status": {"conditions": [{"type": "Ready", "status": "True"}]}}),
            patch,
        );
        self.observe(Observation::Node(Arc::new(decode::node(&"hub".into(), &json.to_string()).unwrap())))
    }

    /// `path` is `namespace/name`, or only a name. It was created at second 0 unless it says otherwise.
    pub fn resource(&mut self, kind: Kind, path: &str, body: &Value) -> &mut Self {
        let (namespace, name) = path.split_once('/').unwrap_or(("", path));
        let json = with(json!({"metadata": {"name": name, "namespace": namespace, "creationTimestamp": at(0)}}), body);
        let decoded = decode::resource(&"hub".into(), kind, &kind.api_version().into(), &json.to_string()).unwrap();
        for resource in decoded.into_iter().map(Arc::new) {
            self.observe(Observation::Resource(resource));
        }
        self
    }

    /// A warning about `Kind/name`, seen `count` times, last at `second`.
    pub fn event(&mut self, about: &str, reason: &str, message: &str, count: u32, second: i64) -> &mut Self {
        let (kind, name) = about.split_once('/').unwrap();
        let json = json!({
            "metadata": {"name": format!("{name}.{reason}"), "namespace": "ns"}, "type": "Warning", "reason": reason, "message": message, "count": count,
            "involvedObject": {"kind": kind, "name": name, "uid": name, "namespace": "ns"}, "firstTimestamp": at(second), "lastTimestamp": at(second),
        });
        self.observe(Observation::Event(Arc::new(decode::event(&"hub".into(), &json.to_string()).unwrap())))
    }

    pub fn log(&mut self, pod: &str, instance: &str, second: i64, text: &str) -> &mut Self {
        self.stream(
            pod,
            instance,
            LogEvent::Lines(text.lines().map(|text| Line { time: Some(at(second)), text }).collect()),
        )
    }

    /// The whole log of the run "old".
    pub fn last_words(&mut self, pod: &str, second: i64, text: &str) -> &mut Self {
        self.log(pod, "old", second, text).stream(pod, "old", LogEvent::End)
    }

    pub fn stream(&mut self, pod: &str, instance: &str, event: LogEvent) -> &mut Self {
        self.observe(Observation::Log(
            StreamRef { container: ContainerRef { pod: pod_id(pod), name: "app".into() }, instance: instance.into() },
            event,
        ))
    }

    pub fn worst(&self) -> &Finding {
        &self.0.findings()[0]
    }

    /// Every finding above info, as `severity place: title`.
    #[track_caller]
    pub fn expect(&mut self, expected: &[&str]) -> &mut Self {
        let loud = self.0.findings().iter().filter(|finding| finding.severity > Severity::Info);
        assert_eq!(
            loud.map(|finding| format!("{} {}: {}", finding.severity.word(), finding.place(), finding.title))
                .collect::<Vec<_>>(),
            expected
        );
        self
    }
}

#[test]
fn the_demo_runs_into_exactly_its_five_faults_within_45_seconds() {
    let (mut cluster, mut hub) = (Cluster::new(), crate::source::demo::Hub::new(at(0)));
    hub.advance().into_iter().for_each(|observation| cluster.0.observe(observation));
    cluster.0.judge();
    cluster.expect(&[]);
    (1..45).flat_map(|_| hub.advance()).for_each(|observation| cluster.0.observe(observation));
    cluster.at(45).expect(&[
        "critical multiclusterhub-operator: crash loop: cache sync timed out after Secret lists failed",
        "critical sample/graph-data (init): crash loop: exec format error: image is likely for another CPU",
        "warning klusterlet-addon-workmgr: server has no resource type \"Subscription\"",
        "warning klusterlet-agent: concurrent map read and map write in SafeToSkipApply",
        "warning olm-operator: concurrent map writes in transitionCSVState",
    ]);
}
