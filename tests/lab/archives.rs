//! What the real tools collect from the cluster, and a recording of it.

use std::process::Command;

use rustix::process::Signal;
use serde_json::Value;
use tempfile::TempDir;

use crate::{
    admin::Lab,
    scenes::{self, FIVE_CAUSES},
    support::{Outcome, eventually, ktriage, loud, pty::Terminal, titles},
};

fn ids(report: &Value) -> Vec<String> {
    let mut ids: Vec<_> = loud(report).iter().map(|finding| finding["id"].to_string()).collect();
    ids.sort();
    ids
}

#[test]
fn the_five_causes_come_equally_from_the_cluster_an_inspect_a_tarball_and_a_killed_recording() {
    let lab = Lab::connect();
    let folder = TempDir::new().unwrap();
    scenes::incidents(&lab);
    let live = lab.scan("sre", &[]);
    assert_eq!(ids(&live).len(), 5);
    let scan = |path| Outcome::of(ktriage(&["scan", "-o", "json", path]).current_dir(&folder)).json();

    let mut namespaces: Vec<_> = live["pods"]
        .as_array()
        .unwrap()
        .iter()
        .map(|pod| format!("ns/{}", pod["namespace"].as_str().unwrap()))
        .collect();
    namespaces.dedup();
    // A loop that restarts in the middle of an inspect can leave it with no log, so that is tried again.
    eventually(|| {
        let _ = std::fs::remove_dir_all(folder.path().join("inspect"));
        // It exits with 1 over the container that has not started.
        Outcome::of(
            lab.tool("oc", &["adm", "inspect", "--dest-dir", "inspect"]).args(&namespaces).current_dir(&folder),
        );
        let report = scan("inspect");
        if report["complete"] == true { Ok(()) } else { Err(report["gaps"].to_string()) }
    });
    assert_eq!(Outcome::of(Command::new("tar").args(["czf", "hub.tar.gz", "inspect"]).current_dir(&folder)).code, 0);

    let writer = Terminal::run(lab.ktriage("sre", &["--record", "incident"]).current_dir(&folder), 120, 36);
    writer.await_text(&FIVE_CAUSES);
    Terminal::run(ktriage(&["incident", "--follow"]).current_dir(&folder), 120, 36).await_text(&FIVE_CAUSES);
    writer.signal(Signal::KILL);

    for path in ["inspect", "hub.tar.gz", "incident"] {
        assert_eq!(ids(&scan(path)), ids(&live), "{path}");
        let mut terminal = Terminal::run(ktriage(&[path]).current_dir(&folder), 120, 36);
        terminal.await_text(&FIVE_CAUSES);
        terminal.press("/SafeToSkip\rp").await_text(&["fatal error: concurrent map read"]);
        terminal.press("qy").await_text(&["kind: Pod"]);
    }
}

#[test]
fn a_dump_has_the_causes_that_are_in_current_logs_and_says_what_it_lacks() {
    let lab = Lab::connect();
    let folder = TempDir::new().unwrap();
    scenes::incidents(&lab);
    for format in ["json", "yaml"] {
        let namespaces = format!("{},{}", scenes::AGENT, scenes::ADD_ONS);
        Outcome::of(
            lab.tool(
                "kubectl",
                &["cluster-info", "dump", "--namespaces", &namespaces, "-o", format, "--output-directory", format],
            )
            .current_dir(&folder),
        );
        let report = Outcome::of(ktriage(&["scan", "-o", "json", format]).current_dir(&folder)).json();
        assert!(matches!(titles(&report)[..], [seen] if seen.contains(FIVE_CAUSES[2])), "{report:#}");
        // It came back, and without its previous log nothing shows that the exit was a panic.
        let unseen = &report["findings"][1];
        assert!(
            unseen["severity"] == "info" && unseen["title"].as_str().unwrap().ends_with("log not read"),
            "{unseen}"
        );
        assert_eq!(report["gaps"][0]["what"], "previous logs of 1 container");
    }
}
