//! How fast, and in how much memory, a log file is scanned with the whole catalogue loaded.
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

use support::{ktriage, usage::Usage};

const ROUTINE: &str = include_str!("../src/source/demo/logs/routine.log");

fn main() {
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
    std::fs::write(&path, vec![b'x'; 300 << 20]).unwrap();
    measure("ktriage, 300 MiB with no newline", 315, ktriage(&["scan"]).arg(&path));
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
