//! When everything fails at once.

use std::collections::HashSet;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{
    api_server::{ApiServer, Reply, Request, log, pod, stamp},
    support::{Outcome, Running, eventually, ktriage, titles},
};

const QUOTA: &str = r#"Error creating: pods "api-7d9f8c6b5d-x2k9p" is forbidden: exceeded quota: q, requested: pods=1, used: pods=5, limited: pods=5"#;

/// A name without digits, since those that differ only in a number are taken to be alike.
fn workload(index: u8) -> String {
    format!("svc{}{}", char::from(b'a' + index / 26), char::from(b'a' + index % 26))
}

fn replica(workload: &str, index: usize, status: Value) -> Value {
    let mut pod = pod(&format!("{workload}-{index}"));
    pod["metadata"]["creationTimestamp"] = stamp(-3_000_000).into();
    pod["metadata"]["ownerReferences"] =
        json!([{"apiVersion": "apps/v1", "kind": "StatefulSet", "name": workload, "controller": true}]);
    pod["spec"]["containers"][0]["image"] = status["containerStatuses"][0]["image"].as_str().unwrap_or("i").into();
    pod["status"] = status;
    pod
}

fn crash_looping() -> Value {
    let ended = json!({"exitCode": 1, "containerID": "run-1", "startedAt": stamp(-1000), "finishedAt": stamp(1000)});
    json!({"phase": "Running", "containerStatuses": [{
        "name": "c", "containerID": "run-1", "restartCount": 6,
        "state": {"waiting": {"reason": "CrashLoopBackOff"}}, "lastState": {"terminated": ended},
    }]})
}

fn scan(server: &ApiServer) -> Value {
    Outcome::of(&mut server.ktriage(&["scan", "-n", "a", "-o", "json"])).json()
}

/// The titles for twenty workloads with one status, and five with another.
fn rows(status: impl Fn(&str, bool) -> Value, last_words: [&'static str; 2]) -> Vec<String> {
    let pods = (0..25).map(|index| replica(&workload(index), 0, status(&workload(index), index >= 20))).collect();
    let server = ApiServer::start(pods, move |request| {
        let is_other = (20..25).any(|index| request.path.contains(&workload(index)));
        request.is_log().then(|| Reply::Whole(log(&[(0, last_words[usize::from(is_other)])])))
    });
    let mut titles: Vec<_> = titles(&scan(&server)).into_iter().map(str::to_owned).collect();
    titles.sort();
    titles
}

#[test]
fn each_dead_registry_is_one_row() {
    let status = |name: &str, is_other| {
        let registry = if is_other { "ghcr.example" } else { "quay.example" };
        let image = format!("{registry}/acme/{name}:1");
        let message = format!(
            r#"Back-off pulling image "{image}": pinging container registry {registry}: Get "https://{registry}/v2/": dial tcp 192.0.2.9:443: i/o timeout"#
        );
        let waiting = json!({"reason": "ImagePullBackOff", "message": message});
        json!({"phase": "Pending", "containerStatuses": [{"name": "c", "image": image, "state": {"waiting": waiting}}]})
    };
    let row = |registry| format!("cannot pull images from {registry}: the registry cannot be reached");
    assert_eq!(rows(status, ["", ""]), ["ghcr.example", "quay.example"].map(row));
}

#[test]
fn each_shortage_is_one_row() {
    let status = |_: &str, is_other| {
        let message = format!("0/9 nodes are available: 9 Insufficient {}.", if is_other { "cpu" } else { "memory" });
        json!({"phase": "Pending", "conditions": [{
            "type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": message,
            "lastTransitionTime": stamp(-900_000),
        }]})
    };
    assert_eq!(
        rows(status, ["", ""]),
        [
            "unschedulable: 0/9 nodes are available: 9 Insufficient cpu",
            "unschedulable: 0/9 nodes are available: 9 Insufficient memory"
        ]
    );
}

#[test]
fn each_refused_address_is_one_row() {
    let last_words = [
        "Error: dial tcp 192.0.2.7:5432: connect: connection refused",
        "Error: dial tcp 192.0.2.8:6379: connect: connection refused",
    ];
    assert_eq!(
        rows(|_, _| crash_looping(), last_words),
        [
            "crash loop: exit 1: dial tcp 192.0.2.7:5432: connect: connection refused",
            "crash loop: exit 1: dial tcp 192.0.2.8:6379: connect: connection refused"
        ]
    );
}

#[test]
fn two_causes_in_one_workload_of_a_sweep_are_two_rows_whichever_cluster_answers_first() {
    let failing = |last_words: &'static str| {
        ApiServer::start(vec![replica("agent", 0, crash_looping())], move |request| {
            request.is_log().then(|| Reply::Whole(log(&[(0, last_words)])))
        })
    };
    let proxy = failing("Error: failed to load config: bad value for proxy");
    let disk = failing("Error: cannot write /data/cache: disk quota exceeded");
    let folder = TempDir::new().unwrap();
    let sweep = |servers: [&ApiServer; 3]| {
        for (index, server) in servers.iter().enumerate() {
            std::fs::copy(server.kubeconfig(), folder.path().join(format!("vm{index}"))).unwrap();
        }
        let mut scan = ktriage(&["scan", "-n", "a", "-o", "json", "--kubeconfig", "vm*"]);
        let mut titles: Vec<_> =
            titles(&Outcome::of(scan.current_dir(&folder)).json()).into_iter().map(str::to_owned).collect();
        titles.sort();
        titles
    };
    let expected = [
        "crash loop: exit 1: failed to load config: bad value for proxy: 2 of 3 clusters",
        "crash loop: no space left on device: 1 of 3 clusters",
    ];
    assert_eq!(sweep([&proxy, &proxy, &disk]), expected);
    assert_eq!(sweep([&disk, &proxy, &proxy]), expected);
}

