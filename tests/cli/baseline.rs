//! `--baseline`, against JSON and recordings of this release and of the first.

use std::fs;

use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::{
    gather::*,
    support::{Outcome, ktriage, pty::Terminal},
};

const VERSION_1: &str = "tests/recordings/version-1.ktr";
/// What the first release printed for `scan -o json` of that recording.
const VERSION_1_SCAN: &str = "tests/recordings/version-1.json";

fn openshift(id: &str, version: &str) -> Input {
    let status = json!({"desired": {"version": version}, "history": [{"state": "Completed", "version": version}]});
    gather().object(
        "config.openshift.io/v1 ClusterVersion",
        "version",
        json!({"spec": {"clusterID": id}, "status": status}),
    )
}

fn shop(version: &str) -> Input {
    openshift("one", version).complete(&["core Pod"])
}

fn well(input: Input, pod: &str) -> Input {
    input.pod(pod, running()).log(pod, "11:59:00", "listening")
}

fn file(text: impl AsRef<[u8]>) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, text).unwrap();
    file
}

fn scanned(input: &Input) -> String {
    input.run(&["scan", "-o", "json"]).stdout
}

fn against(baseline: impl AsRef<[u8]>, input: &Input, format: &str) -> Outcome {
    input.run(&["scan", "-o", format, "--baseline", file(baseline).path().to_str().unwrap()])
}

/// `trend place` for each finding that was compared.
fn trends(report: &Value) -> Vec<String> {
    let of = |trend| {
        report["baseline"][trend]
            .as_array()
            .unwrap()
            .iter()
            .map(move |one| format!("{trend} {}", one["place"].as_str().unwrap()))
    };
    ["new", "worse", "fixed", "unchanged", "unknown"].into_iter().flat_map(of).collect()
}

#[test]
fn findings_are_new_worse_fixed_or_unchanged_in_every_format() {
    let node = |state| reporting(&condition(state, "", "it says so"));
    let cordoned = json!({"spec": {"unschedulable": true}});
    let before =
        scanned(&shop("4.16.9").dying("mail", "no ledger").dying("cart", "no till").object("v1 Node", "w1", cordoned));
    let after = well(shop("4.17.5"), "cart").dying("mail", "no ledger").dying("web", "no page").object(
        "v1 Node",
        "w1",
        node("Ready=False"),
    );
    let outcome = against(&before, &after, "json");
    let report = outcome.json();
    assert_eq!(trends(&report), ["new web", "worse w1", "fixed cart", "unchanged mail"]);
    assert_eq!((outcome.code, &report["findings"][2]["baseline"]), (1, &json!("unchanged")));
    for format in ["text", "markdown"] {
        let text = against(&before, &after, format).stdout;
        for words in [
            "1 new, 1 worse, 1 fixed, 1 unchanged",
            "OpenShift 4.16.9 → 4.17.5",
            "no till",
            "gone from info to critical",
        ] {
            assert!(text.split_whitespace().collect::<Vec<_>>().join(" ").contains(words), "{words}: {text}");
        }
    }
}

#[test]
fn only_what_is_new_or_worse_fails_and_another_crash_of_one_workload_is_new() {
    let before = shop("4.16.9").pod("web", looping(2, "Error")).previous_log("web", PANIC);
    let baseline = file(scanned(&before));
    assert_eq!(before.run(&["scan", "--allow-gaps", "--baseline", baseline.path().to_str().unwrap()]).code, 0);
    let after = shop("4.17.5").pod("web", looping(2, "Error")).previous_log("web", &PANIC.replace("explode", "burst"));
    for after in [after, shop("4.17.5").dying("web", "no ledger")] {
        assert_eq!(trends(&against(scanned(&before), &after, "json").json())[0], "new web");
    }
}

#[test]
fn what_could_not_be_looked_at_is_unknown_and_never_fixed() {
    let before = scanned(&shop("4.16.9").dying("mail", "no ledger"));
    for (after, why) in [
        (openshift("one", "4.17.5"), "the pods of mail in shop: not collected"),
        (shop("4.17.5").pod("mail", running()), "the log of pod shop/mail was not read"),
    ] {
        let outcome = against(&before, &after, "json");
        let report = outcome.json();
        assert_eq!(
            (outcome.code, trends(&report), &report["baseline"]["unknown"][0]["why"]),
            (3, vec!["unknown mail".to_owned()], &json!(why))
        );
    }
    let gone = against(&before, &shop("4.17.5"), "json");
    assert_eq!((gone.code, trends(&gone.json())), (0, vec!["fixed mail".to_owned()]));
}

#[test]
fn a_fault_that_spreads_is_worse_and_one_that_shrinks_is_not() {
    let silent =
        reporting(&condition("ManagedClusterConditionAvailable=Unknown", "ManagedClusterLeaseUpdateStopped", ""));
    let fleet = |names: &[&str]| {
        let kind = "cluster.open-cluster-management.io/v1 ManagedCluster";
        names.iter().fold(shop("4.16.9"), |input, name| input.object(kind, name, silent.clone()))
    };
    let before = scanned(&fleet(&["vm1", "vm2"]));
    assert_eq!(
        against(&before, &fleet(&["vm2", "vm3"]), "json").json()["baseline"]["worse"][0]["why"],
        "it now affects vm3 too"
    );
    assert_eq!(against(&before, &fleet(&["vm2"]), "json").code, 0);

    let api = || {
        shop("4.16.9").complete(&["core Service"]).dying("api", "no ledger").service("api", "api").dying("web", REFUSED)
    };
    let report = against(scanned(&api()), &api().dying("cart", REFUSED), "json").json();
    assert_eq!(report["baseline"]["worse"][0]["why"], "it now affects cart too");
}

