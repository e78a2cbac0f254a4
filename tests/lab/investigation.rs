//! Browsing, changes and search on a real API server and kubelet.

use serde_json::json;

use crate::{
    admin::Lab,
    scenes::{deploy, namespace, pod, spec},
    support::{Outcome, eventually, pty::Terminal},
};

fn settings(space: &str, name: &str, data: &serde_json::Value) -> serde_json::Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, "namespace": space}, "data": data})
}

#[test]
fn a_kind_has_the_columns_of_kubectl_and_its_rows_are_live() {
    let lab = Lab::connect();
    lab.apply(&namespace("browsed"));
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let columns = json!([{"name": "Flavour", "type": "string", "jsonPath": ".spec.flavour"}]);
    lab.apply(&json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "cakes.example.com"},
        "spec": {
            "group": "example.com", "scope": "Namespaced", "names": {"kind": "Cake", "plural": "cakes", "shortNames": ["ck"]},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema, "additionalPrinterColumns": columns}],
        },
    }));
    let cake = |flavour: &str| json!({"apiVersion": "example.com/v1", "kind": "Cake", "metadata": {"name": "first", "namespace": "browsed"}, "spec": {"flavour": flavour}});
    lab.apply(&cake("lemon"));

    let mut terminal = Terminal::run(&lab.ktriage("sre", &["-n", "browsed"]), 200, 30);
    terminal.press(":ca").await_text(&["cakes"]);
    terminal.press("\x15ck\r").await_text(&["FLAVOUR", "lemon"]);
    lab.apply(&cake("plum"));
    terminal.await_text(&["plum"]);
    terminal.press("y").await_text(&["kind: Cake", "flavour: plum"]);
    lab.delete("/apis/example.com/v1/namespaces/browsed/cakes/first");
    terminal.press("q").await_text(&["There are no cakes in browsed."]);

    let printed = Outcome::of(&mut lab.tool("kubectl", &["get", "services", "-n", "default", "-o", "wide"])).stdout;
    let headings: Vec<_> = printed.lines().next().unwrap().split_whitespace().collect();
    terminal.press(":svc default\r").await_text(&[&headings[..], &["kubernetes", "443/TCP"]].concat());

    let mut restricted = Terminal::run(&lab.ktriage("tenant", &["-n", "open-cluster-management-agent"]), 80, 24);
    restricted.await_text(&["live"]);
    restricted.press(":cm\r").await_text(&["Forbidden: you may not list configmaps"]);
    lab.undefine_all();
    lab.delete("/api/v1/namespaces/browsed");
}

#[test]
fn an_edit_opens_as_a_diff_with_its_manager_and_is_recorded_redacted() {
    let lab = Lab::connect();
    deploy(&lab, "edited", "app", &spec("app", "exec workload healthy"));
    lab.apply(&settings("edited", "tuning", &json!({"workers": "8", "password": "first-secret"})));
    let folder = tempfile::TempDir::new().unwrap();
    let recording = folder.path().join("edits.ktr");
    let mut terminal = Terminal::run(lab.ktriage("sre", &["-n", "edited", "--record"]).arg(&recording), 120, 36);
    terminal.await_text(&["No findings"]);
    terminal.press("4/workers\r");
    // The watch of ConfigMaps starts only after the first pass.
    let mut workers = 8;
    eventually(|| {
        workers += 1;
        let patch =
            json!({"data": {"workers": workers.to_string(), "password": format!("secret-{workers}")}}).to_string();
        Outcome::of(&mut lab.tool("kubectl", &["patch", "configmap", "tuning", "-n", "edited", "-p", &patch]));
        Some(terminal.screen()).filter(|screen| screen.contains("cm/tuning")).ok_or_else(|| terminal.screen())
    });
    terminal.press("\r").await_text(&["Changed by kubectl-patch", "-   workers:", "+   workers:"]);

    deploy(&lab, "edited", "app", &spec("app", "exec workload healthy again"));
    terminal.press(":deploy\r").await_text(&["UP-TO-DATE"]);
    terminal.press("H").await_text(&["revision 2", "revision 1"]);
    terminal.press("GDkD").await_text(&["against revision 1", "- exec workload healthy again"]);
    assert_eq!(terminal.press("\x03").await_exit(), 0);

    let mut replay = Terminal::run(lab.ktriage("sre", &[]).arg(&recording), 120, 36);
    replay.await_text(&["? help"]);
    replay.press(":seek end\r4/workers\r").await_text(&["cm/tuning"]);
    let diff = replay.press("\r").await_text(&["+   workers:", "[REDACTED]"]);
    assert!(!diff.contains("secret"), "{diff}");
    lab.delete("/api/v1/namespaces/edited");
}

#[test]
fn search_finds_a_line_that_the_kubelet_has_rotated_away() {
    let lab = Lab::connect();
    lab.apply(&namespace("rotated"));
    let script = "echo the very first line; yes a line of filler that takes up some room in the log | head -n 250000; sleep 15; echo the last line; exec sleep 1000";
    lab.apply(&pod("rotated", "talker", &spec("app", script)));
    eventually(|| {
        let served = Outcome::of(&mut lab.tool("kubectl", &["logs", "-n", "rotated", "talker"])).stdout;
        if served.contains("the last line") && !served.contains("the very first") {
            Ok(())
        } else {
            Err(format!("{} bytes", served.len()))
        }
    });
    let found = Outcome::of(&mut lab.ktriage("sre", &["search", "-n", "rotated", "^the"]));
    assert_eq!(
        (&*found.stdout, &*found.stderr),
        ("rotated/talker/app:the very first line\nrotated/talker/app:the last line\n", "")
    );
    lab.delete("/api/v1/namespaces/rotated");
}
