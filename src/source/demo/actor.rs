//! Plays the kubelet's part for one pod of the demo.

use std::sync::Arc;

use chrono::{SecondsFormat, TimeDelta};
use serde_json::{Value, json};

use super::{
    CLUSTER,
    cast::{self, Behaviour, Role},
};
use crate::{
    model::{ContainerRef, Line, LogEvent, LogState, Manifest, ObjectRef, Observation, StreamRef, Time},
    source::decode,
    text,
};

pub struct Actor {
    role: &'static Role,
    start: Time,
    node: &'static str,
    id: ObjectRef,
    template_hash: String,
    restarts: u32,
    started: i64,
    /// When the current run ended. It is started again after a back-off.
    ended: Option<i64>,
    last_end: Option<Value>,
}

impl Actor {
    pub fn new(role: &'static Role, start: Time, node: &'static str) -> Self {
        let mut random = fastrand::Rng::with_seed(text::stable_hash([role.name]));
        let mut suffix = |length| {
            (0..length)
                .filter_map(|_| random.choice(*b"bcdfghjklmnpqrstvwxz2456789"))
                .map(char::from)
                .collect::<String>()
        };
        let template_hash = suffix(10);
        let name = format!("{}-{template_hash}-{}", role.name, suffix(5));
        let id = ObjectRef {
            cluster: CLUSTER.into(),
            namespace: role.namespace.into(),
            name: name.into(),
            kind: "Pod".into(),
            uid: suffix(16).into(),
        };
        Self { role, start, node, id, template_hash, restarts: 0, started: role.created, ended: None, last_end: None }
    }

    pub fn advance(&mut self, second: i64, out: &mut Vec<Observation>) {
        if second < self.role.created {
            return;
        }
        let is_restart_due = self.ended.is_some_and(|ended| second >= ended + self.back_off());
        if is_restart_due {
            (self.restarts, self.started, self.ended) = (self.restarts + 1, second, None);
        }
        if is_restart_due || second == self.role.created.max(0) {
            self.report_status(out);
            out.push(Observation::LogState(self.stream().container, LogState::Followed));
            self.event(self.started, "Normal", "Started", &format!("Started container {}", self.container()), out);
        }
        if self.ended.is_some() {
            return;
        }
        match self.role.behaviour {
            Behaviour::Repeats { from, every, log } if second >= from && (second - from) % every == 0 => {
                self.log(second, log, out);
            }
            Behaviour::CrashesOnce { at, log } if second == at => self.die(second, 2, log, out),
            Behaviour::CrashLoops { runs_for, log } if second == self.started + runs_for => {
                self.die(second, 1, log, out);
            }
            Behaviour::InitFails { log, .. } => self.die(second, 1, log, out),
            _ if second == self.started.max(0)
                || text::stable_hash([self.role.name, &second.to_string()]).is_multiple_of(7) =>
            {
                let time = self.at(second).format("%m%d %H:%M:%S%.6f");
                self.log(
                    second,
                    &format!(
                        "I{time}       1 controller.go:88] \"Reconciled\" cluster=\"vm{:05}\"",
                        second * 37 % 3500
                    ),
                    out,
                );
            }
            _ => {}
        }
    }

    pub fn manifest(&self, wanted: &ObjectRef) -> Option<Value> {
        let (name, namespace) = (self.role.name, self.role.namespace);
        let replica_set = format!("{name}-{}", self.template_hash);
        let workload = |kind: &str, name: &str, owners: Value| {
            let spec = json!({"replicas": 1, "selector": {"matchLabels": {"app": self.role.name}}, "template": {"spec": self.spec()}});
            json!({"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": name, "namespace": namespace, "ownerReferences": owners}, "spec": spec})
        };
        match &*wanted.kind {
            "Pod" if wanted.name == self.id.name => Some(self.pod()),
            "ReplicaSet" if *wanted.name == replica_set => {
                Some(workload("ReplicaSet", &replica_set, owned_by("Deployment", name)))
            }
            "Deployment" if &*wanted.name == name => Some(workload("Deployment", name, json!([]))),
            _ => None,
        }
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
        if let Behaviour::InitFails { container, .. } = self.role.behaviour { container } else { self.role.name }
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