#[test]
fn a_pod_that_has_only_been_pending_for_longer_is_not_worse() {
    let mut pending =
        reporting(&condition("PodScheduled=False", "Unschedulable", "0/3 nodes are available: 3 Insufficient cpu."));
    pending["status"]["phase"] = json!("Pending");
    let cluster = shop("4.16.9").pod("web", pending);
    let earlier = scanned(&cluster).replace(r#""severity": "critical""#, r#""severity": "warning""#);
    let report = against(earlier, &cluster, "json").json();
    assert_eq!(
        (trends(&report), &report["findings"][0]["severity"]),
        (vec!["unchanged web".to_owned()], &json!("critical"))
    );
}

#[test]
fn an_object_that_fails_in_a_further_way_is_worse_and_a_cause_that_is_only_found_now_is_not_new() {
    let operator = |states: &[&str]| {
        let conditions: Vec<_> = states.iter().map(|state| condition(state, "X", "no pods")).collect();
        shop("4.16.9").object(
            "config.openshift.io/v1 ClusterOperator",
            "dns",
            json!({"status": {"conditions": conditions}}),
        )
    };
    let outcome =
        against(scanned(&operator(&["Degraded=True"])), &operator(&["Available=False", "Degraded=True"]), "json");
    assert_eq!(trends(&outcome.json()), ["worse dns"]);

    let caller = || shop("4.16.9").dying("web", REFUSED);
    let outcome = against(scanned(&caller()), &caller().complete(&["core Service"]).service("api", "gone"), "json");
    assert_eq!((outcome.code, trends(&outcome.json())), (0, vec!["unchanged api".to_owned()]));
}

#[test]
fn the_json_and_the_recordings_of_the_first_release_are_baselines() {
    for baseline in [VERSION_1, VERSION_1_SCAN] {
        let outcome =
            Outcome::of(&mut ktriage(&["scan", "-o", "json", "--allow-gaps", VERSION_1, "--baseline", baseline]));
        let trends = trends(&outcome.json());
        assert!(
            trends.len() == 6 && trends.iter().all(|trend| trend.starts_with("unchanged")),
            "{baseline}: {trends:?}"
        );
        assert_eq!(outcome.code, 0);
    }
}

#[test]
fn a_baseline_reads_however_it_was_saved() {
    let cluster = shop("4.16.9").dying("mail", "no ledger");
    let json = scanned(&cluster);
    let utf_16: Vec<_> =
        format!("\u{feff}{}", json.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [
        utf_16,
        format!("$ ktriage scan -o json\nktriage: waiting\n{json}$ ").into(),
        format!("```json\n{json}```").into(),
    ] {
        assert_eq!(trends(&against(saved, &cluster, "json").json()), ["unchanged mail"]);
    }
}

#[test]
fn a_file_that_is_no_baseline_of_this_cluster_says_why() {
    let cluster = shop("4.17.5");
    let json = scanned(&cluster);
    for (baseline, message) in [
        (scanned(&openshift("two", "4.16.9")), "is from another cluster"),
        (String::new(), "is empty"),
        (cluster.run(&["scan"]).stdout, "is neither the JSON of a scan nor a recording"),
        (r#"{"kind": "List", "items": []}"#.to_owned(), "is neither the JSON of a scan nor a recording"),
        (cluster.run(&["preflight", "-o", "json"]).stdout, "is the output of why or preflight"),
        (json[..json.len() / 2].to_owned(), "is cut short"),
        (json.replace(r#""schema": 1"#, r#""schema": 2"#), "has schema 2"),
        (json.replace(r#""findings": []"#, r#""findings": [{}]"#), "is damaged: missing field `id`"),
    ] {
        let outcome = against(baseline, &cluster, "text");
        assert!(
            outcome.code == 2 && outcome.stdout.is_empty() && outcome.stderr.contains(message),
            "{message}: {}",
            outcome.stderr
        );
    }
}

#[test]
fn the_dashboard_marks_each_row_and_lists_what_is_gone() {
    let before = file(scanned(&shop("4.16.9").dying("mail", "no ledger").dying("cart", "no till")));
    let after = well(shop("4.17.5"), "cart").dying("mail", "no ledger").dying("web", "no page");
    let mut terminal = Terminal::run(&after.command(&["--baseline", before.path().to_str().unwrap()]), 120, 36);
    terminal.await_text(&["1 new, 0 worse, 1 fixed, 1 unchanged", "new: crash loop", "unchanged: crash loop"]);
    terminal.press(":baseline\r").await_text(&["Fixed", "no till", "OpenShift 4.16.9 → 4.17.5"]);
}
