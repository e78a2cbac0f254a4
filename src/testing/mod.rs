//! What unit tests share: observations in, findings out. Times are seconds from the start of the test's own clock.

mod causes;
mod upgrades;

use std::{path::Path, sync::Arc};

pub use causes::*;
pub use expect_test::expect;
pub use serde_json::{Value, json};
pub use upgrades::*;

use crate::{
    analysis::tests::CATALOGUE,
    decode,
    diagnosis::{Finding, Mutes},
    kinds::{self, acm},
    model::{ConnectionState, ContainerRef, Line, LogEvent, Name, ObjectRef, Scope, StreamRef, Time},
    session::Session,
    store::ClusterState,
    thresholds::Thresholds,
};
pub use crate::{
    diagnosis::Severity,
    model::{Kind, Observation},
};

pub const DENIED: &str = r#"pods is forbidden: User "$(id)" cannot list resource "pods" in API group """#;
pub const UNKNOWN_ERROR: &str = "E0102 15:04:05.000000 1 a.go:1] ledger 41 is out of balance";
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
    ObjectRef { cluster: "hub".into(), namespace: "ns".into(), name: name.into(), kind: Kind::POD, uid: name.into() }
}

/// A pod that has run for a day, in the run "run".
pub fn old_pod(name: &str) -> Value {
    pod(name, running("run", -90_000))
}

pub fn pending_pod(status: Value) -> Value {
    with(pod("web-0", status), &json!({"status": {"phase": "Pending"}}))
}

pub fn node_down(since: i64) -> Value {
    let ready = json!({"type": "Ready", "status": "Unknown", "message": "Kubelet stopped posting node status.", "lastTransitionTime": at(since)});
    json!({"status": {"conditions": [ready]}})
}

/// A cluster whose one pod has exited with this error as its last line.
pub fn exits_with(name: &str, error: &str) -> Cluster {
    let mut cluster = Cluster::named(name);
    let line = format!("E0102 15:04:05.000000 1 a.go:1] {error}");
    cluster.at(900).pod(&pod("web-0", restarted(1, 1, 0, 900))).last_words("web-0", 900, &line);
    cluster
}

/// Checks the part of a file between the lines that say "generated". `UPDATE_EXPECT=1` rewrites it.
pub fn expect_generated(path: &str, generated: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(path);
    let text = std::fs::read_to_string(&path).unwrap();
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    let [begin, end] =
        ["Begin generated", "End generated"].map(|mark| lines.iter().position(|line| line.contains(mark)).unwrap());
    expect_test::expect_file![path].assert_eq(&[&lines[..=begin].concat(), generated, &lines[end..].concat()].concat());
}

/// A session that reads one cluster, and that cluster's name.
pub struct Cluster(pub Session, Name);

impl Cluster {
    pub fn new() -> Self {
        Self::named("hub")
    }

    pub fn named(name: &str) -> Self {
        let mut cluster = Self::connecting_to(name);
        cluster
            .observe(Observation::Connection(name.into(), ConnectionState::Live))
            .observe(Observation::Settled(name.into()));
        cluster
    }

    pub fn connecting() -> Self {
        Self::connecting_to("hub")
    }

    /// Makes the next observations about another cluster in the same session.
    pub fn switch_to(&mut self, name: &str) -> &mut Self {
        self.1 = name.into();
        let command = ["oc", "--context", name].map(String::from).to_vec();
        self.observe(Observation::Scope(Scope {
            cluster: name.into(),
            label: "ns".into(),
            command,
            ..Scope::default()
        }))
    }

    fn connecting_to(name: &str) -> Self {
        let session = Session::new(CATALOGUE.clone(), Thresholds::default(), Mutes::default()).keeping_logs();
        let mut cluster = Self(session, name.into());
        cluster.switch_to(name).at(0);
        cluster
    }

    pub fn observe(&mut self, observation: Observation) -> &mut Self {
        self.0.observe(observation);
        self.0.diagnose();
        self
    }

    pub fn at(&mut self, second: i64) -> &mut Self {
        self.observe(Observation::Tick(self.1.clone(), at(second)))
    }

    pub fn pod(&mut self, json: &Value) -> &mut Self {
        self.observe(Observation::Pod(Arc::new(
            decode::pod(&self.1, &json.to_string(), decode::Release::LATEST).unwrap(),
        )))
    }

    pub fn node(&mut self, patch: &Value) -> &mut Self {
        let json = with(
            json!({"metadata": {"name": "worker"}, "status": {"conditions": [{"type": "Ready", "status": "True"}]}}),
            patch,
        );
        self.observe(Observation::Node(Arc::new(decode::node(&self.1, &json.to_string()).unwrap())))
    }

    /// `path` is `namespace/name`, or only a name. It was created at second 0 unless it says otherwise.
    pub fn resource(&mut self, kind: &Kind, path: &str, body: &Value) -> &mut Self {
        let (namespace, name) = path.split_once('/').unwrap_or(("", path));
        let json = with(json!({"metadata": {"name": name, "namespace": namespace, "creationTimestamp": at(0)}}), body);
        let api_version = kinds::find(kind).map_or_else(Name::default, |spec| spec.api_version.clone());
        let decoded = decode::resource(&self.1, kind, &api_version, &json.to_string()).unwrap();
        for resource in decoded.into_iter().map(Arc::new) {
            self.observe(Observation::Resource(resource));
        }
        self
    }

