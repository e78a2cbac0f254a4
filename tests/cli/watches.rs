//! Lists and watches, when the server misbehaves.

use std::time::Duration;

use serde_json::{Value, json};

use crate::{
    api_server::{ApiServer, PODS, Reply, Request, log, pod, stamp},
    support::{Outcome, eventually, pty::Terminal, titles},
};

fn scan(server: &ApiServer, more: &[&str]) -> (i32, Value) {
    let outcome = Outcome::of(server.ktriage(&["scan", "-o", "json"]).args(more));
    (outcome.code, outcome.json())
}

fn pod_names(report: &Value) -> Vec<&str> {
    report["pods"].as_array().unwrap().iter().map(|pod| pod["name"].as_str().unwrap()).collect()
}

#[test]
fn a_quiet_cluster_is_read_in_pages_with_get_requests_that_say_who_sends_them() {
    let server = ApiServer::start(vec![pod("second")], |request| {
        let first_page = json!({"metadata": {"continue": "next/page"}, "items": [pod("first")]});
        (request.lists_pods() && !request.query.contains("continue=next%2Fpage"))
            .then(|| Reply::Whole(first_page.to_string()))
    });
    let (code, report) = scan(&server, &["-n", "a", "-l", "app in (x)"]);
    assert_eq!((code, &report["complete"], pod_names(&report)), (0, &json!(true), vec!["first", "second"]));
    assert_eq!(
        report["pods"][0],
        json!({"cluster": "hub", "namespace": "a", "name": "first", "ready": "1/1", "status": "Running", "restarts": 0})
    );
    assert!(
        server
            .requests(|request| request.method != "GET" || !request.headers.contains("user-agent: ktriage/"))
            .is_empty()
    );
    assert!(
        server
            .requests(Request::lists_pods)
            .iter()
            .all(|list| list.query.contains("labelSelector=app%20in%20%28x%29&limit="))
    );
}

#[test]
fn a_cluster_with_no_operator_namespaces_is_read_whole_or_else_by_the_contexts_own() {
    let server = ApiServer::start(vec![pod("web")], |_| None);
    assert!(
        Outcome::of(&mut server.ktriage(&["scan"]))
            .stdout
            .contains("No findings in 1 pod and 1 of 1 log (hub, all namespaces")
    );
    let confined = ApiServer::start(vec![pod("web")], |request| {
        (request.path == "/api/v1/pods").then_some(Reply::Status(403, "no"))
    });
    assert!(
        Outcome::of(&mut confined.ktriage(&["scan"]))
            .stdout
            .contains("1 pod and 1 of 1 log (hub, a (the context's own))")
    );
}

#[test]
fn what_cannot_be_read_is_a_gap_and_never_exit_0() {
    for (refused, gap) in [
        (PODS, "pods in a"),
        ("/api/v1/namespaces/a/events", "events in a"),
        ("/api/v1/namespaces/a/pods/web/log", "logs of 1 container in a"),
    ] {
        let server = ApiServer::start(vec![pod("web")], move |request| {
            (request.path == refused).then_some(Reply::Status(403, "no"))
        });
        let (code, report) = scan(&server, &["-n", "a"]);
        assert_eq!((code, &report["gaps"]), (3, &json!([{"what": gap, "why": "forbidden"}])));
    }
}

#[test]
fn a_misspelt_namespace_does_not_pass_for_healthy() {
    let server = ApiServer::start(Vec::new(), |request| {
        (request.path == "/api/v1/namespaces/typo").then_some(Reply::Status(404, "no"))
    });
    let (code, report) = scan(&server, &["-n", "typo,none-*"]);
    assert_eq!(
        (code, &report["gaps"][0]["what"], &report["gaps"][1]["what"]),
        (3, &json!("namespace typo"), &json!("namespaces like none-*"))
    );
}

#[test]
fn one_undecodable_pod_costs_only_itself() {
    let mut broken = pod("broken");
    broken["status"]["containerStatuses"][0]["restartCount"] = "many".into();
    let (code, report) = scan(&ApiServer::start(vec![broken, pod("fine")], |_| None), &["-n", "a"]);
    assert_eq!((code, pod_names(&report), &report["gaps"][0]["what"]), (3, vec!["fine"], &json!("pod a/broken")));
}

