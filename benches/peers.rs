//! ktriage beside k9s and stern, in one run on the test cluster. Start it with `tests/lab/run bench`.
#![allow(clippy::unwrap_used, clippy::print_stdout, reason = "a benchmark prints, and fails by panicking")]

#[path = "../tests/lab/admin.rs"]
mod admin;
#[path = "../tests/lab/scenes.rs"]
mod scenes;
#[path = "../tests/support/mod.rs"]
mod support;

use std::{
    collections::BTreeMap,
    io::Read,
    path::Path,
    process::{Command, Stdio},
    thread::sleep,
    time::{Duration, Instant},
};

use admin::Lab;
use scenes::{FIVE_CAUSES, far_node, namespace, stand_in};
use serde_json::Value;
use support::{Running, pty::Terminal, usage::Usage};

const RUNS: usize = 3;

fn main() {
    let lab = Lab::connect();
    let chosen: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let parts = [
        ("start", start as fn(&Lab)),
        ("crash", crash),
        ("outage", outage),
        ("terminal", terminal),
        ("flood", flood),
        ("fleet", fleet),
        ("soak", soak),
    ];
    // The soak takes 20 minutes, so it runs only when it is named.
    for (name, part) in
        parts.iter().filter(|(name, _)| chosen.iter().any(|word| word == name) || chosen.is_empty() && *name != "soak")
    {
        println!("== {name}");
        part(&lab);
    }
}

fn peer(lab: &Lab, name: &str, arguments: &[&str]) -> Command {
    let mut command = Command::new(Path::new(&std::env::var_os("LAB_TOOLS").unwrap()).join("bin").join(name));
    command.args(arguments).env("KUBECONFIG", lab.folder.join("sre.kubeconfig")).env("HOME", lab.folder.join("home"));
    command.env("TERM", "xterm-256color").env("LANG", "C.UTF-8").env("USER", "sre");
    command
}

fn k9s(lab: &Lab) -> Command {
    peer(lab, "k9s", &["-A", "-c", "pods", "--readonly", "--splashless"])
}

fn seconds(work: impl FnOnce()) -> f64 {
    let began = Instant::now();
    work();
    began.elapsed().as_secs_f64()
}

/// Opens it at 120x36, and says how long it took to show these.
fn open(command: &Command, texts: &[&str]) -> (Terminal, f64) {
    let terminal = Terminal::run(command, 120, 36);
    let took = seconds(|| {
        drop(terminal.await_screen(|screen| texts.iter().all(|text| screen.replace(',', "").contains(text))));
    });
    (terminal, took)
}

fn start(lab: &Lab) {
    scenes::incidents(lab);
    for _ in 0..RUNS {
        let (ours, theirs) = (open(&lab.ktriage("sre", &[]), &FIVE_CAUSES).1, open(&k9s(lab), &["olm-operator"]).1);
        println!("ktriage shows five causes in {ours:.2} s, k9s its table in {theirs:.2} s");
    }
}

/// From the kubelet's stamp on the panic to its culprit on screen.
fn crash(lab: &Lab) {
    for run in 0..RUNS {
        let space = &format!("crash-{run}");
        lab.apply(&namespace(space));
        let (terminal, _) = open(&lab.ktriage("sre", &["-n", space]), &["0 pods"]);
        let tail = Running::start(&mut lab.ktriage("sre", &["tail", "-n", space, "-t", "-o", "raw", "-i", "^panic"]));
        lab.apply(&scenes::pod(space, "victim", &scenes::spec("app", "exec workload nilptr 5")));
        terminal.await_text(&["in ensureLabels"]);
        let shown = chrono::Utc::now();
        let crashed: chrono::DateTime<chrono::Utc> =
            tail.await_output("panic")[0].split(' ').next().unwrap().parse().unwrap();
        println!("on screen {} ms after the crash", (shown - crashed).num_milliseconds());
        lab.delete(&format!("/api/v1/namespaces/{space}"));
    }
}

