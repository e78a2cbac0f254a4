//! `ktriage search`, on files and on a server.

use serde_json::{Value, json};

use crate::{
    api_server::{ApiServer, Reply, log, pod, stamp},
    gather::{Input, gather, log_file, looping, running},
    support::{Outcome, ktriage},
};

fn shop() -> Input {
    let lines = [
        ("10:00:00", "starting"),
        ("10:00:01", "dial db: Timeout"),
        ("10:00:02", "retry (1)"),
        ("11:58:00", "ok"),
        ("11:59:00", "timeouts: password=hunter22"),
    ];
    let input = gather().pod("web", running()).pod("db", looping(1, "Error")).previous_log("db", "timeout on disk");
    lines.into_iter().fold(input, |input, (time, text)| input.log("web", time, text))
}

fn sorted(outcome: &Outcome) -> Vec<&str> {
    let mut lines: Vec<_> = outcome.stdout.lines().collect();
    lines.sort_unstable();
    lines
}

#[test]
fn it_has_the_flags_and_the_exit_codes_of_grep() {
    let input = shop();
    let search = |arguments: &[&str]| input.run(&[&["search"], arguments].concat());
    assert_eq!(
        sorted(&search(&["timeout"])),
        ["shop/db/app (previous):timeout on disk", "shop/web/app:timeouts: password=hunter22"]
    );
    assert_eq!(sorted(&search(&["-iw", "--count", "timeout"])), ["shop/db/app (previous):1", "shop/web/app:1"]);
    assert_eq!(search(&["-F", "--files-with-matches", "(1)"]).stdout, "shop/web/app\n");
    assert_eq!(search(&["-v", "--count", "-c", "app", "timeout|a"]).stdout, "shop/web/app:2\n");
    assert_eq!(search(&["-i", "--since", "10m", "dial|^ok"]).stdout, "shop/web/app:ok\n");
    assert_eq!(
        search(&["--after-context", "1", "--line-number", "^start|^ok"]).stdout,
        "shop/web/app:1:starting\nshop/web/app-2-dial db: Timeout\n--\nshop/web/app:4:ok\nshop/web/app-5-timeouts: password=hunter22\n"
    );
    assert_eq!([search(&["ok"]).code, search(&["absent"]).code, search(&["("]).code], [0, 1, 2]);
    let elsewhere = search(&["-n", "nowhere", "ok"]);
    assert!(elsewhere.code == 2 && elsewhere.stderr.contains("nowhere"), "{}", elsewhere.stderr);
}

#[test]
fn json_is_redacted_and_names_the_log() {
    let line: Value = serde_json::from_str(&shop().run(&["search", "-o", "json", "hunter"]).stdout).unwrap();
    assert_eq!(line["message"], "timeouts: password=[REDACTED]");
    let fields = ["podName", "containerName", "previous", "line", "match", "time"].map(|name| line[name].clone());
    assert_eq!(json!(fields), json!(["web", "app", false, 5, true, "2024-03-01T11:59:00Z"]));
}

#[test]
fn a_flag_of_grep_that_means_something_else_here_is_explained() {
    for (arguments, long) in [
        (["-c", "error"].as_slice(), "--count"),
        (&["-n", "error"], "--line-number"),
        (&["-A", "3", "error"], "--after-context"),
        (&["error", "-A", "3"], "--after-context"),
    ] {
        let outcome = log_file("error\n").run(&[&["search"], arguments].concat());
        assert!(outcome.code == 2 && outcome.stderr.contains(long), "{}", outcome.stderr);
    }
}

#[test]
fn a_log_file_and_a_recording_are_searched_too() {
    assert!(log_file("one\ntwo\n").run(&["search", "tw"]).stdout.ends_with("app.log:two\n"));
    let found = Outcome::of(&mut ktriage(&["search", "--count", "^fatal error", "tests/recordings/version-1.ktr"]));
    assert!(found.stdout.contains("/olm-operator (previous):1\n"), "{}", found.stdout);
}

#[test]
fn a_long_recording_is_searched_from_its_start_and_not_from_its_last_checkpoint() {
    const CHECKPOINT_MAGIC: [u8; 4] = 0x184D_2A5D_u32.to_le_bytes();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("long.ktr").display().to_string();
    log_file(&format!("tick{}\n", " ".repeat(1000)).repeat(40_000)).run(&["scan", "--record", &path]);
    assert!(memchr::memmem::find(&std::fs::read(&path).unwrap(), &CHECKPOINT_MAGIC).is_some());
    let found = Outcome::of(&mut ktriage(&["search", "--count", "tick", &path]));
    assert!(found.stdout.ends_with("app.log:40000\n"), "{}", found.stdout);
}

#[test]
fn on_a_cluster_it_reads_both_runs_whole_and_says_what_it_could_not() {
    let mut web = pod("web");
    web["status"]["containerStatuses"][0]["restartCount"] = json!(1);
    web["status"]["containerStatuses"][0]["lastState"] =
        json!({"terminated": {"containerID": "run-0", "exitCode": 1, "finishedAt": stamp(0)}});
    let server = ApiServer::start(vec![web, pod("locked")], |request| {
        Some(match request.path.as_str() {
            "/api/v1/namespaces/a/pods/locked/log" => Reply::Status(403, "forbidden"),
            path if path.contains("/proxy/") => Reply::Status(403, "forbidden"),
            _ if request.query.contains("previous=true") => Reply::Whole(log(&[(0, "hit before")])),
            _ if request.is_log() => Reply::Whole(log(&[(1, "hit now"), (2, "miss")])),
            _ => return None,
        })
    });
    let found = Outcome::of(&mut server.ktriage(&["search", "hit", "-n", "a"]));
    assert_eq!((found.code, sorted(&found)), (0, vec!["a/web/c (previous):hit before", "a/web/c:hit now"]));
    assert!(
        found.stderr.contains("a log of a/locked c: forbidden") && found.stderr.contains("nodes/proxy"),
        "{}",
        found.stderr
    );
    let cut = |query: &str| ["tailLines", "since", "follow"].iter().any(|word| query.contains(word));
    assert!(server.requests(|request| request.is_log() && cut(&request.query)).is_empty());
    assert_eq!(Outcome::of(&mut server.ktriage(&["search", "absent", "-n", "a"])).code, 2, "a log was not read");
}
