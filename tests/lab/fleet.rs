//! A fleet, and several clusters at once. They are all the one cluster under other names.

use std::fs;

use serde_json::json;
use tempfile::TempDir;

use crate::{
    admin::Lab,
    scenes::{self, FIVE_CAUSES},
    support::{Outcome, ktriage, loud, pty::Terminal},
};

/// `vm00000/kubeconfig` and so on, of which the last few point at a closed port.
fn spokes(lab: &Lab, alive: usize, dead: usize) -> TempDir {
    let folder = TempDir::new().unwrap();
    let text = fs::read_to_string(lab.folder.join("sre.kubeconfig")).unwrap();
    for index in 0..alive + dead {
        let own = folder.path().join(format!("vm{index:05}"));
        fs::create_dir(&own).unwrap();
        fs::write(own.join("kubeconfig"), if index < alive { text.clone() } else { text.replace(":6443", ":1") })
            .unwrap();
    }
    folder
}

#[test]
fn a_sweep_groups_across_clusters_and_names_the_unreachable_ones() {
    let lab = Lab::connect();
    scenes::incidents(&lab);
    let folder = spokes(&lab, 50, 3);
    let report =
        Outcome::of(ktriage(&["scan", "-o", "json", "--kubeconfig", "*/kubeconfig"]).current_dir(&folder)).json();
    let workmgr: Vec<_> =
        loud(&report).into_iter().filter(|finding| finding["signatures"][0] == "workmgr-view-kind").collect();
    assert_eq!(
        workmgr.iter().map(|finding| &finding["title"]).collect::<Vec<_>>(),
        [&json!("server has no resource type \"Subscription\": 50 of 53 clusters")]
    );
    assert_eq!(workmgr[0]["subjects"][49]["cluster"], "vm00049");
    let gaps = report["gaps"].as_array().unwrap().iter().map(|gap| gap["what"].as_str().unwrap());
    assert_eq!(
        gaps.filter(|what| what.starts_with("cluster")).collect::<Vec<_>>(),
        ["cluster vm00050", "cluster vm00051", "cluster vm00052"]
    );
}

#[test]
fn a_managed_cluster_is_attached_from_the_fleet() {
    let lab = Lab::connect();
    scenes::incidents(&lab);
    scenes::fleet(&lab, 100, 0);
    let folder = spokes(&lab, 1, 1);
    assert_eq!(lab.scan("sre", &[])["fleet"], json!({"clusters": 100, "available": 99}));
    let mut terminal = Terminal::run(
        lab.ktriage("sre", &["--spoke-kubeconfig", "{cluster}/kubeconfig"]).current_dir(&folder),
        120,
        36,
    );
    terminal.await_text(&["1 of 100 clusters, with 4", "breaks 4", "└ add-on add-on-3"]);
    terminal.press("6/vm00001\r\r").await_text(&["Not connected: cannot reach"]);
    terminal.press("/vm00000\r\r").await_text(&["Attached vm00000"]);
    terminal
        .press("1")
        .await_screen(|screen| screen.lines().any(|row| row.contains("2 clusters") && row.contains(FIVE_CAUSES[2])));
    lab.undefine_all();
    lab.delete("/api/v1/nodes/far");
}
