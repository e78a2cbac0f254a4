//! One pod of the demo: the statuses, events and log lines that its kubelet would report.

use std::sync::Arc;

use chrono::{SecondsFormat, TimeDelta};
use serde_json::{Value, json};

use super::workloads::{self, Behaviour, CLUSTER, DemoWorkload};
use crate::{
    decode,
    model::{
        ContainerRef, Kind, Line, LogEvent, LogState, Manifest, ObjectRef, Observation, Sample, StreamRef, Time, Usage,
    },
    text,
};

const MEBIBYTE: f64 = 1_048_576.0;

pub struct SimulatedPod {
    workload: &'static DemoWorkload,
    start: Time,
    pub node: &'static str,
    id: ObjectRef,
    template_hash: String,
    restarts: u32,
    started: i64,
    /// When the current run ended. It is started again after a back-off.
    ended: Option<i64>,
    last_end: Option<Value>,
}

impl SimulatedPod {
    pub fn new(workload: &'static DemoWorkload, start: Time, node: &'static str) -> Self {
        let mut random = fastrand::Rng::with_seed(text::stable_hash([workload.name]));
        let mut suffix = |length| {
            (0..length)
                .filter_map(|_| random.choice(*b"bcdfghjklmnpqrstvwxz2456789"))
                .map(char::from)
                .collect::<String>()
        };
        let template_hash = suffix(10);
        let name = format!("{}-{template_hash}-{}", workload.name, suffix(5));
        let id = ObjectRef {
            cluster: CLUSTER.into(),
            namespace: workload.namespace.into(),
            name: name.into(),
            kind: Kind::POD,
            uid: suffix(16).into(),
        };
        Self {
            workload,
            start,
            node,
            id,
            template_hash,
            restarts: 0,
            started: workload.created,
            ended: None,
            last_end: None,
        }
    }

    pub fn advance(&mut self, second: i64, out: &mut Vec<Observation>) {
        if !self.exists(second) {
            return;
        }
        let is_restart_due = self.ended.is_some_and(|ended| second >= ended + self.back_off());
        if is_restart_due {
            self.restarts += 1;
            self.started = second;
            self.ended = None;
        }
        if is_restart_due || second == self.workload.created.max(0) {
            self.report_status(out);
            out.push(Observation::LogState(self.stream().container, LogState::Followed));
            self.event(self.started, "Normal", "Started", &format!("Started container {}", self.container()), out);
        }
        if self.ended.is_some() {
            return;
        }
        match self.workload.behaviour {
            Behaviour::Repeats { from, every, log } if second >= from && (second - from) % every == 0 => {
                self.log(second, log, out);
            }
            Behaviour::CrashesOnce { at, log } if second == at => self.crash(second, 2, log, out),
            Behaviour::CrashLoops { runs_for, log } if second == self.started + runs_for => {
                self.crash(second, 1, log, out);
            }
            Behaviour::InitFails { log, .. } => self.crash(second, 1, log, out),
            _ if self.logs_routine_line(second) => self.log(second, &self.routine_line(second), out),
            _ => {}
        }
    }

    /// At its start, and then about every seventh second.
    fn logs_routine_line(&self, second: i64) -> bool {
        second == self.started.max(0) || text::stable_hash([self.workload.name, &second.to_string()]).is_multiple_of(7)
    }

    fn routine_line(&self, second: i64) -> String {
        let time = self.at(second).format("%m%d %H:%M:%S%.6f");
        format!("I{time}       1 controller.go:88] \"Reconciled\" cluster=\"vm{:05}\"", second * 37 % 3500)
    }

    pub fn exists(&self, second: i64) -> bool {
        second >= self.workload.created
    }

    /// Each has a level of its own, which wavers. `None` unless it is running.
    pub fn usage(&self, second: i64) -> Option<Usage> {
        let mut random = fastrand::Rng::with_seed(text::stable_hash([self.workload.name]));
        let (cpu, memory) = (0.01 + random.f64() * 0.2, (40.0 + random.f64() * 300.0) * MEBIBYTE);
        random.seed(text::stable_hash([self.workload.name, &second.to_string()]));
        let sample = Sample {
            time: self.at(second),
            cpu: cpu * (0.3 + random.f64()),
            memory: memory * (0.95 + random.f64() / 10.0),
        };
        let usage = Usage { object: self.id.by_name(), container: Some(self.container().into()), sample };
        (self.exists(second) && self.ended.is_none()).then_some(usage)
    }

