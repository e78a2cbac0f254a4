//! Real crashes, and real states of the kubelet and the controllers.

use serde_json::json;

use crate::{
    admin::Lab,
    scenes::{IMAGE, deploy, namespace, pod, spec},
    support::{eventually, loud, pty::Terminal, titles},
};

#[test]
fn a_crash_appears_while_the_dashboard_is_open_and_outlives_its_pod() {
    let lab = Lab::connect();
    lab.apply(&namespace("crash"));
    let mut terminal = Terminal::run(&lab.ktriage("sre", &["-n", "crash"]), 120, 36);
    terminal.await_text(&["No findings in 0 pods"]);
    lab.apply(&pod("crash", "victim", &spec("app", "exec workload nilptr 5")));
    terminal.await_text(&["nil pointer dereference in ensureLabels"]);
    lab.delete("/api/v1/namespaces/crash/pods/victim");
    terminal.await_text(&["(deleted)", "▲ victim", "nil pointer dereference in ensureLabels"]);
    terminal.press("y").await_text(&["kind: Pod", "name: victim"]);
    terminal.press("ql").await_text(&["Reconciled object 4", "panic: runtime error"]);
}

#[test]
fn the_head_of_a_long_dump_is_reached_and_older_lines_come_on_scrolling() {
    let lab = Lab::connect();
    // containerd drops output that it has not read by the time of the exit, hence the pause.
    let dump = r"printf 'fatal error: concurrent map writes\n\ngoroutine 1 [running]:\nmain.culprit()\n\t/m.go:1 +0x1\n'
        for n in $(seq 2 6000); do printf '\ngoroutine %d [select]:\nmain.idle()\n\t/m.go:2 +0x1\n' $n; done";
    deploy(
        &lab,
        "dump",
        "app",
        &spec(
            "app",
            &format!("[ -e /state/ran ] && exec workload count 5000 1500; echo >/state/ran; {dump}; sleep 1; exit 2"),
        ),
    );
    eventually(|| {
        Some(lab.scan("sre", &["-n", "dump"])).filter(|report| report["pods"][0]["restarts"] == 1).ok_or(String::new())
    });
    assert_eq!(titles(&lab.scan("sre", &["-n", "dump"])), ["concurrent map writes in culprit"]);

    // A run that began just before the dashboard did is read from its start anyway.
    std::thread::sleep(std::time::Duration::from_secs(3));
    let mut terminal = Terminal::run(&lab.ktriage("sre", &["-n", "dump"]), 120, 36);
    terminal.await_text(&["culprit", "live"]);
    terminal.press("lxgoroutine|ended|analysed\r").await_text(&["seq=1500"]);
    terminal.press("g").await_text(&["seq=501\n"]);
    terminal.press("k").await_text(&["500 older records"]);
    terminal.press("g").await_text(&["seq=1\n"]);
    lab.delete("/api/v1/namespaces/dump");
}

#[test]
fn each_state_gives_one_finding_and_a_finished_job_none() {
    let lab = Lab::connect();
    let stage = |name: &str, script: &str, field: &str, value| {
        let mut spec = spec(name, script);
        spec["containers"][0][field] = value;
        deploy(&lab, "states", name, &spec);
    };
    let idle = "exec workload healthy";
    let failing = json!({"exec": {"command": ["sh", "-c", "echo unwell; exit 1"]}, "periodSeconds": 1});
    stage("config", idle, "envFrom", json!([{"configMapRef": {"name": "absent"}}]));
    stage("greedy", idle, "resources", json!({"requests": {"cpu": "999"}}));
    stage("image", idle, "image", json!("lab.invalid/NOT A NAME"));
    stage("killed", idle, "livenessProbe", failing.clone());
    stage("racy", "exec workload race 1", "image", json!(IMAGE));
    stage("typo", idle, "command", json!(["/bin/absent"]));
    stage("unready", idle, "readinessProbe", failing);
    let mut refused = spec("refused", idle);
    refused["priorityClassName"] = "absent".into();
    deploy(&lab, "states", "refused", &refused);
    let mut finishes = spec("job", "echo done");
    finishes["restartPolicy"] = "Never".into();
    lab.apply(&json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "job", "namespace": "states"}, "spec": {"template": {"spec": finishes}}}));

    let expected = [
        ("config", "container config error: configmap \"absent\" not found"),
        ("greedy", "Insufficient cpu"),
        ("image", "its name is not valid"),
        ("killed", "crash loop: liveness probe failed: unwell"),
        ("racy", "crash loop: concurrent map read and map write in SafeToSkipApply"),
        ("refused", "cannot create pods: no PriorityClass"),
        ("typo", "no such file or directory"),
        ("unready", "readiness probe failed: unwell"),
    ];
    eventually(|| {
        let report = lab.scan("sre", &["-n", "states"]);
        let mut found: Vec<_> = loud(&report)
            .iter()
            .map(|finding| (finding["places"][0].as_str().unwrap(), finding["title"].as_str().unwrap()))
            .collect();
        found.sort_unstable();
        let agrees = found.len() == expected.len()
            && found.iter().zip(expected).all(|(found, (place, words))| found.0 == place && found.1.contains(words));
        if agrees && report["complete"] == true { Ok(()) } else { Err(format!("{found:#?} {}", report["gaps"])) }
    });
    lab.delete("/api/v1/namespaces/states");
}
