//! Pods, nodes and custom resources, from their descriptions.

use std::sync::LazyLock;

use chrono::TimeDelta;
use regex::Regex;
use serde_json::{Map, Value, json};

use super::times::{age, ago, time};
use crate::{kinds, model::Time, source::files::pasted::text::Field, static_regex};

pub fn pod(fields: &Field, now: Time) -> Value {
    let conditions = fields.below("Conditions").iter().filter_map(|line| {
        let (kind, status) = line.text.split_once(char::is_whitespace)?;
        Some(json!({"type": kind, "status": status.trim()})).filter(|_| kind != "Type")
    });
    let conditions: Vec<_> = conditions.collect();
    let is_initialized = conditions.contains(&json!({"type": "Initialized", "status": "True"}));
    let mut pod = json!({
        "metadata": metadata(fields),
        "spec": {"nodeName": fields.value("Node").split('/').next()},
        "status": {
            "phase": fields.value("Status"), "reason": fields.value("Reason"), "message": fields.value("Message"),
            "podIP": fields.value("IP"), "conditions": conditions,
        },
    });
    for (heading, specs, statuses) in [
        ("Init Containers", "initContainers", "initContainerStatuses"),
        ("Containers", "containers", "containerStatuses"),
    ] {
        let containers = || fields.below(heading).iter().filter(|container| !container.key.is_empty());
        // An init container that still runs once the pod is initialized is a sidecar.
        let is_sidecar = |container: &Field| is_initialized && container.value("State") == "Running";
        pod["spec"][specs] = containers().map(|container| container_spec(container, is_sidecar(container))).collect();
        pod["status"][statuses] = containers().filter_map(container_status).collect();
    }
    // It was created no later than it started, which is all that a description says of that.
    pod["metadata"]["creationTimestamp"] = json!(time(fields.value("Start Time")));
    if let Some((kind, name)) = fields.value("Controlled By").split_once('/') {
        let version = kinds::named(kind).map_or("v1", |spec| &spec.api_version);
        pod["metadata"]["ownerReferences"] =
            json!([{"apiVersion": version, "kind": kind, "name": name, "controller": true}]);
    }
    // `Terminating (lasts 5m)`, in place of the phase.
    if let Some(lasts) = fields.value("Status").strip_prefix("Terminating") {
        pod["status"]["phase"] = "".into();
        pod["metadata"]["deletionTimestamp"] = json!(ago(now, lasts).unwrap_or(now));
        let grace = age(fields.value("Termination Grace Period"));
        pod["metadata"]["deletionGracePeriodSeconds"] = json!(grace.as_ref().map(TimeDelta::num_seconds));
    }
    pod
}

fn container_spec(container: &Field, is_sidecar: bool) -> Value {
    json!({
        "name": container.key, "image": container.value("Image"), "restartPolicy": if is_sidecar { "Always" } else { "" },
        "resources": {"limits": map(container.below("Limits")), "requests": map(container.below("Requests"))},
    })
}

/// `None` if the kubelet has reported nothing.
fn container_status(container: &Field) -> Option<Value> {
    let is_running = container.value("State") == "Running";
    Some(json!({
        "name": container.key, "containerID": container.value("Container ID"),
        "state": state(container.child("State")?), "lastState": container.child("Last State").map(state),
        "ready": container.value("Ready") == "True", "started": is_running,
        "restartCount": container.value("Restart Count").parse::<u32>().unwrap_or(0),
    }))
}

fn state(state: &Field) -> Value {
    let mut fields = json!({
        "reason": state.value("Reason"), "message": state.value("Message"),
        "startedAt": time(state.value("Started")), "finishedAt": time(state.value("Finished")),
    });
    match state.value("Exit Code").parse::<i32>() {
        Ok(code) => fields["exitCode"] = code.into(),
        // With no code it would read as a success.
        Err(_) if state.text == "Terminated" => return Value::Null,
        Err(_) => {}
    }
    json!({state.text.to_lowercase(): fields})
}

pub fn node(fields: &Field) -> Value {
    let taints = fields.lines("Taints").filter_map(|taint| {
        let (setting, effect) = taint.rsplit_once(':')?;
        let (key, value) = setting.split_once('=').unwrap_or((setting, ""));
        Some(json!({"key": key, "value": value, "effect": effect}))
    });
    let info = |key: &str| fields.child("System Info").map_or("", |info| info.value(key));
    json!({
        "metadata": metadata(fields),
        "spec": {"unschedulable": fields.value("Unschedulable") == "true", "taints": taints.collect::<Value>()},
        "status": {
            "conditions": fields.below("Conditions").iter().filter_map(node_condition).collect::<Value>(),
            "allocatable": map(fields.below("Allocatable")),
            "nodeInfo": {"bootID": info("Boot ID"), "architecture": info("Architecture")},
        },
    })
}

pub fn node_condition(line: &Field) -> Option<Value> {
    static ROW: LazyLock<Regex> = static_regex!(
        r"^(\w+)\s+(True|False|Unknown)\s+(\w{3}, .*? [+-]\d{4})\s+(\w{3}, .*? [+-]\d{4})\s*(\S*)\s*(.*)"
    );
    let (_, [kind, status, heartbeat, transition, reason, message]) = ROW.captures(&line.text)?.extract();
    Some(json!({
        "type": kind, "status": status, "reason": reason, "message": message,
        "lastHeartbeatTime": time(heartbeat), "lastTransitionTime": time(transition),
    }))
}

/// A description changes the spelling of every key, so only the usual ones can be read back.
pub fn custom_resource(fields: &Field) -> Value {
    const KEYS: [(&str, &str); 5] = [
        ("Type", "type"),
        ("Status", "status"),
        ("Reason", "reason"),
        ("Message", "message"),
        ("Last Transition Time", "lastTransitionTime"),
    ];
    let none = Field::default();
    let status = fields.child("Status").unwrap_or(&none);
    let mut conditions = Vec::<Value>::new();
    let mut condition = Map::new();
    for line in status.below("Conditions") {
        let Some((_, key)) = KEYS.iter().find(|(spelled, _)| *spelled == line.key) else { continue };
        condition.insert((*key).to_owned(), line.text.as_str().into());
        // Nothing stands between the items of a list, but their keys are sorted and this is the last.
        if *key == "type" {
            conditions.push(std::mem::take(&mut condition).into());
        }
    }
    let mut object = json!({
        "metadata": metadata(fields),
        "status": {"conditions": conditions, "phase": status.value("Phase"), "message": status.value("Message")},
    });
    let created = fields.child("Metadata").and_then(|metadata| time(metadata.value("Creation Timestamp")));
    object["metadata"]["creationTimestamp"] = json!(created);
    object
}

fn metadata(fields: &Field) -> Value {
    json!({"labels": labels(fields.lines("Labels")), "creationTimestamp": time(fields.value("CreationTimestamp"))})
}

pub fn labels<'a>(pairs: impl Iterator<Item = &'a str>) -> Value {
    pairs.filter_map(|pair| pair.split_once('=')).collect()
}

fn map(fields: &[Field]) -> Value {
    fields.iter().map(|field| (field.key.as_str(), field.text.as_str())).collect()
}