    /// A warning about `Kind/name`, seen `count` times, last at `second`.
    pub fn event(&mut self, about: &str, reason: &str, message: &str, count: u32, second: i64) -> &mut Self {
        self.event_of_type("Warning", about, reason, message, count, second)
    }

    pub fn normal_event(&mut self, about: &str, reason: &str, second: i64) -> &mut Self {
        self.event_of_type("Normal", about, reason, "", 1, second)
    }

    fn event_of_type(
        &mut self,
        class: &str,
        about: &str,
        reason: &str,
        message: &str,
        count: u32,
        second: i64,
    ) -> &mut Self {
        let (kind, name) = about.split_once('/').unwrap();
        let json = json!({
            "metadata": {"name": format!("{name}.{reason}.{message}"), "namespace": "ns"}, "type": class, "reason": reason, "message": message, "count": count,
            "involvedObject": {"kind": kind, "name": name, "uid": name, "namespace": "ns"}, "firstTimestamp": at(second), "lastTimestamp": at(second),
        });
        self.observe(Observation::Event(Arc::new(decode::event(&self.1, &json.to_string()).unwrap())))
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
            StreamRef {
                container: ContainerRef {
                    pod: ObjectRef { cluster: self.1.clone(), ..pod_id(pod) },
                    name: "app".into(),
                },
                instance: instance.into(),
            },
            event,
        ))
    }

    /// A sample of the container "app".
    pub fn memory(&mut self, pod: &str, second: i64, mebibytes: u32) -> &mut Self {
        let usage = json!({"cpu": "250000000n", "memory": format!("{}Ki", mebibytes * 1024)});
        let item = json!({"metadata": {"name": pod, "namespace": "ns"}, "timestamp": at(second), "containers": [{"name": "app", "usage": usage}]});
        let list = json!({"items": [item]}).to_string();
        self.observe(Observation::Usage(decode::usage(&self.1, &Kind::POD, list.as_bytes()).unwrap()))
    }

    /// A running pod on the node "worker", as a drain sees it.
    pub fn evictable(&mut self, path: &str, labels: &Value) -> &mut Self {
        let (namespace, name) = path.split_once('/').unwrap();
        let json = json!({"metadata": {"name": name, "namespace": namespace, "labels": labels}, "spec": {"nodeName": "worker"}});
        self.observe(Observation::Evictable(decode::evictable_pod(&self.1, &json.to_string()).unwrap().unwrap().into()))
    }

    pub fn toggle_mute(&mut self, id: &str) -> &mut Self {
        self.0.toggle_mute(id);
        self.0.diagnose();
        self
    }

    pub fn mute_worst(&mut self) -> &mut Self {
        self.toggle_mute(&self.worst().id.clone())
    }

    pub fn state(&self) -> &ClusterState {
        self.0.store().cluster(&self.1).unwrap()
    }

    pub fn findings(&self) -> &[Finding] {
        &self.0.diagnosis().findings
    }

    /// The rows as the rules leave them: what still fails is not kept under a cause that has gone.
    fn as_ruled(&self) -> Vec<&Finding> {
        let mut rows = Vec::new();
        for row in self.findings() {
            let failing: Vec<_> =
                row.symptoms.iter().filter(|own| row.has_just_ended() && own.severity.is_loud()).collect();
            rows.extend(if failing.is_empty() { vec![row] } else { failing });
        }
        rows
    }

    /// The tree under the worst finding, as `place: title` with a space before it for each level.
    #[track_caller]
    pub fn expect_symptoms(&mut self, expected: &[&str]) -> &mut Self {
        let symptoms = self.worst().all_symptoms().into_iter();
        let lines = symptoms.map(|symptom| {
            format!("{}{}: {}", " ".repeat(symptom.depth), symptom.finding.place(), symptom.finding.title)
        });
        assert_eq!(lines.collect::<Vec<_>>(), expected);
        self
    }

    pub fn worst(&self) -> &Finding {
        self.as_ruled()[0]
    }

    /// Every finding above info, as `severity place: title`.
    #[track_caller]
    pub fn expect(&mut self, expected: &[&str]) -> &mut Self {
        let loud = self.findings().iter().filter(|finding| finding.severity.is_loud());
        assert_eq!(
            loud.map(|finding| format!("{} {}: {}", finding.severity.word(), finding.place(), finding.title))
                .collect::<Vec<_>>(),
            expected
        );
        self
    }
}

pub fn pod_with_image(name: &str, image: &str, created: i64, status: Value) -> Value {
    let mut pod = with(
        pod(name, status),
        &json!({"metadata": {"creationTimestamp": at(created), "labels": {"controller-revision-hash": image}}}),
    );
    pod["spec"]["containers"][0]["image"] = image.into();
    pod
}

/// A hub whose first `lost` clusters are silent. Each has two add-ons.
pub fn fleet(size: usize, lost: usize) -> Cluster {
    let mut cluster = Cluster::new();
    for index in 0..size {
        let state = if index < lost { "Unknown ManagedClusterLeaseUpdateStopped" } else { "True" };
        cluster.resource(
            &acm::MANAGED_CLUSTER,
            &format!("vm{index}"),
            &conditions(&[&format!("ManagedClusterConditionAvailable={state}")]),
        );
        for add_on in ["search", "work"] {
            cluster.resource(
                &acm::ADD_ON,
                &format!("vm{index}/{add_on}"),
                &conditions(&[&format!("Available={state}")]),
            );
        }
    }
    cluster
}