fn outage(lab: &Lab) {
    scenes::incidents(lab);
    let (terminal, _) = open(&lab.ktriage("sre", &[]), &["logs 15/15"]);
    for (fault, mend, sign) in [
        ("signal apiserver KILL", "start apiserver", "disconnected"),
        ("signal apiserver STOP", "signal apiserver CONT", "disconnected"),
        ("signal kubelet STOP", "signal kubelet CONT", "1 gap"),
    ] {
        lab.control(fault);
        let noticed = seconds(|| drop(terminal.await_text(&[sign])));
        sleep(Duration::from_secs(10));
        lab.control(mend);
        let back = seconds(|| {
            drop(terminal.await_screen(|screen| {
                screen.contains("· live") && screen.contains("logs 15/15") && !screen.contains(" gap")
            }));
        });
        println!("{fault}: noticed after {noticed:.1} s, and every log followed again {back:.1} s after its return");
    }
}

/// What goes over the ssh connection, when idle and then in a flood on a link of 64 kbit/s.
fn terminal(lab: &Lab) {
    let rate = |terminal: &Terminal| {
        sleep(Duration::from_secs(5));
        let before = terminal.output().len();
        sleep(Duration::from_secs(30));
        (terminal.output().len() - before) / 30
    };
    scenes::incidents(lab);
    let (ours, theirs) =
        (rate(&open(&lab.ktriage("sre", &[]), &FIVE_CAUSES).0), rate(&open(&k9s(lab), &["olm-operator"]).0));
    println!("idle on the five faults: ktriage {ours} bytes a second, k9s {theirs}");

    talkers(lab, "loud", "r100-n99999999");
    let mut slow = Terminal::behind_link(&lab.ktriage("sre", &["-n", "loud"]), 120, 36, 8000);
    slow.press("3").await_text(&["logs 40/40", "following"]);
    let flooding = rate(&slow);
    let answers = (0..20).map(|_| {
        sleep(Duration::from_millis(fastrand::u64(2000..3000)));
        let took = seconds(|| drop(slow.press("s").await_text(&["paused"])));
        slow.press("s").await_text(&["following"]);
        took
    });
    println!(
        "4,000 lines a second at 64 kbit/s: {flooding} bytes a second, and the slowest of 20 keys took {:.2} s",
        answers.fold(0.0, f64::max)
    );
    lab.delete("/api/v1/namespaces/loud/pods");
}

fn talkers(lab: &Lab, space: &str, container: &str) {
    lab.apply(&far_node());
    lab.apply(&namespace(space));
    lab.apply_each(40, |index| stand_in(space, &format!("talker-{index}"), container, "far"));
}

fn flood(lab: &Lab) {
    talkers(lab, "flood", "r0-n25000");
    for _ in 0..RUNS {
        let ours = tail_a_million(&mut lab.ktriage("sre", &["tail", "-n", "flood", "--tail", "-1"]));
        let theirs = tail_a_million(&mut peer(lab, "stern", &[".", "-n", "flood"]));
        println!(
            "a million lines: ktriage {:.2} CPU s and {:.0} MiB, stern {:.2} CPU s and {:.0} MiB",
            ours.cpu_seconds, ours.peak_mib, theirs.cpu_seconds, theirs.peak_mib
        );
    }
    lab.delete("/api/v1/namespaces/flood/pods");

    talkers(lab, "endless", "r0-n99999999");
    let (mut terminal, _) = open(&lab.ktriage("sre", &["-n", "endless"]), &["logs 40/40"]);
    key_to_frame(
        &mut terminal,
        "in an endless flood",
        &[("3", "following"), ("s", "paused"), ("s", "following"), ("1", "─ Findings")],
    );
    println!("the dashboard peaked at {:.0} MiB there", Usage::of(terminal.pid()).unwrap().peak_mib);
    lab.delete("/api/v1/namespaces/endless/pods");
}

