//! Kubeconfigs and credentials.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use crate::{
    api_server::{ApiServer, Reply, log, pod},
    support::{Outcome, Running, ktriage},
};

fn guarded() -> ApiServer {
    ApiServer::start(vec![pod("web")], |request| {
        (!request.headers.lines().any(|line| line == "authorization: bearer good"))
            .then_some(Reply::Status(401, "Unauthorized"))
    })
}

#[test]
fn each_reason_not_to_start_gets_one_message_with_the_next_step() {
    let server = guarded();
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let text = std::fs::read_to_string(server.kubeconfig()).unwrap();
    let refused = server.write("refused", &text.replace(&server.url, &format!("http://{closed}")));
    let expired = server.write("expired", &text.replace("good", "stale"));
    let broken = server.write("broken", "users: [token: hunter2\n  }");
    let with = |path: &std::path::Path| ktriage(&["--kubeconfig", path.to_str().unwrap()]);
    for (mut command, why, advice) in [
        (ktriage(&[]), "no kubeconfig found", "ktriage demo"),
        (server.ktriage(&["--context", "typo"]), "no context \"typo\"", "in the dashboard): hub, spoke"),
        (with(&refused), "connection refused", "Check that the API server is up"),
        (with(&expired), "login expired", "oc login"),
        (with(&broken), "cannot read the kubeconfig", "Fix it"),
        (server.ktriage(&[]), "needs a terminal", "ktriage scan"),
    ] {
        let outcome = Outcome::of(command.env("RUST_BACKTRACE", "1"));
        let lines: Vec<_> = outcome.stderr.lines().collect();
        assert!(
            outcome.code == 2 && lines.len() == 2 && lines[0].contains(why) && lines[1].contains(advice),
            "{}",
            outcome.stderr
        );
        assert!(!outcome.stderr.contains("hunter2"));
    }
}

#[test]
fn kubeconfig_lists_token_files_and_proxies_behave_as_in_kubectl() {
    let server = guarded();
    server.write("token", "good\n");
    server.log_in("{tokenFile: token}");
    let list = format!("/nonexistent::{}", server.kubeconfig().display());
    let outcome = Outcome::of(
        server
            .ktriage(&["scan", "-n", "a", "--as", "someone"])
            .env("KUBECONFIG", list)
            .env("HTTPS_PROXY", "127.0.0.1:1")
            .env("HTTP_PROXY", "127.0.0.1:1")
            .env("NO_PROXY", "x,"),
    );
    assert_eq!(outcome.code, 0, "{}", outcome.stderr);
    assert!(server.requests(|request| !request.headers.contains("impersonate-user: someone")).is_empty());
}

#[test]
fn a_credential_plugin_runs_once_and_its_failure_is_shown() {
    let server = guarded();
    let runs = server.folder.path().join("runs");
    let plugin = server.write(
        "plugin",
        &format!(r#"echo "$KUBERNETES_EXEC_INFO" >> {}; echo '{{"status": {{"token": "good"}}}}'"#, runs.display()),
    );
    server.log_in(&format!("{{exec: {{command: sh, args: ['{}']}}}}", plugin.display()));
    assert_eq!(Outcome::of(&mut server.ktriage(&["scan", "-n", "a"])).code, 0);
    let runs = std::fs::read_to_string(runs).unwrap();
    assert!(runs.lines().count() == 1 && runs.contains(r#""interactive":false"#), "{runs}");

    server.write("plugin", "echo session is over >&2; exit 7");
    assert!(
        Outcome::of(&mut server.ktriage(&["scan"]))
            .stderr
            .contains("the credential plugin \"sh\" failed (exit status: 7) session is over")
    );
}

#[test]
fn an_expired_login_says_so_and_a_new_one_is_picked_up_on_the_same_context() {
    let has_expired = Arc::new(AtomicBool::new(false));
    let server = ApiServer::start(vec![pod("web")], move |request| match request.headers.contains("bearer new") {
        false if has_expired.load(Ordering::SeqCst) => Some(Reply::Status(401, "Unauthorized")),
        false if request.is_log() => {
            has_expired.store(true, Ordering::SeqCst);
            Some(Reply::Whole(log(&[(0, "before")])))
        }
        _ => request.is_log().then(|| Reply::Open(log(&[(0, "before"), (1, "after")]))),
    });
    let tail = Running::start(&mut server.ktriage(&["tail", "-n", "a", "-o", "json"]));
    tail.await_complaint("login expired");
    let text = std::fs::read_to_string(server.kubeconfig()).unwrap();
    std::fs::rename(
        server.write("next", &text.replace("good", "new").replace("current-context: hub", "current-context: spoke")),
        server.kubeconfig(),
    )
    .unwrap();
    let lines = tail.await_output("after");
    assert!(lines.len() == 2 && lines[1].contains(r#""cluster":"hub""#), "{lines:?}");
}
