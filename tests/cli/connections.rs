//! kubectl's connection flags, and a server or load balancer that holds some requests up.

use std::time::Duration;

use serde_json::json;

use crate::{
    api_server::{ApiServer, PODS, Reply, Request, log, pod},
    support::{Outcome, Running, eventually, ktriage},
};

fn authorizations(server: &ApiServer) -> Vec<String> {
    let header = |request: &Request| {
        request.headers.lines().find_map(|line| line.strip_prefix("authorization: ")).unwrap_or("none").to_owned()
    };
    let mut all: Vec<_> = server.requests(|_| true).iter().map(header).collect();
    all.dedup();
    all
}

#[test]
fn a_server_and_a_token_need_no_kubeconfig_and_the_token_is_in_no_suggested_command() {
    let server = ApiServer::start(vec![pod("web")], |request| {
        request.is_log().then(|| Reply::Whole(log(&[(0, "panic: boom")])))
    });
    let outcome = Outcome::of(&mut ktriage(&["scan", "-o", "json", "--server", &server.url, "--token", "given"]));
    assert_eq!((outcome.code, authorizations(&server)), (1, vec!["bearer given".to_owned()]), "{}", outcome.stderr);
    assert!(outcome.stdout.contains(&format!("--server {}", server.url)) && !outcome.stdout.contains("given"));
}

#[test]
fn the_user_the_cluster_and_the_groups_can_be_chosen_apart_from_the_context() {
    let (first, second) = (ApiServer::start(Vec::new(), |_| None), ApiServer::start(vec![pod("web")], |_| None));
    let text = std::fs::read_to_string(first.kubeconfig()).unwrap();
    let text = text.replace("clusters: [", &format!("clusters: [{{name: d, cluster: {{server: '{}'}}}}, ", second.url));
    first.write("kubeconfig", &text.replace("users: [", "users: [{name: v, user: {token: other}}, "));
    let scan = |line: &str| Outcome::of(first.ktriage(&["scan"]).args(line.split(' ')));

    assert_eq!(scan("--cluster d --user v --as me --as-group a --as-group b").code, 0);
    assert_eq!((authorizations(&first), authorizations(&second)), (vec![], vec!["bearer other".to_owned()]));
    let has_groups = |request: &Request| request.headers.contains("impersonate-group: a\nimpersonate-group: b");
    assert!(second.requests(|request| !has_groups(request)).is_empty());

    for (line, message) in [
        ("--user w", "the user \"w\", which is not defined"),
        ("--cluster e", "the cluster \"e\", which is not defined"),
        ("--as-group a", "Pass --as USER"),
        ("--context hub,spoke --token t", "--token"),
    ] {
        let outcome = scan(line);
        assert!(outcome.code == 2 && outcome.stderr.contains(message), "{line}: {}", outcome.stderr);
    }
}

#[test]
fn an_empty_token_leaves_the_login_to_the_plugin() {
    let server = ApiServer::start(vec![pod("web")], |_| None);
    let plugin = server.write("plugin", r#"echo '{"status": {"token": "plugged"}}'"#);
    server.log_in(&format!("{{token: '', exec: {{command: sh, args: ['{}']}}}}", plugin.display()));
    assert_eq!(Outcome::of(&mut server.ktriage(&["scan"])).code, 0);
    assert_eq!(authorizations(&server), ["bearer plugged"]);
}

#[test]
fn a_request_that_outlasts_the_timeout_is_sent_again() {
    let server = ApiServer::start(vec![pod("web")], |request| {
        (request.lists_pods() && request.repeat == 0).then(|| Reply::Open(String::new()))
    });
    let config = server.write("config.toml", "[limits]\nfirst_pass = '12s'");
    let mut scan = server.ktriage(&["scan", "-n", "a", "--request-timeout", "1s", "--config"]);
    let outcome = Outcome::of(scan.arg(config));
    assert!(outcome.code == 0 && outcome.stdout.contains("1 pod"), "{}", outcome.stdout);
}

#[test]
fn no_list_waits_for_the_version() {
    let server =
        ApiServer::start(vec![pod("web")], |request| (request.path == "/version").then(|| Reply::Open(String::new())));
    let config = server.write("config.toml", "[limits]\nfirst_pass = '4s'");
    let outcome = Outcome::of(server.ktriage(&["scan", "-n", "a", "--config"]).arg(config));
    assert!(outcome.stdout.contains("1 pod and 1 of 1 log"), "{}", outcome.stdout);
}

#[test]
fn a_kind_that_is_throttled_holds_up_no_other() {
    let server = ApiServer::start(Vec::new(), |request| match request.path.as_str() {
        path if path.ends_with("/events") => Some(Reply::Throttled { seconds: 600 }),
        PODS if request.is_watch() => {
            std::thread::sleep(Duration::from_millis(500));
            Some(Reply::Open(format!("{}\n", json!({"type": "ADDED", "object": pod("late")}))))
        }
        _ => request.is_log().then(|| Reply::Open(log(&[(0, "panic: boom")]))),
    });
    let report = Outcome::of(&mut server.ktriage(&["scan", "-n", "a", "--for", "4s", "-o", "json"])).json();
    assert_eq!(report["findings"][0]["title"], "boom");
    assert_eq!(server.requests(|request| request.path == "/api/v1/namespaces/a/events").len(), 1);
}

#[test]
fn quiet_logs_that_a_load_balancer_cuts_are_all_followed_again_at_once() {
    let mut pods: Vec<_> = (0..400).map(|index| pod(&format!("quiet-{index}"))).collect();
    for (index, pod) in pods.iter_mut().enumerate() {
        pod["spec"]["nodeName"] = format!("node-{}", index % 12).into();
    }
    let server = ApiServer::start(pods, |request| {
        (request.is_follow() && request.repeat == 0).then(|| Reply::Idle(Duration::from_secs(11)))
    });
    let _tail = Running::start(&mut server.ktriage(&["tail", "-n", "a"]));
    let again = eventually(|| {
        let again = server.requests(|request| request.is_follow() && request.repeat == 1);
        if again.len() == 400 { Ok(again) } else { Err(format!("{} are followed again", again.len())) }
    });
    // At the steady rate of requests, they would take 80 s.
    for second in again {
        let first = &server.requests(|request| request.path == second.path)[0];
        assert!(second.at - first.at < Duration::from_secs(11 + 15), "{}", second.path);
    }
}
