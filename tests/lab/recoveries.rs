//! What the dashboard and a scan show once a fault is fixed.

use serde_json::json;

use crate::{
    admin::Lab,
    scenes::{deploy, spec},
    support::{eventually, loud, pty::Terminal},
};

#[test]
fn a_fault_that_is_fixed_turns_to_recovered_and_is_no_longer_loud() {
    let lab = Lab::connect();
    let mut spec = spec("app", "exec workload healthy");
    spec["containers"][0]["envFrom"] = json!([{"configMapRef": {"name": "settings"}}]);
    deploy(&lab, "mended", "app", &spec);
    let terminal = Terminal::run(&lab.ktriage("sre", &["-n", "mended"]), 120, 36);
    terminal.await_text(&["1 critical", "settings"]);

    lab.apply(
        &json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings", "namespace": "mended"}}),
    );
    terminal.await_text(&["✓ app", "recovered", "settings"]);
    eventually(|| {
        let report = lab.scan("sre", &["-n", "mended"]);
        if loud(&report).is_empty() { Ok(()) } else { Err(report.to_string()) }
    });
    lab.delete("/api/v1/namespaces/mended");
}
