//! A hub with 3,500 managed clusters and 10,000 pods. `FLEET_PERCENT` makes it smaller or larger.

use std::{
    collections::BTreeMap,
    thread::sleep,
    time::{Duration, Instant},
};

use rayon::prelude::*;
use serde_json::{Value, json};

use crate::{
    admin::Lab,
    programs::{RUNS, k9s, key_to_frame, open, open_and_seek, peak_mib, percent_of_a_core, sofka},
    scenes,
    support::pty::Terminal,
};

/// Those of the five faults, and the healthy ones among them.
const OTHER_PODS: usize = 15;

/// How many clusters and pods.
fn size() -> (usize, usize) {
    let percent = std::env::var("FLEET_PERCENT").map_or(100, |text| text.parse().unwrap());
    (35 * percent, 100 * percent)
}

/// Returns how many pods there are.
fn stage(lab: &Lab) -> usize {
    let (clusters, pods) = size();
    let last = lab.get(&format!("/api/v1/pods?fieldSelector=metadata.name=idle-{}", pods - 1));
    if last["items"] == json!([]) {
        scenes::incidents(lab);
        scenes::fleet(lab, clusters, pods);
    }
    pods + OTHER_PODS
}

pub fn fleet(lab: &Lab) {
    let pods = stage(lab);
    for (name, command, title) in [
        ("k9s", k9s(lab), format!("[{pods}]")),
        ("sofka", sofka(lab), format!("[{pods}]")),
        ("ktriage", lab.ktriage("sre", &["-A"]), format!("Pods {pods}")),
    ] {
        let times: Vec<_> = (1..RUNS).map(|_| open(&command, &[&title]).1).collect();
        sleep(Duration::from_secs(2));
        let began = chrono::Utc::now();
        let (mut terminal, last) = open(&command, &[&title]);
        sleep(Duration::from_secs(15));
        let idle = percent_of_a_core(&terminal);
        println!(
            "{name}: {pods} pods on screen in {times:.2?} and {last:.2} s, peak {:.0} MiB, idle {idle:.1}% of a core",
            peak_mib(&terminal)
        );
        if name == "ktriage" {
            request_rates(lab, began);
            sort_pods(&mut terminal, pods);
            browse(&mut terminal, pods);
        }
    }
}

fn sort_pods(terminal: &mut Terminal, pods: usize) {
    let last = format!("─ {pods} of");
    let mut steps = vec![("2", "NAMESPACE")];
    let orders = ["by name", "by namespace", "by status", "by restarts", "by age", "by node", "worst first"];
    steps.extend(orders.map(|order| ("s", order)));
    steps.extend([("G", &*last), ("g", "─ 1 of"), ("1", "─ Findings")]);
    key_to_frame(terminal, "on those pods", &steps);
}

/// The same pods as a kind, with the server's columns.
fn browse(terminal: &mut Terminal, pods: usize) {
    let began = Instant::now();
    terminal.press(":pods all\r").await_text(&[&format!("pods {pods} in all")]);
    let (seconds, peak) = (began.elapsed().as_secs_f64(), peak_mib(terminal));
    println!("ktriage: their table from the server in {seconds:.2} s, peak {peak:.0} MiB");
    let keys = [("S", "reversed"), ("G", &*format!(" {pods} of")), ("g", " 1 of"), ("S", "all namespaces ─")];
    key_to_frame(terminal, "on that table", &keys);
}

/// Every pod of the fleet is in a crash loop, and is a workload of its own.
pub fn failing(lab: &Lab) {
    let (pods, (clusters, failing)) = (stage(lab), size());
    let ended =
        json!({"exitCode": 2, "startedAt": scenes::now(), "finishedAt": scenes::now(), "containerID": "cri-o://old"});
    let status = json!({"status": {"containerStatuses": [{
        "name": "r0-n0", "image": "i", "imageID": "i", "ready": false, "restartCount": 6,
        "state": {"waiting": {"reason": "CrashLoopBackOff"}}, "lastState": {"terminated": ended},
    }]}});
    let path = |index| format!("/api/v1/namespaces/vm{:05}/pods/idle-{index}/status", index % clusters);
    if lab.get(&path(failing - 1))["status"]["containerStatuses"][0]["ready"] == true {
        (0..failing).into_par_iter().for_each(|index| {
            lab.send("PATCH", &path(index), ("content-type", "application/merge-patch+json"), &status);
        });
    }
    let title = format!("Pods {pods}");
    let (mut terminal, took) = open(&lab.ktriage("sre", &["-A"]), &[&title]);
    sleep(Duration::from_secs(15));
    let busy = percent_of_a_core(&terminal);
    println!("on screen in {took:.2} s, then {busy:.1}% of a core, peak {:.0} MiB", peak_mib(&terminal));
    sort_pods(&mut terminal, pods);
    terminal.press("1");
    key_to_frame(&mut terminal, "on their findings", &[("G", "▸▲"), ("g", "▸✖")]);
    drop(terminal);

    let recording = lab.folder.join("failing.ktr");
    let (mut terminal, took) = open(lab.ktriage("sre", &["-A", "--record"]).arg(&recording), &[&title]);
    sleep(Duration::from_secs(30));
    terminal.press("\x03").await_exit();
    print!("while recording, on screen in {took:.2} s. That recording of ");
    open_and_seek(&recording);
}

fn request_rates(lab: &Lab, began: chrono::DateTime<chrono::Utc>) {
    let mut per_second = BTreeMap::<i64, usize>::new();
    let audit = std::fs::read_to_string(lab.folder.join("log/audit.jsonl")).unwrap();
    for entry in audit
        .lines()
        .filter_map(|line| serde_json::from_str::<Value>(line).ok())
        .filter(|entry| entry["stage"] == "RequestReceived")
    {
        let time: chrono::DateTime<chrono::Utc> = entry["requestReceivedTimestamp"].as_str().unwrap().parse().unwrap();
        *per_second.entry((time - began).num_milliseconds().div_euclid(1000)).or_default() += 1;
    }
    let early: usize = per_second.range(0..10).map(|(_, count)| count).sum();
    println!(
        "requests in the audit log: {early} in the first 10 s, then at most {} in any second",
        per_second.range(10..).map(|(_, count)| count).max().unwrap()
    );
}
