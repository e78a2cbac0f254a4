//! Several clusters at once, and the gate for pipelines.

use serde_json::json;

use crate::{
    api_server::{ApiServer, Reply, Request, log, pod},
    support::{Outcome, Running, ktriage, pty::Terminal, titles},
};

fn crashing() -> ApiServer {
    ApiServer::start(vec![pod("web-0")], |request| {
        let lines = log(&[(0, "panic: boom")]);
        request.is_log().then(|| if request.is_follow() { Reply::Open(lines) } else { Reply::Whole(lines) })
    })
}

#[test]
fn contexts_share_one_dashboard_and_a_silent_cluster_holds_up_no_other() {
    let server = crashing();
    let silent = ApiServer::start(Vec::new(), |_| Some(Reply::Open(String::new())));
    let mut both = Terminal::run(&server.ktriage(&["--context", "hub,spoke"]), 120, 36);
    both.await_screen(|screen| screen.lines().any(|row| row.contains("2 clusters") && row.contains("boom")));
    both.press("2").await_text(&["CLUSTER", "Pods 2"]);

    let mut command = ktriage(&["--kubeconfig"]);
    command
        .arg(silent.kubeconfig())
        .arg("--kubeconfig")
        .arg(server.kubeconfig())
        .args(["--kubeconfig", "/missing/kubeconfig"]);
    Terminal::run(&command, 120, 36).await_text(&["3 clusters", "boom", "cannot read the kubeconfig"]);
}

#[test]
fn a_sweep_names_an_unreadable_kubeconfig_as_a_gap_and_mistakes_as_errors() {
    let server = crashing();
    let text = std::fs::read_to_string(server.kubeconfig()).unwrap();
    for (name, text) in [("one.yaml", &*text), ("two.yaml", &text), ("torn.yaml", "{")] {
        server.write(name, text);
    }
    let scan = |arguments: &[&str]| {
        Outcome::of(server.ktriage(&["scan", "-o", "json"]).args(arguments).current_dir(&server.folder))
    };
    let report = scan(&["--kubeconfig", "*.yaml"]).json();
    assert_eq!((titles(&report), &report["gaps"][0]["what"]), (vec!["boom: 2 of 3 clusters"], &json!("cluster torn")));
    for (arguments, message) in [
        (&["--kubeconfig", "*.none"][..], "no kubeconfig matches *.none"),
        (&["--kubeconfig", "one.yaml", "two.yaml"], "Put the pattern in quotes"),
        (&["--context", "hub,spook"], "no context \"spook\""),
    ] {
        let outcome = scan(arguments);
        assert!(outcome.code == 2 && outcome.stderr.contains(message), "{}", outcome.stderr);
    }
}

#[test]
fn a_timed_scan_follows_and_gaps_fail_it_unless_allowed() {
    let server = ApiServer::start(vec![pod("web-0")], |request| {
        request.path.ends_with("/events").then_some(Reply::Status(403, "no"))
    });
    let code = |arguments: &[&str]| Outcome::of(server.ktriage(&["scan", "--for", "1s"]).args(arguments)).code;
    assert_eq!([code(&[]), code(&["--allow-gaps"]), code(&["--allow-gaps", "--until-upgraded"])], [3, 0, 1]);
    assert!(!server.requests(Request::is_follow).is_empty());
}

#[test]
fn a_named_scope_sets_the_context_and_namespaces_and_a_flag_wins() {
    let server = crashing();
    let config = server.write(
        "config.toml",
        "scope = 'mine'\nscopes.mine = {contexts = 'spoke', namespaces = ['b']}\nscopes.other.namespaces = 'a'",
    );
    let run = |arguments: &[&str]| server.ktriage(&[arguments, &["--config", config.to_str().unwrap()]].concat());
    assert!(Outcome::of(&mut run(&["scan"])).stdout.contains("(spoke, b)"));
    assert!(Outcome::of(&mut run(&["scan", "--scope", "mine", "-n", "a"])).stdout.contains("(spoke, a)"));
    assert!(Outcome::of(&mut run(&["scan", "--scope", "nine"])).stderr.contains("not one of the scopes: mine, other"));
    Terminal::run(&run(&[]), 120, 36).press(":scope ot\t\r").await_text(&["spoke · a · live", "boom"]);
}

/// Neither of its two kubeconfigs can be loaded.
fn with_broken_kubeconfigs(server: &ApiServer, arguments: &[&str]) -> std::process::Command {
    server.write("one.yaml", "{");
    let mut command = ktriage(arguments);
    command.args(["--kubeconfig", "one.yaml", "--kubeconfig", "two.yaml"]).current_dir(&server.folder);
    command
}

#[test]
fn a_timed_scan_ends_and_names_each_cluster_when_no_kubeconfig_loads() {
    // An upgrade that was never seen has not passed, which outranks the gaps.
    let server = crashing();
    for (flags, code) in [(&["--for", "2s"][..], 3), (&["--until-upgraded", "--for", "2s"], 1)] {
        let outcome = Outcome::of(with_broken_kubeconfigs(&server, &["scan", "-o", "json"]).args(flags));
        let report = outcome.json();
        let gaps: Vec<_> = report["gaps"].as_array().unwrap().iter().map(|gap| gap["what"].as_str().unwrap()).collect();
        assert_eq!((outcome.code, gaps), (code, vec!["cluster one", "cluster two"]), "{flags:?}");
    }
}

#[test]
fn a_single_pass_of_tail_ends_and_names_each_cluster_when_no_kubeconfig_loads() {
    let server = crashing();
    let outcome = Outcome::of(&mut with_broken_kubeconfigs(&server, &["tail", "--no-follow"]));
    assert_eq!(outcome.code, 3);
    for name in ["one", "two"] {
        assert!(
            outcome.stderr.contains(&format!("gap: cluster {name}: cannot read the kubeconfig")),
            "{}",
            outcome.stderr
        );
    }
}

#[test]
fn a_kubeconfig_that_does_not_load_ends_no_pass_before_the_other_clusters_are_read() {
    let server = crashing();
    let mut command = with_broken_kubeconfigs(&server, &["tail", "--no-follow", "-n", "a"]);
    std::fs::copy(server.kubeconfig(), server.folder.path().join("two.yaml")).unwrap();
    let outcome = Outcome::of(&mut command);
    assert!(outcome.code == 3 && outcome.stdout.contains("panic: boom"), "{}", outcome.stderr);
}

#[test]
fn a_kubeconfig_that_is_repaired_is_picked_up() {
    let server = crashing();
    let tail = Running::start(&mut with_broken_kubeconfigs(&server, &["tail", "-n", "a"]));
    tail.await_complaint("gap: cluster one");
    std::fs::rename(server.kubeconfig(), server.folder.path().join("one.yaml")).unwrap();
    tail.await_output("panic: boom");
}