fn tail_a_million(command: &mut Command) -> Usage {
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let (mut output, mut buffer, mut lines) = (child.stdout.take().unwrap(), vec![0; 1 << 16], 0);
    while lines < 1_000_000 {
        let length = output.read(&mut buffer).unwrap();
        assert!(length > 0, "it ended after {lines} lines");
        lines += memchr::memchr_iter(b'\n', &buffer[..length]).count();
    }
    let usage = Usage::of(child.id()).unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    usage
}

fn key_to_frame(terminal: &mut Terminal, name: &str, steps: &[(&str, &str)]) {
    let mut times = Vec::new();
    for (key, text) in steps.iter().cycle().take(400) {
        sleep(Duration::from_millis(30));
        times.push(1000.0 * seconds(|| drop(terminal.press(key).await_text(&[text]))));
    }
    times.sort_by(f64::total_cmp);
    println!("key to frame {name}: median {:.1} ms, 99th percentile {:.1} ms", times[199], times[395]);
}

fn fleet(lab: &Lab) {
    scenes::incidents(lab);
    scenes::fleet(lab, 3500, 10_000);
    for (name, command, title) in [("k9s", k9s(lab), "[10015]"), ("ktriage", lab.ktriage("sre", &["-A"]), "Pods 10015")]
    {
        let times: Vec<_> = (1..RUNS).map(|_| open(&command, &[title]).1).collect();
        sleep(Duration::from_secs(2));
        let began = chrono::Utc::now();
        let (mut terminal, last) = open(&command, &[title]);
        sleep(Duration::from_secs(15));
        let before = Usage::of(terminal.pid()).unwrap();
        sleep(Duration::from_secs(30));
        let after = Usage::of(terminal.pid()).unwrap();
        let idle = (after.cpu_seconds - before.cpu_seconds) / 30.0 * 100.0;
        println!(
            "{name}: 10,015 pods on screen in {times:.2?} and {last:.2} s, peak {:.0} MiB, idle {idle:.1}% of a core",
            after.peak_mib
        );
        if name == "ktriage" {
            request_rates(lab, began);
            key_to_frame(
                &mut terminal,
                "on 10,015 pods",
                &[
                    ("2", "NAMESPACE"),
                    ("s", "by name"),
                    ("s", "by namespace"),
                    ("s", "by status"),
                    ("s", "by restarts"),
                    ("s", "by age"),
                    ("s", "by node"),
                    ("s", "worst first"),
                    ("G", "─ 10015 of"),
                    ("g", "─ 1 of"),
                    ("1", "─ Findings"),
                ],
            );
            browse(&mut terminal);
        }
    }
}

/// The same pods as a kind, with the server's columns.
fn browse(terminal: &mut Terminal) {
    let began = Instant::now();
    terminal.press(":pods all\r").await_text(&["pods 10015 in all"]);
    let (seconds, peak) = (began.elapsed().as_secs_f64(), Usage::of(terminal.pid()).unwrap().peak_mib);
    println!("ktriage: their table from the server in {seconds:.2} s, peak {peak:.0} MiB");
    let keys = [("S", "reversed"), ("G", " 10015 of"), ("g", " 1 of"), ("S", "all namespaces ─")];
    key_to_frame(terminal, "on that table", &keys);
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

/// 4,000 lines a second, while a pod is created and another deleted every second.
fn soak(lab: &Lab) {
    talkers(lab, "soak", "r100-n99999999");
    let (terminal, _) = open(&lab.ktriage("sre", &["-n", "soak"]), &["logs 40/40"]);
    let began = Instant::now();
    for second in 1..=1200 {
        lab.apply(&stand_in("soak", &format!("churn-{second}"), "r100-n99999999", "far"));
        if second > 5 {
            lab.delete(&format!("/api/v1/namespaces/soak/pods/churn-{}", second - 5));
        }
        sleep(Duration::from_secs(second).saturating_sub(began.elapsed()));
        if second % 120 == 0 {
            println!("minute {}: {:.1} MiB", second / 60, Usage::of(terminal.pid()).unwrap().resident_mib);
        }
    }
}
