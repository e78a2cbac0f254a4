//! READY, STATUS and RESTARTS against the API server's own, over generated pod states.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::{
    admin::Lab,
    scenes::{IMAGE, namespace, node, now, pod},
};

const PODS: usize = 400;
const PATH: &str = "/api/v1/namespaces/columns/pods";

fn pick<'a>(random: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[random.usize(..choices.len())]
}

fn state(random: &mut Rng) -> Value {
    match random.u8(..10) {
        0..=2 => json!({"running": {"startedAt": now()}}),
        3..=5 => json!({"terminated": {"exitCode": 0, "reason": pick(random, &["Completed", "Completed", ""])}}),
        6 | 7 => {
            json!({"terminated": {"exitCode": random.u8(1..), "signal": random.u8(..2) * 9, "reason": pick(random, &["Error", "OOMKilled", ""])}})
        }
        8 => json!({"waiting": {"reason": pick(random, &["CrashLoopBackOff", "PodInitializing", "ErrImagePull", ""])}}),
        _ => json!({}),
    }
}

fn statuses(random: &mut Rng, containers: &[Value]) -> Vec<Value> {
    let mut statuses = Vec::new();
    for container in containers {
        let last = if random.bool() { json!({"terminated": {"exitCode": 1, "finishedAt": now()}}) } else { json!({}) };
        let status = json!({
            "name": container["name"], "image": IMAGE, "imageID": "", "ready": random.bool(), "started": random.bool(),
            "restartCount": random.u8(..4), "state": state(random), "lastState": last,
        });
        if random.u8(..12) > 0 {
            statuses.push(status);
        }
    }
    random.shuffle(&mut statuses);
    statuses
}

fn generate(index: usize) -> Value {
    let random = &mut Rng::with_seed(index as u64);
    let container = |name: String| json!({"name": name, "image": IMAGE});
    let regular: Vec<_> = (0..random.u8(1..4)).map(|number| container(format!("c{number}"))).collect();
    let mut init: Vec<_> =
        (0..random.u8(..4).saturating_sub(random.u8(..2))).map(|number| container(format!("i{number}"))).collect();
    for container in &mut init {
        if random.bool() {
            container["restartPolicy"] = "Always".into();
        }
    }
    let mut conditions: Vec<_> = ["Ready", "Initialized"]
        .iter()
        .map(|kind| json!({"type": kind, "status": pick(random, &["True", "False"])}))
        .collect();
    if random.u8(..10) == 0 {
        conditions.push(json!({"type": "PodScheduled", "status": "False", "reason": "SchedulingGated"}));
    }

    let mut pod = pod(
        "columns",
        &format!("pod-{index:03}"),
        &json!({"nodeName": "nowhere", "initContainers": init, "containers": regular}),
    );
    pod["metadata"]["labels"] = json!({"doomed": (random.u8(..5) == 0).to_string()});
    pod["metadata"]["finalizers"] = json!(["lab.invalid/hold"]);
    pod["status"] = json!({
        "phase": pick(random, &["Pending", "Running", "Running", "Succeeded", "Failed"]), "reason": pick(random, &["", "", "", "", "Evicted", "NodeLost"]),
        "conditions": conditions, "initContainerStatuses": statuses(random, &init), "containerStatuses": statuses(random, &regular),
    });
    pod
}

#[test]
fn our_three_columns_equal_the_servers() {
    let lab = Lab::connect();
    lab.apply(&namespace("columns"));
    lab.apply(&node("nowhere", 10261, "Unknown"));
    lab.apply_each(PODS, generate);
    lab.delete(&format!("{PATH}?labelSelector=doomed%3Dtrue"));
    let table = lab.send("GET", PATH, ("accept", "application/json;as=Table;g=meta.k8s.io;v=v1"), &Value::Null);
    let report = lab.scan("sre", &["-n", "columns"]);
    lab.delete("/api/v1/nodes/nowhere");

    let (ours, theirs) = (report["pods"].as_array().unwrap(), table["rows"].as_array().unwrap());
    assert_eq!((ours.len(), theirs.len()), (PODS, PODS));
    for (index, (our, row)) in ours.iter().zip(theirs).enumerate() {
        let cells = &row["cells"];
        let restarts: u32 = cells[3].as_str().unwrap().split(' ').next().unwrap().parse().unwrap();
        assert_eq!(
            [&our["name"], &our["ready"], &our["status"], &our["restarts"]],
            [&cells[0], &cells[1], &cells[2], &restarts.into()],
            "{:#}",
            generate(index)
        );
    }
    let statuses: std::collections::HashSet<_> = ours.iter().map(|pod| pod["status"].as_str().unwrap()).collect();
    assert!(
        ["Terminating", "Unknown", "NotReady", "Completed", "Init:Signal:9", "Init:1/2", "SchedulingGated"]
            .iter()
            .all(|status| statuses.contains(status)),
        "{statuses:?}"
    );
}
