//! Objects from the rows of their tables, and pods of which only the events are known.
//!
//! A row does not name a pod's containers, so one container with no name stands for them all.

use serde_json::{Value, json};

use super::{described::labels, events::PastedEvent, times::ago};
use crate::{
    model::{Columns, Time},
    source::files::pasted::text::Row,
};

pub fn pod(row: &Row, now: Time) -> (Value, Columns) {
    let (ready, total) = row.get("READY").split_once('/').unwrap_or_default();
    let (restarts, last_restart) = row.get("RESTARTS").split_once(' ').unwrap_or((row.get("RESTARTS"), ""));
    let columns = Columns {
        ready: ready.parse().unwrap_or(0),
        total: total.parse().unwrap_or(0),
        status: row.get("STATUS").to_owned(),
        restarts: restarts.parse().unwrap_or(0),
        last_restart: ago(now, last_restart),
    };
    let in_init = columns.status.strip_prefix("Init:");
    let reason = in_init.unwrap_or(&columns.status);
    let waiting = |reason: &str| json!({"waiting": {"reason": reason}});
    let (phase, state) = match reason {
        "Running" => ("Running", json!({"running": {}})),
        "Completed" | "Succeeded" => ("Succeeded", Value::Null),
        "Pending" | "SchedulingGated" | "ContainerCreating" | "PodInitializing" => ("Pending", waiting(reason)),
        // `Init:0/2`
        _ if reason.contains('/') => ("Pending", waiting("PodInitializing")),
        _ if is_kubelet_verdict(reason) => ("Failed", Value::Null),
        _ => ("", waiting(reason)),
    };
    let status = json!({"ready": columns.ready == columns.total, "restartCount": columns.restarts, "state": state});
    let mut pod = with_container(in_init.is_some(), json!({}), status);
    pod["metadata"] =
        json!({"creationTimestamp": ago(now, row.get("AGE")), "labels": labels(row.get("LABELS").split(','))});
    pod["spec"]["nodeName"] = row.get("NODE").into();
    pod["status"]["podIP"] = row.get("IP").into();
    pod["status"]["phase"] = phase.into();
    if phase == "Failed" {
        pod["status"]["reason"] = reason.into();
    } else if reason == "SchedulingGated" {
        pod["status"]["conditions"] = json!([{"type": "PodScheduled", "status": "False", "reason": reason}]);
    }
    (pod, columns)
}

/// Why the kubelet ended or refused a whole pod.
fn is_kubelet_verdict(reason: &str) -> bool {
    reason.starts_with("OutOf")
        || matches!(
            reason,
            "Evicted" | "Shutdown" | "NodeShutdown" | "Terminated" | "NodeAffinity" | "UnexpectedAdmissionError"
        )
}

fn with_container(is_init: bool, spec: Value, status: Value) -> Value {
    let (specs, statuses) =
        if is_init { ("initContainers", "initContainerStatuses") } else { ("containers", "containerStatuses") };
    json!({"spec": {specs: Value::Array(vec![spec])}, "status": {statuses: Value::Array(vec![status])}})
}

/// `events` are the pod's own, newest first. `None` if they show no trouble, or only trouble that has passed.
pub fn pod_of_events(events: &[&PastedEvent<'_>]) -> Option<Value> {
    let warning = events.iter().find(|event| event.is_warning)?;
    let has_passed = |event: &&PastedEvent<'_>| {
        let is_progress = event.reason == "Started" && warning.reason != "BackOff"
            || event.reason == "Scheduled" && warning.reason == "FailedScheduling";
        is_progress && event.last >= warning.last
    };
    if events.iter().any(has_passed) {
        return None;
    }
    let reason = match warning.reason {
        "BackOff" if warning.message.contains("restarting failed container") => "CrashLoopBackOff",
        "Failed" | "BackOff" | "InspectFailed" | "ErrImageNeverPull" if failed_image(events).is_some() => {
            "ErrImagePull"
        }
        _ => "",
    };
    let state = json!({"waiting": {"reason": reason, "message": warning.message}});
    Some(with_container(false, json!({}), json!({"state": state})))
}

/// The image that the events say cannot be pulled.
pub fn failed_image<'a>(events: &[&PastedEvent<'a>]) -> Option<&'a str> {
    const STARTS: [&str; 3] = ["Failed to pull image", "Back-off pulling image", "Failed to apply default image tag"];
    let is_failure = |event: &&&PastedEvent<'_>| {
        event.reason == "ErrImageNeverPull" || STARTS.iter().any(|start| event.message.starts_with(start))
    };
    events.iter().find(is_failure)?.message.split('"').nth(1)
}

pub fn node(row: &Row, now: Time) -> Value {
    let words: Vec<_> = row.get("STATUS").split(',').collect();
    // NotReady stands for both False and Unknown.
    let status = if words[0] == "Ready" { "True" } else { words[0] };
    json!({
        "metadata": {"creationTimestamp": ago(now, row.get("AGE")), "labels": labels(row.get("LABELS").split(','))},
        "spec": {"unschedulable": words.contains(&"SchedulingDisabled")},
        "status": {"conditions": [{"type": "Ready", "status": status}]},
    })
}

/// A cluster operator or a machine config pool, whose columns are its conditions.
pub fn with_conditions(row: &Row, now: Time) -> Value {
    // The message is that of the first of these that is in such a state.
    const COLUMNS: [(&str, &str); 5] = [
        ("Available", "False"),
        ("Degraded", "True"),
        ("Progressing", "True"),
        ("Updating", "True"),
        ("Updated", "False"),
    ];
    let mut message = row.get("MESSAGE");
    let mut conditions = Vec::new();
    for (kind, telling) in COLUMNS {
        let status = row.get(&kind.to_uppercase());
        let since = if kind == "Available" { ago(now, row.get("SINCE")) } else { None };
        if !status.is_empty() {
            let message = if status == telling { std::mem::take(&mut message) } else { "" };
            conditions.push(json!({"type": kind, "status": status, "message": message, "lastTransitionTime": since}));
        }
    }
    let count = |column: &str| row.get(column).parse::<u32>().ok();
    json!({"status": {
        "conditions": conditions, "versions": [{"name": "operator", "version": row.get("VERSION")}],
        "machineCount": count("MACHINECOUNT"), "updatedMachineCount": count("UPDATEDMACHINECOUNT"),
    }})
}