#[test]
fn a_list_that_is_cut_or_throttled_is_asked_for_again_no_sooner_than_allowed() {
    let server = ApiServer::start(vec![pod("web")], |request| match request.repeat {
        0 if request.lists_pods() => Some(Reply::Cut(r#"{"items": [{"metadata": {"na"#.to_owned())),
        1 if request.lists_pods() => Some(Reply::Throttled { seconds: 2 }),
        _ => None,
    });
    let (code, report) = scan(&server, &["-n", "a"]);
    assert_eq!((code, pod_names(&report)), (0, vec!["web"]));
    let lists = server.requests(Request::lists_pods);
    assert!(lists[2].at - lists[1].at >= Duration::from_secs(2));
}

#[test]
fn a_scan_gives_up_on_a_silent_server_and_reads_the_sick_first() {
    let mut sick = pod("z-sick");
    sick["status"]["containerStatuses"][0]["state"] =
        json!({"terminated": {"containerID": "run-1", "exitCode": 2, "finishedAt": stamp(1000)}});
    let pods = (0..60).map(|index| pod(&format!("quiet-{index}"))).chain([sick]).collect();
    let server = ApiServer::start(pods, |request| match request.path.as_str() {
        "/api/v1/namespaces/a/pods/z-sick/log" => Some(Reply::Whole(log(&[(0, "panic: boom")]))),
        path if path.ends_with("/log") || path.ends_with("/events") => Some(Reply::Open(String::new())),
        _ => None,
    });
    let config = server.write("config.toml", "[limits]\nfirst_pass = '3s'");
    let (code, report) = scan(&server, &["-n", "a", "--config", config.to_str().unwrap()]);
    assert_eq!((code, titles(&report)), (1, vec!["boom"]));
    assert_eq!(
        (&report["gaps"][0]["what"], &report["gaps"][1]["what"]),
        (&json!("events in a"), &json!("logs of 60 containers in scope"))
    );
}

#[test]
fn an_expired_watch_lists_again_and_drops_what_was_deleted_meanwhile() {
    let in_stream = || {
        Reply::Whole(
            json!({"type": "ERROR", "object": {"kind": "Status", "code": 410, "message": "too old"}}).to_string()
                + "\n",
        )
    };
    for expiry in [in_stream, || Reply::Status(410, "too old")] {
        let server =
            ApiServer::start(vec![pod("new-pod")], move |request| match (request.path.as_str(), request.repeat) {
                (PODS, 0) if request.is_watch() => Some(expiry()),
                (PODS, 0) => Some(Reply::list(&[pod("old-pod")])),
                _ => None,
            });
        let terminal = Terminal::run(&server.ktriage(&["-n", "a"]), 120, 36);
        terminal.await_screen(|screen| {
            screen.contains("new-pod") && screen.contains("Pods 1,") && !screen.contains("old-pod")
        });
    }
}

#[test]
fn an_owner_that_is_a_secret_is_never_fetched() {
    let mut owned = pod("web");
    owned["metadata"]["ownerReferences"] = json!([{"apiVersion": "v1", "kind": "Secret", "name": "s"}]);
    let whole = owned.to_string();
    let server = ApiServer::start(vec![owned], move |request| {
        request.path.ends_with("/pods/web").then(|| Reply::Whole(whole.clone()))
    });
    let mut terminal = Terminal::run(&server.ktriage(&["-n", "a"]), 120, 36);
    terminal.await_text(&["1/1"]);
    terminal.press("y").await_text(&["kind: Secret"]);
    terminal.press("o").await_text(&["ktriage never reads Secrets"]);
    assert!(server.requests(|request| request.path.contains("secrets")).is_empty());
}

#[test]
fn namespaces_and_contexts_switch_without_a_restart() {
    let mut elsewhere = pod("other-pod");
    elsewhere["metadata"]["namespace"] = "b".into();
    let server = ApiServer::start(vec![pod("first-pod")], move |request| {
        (request.path == "/api/v1/namespaces/b/pods" && !request.is_watch())
            .then(|| Reply::list(std::slice::from_ref(&elsewhere)))
    });
    let mut terminal = Terminal::run(&server.ktriage(&["-n", "a"]), 120, 36);
    terminal.await_text(&["hub · a · live", "first-pod"]);
    terminal.press(":ns b\r").await_screen(|screen| {
        screen.contains("hub · b · live") && screen.contains("other-pod") && !screen.contains("first-pod")
    });
    terminal.press(":ctx nowhere\r").await_text(&["no context \"nowhere\"", "other-pod"]);
    terminal.press(":ctx sp\t\r").await_text(&["spoke · b · live"]);
}

#[test]
fn a_new_operator_namespace_joins_by_itself() {
    let server = ApiServer::start(Vec::new(), |request| match request.path.as_str() {
        "/api/v1/namespaces" if request.is_watch() => Some(Reply::Open(
            json!({"type": "ADDED", "object": {"metadata": {"name": "klusterlet-new"}}}).to_string() + "\n",
        )),
        "/api/v1/namespaces" => Some(Reply::list(&[
            json!({"metadata": {"name": "hive"}}),
            json!({"metadata": {"name": "acm"}}),
            json!({"metadata": {"name": "shop"}}),
        ])),
        "/apis" => {
            let group = "operator.open-cluster-management.io";
            Some(Reply::Whole(
                json!({"groups": [{"name": group, "versions": [{"groupVersion": format!("{group}/v1")}]}]}).to_string(),
            ))
        }
        path if path.ends_with("/multiclusterhubs") && !request.is_watch() => {
            Some(Reply::list(&[json!({"metadata": {"name": "m", "namespace": "acm"}})]))
        }
        _ => None,
    });
    let terminal = Terminal::run(&server.ktriage(&[]), 120, 36);
    terminal.await_text(&["3 namespaces"]);
    eventually(|| {
        let read: std::collections::BTreeSet<_> = server
            .requests(|request| request.path.ends_with("/pods"))
            .into_iter()
            .map(|request| request.path)
            .collect();
        let names: Vec<_> = read.iter().filter_map(|path| path.split('/').nth(4)).collect();
        if names == ["acm", "hive", "klusterlet-new"] { Ok(()) } else { Err(format!("{names:?}")) }
    });
}
