//! The five faults.

use serde_json::{Value, json};

use crate::{
    admin::Lab,
    scenes::{self, ENGINE, FIVE_CAUSES},
    support::{eventually, loud, pty::Terminal, titles},
};

fn staged() -> Lab {
    let lab = Lab::connect();
    scenes::incidents(&lab);
    lab
}

#[track_caller]
pub fn assert_five_causes_and(report: &Value, more: &[&str]) {
    let titles = titles(report);
    let is_named = |cause: &&str| titles.iter().any(|title| title.contains(cause));
    assert!(titles.len() == 5 + more.len() && FIVE_CAUSES.iter().chain(more).all(is_named), "{report:#}");
}

#[test]
fn the_dashboard_shows_the_five_causes_with_no_key_pressed_and_only_reads() {
    let lab = staged();
    let mut terminal = Terminal::run(&lab.ktriage("sre", &[]), 120, 36);
    terminal.await_text(&FIVE_CAUSES);
    terminal.press("/Secret lists\rp").await_text(&["problem running manager", "ended: exit 1"]);
    terminal.press("qv").await_text(&["Started"]);
    terminal.press("qy").await_text(&["kind: Pod"]);
    terminal.press("o").await_text(&["apiVersion: apps/v1\n kind: ReplicaSet"]);
    terminal.press("o").await_text(&["apiVersion: apps/v1\n kind: Deployment"]);

    let audit = std::fs::read_to_string(lab.folder.join("log/audit.jsonl")).unwrap();
    let entries: Vec<Value> = audit.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    let verbs: std::collections::BTreeSet<_> = entries.iter().map(|entry| entry["verb"].as_str().unwrap()).collect();
    assert_eq!(Vec::from_iter(verbs), ["get", "list", "watch"]);
    assert!(entries.iter().all(|entry| entry["objectRef"]["resource"] != "secrets"));
}

#[test]
fn a_scan_has_exactly_the_five_and_noise_adds_only_the_dead_node() {
    let lab = staged();
    let report = lab.scan("sre", &[]);
    assert_five_causes_and(&report, &[]);
    assert_eq!((&report["gaps"], report["pods"].as_array().unwrap().len()), (&json!([]), 15));

    scenes::noise(&lab);
    let report = eventually(|| {
        let report = lab.scan("sre", &[]);
        let conflicts = report["findings"]
            .as_array()
            .unwrap()
            .iter()
            .find(|finding| finding["signatures"][0] == "update-conflict")
            .cloned()
            .unwrap();
        if conflicts["count"].as_u64() > Some(30) { Ok(report) } else { Err(conflicts.to_string()) }
    });
    lab.delete(&format!("/api/v1/namespaces/{ENGINE}/pods?fieldSelector=spec.nodeName%3Dworker-1"));
    lab.delete("/api/v1/nodes/worker-1");
    assert_five_causes_and(&report, &["node worker-1 is down"]);
    assert_eq!(
        report["gaps"],
        json!([{"what": "logs of 40 containers on node worker-1", "why": "the node is not ready"}])
    );
}

#[test]
fn a_tenant_gets_its_own_crash_and_the_rest_as_gaps() {
    let report = staged().scan("tenant", &[]);
    assert_eq!(titles(&report), [FIVE_CAUSES[3]]);
    assert_eq!(
        loud(&report)[0]["evidence"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|evidence| evidence["source"] == "previous-log")
            .count(),
        2
    );
    assert!(report["gaps"].as_array().unwrap().contains(&json!({"what": "pods in hive", "why": "forbidden"})));
}