    fn die(&mut self, second: i64, exit_code: i32, last_words: &str, out: &mut Vec<Observation>) {
        self.log(second, last_words, out);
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
        out.extend(
            decode::pod(&self.id.cluster, &self.pod().to_string(), decode::Release::LATEST)
                .ok()
                .map(|pod| Observation::Pod(Arc::new(pod))),
        );
        // As from a cluster, a pod that has failed comes whole.
        out.extend(
            self.last_end
                .as_ref()
                .map(|_| Observation::Manifest(self.id.clone(), Manifest::Json(self.pod().to_string().into()))),
        );
    }

    fn event(&self, second: i64, kind: &str, reason: &str, message: &str, out: &mut Vec<Observation>) {
        let ObjectRef { namespace, name, uid, .. } = &self.id;
        let json = json!({
            "metadata": {"name": format!("{name}.{reason}"), "namespace": namespace},
            "involvedObject": {"kind": "Pod", "namespace": namespace, "name": name, "uid": uid, "fieldPath": format!("spec.containers{{{}}}", self.container())},
            "type": kind, "reason": reason, "message": message, "count": self.restarts + u32::from(kind == "Normal"),
            "firstTimestamp": self.stamp(self.role.created), "lastTimestamp": self.stamp(second),
        });
        out.extend(
            decode::event(&self.id.cluster, &json.to_string()).ok().map(|event| Observation::Event(Arc::new(event))),
        );
    }

    /// The set that the upgrade's new pod takes over from.
    pub fn predecessor(&self) -> Option<Value> {
        let Role { name, namespace, created, behaviour } = self.role;
        let metadata = json!({"name": format!("{name}-6d4f8b7c9"), "namespace": namespace, "creationTimestamp": self.stamp(-86_400), "ownerReferences": owned_by("Deployment", name)});
        let is_replaced = *created > 0 && !matches!(behaviour, Behaviour::InitFails { .. });
        is_replaced
            .then(|| json!({"metadata": metadata, "spec": {"template": {"spec": self.spec_of(cast::OLD_RELEASE)}}}))
    }

    fn spec(&self) -> Value {
        self.spec_of(if self.role.created > 0 { cast::NEW_RELEASE } else { cast::OLD_RELEASE })
    }

    fn spec_of(&self, release: &str) -> Value {
        let container = |name: &str| json!({"name": name, "image": format!("registry.example.com/acm/{name}:{release}"), "resources": {"limits": {"memory": "512Mi"}}});
        match self.role.behaviour {
            Behaviour::InitFails { container: init, .. } => {
                json!({"initContainers": [container(init)], "containers": [container("graph-builder"), container("policy-engine")]})
            }
            _ => json!({"containers": [container(self.role.name)]}),
        }
    }

    fn pod(&self) -> Value {
        let state = match self.ended {
            None => json!({"running": {"startedAt": self.stamp(self.started)}}),
            Some(_) => {
                json!({"waiting": {"reason": "CrashLoopBackOff", "message": format!("back-off {}s restarting failed container", self.back_off())}})
            }
        };
        let is_init = matches!(self.role.behaviour, Behaviour::InitFails { .. });
        let ready = self.ended.is_none() && !is_init;
        let own = json!([{
            "name": self.container(), "containerID": self.stream().instance, "ready": ready, "restartCount": self.restarts,
            "state": state, "lastState": self.last_end.clone().unwrap_or_else(|| json!({})),
        }]);
        let conditions = json!([{"type": "Ready", "status": if ready { "True" } else { "False" }, "lastTransitionTime": self.stamp(self.ended.unwrap_or(self.started))}]);
        let blocked = |name: &str| json!({"name": name, "ready": false, "restartCount": 0, "state": {"waiting": {"reason": "PodInitializing"}}});
        let status = if is_init {
            json!({"phase": "Pending", "conditions": conditions, "initContainerStatuses": own, "containerStatuses": [blocked("graph-builder"), blocked("policy-engine")]})
        } else {
            json!({"phase": "Running", "conditions": conditions, "containerStatuses": own})
        };
        let mut spec = self.spec();
        spec["nodeName"] = self.node.into();
        let metadata = json!({
            "name": self.id.name, "namespace": self.id.namespace, "uid": self.id.uid, "creationTimestamp": self.stamp(self.role.created),
            "labels": {"app": self.role.name, "pod-template-hash": self.template_hash},
            "ownerReferences": owned_by("ReplicaSet", &format!("{}-{}", self.role.name, self.template_hash)),
            "managedFields": [{"manager": "kubelet", "operation": "Update", "subresource": "status"}],
        });
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec, "status": status})
    }
}

fn owned_by(kind: &str, name: &str) -> Value {
    json!([{"apiVersion": "apps/v1", "kind": kind, "name": name, "controller": true}])
}
