//! How fast, and in how much memory, a log file is scanned with the whole catalogue loaded.
//! With the paths of must-gather folders as arguments, it measures those beside `grep -r`.
#![allow(clippy::unwrap_used, clippy::print_stdout, reason = "a benchmark prints, and fails by panicking")]

#[path = "../tests/support/mod.rs"]
mod support;

use std::{
    fs::File,
    io::{BufWriter, Write},
    path::Path,
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use support::{ktriage, pty::Terminal, usage::Usage};

const ROUTINE: &str = include_str!("../src/source/demo/logs/routine.log");

fn main() {
    let folders: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    if !folders.is_empty() {
        return folders.iter().for_each(|folder| beside_grep(folder));
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("log");
    for megabytes in [50, 500] {
        write_log(&path, megabytes);
        measure(&format!("ktriage, {megabytes} MB"), megabytes, ktriage(&["scan"]).arg(&path));
    }
    measure(
        "grep for three words, 500 MB",
        500,
        Command::new("grep").args(["-ciE", "panic|fatal|forbidden"]).arg(&path),
    );
    let search = ["search", "--count", "-i", "panic|fatal|forbidden"];
    measure("ktriage search for the same, 500 MB", 500, ktriage(&search).arg(&path));
    gather(folder.path());
    std::fs::write(&path, vec![b'x'; 300 << 20]).unwrap();
    measure("ktriage, 300 MiB with no newline", 315, ktriage(&["scan"]).arg(&path));
}

fn beside_grep(folder: &str) {
    const RUNS: u32 = 5;
    let mut grep = Command::new("grep");
    grep.args(["-rciE", "panic|fatal|forbidden", folder]);
    // The first run fills the page cache.
    grep.output().unwrap();
    let [[grep, _], [scan, seconds]] = [grep, ktriage(&["scan", folder])].map(|mut command| {
        let (began, before) = (Instant::now(), Usage::cpu_seconds_of_children());
        for _ in 0..RUNS {
            assert!(!command.output().unwrap().stdout.is_empty());
        }
        [Usage::cpu_seconds_of_children() - before, began.elapsed().as_secs_f64()].map(|sum| sum / f64::from(RUNS))
    });
    println!("{folder}: scan {seconds:.2} s and {scan:.2} CPU s, {:.1} times grep's {grep:.2}", scan / grep);

    let (began, terminal) = (Instant::now(), Terminal::run(&ktriage(&[folder]), 120, 36));
    terminal.await_text(&["as of"]);
    let Usage { cpu_seconds, peak_mib, .. } = Usage::of(terminal.pid()).unwrap();
    println!("the dashboard: {:.2?} and {cpu_seconds:.2} CPU s, {peak_mib:.0} MiB", began.elapsed());
}

/// A 2 GiB inspect: 200 pods with 8 MB of log each, and one with 550 MB.
fn gather(folder: &Path) {
    let root = folder.join("inspect");
    for index in 0..=200 {
        let own = root.join(format!("namespaces/hub/pods/pod-{index}"));
        std::fs::create_dir_all(own.join("app/app/logs")).unwrap();
        let status = "status: {phase: Running, containerStatuses: [{name: app, ready: true, containerID: a, state: {running: {}}}]}";
        let pod = format!(
            "kind: Pod\nmetadata: {{name: pod-{index}, namespace: hub}}\nspec: {{containers: [{{name: app}}]}}\n{status}\n"
        );
        std::fs::write(own.join(format!("pod-{index}.yaml")), pod).unwrap();
        write_log(&own.join("app/app/logs/current.log"), if index == 0 { 550 } else { 8 });
    }
    let tarball = folder.join("inspect.tar.gz");
    assert!(
        Command::new("tar")
            .args(["-I", "gzip -1", "-cf", "inspect.tar.gz", "inspect"])
            .current_dir(folder)
            .status()
            .unwrap()
            .success()
    );
    measure("ktriage, a 2 GiB inspect", 2150, ktriage(&["scan"]).arg(&root));
    measure("ktriage, the same as tar.gz", 2150, ktriage(&["scan"]).arg(&tarball));

    let (began, mut terminal) = (Instant::now(), Terminal::run(ktriage(&[]).arg(&tarball), 120, 36));
    terminal.await_text(&["ledger"]);
    let first = began.elapsed();
    terminal.await_text(&["as of"]);
    let loaded = began.elapsed();
    terminal.press("3").await_text(&["part "]);
    terminal.press("/no such line\r").await_text(&["none in the whole log"]);
    let (searched, peak) = (began.elapsed().saturating_sub(loaded), Usage::of(terminal.pid()).unwrap().peak_mib);
    println!(
        "the dashboard on it: a finding after {first:.1?}, all read after {loaded:.1?}, all searched in {searched:.1?}, {peak:.0} MiB"
    );
}

/// Four loggers' formats behind the kubelet's stamps. In every 200 lines there is routine noise and an unknown error.
fn write_log(path: &Path, megabytes: u32) {
    let mut file = BufWriter::new(File::create(path).unwrap());
    let mut written = 0;
    for number in 0_u64.. {
        let cluster = number % 3500;
        let text = match (number % 200, number % 4) {
            (0, _) => ROUTINE.to_owned(),
            (1, _) => format!(
                "E1222 03:18:39.097732       1 sync.go:73] cannot balance the ledger of vm{cluster:05} after {number} tries"
            ),
            (_, 0) => format!(
                "I1222 03:18:39.097732       1 base_controller.go:73] Caches are synced for ManifestWorkAgent on vm{cluster:05}"
            ),
            (_, 1) => format!(
                "2026-09-12T13:00:02Z\tINFO\tcontrollers.ManagedClusterView\tReconciling\t{{\"namespace\": \"vm{cluster:05}\", \"id\": {number}}}"
            ),
            (_, 2) => format!(
                r#"{{"level":"info","ts":1671679170.898,"logger":"import","msg":"Reconciling managed cluster","name":"vm{cluster:05}"}}"#
            ),
            _ => format!(
                r#"time="2026-01-19T02:20:44Z" level=info msg="syncing ClusterServiceVersion" csv=packageserver namespace=vm{cluster:05}"#
            ),
        };
        for line in text.lines() {
            let line =
                format!("2026-01-19T02:{:02}:{:02}.{number:09}Z {line}\n", number / 60_000 % 60, number / 1000 % 60);
            file.write_all(line.as_bytes()).unwrap();
            written += line.len();
        }
        if written >= megabytes as usize * 1_000_000 {
            return;
        }
    }
}

fn measure(name: &str, megabytes: u32, command: &mut Command) {
    let (began, mut usage) = (Instant::now(), Usage::default());
    // grep stops at the first match if its output goes nowhere.
    let child = command.stdout(Stdio::piped()).spawn().unwrap();
    while let Some(now) = Usage::of(child.id()) {
        usage = now;
        std::thread::sleep(Duration::from_millis(5));
    }
    let seconds = began.elapsed().as_secs_f64();
    assert!(!child.wait_with_output().unwrap().stdout.is_empty());
    let Usage { cpu_seconds, peak_mib, .. } = usage;
    println!(
        "{name}: {seconds:.2} s, {cpu_seconds:.2} CPU s, {:.0} MB per CPU s, {peak_mib:.0} MiB",
        f64::from(megabytes) / cpu_seconds
    );
}
