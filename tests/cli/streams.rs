//! Log streams, through `tail`, in the cases that a real kubelet cannot be made to show on demand.

use std::{
    io::{BufRead, BufReader},
    process::{Command, Stdio},
};

use serde_json::json;

use crate::{
    api_server::{ApiServer, Reply, Request, log, pod, stamp},
    support::{BINARY, Outcome, Running, eventually, pty::Terminal},
};

/// The pod's log requests get these replies in turn.
fn serving(reply: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> ApiServer {
    ApiServer::start(vec![pod("web")], move |request| request.is_log().then(|| reply(request)))
}

fn tail(server: &ApiServer) -> Running {
    Running::start(&mut server.ktriage(&["tail", "-n", "a", "-o", "raw"]))
}

#[test]
fn a_cut_stream_resumes_amid_equal_times_and_true_repeats() {
    const LINES: [(i64, &str); 6] = [(0, "a"), (5, "same"), (5, "same"), (5, "same"), (4, "earlier"), (9, "end")];
    let server = serving(|request| match request.repeat {
        0 => Reply::Whole(log(&LINES[..3]) + &stamp(5) + " sa"),
        _ => Reply::Open(log(&LINES)),
    });
    assert_eq!(tail(&server).await_output("end"), LINES.map(|(_, text)| text));
    let resume = &server.requests(Request::is_log)[1].query;
    assert!(resume.contains("sinceTime=") && !resume.contains("tailLines"), "{resume}");
}

#[test]
fn a_line_that_is_filtered_out_still_marks_the_next_as_secret() {
    let lines = [(0, "- name: DB_PASSWORD"), (1, "  value: hunter2"), (2, "- name: COLOUR"), (3, "  value: blue")];
    let server = serving(move |_| Reply::Open(log(&lines)));
    for filter in [["-i", "value"], ["-e", "name"]] {
        let tail = Running::start(server.ktriage(&["tail", "-n", "a", "-o", "json"]).args(filter));
        let output = tail.await_output("value: blue");
        assert!(output.len() == 2 && output[0].contains("value: [REDACTED]"), "{output:?}");
    }
}

#[test]
fn rotation_is_a_visible_gap() {
    let server = serving(|request| match request.repeat {
        0 => Reply::Whole(log(&[(0, "before")])),
        _ if request.query.contains("previous") => Reply::Status(400, "previous terminated container not found"),
        _ => Reply::Open(log(&[(9000, "after")])),
    });
    let tail = tail(&server);
    assert_eq!(tail.await_output("after"), ["before", "after"]);
    tail.await_complaint("gap: lines of a/web c may be missing");
}

#[test]
fn a_restart_that_the_status_does_not_show_yet_loses_no_last_words() {
    let server = serving(|request| match request.repeat {
        0 => Reply::Whole(log(&[(0, "before")])),
        _ if request.query.contains("previous") => Reply::Whole(log(&[(0, "before")]) + &stamp(1) + " last words"),
        _ => Reply::Open(log(&[(9000, "next run")])),
    });
    assert_eq!(tail(&server).await_output("last words"), ["before", "last words"]);
}

#[test]
fn a_kubelet_error_in_the_body_is_no_line_and_turns_follows_into_polls() {
    let server = serving(|request| {
        if request.is_follow() {
            Reply::Whole(log(&[(0, "one")]) + "failed to create fsnotify watcher: too many open files")
        } else {
            Reply::Whole(log(&[(0, "one"), (1, "two")]))
        }
    });
    assert_eq!(tail(&server).await_output("two"), ["one", "two"]);

    let gone = serving(|_| Reply::Whole("unable to retrieve container logs for containerd://1".to_owned()));
    let outcome = Outcome::of(&mut gone.ktriage(&["tail", "-n", "a", "--no-follow"]));
    assert_eq!((outcome.code, outcome.stdout.as_str()), (3, ""));
    assert!(outcome.stderr.contains("gap: logs of 1 container in a: unable to retrieve"), "{}", outcome.stderr);
}

/// Eight pods on one node, each of which logs its own name.
fn crowded() -> ApiServer {
    ApiServer::start((0..8).map(|index| pod(&format!("web-{index}"))).collect(), |request| {
        let body = log(&[(0, &request.path)]);
        request.is_log().then(|| if request.is_follow() { Reply::Open(body) } else { Reply::Whole(body) })
    })
}

#[test]
fn follows_are_capped_by_node_and_by_open_files_and_the_rest_are_polled() {
    for (config, files, follows) in [("limits.follows_per_node = 3", "1024", 3), ("", "205", 5)] {
        let server = crowded();
        let mut shell = Command::new("/bin/sh");
        shell
            .args(["-c", "ulimit -n $1; exec \"$0\" tail -n a --config \"$2\"", BINARY, files])
            .arg(server.write("config.toml", config));
        let tail = Running::start(shell.env_clear().env("HOME", "/nonexistent").env("KUBECONFIG", server.kubeconfig()));
        for index in 0..8 {
            tail.await_output(&format!("web-{index}/log"));
        }
        assert_eq!(server.requests(Request::is_follow).len(), follows);
    }
}

#[test]
fn the_selected_container_takes_over_a_follow() {
    let server = crowded();
    let config = server.write("config.toml", "limits.follows_per_node = 1");
    let mut terminal = Terminal::run(server.ktriage(&["-n", "a", "--config"]).arg(config), 120, 36);
    terminal.await_text(&["logs 8/8"]);
    terminal.press("GC").await_text(&["Followed: 1 log", "Polled in turn: 7 logs"]);
    terminal.press("q").await_text(&["web-7/log"]);
    eventually(|| {
        server.requests(Request::is_follow).pop().filter(|last| last.path.contains("web-7")).ok_or(String::new())
    });
}

#[test]
fn sterns_flags_filter_and_format() {
    let server = ApiServer::start(vec![pod("web"), pod("web-canary"), pod("db")], |request| {
        request.is_log().then(|| {
            Reply::Whole(log(&[(0, "keep \x1b[2Jme"), (1, "keep not"), (2, "other"), (3, "panic: keep calm")]))
        })
    });
    let run = |more: &[&str]| {
        Outcome::of(
            server
                .ktriage(&[
                    "tail",
                    "web",
                    "-n",
                    "a",
                    "--no-follow",
                    "--exclude-pod",
                    "canary",
                    "-i",
                    "keep",
                    "-e",
                    "not",
                ])
                .args(more),
        )
        .stdout
    };
    assert_eq!(run(&["-t"]), format!("a/web c {} keep me\na/web c {} panic: keep calm\n", stamp(0), stamp(3)));
    let last: serde_json::Value = serde_json::from_str(run(&["-o", "json"]).lines().last().unwrap()).unwrap();
    assert_eq!(
        (&last["podName"], &last["message"], &last["fault"]),
        (&json!("web"), &json!("panic: keep calm"), &json!("crash"))
    );
}

#[test]
fn it_ends_quietly_when_its_reader_leaves_even_if_the_log_is_silent() {
    let server = serving(|_| Reply::Open(log(&[(0, "only line")])));
    let mut child = server.ktriage(&["tail", "-n", "a"]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let stdout = child.stdout.take().unwrap();
    let reader = std::thread::spawn(move || BufReader::new(stdout).lines().next());
    eventually(|| if reader.is_finished() { Ok(()) } else { Err("no line".to_owned()) });
    assert_eq!(reader.join().unwrap().unwrap().unwrap(), "a/web c only line");
    eventually(|| child.try_wait().unwrap().ok_or("still running".to_owned()));
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}