    fn back_off(&self) -> i64 {
        if self.restarts == 0 { 1 } else { 5 << self.restarts.min(5) }
    }

    fn at(&self, second: i64) -> Time {
        self.start + TimeDelta::seconds(second)
    }

    fn stamp(&self, second: i64) -> String {
        self.at(second).to_rfc3339_opts(SecondsFormat::Secs, true)
    }

    fn container(&self) -> &'static str {
        if let Behaviour::InitFails { container, .. } = self.workload.behaviour {
            container
        } else {
            self.workload.name
        }
    }

    fn stream(&self) -> StreamRef {
        StreamRef {
            container: ContainerRef { pod: self.id.clone(), name: self.container().into() },
            instance: format!("cri-o://{}{}", self.id.uid, self.restarts).into(),
        }
    }

    fn log(&self, second: i64, text: &str, out: &mut Vec<Observation>) {
        let lines = text.lines().map(|text| Line { time: Some(self.at(second)), text });
        out.push(Observation::Log(self.stream(), LogEvent::Lines(lines.collect())));
    }

    fn crash(&mut self, second: i64, exit_code: i32, log: &str, out: &mut Vec<Observation>) {
        self.log(second, log, out);
        out.push(Observation::Log(self.stream(), LogEvent::End));
        self.ended = Some(second);
        self.last_end = Some(json!({"terminated": {
            "containerID": self.stream().instance, "exitCode": exit_code, "reason": "Error", "startedAt": self.stamp(self.started), "finishedAt": self.stamp(second),
        }}));
        self.report_status(out);
        if self.restarts > 0 {
            self.event(
                second,
                "Warning",
                "BackOff",
                &format!("Back-off restarting failed container {}", self.container()),
                out,
            );
        }
    }

    fn report_status(&self, out: &mut Vec<Observation>) {
        let json = self.json().to_string();
        if let Ok(pod) = decode::pod(&self.id.cluster, &json, decode::Release::LATEST) {
            out.push(Observation::Pod(Arc::new(pod)));
        }
        // The live source also sends the manifest of a pod that has failed.
        if self.last_end.is_some() {
            out.push(Observation::Manifest(self.id.clone(), Manifest::Json(json.into())));
        }
    }

    fn event(&self, second: i64, kind: &str, reason: &str, message: &str, out: &mut Vec<Observation>) {
        let ObjectRef { namespace, name, uid, .. } = &self.id;
        let json = json!({
            "metadata": {"name": format!("{name}.{reason}"), "namespace": namespace},
            "involvedObject": {"kind": "Pod", "namespace": namespace, "name": name, "uid": uid, "fieldPath": format!("spec.containers{{{}}}", self.container())},
            "type": kind, "reason": reason, "message": message, "count": self.restarts + u32::from(kind == "Normal"),
            "firstTimestamp": self.stamp(self.workload.created), "lastTimestamp": self.stamp(second),
        });
        if let Ok(event) = decode::event(&self.id.cluster, &json.to_string()) {
            out.push(Observation::Event(Arc::new(event)));
        }
    }

    /// What the upgrade does to this pod's workload in this second: first the old revision, and then the new one.
    pub fn rollout(&self, second: i64) -> Vec<(Kind, Value)> {
        let DemoWorkload { name, namespace, created, behaviour } = *self.workload;
        let is_new = matches!(behaviour, Behaviour::InitFails { .. });
        let (release, hash, revision, since) = match second {
            0 if created <= 0 => (workloads::OLD_RELEASE, self.template_hash.as_str(), "1", created),
            0 if !is_new => (workloads::OLD_RELEASE, "6d4f8b7c9", "1", -86_400),
            _ if second == created => {
                (workloads::NEW_RELEASE, self.template_hash.as_str(), if is_new { "1" } else { "2" }, created)
            }
            _ => return Vec::new(),
        };
        let template = json!({"metadata": {"labels": {"app": name}}, "spec": self.spec_of(release)});
        let spec = json!({"replicas": 1, "selector": {"matchLabels": {"app": name}}, "template": template});
        let edit = json!({"manager": "olm", "operation": "Update", "time": self.stamp(since), "fieldsV1": {"f:spec": {"f:template": {}}}});
        let first = if is_new { created } else { created.min(-86_400) };
        let fails = is_new || second > 0 && matches!(behaviour, Behaviour::CrashLoops { .. });
        let status = json!({"replicas": 1, "updatedReplicas": 1, "readyReplicas": u32::from(!fails)});
        let deployment = json!({"name": name, "namespace": namespace, "creationTimestamp": self.stamp(first), "managedFields": [edit]});
        let set = json!({
            "name": format!("{name}-{hash}"), "namespace": namespace, "creationTimestamp": self.stamp(since),
            "annotations": {"deployment.kubernetes.io/revision": revision}, "ownerReferences": owned_by("Deployment", name),
        });
        [(Kind::DEPLOYMENT, deployment), (Kind::REPLICA_SET, set)]
            .map(|(kind, metadata)| (kind, json!({"metadata": metadata, "spec": spec, "status": status})))
            .into()
    }

    fn spec(&self) -> Value {
        self.spec_of(if self.workload.created > 0 { workloads::NEW_RELEASE } else { workloads::OLD_RELEASE })
    }

    fn spec_of(&self, release: &str) -> Value {
        let container = |name: &str| json!({"name": name, "image": format!("registry.example.com/acm/{name}:{release}"), "resources": {"limits": {"memory": "512Mi"}, "requests": {"cpu": "100m", "memory": "256Mi"}}});
        match self.workload.behaviour {
            Behaviour::InitFails { container: init, .. } => {
                json!({"initContainers": [container(init)], "containers": [container("graph-builder"), container("policy-engine")]})
            }
            _ => json!({"containers": [container(self.workload.name)]}),
        }
    }

    pub fn json(&self) -> Value {
        let state = match self.ended {
            None => json!({"running": {"startedAt": self.stamp(self.started)}}),
            Some(_) => {
                json!({"waiting": {"reason": "CrashLoopBackOff", "message": format!("back-off {}s restarting failed container", self.back_off())}})
            }
        };
        let is_init = matches!(self.workload.behaviour, Behaviour::InitFails { .. });
        let ready =
            self.ended.is_none() && !is_init && !matches!(self.workload.behaviour, Behaviour::CrashLoops { .. });
        let statuses = json!([{
            "name": self.container(), "containerID": self.stream().instance, "ready": ready, "restartCount": self.restarts,
            "state": state, "lastState": self.last_end.clone().unwrap_or_else(|| json!({})),
        }]);
        let conditions = json!([{"type": "Ready", "status": if ready { "True" } else { "False" }, "lastTransitionTime": self.stamp(self.ended.unwrap_or(self.started))}]);
        let blocked = |name: &str| json!({"name": name, "ready": false, "restartCount": 0, "state": {"waiting": {"reason": "PodInitializing"}}});
        let status = if is_init {
            json!({"phase": "Pending", "conditions": conditions, "initContainerStatuses": statuses, "containerStatuses": [blocked("graph-builder"), blocked("policy-engine")]})
        } else {
            json!({"phase": "Running", "conditions": conditions, "containerStatuses": statuses})
        };
        let mut spec = self.spec();
        spec["nodeName"] = self.node.into();
        let metadata = json!({
            "name": self.id.name, "namespace": self.id.namespace, "uid": self.id.uid, "creationTimestamp": self.stamp(self.workload.created),
            "labels": {"app": self.workload.name, "pod-template-hash": self.template_hash},
            "ownerReferences": owned_by("ReplicaSet", &format!("{}-{}", self.workload.name, self.template_hash)),
            "managedFields": [{"manager": "kubelet", "operation": "Update", "subresource": "status"}],
        });
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec, "status": status})
    }
}

fn owned_by(kind: &str, name: &str) -> Value {
    json!([{"apiVersion": "apps/v1", "kind": kind, "name": name, "controller": true}])
}
