//! Credentials, planted in every place that text comes from.

use std::{collections::BTreeSet, fs};

use regex::Regex;
use serde_json::{Value, json};

use crate::{
    api_server::{ApiServer, PODS, Reply, log, pod, stamp},
    support::Outcome,
};

const CONFIG_MAPS: &str = "/api/v1/namespaces/a/configmaps";

/// Each secret says where it was planted.
fn secret(place: &str) -> String {
    format!("zq7Xw9{place}4Vb8N")
}

fn places_in(text: &str) -> BTreeSet<String> {
    Regex::new(r"zq7Xw9(\w+?)4Vb8N").unwrap().captures_iter(text).map(|found| found[1].to_owned()).collect()
}

fn leaking_pod() -> Value {
    let mut pod = pod("web-0");
    pod["metadata"]["annotations"] =
        json!({"hook": format!("https://hooks.slack.com/services/T1/B1/{}", secret("Annotation"))});
    pod["spec"]["containers"][0] = json!({
        "name": "c", "image": "i",
        "command": ["mysql", "-u", "root", format!("-p{}", secret("Command"))],
        "args": ["--password", secret("Argument")],
        "env": [{"name": "DB_PASSWORD", "value": secret("Variable")}, {"name": "DSN", "value": format!("Server=db;Pwd={};", secret("Dsn"))}],
        "livenessProbe": {"httpGet": {"port": 80, "path": format!("/live?token={}", secret("Probe"))}},
    });
    let message = format!("cannot open redis://:{}@cache:6379", secret("Termination"));
    let ended = json!({"exitCode": 1, "containerID": "run-1", "startedAt": stamp(-1000), "finishedAt": stamp(1000), "message": message});
    pod["status"] = json!({
        "phase": "Running",
        "conditions": [{"type": "Ready", "status": "False", "message": format!("api_key={}", secret("Condition"))}],
        "containerStatuses": [{
            "name": "c", "containerID": "run-1", "restartCount": 6, "lastState": {"terminated": ended},
            "state": {"waiting": {"reason": "CrashLoopBackOff", "message": format!("token={}", secret("Waiting"))}},
        }],
    });
    pod
}

fn config_map(version: u8, place: &str) -> Value {
    let file = format!("database:\n  user: shop\n  password: >-\n    {}\n", secret(&format!("Folded{place}")));
    json!({
        "apiVersion": "v1", "kind": "ConfigMap",
        "metadata": {"name": "settings", "namespace": "a", "uid": "m", "resourceVersion": version.to_string(), "creationTimestamp": stamp(-4_000_000)},
        "data": {"app.yaml": file, "SMTP_PASSWORD": secret(place)},
    })
}

fn leaking() -> ApiServer {
    let event = json!({
        "metadata": {"name": "e", "namespace": "a"}, "type": "Warning", "reason": "Unhealthy", "count": 9, "lastTimestamp": stamp(0),
        "involvedObject": {"kind": "Pod", "namespace": "a", "name": "web-0"},
        "message": format!("Liveness probe failed: Get \"https://s3.example/k?X-Amz-Signature={}\": EOF", secret("Event")),
    });
    let lines = log(&[
        (0, "-----BEGIN EC PRIVATE KEY-----"),
        (0, &secret("KeyBody")),
        (0, "-----END EC PRIVATE KEY-----"),
        (1, &format!("\x1b[36mpassword\x1b[0m=\x1b[1m{}\x1b[0m", secret("Colour"))),
        (2, &format!("ERROR\tclient_secret\t{}", secret("Tab"))),
        (3, &format!("Error: bad settings &{{User:shop Password:{} Port:1}}", secret("Struct"))),
    ]);
    ApiServer::start(vec![leaking_pod()], move |request| match request.path.as_str() {
        CONFIG_MAPS if request.is_watch() => {
            Some(Reply::Open(format!("{}\n", json!({"type": "MODIFIED", "object": config_map(2, "New")}))))
        }
        _ if request.is_watch() => None,
        CONFIG_MAPS => Some(Reply::list(&[config_map(1, "Old")])),
        "/api/v1/namespaces/a/events" => Some(Reply::list(std::slice::from_ref(&event))),
        path if path == format!("{PODS}/web-0") => Some(Reply::Whole(leaking_pod().to_string())),
        _ => request.is_log().then(|| Reply::Whole(lines.clone())),
    })
}

#[test]
fn none_reaches_a_recording_or_a_report_and_the_names_around_them_stay() {
    let server = leaking();
    let run = |line: &str| Outcome::of(server.ktriage(&[]).args(line.split(' ')).current_dir(&server.folder)).stdout;
    let recorded = |name: &str| {
        String::from_utf8(zstd::decode_all(fs::File::open(server.folder.path().join(name)).unwrap()).unwrap()).unwrap()
    };
    run("scan -n a --for 2s --record whole --no-redact");
    let planted = "Annotation Argument Colour Command Condition Dsn Event FoldedNew FoldedOld KeyBody New Old Probe Struct Tab \
                   Termination Variable Waiting";
    assert_eq!(Vec::from_iter(places_in(&recorded("whole"))).join(" "), planted);

    let mut written = run("scan -n a --for 2s --record redacted") + &recorded("redacted");
    for line in [
        "scan -o json whole",
        "scan -o markdown whole",
        "scan --brief whole",
        "why pod/web-0 -n a",
        "search -o json . whole",
    ] {
        let output = run(line);
        assert!(output.contains("web"), "{line}: {output}");
        written += &output;
    }
    assert_eq!(places_in(&written), BTreeSet::new());
    for name in ["DB_PASSWORD", "SMTP_PASSWORD", "user: shop", "@cache:6379", "s3.example", "Liveness probe failed"] {
        assert!(written.contains(name), "{name}");
    }
}