#[test]
fn one_log_of_every_workload_is_read_before_a_second_of_any() {
    let pods = (0..20).flat_map(|index| (0..100).map(move |own| replica(&workload(index), own, crash_looping())));
    // The first reads never end, so the order in which they arrive does not matter.
    let server = ApiServer::start(pods.collect(), |request| request.is_log().then(|| Reply::Open(String::new())));
    let _scan = Running::start(&mut server.ktriage(&["scan", "-n", "a"]));
    let reads = eventually(|| {
        let reads = server.requests(Request::is_log);
        if reads.len() >= 20 { Ok(reads) } else { Err(format!("{} reads", reads.len())) }
    });
    let workloads: HashSet<_> = reads.iter().map(|read| read.path.rsplit_once('-').unwrap().0).collect();
    assert_eq!(workloads.len(), 20);
}

fn warning(reason: &str, message: &str, kind: &str, name: &str, milliseconds: i64) -> Value {
    json!({
        "apiVersion": "v1", "kind": "Event", "metadata": {"name": name, "namespace": "a"}, "type": "Warning",
        "reason": reason, "message": message, "count": 9, "firstTimestamp": stamp(-600_000),
        "lastTimestamp": stamp(milliseconds), "involvedObject": {"kind": kind, "namespace": "a", "name": name},
    })
}

fn scan_file(items: &[Value]) -> (i32, Value) {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("all.json"), json!({"kind": "List", "items": items}).to_string()).unwrap();
    let outcome = Outcome::of(ktriage(&["scan", "-o", "json", "all.json"]).current_dir(&folder));
    (outcome.code, outcome.json())
}

#[test]
fn a_flood_of_events_pushes_out_only_itself_and_that_is_a_gap() {
    // A StatefulSet has no condition that says the same.
    let mut items = vec![warning("FailedCreate", QUOTA, "StatefulSet", "api", -60_000)];
    let unrelated =
        |index| warning("PolicyViolation", "label team is required", "ConfigMap", &format!("cm-{index}"), 0);
    items.extend((0..40_000).map(unrelated));
    let (code, report) = scan_file(&items);
    assert!(code == 1 && titles(&report)[0].contains("quota"), "{:?}", titles(&report));
    assert_eq!(report["gaps"][0]["what"], "some events");
}

#[test]
fn a_condition_is_enough_once_the_event_is_gone() {
    let condition = json!({
        "type": "ReplicaFailure", "status": "True", "reason": "FailedCreate", "message": QUOTA,
        "lastTransitionTime": stamp(-600_000),
    });
    let owner = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "api", "controller": true});
    let items = [
        json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "api", "namespace": "a"}, "spec": {"replicas": 2}}),
        json!({
            "apiVersion": "apps/v1", "kind": "ReplicaSet", "spec": {"replicas": 2}, "status": {"conditions": [condition]},
            "metadata": {"name": "api-7d9f8c6b5d", "namespace": "a", "ownerReferences": [owner]},
        }),
        warning("PolicyViolation", "label team is required", "ConfigMap", "cm", 0),
    ];
    let (code, report) = scan_file(&items);
    assert!(code == 1 && titles(&report)[0].contains("quota"), "{:?}", titles(&report));
}
