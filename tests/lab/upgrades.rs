//! Upgrades, staged as custom resources.

use serde_json::{Value, json};

use crate::{
    admin::Lab,
    incidents::assert_five_causes_and,
    scenes::{self, FIVE_CAUSES, HUB, IMAGE, condition},
    support::{Outcome, Running, eventually, loud, pty::Terminal},
};

#[test]
fn a_stalled_upgrade_that_is_installed_later_is_blocked_by_the_cache_sync_finding() {
    let lab = Lab::connect();
    scenes::incidents(&lab);
    let mut terminal = Terminal::run(&lab.ktriage("sre", &[]), 120, 36);
    terminal.press("5").await_text(&["Nothing of OLM, ACM or OpenShift"]);

    // None of these may get in the way. The first two are faults of their own.
    let broken = json!({"group": "broken.example.com", "version": "v1", "groupPriorityMinimum": 1, "versionPriority": 1, "service": {"namespace": "none", "name": "none"}});
    lab.apply(&json!({"apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService", "metadata": {"name": "v1.broken.example.com"}, "spec": broken}));
    lab.custom(
        "apps.open-cluster-management.io/v1",
        "Subscription",
        &format!("{HUB}/acm"),
        json!({"status": {"phase": "Failed"}}),
    );
    lab.custom(
        scenes::OLM_API,
        "ClusterServiceVersion",
        "default/copy.v1",
        json!({"metadata": {"labels": {"olm.copiedFrom": HUB}}, "status": {"phase": "Failed"}}),
    );
    scenes::upgrade(&lab, "Failed");

    terminal.await_text(&[
        "2.6.3 → 2.7.0, blocked",
        "Subscription acm",
        "Deployment multiclusterhub-operator",
        FIVE_CAUSES[0],
    ]);
    terminal.press("jy").await_text(&["apiVersion: operators.coreos.com/v1alpha1", "installedCSV"]);
    let report = lab.scan("sre", &[]);
    lab.delete("/apis/apiregistration.k8s.io/v1/apiservices/v1.broken.example.com");
    lab.undefine_all();
    let cause =
        loud(&report).into_iter().find(|finding| finding["title"].as_str().unwrap().contains(FIVE_CAUSES[0])).unwrap();
    let upgrade = ["state", "from", "to", "blocked_by"].map(|key| report["upgrade"][key].clone());
    assert_eq!(Value::from(upgrade.to_vec()), json!(["blocked", "2.6.3", "2.7.0", [cause["id"]]]));
    let mut symptoms = cause["symptoms"].as_array().unwrap().iter();
    assert!(symptoms.any(|symptom| symptom["subject"]["kind"] == "ClusterServiceVersion"), "{cause:#}");
    assert_eq!((cause["root"]["kind"].as_str(), cause["rule"].as_str()), (Some("Deployment"), Some("signature")));
    assert_five_causes_and(&report, &["its Service none/none does not exist", "Subscription is Failed"]);
    assert_eq!(report["gaps"], json!([]));
    terminal.press("q").await_text(&["Nothing of OLM, ACM or OpenShift"]);
}

#[test]
fn the_gate_waits_for_an_upgrade_to_begin_and_to_end() {
    let lab = Lab::connect();
    lab.apply(&scenes::namespace(HUB));
    let gate = |limit| lab.ktriage("sre", &["scan", "-n", HUB, "-l", "app=none", "--until-upgraded", "--for", limit]);
    let mut waiting = Running::start(&mut gate("5m"));
    waiting.await_complaint("waiting for an upgrade to begin");
    scenes::upgrade(&lab, "Installing");
    waiting.await_complaint("2.6.3 → 2.7.0: progressing");
    assert_eq!(Outcome::of(&mut gate("1s")).code, 1);
    scenes::upgrade(&lab, "Succeeded");
    waiting.await_output("2.6.3 → 2.7.0: complete");
    assert_eq!(waiting.await_exit(), Some(0));
    lab.undefine_all();
}

#[test]
fn a_drain_is_traced_to_its_budget_in_a_namespace_out_of_scope() {
    let lab = Lab::connect();
    scenes::incidents(&lab);
    scenes::deploy(&lab, "guarded", "db", &scenes::spec("db", "exec workload healthy"));
    let spec = json!({"minAvailable": 1, "selector": {"matchLabels": {"app": "db"}}});
    lab.apply(&json!({"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": "quorum", "namespace": "guarded"}, "spec": spec}));
    let pool = json!({"status": {"machineCount": 1, "conditions": [condition("Updating", "True", "")]}});
    lab.custom("machineconfiguration.openshift.io/v1", "MachineConfigPool", "worker", pool);
    let mut terminal = Terminal::run(&lab.ktriage("sre", &[]), 120, 36);
    terminal.press("5").await_text(&["0 of 1 updated"]);
    eventually(|| {
        let pods = lab.get("/api/v1/namespaces/guarded/pods");
        if pods["items"][0]["status"]["phase"] == "Running" { Ok(()) } else { Err("no pod".to_owned()) }
    });
    let cordon = |is_on: bool| {
        lab.send(
            "PATCH",
            "/api/v1/nodes/lab",
            ("content-type", "application/merge-patch+json"),
            &json!({"spec": {"unschedulable": is_on}}),
        )
    };
    cordon(true);
    terminal.await_text(&["MachineConfigPool worker → Node lab → PDB quorum", "It protects the pod guarded/db-"]);
    cordon(false);
    terminal.await_screen(|screen| !screen.contains("quorum"));
    lab.delete("/api/v1/namespaces/guarded");
    lab.undefine_all();
}

#[test]
fn a_scan_after_a_rollout_names_both_images_and_the_leader_is_marked() {
    let lab = Lab::connect();
    let pods = || lab.get("/api/v1/namespaces/rollout/pods")["items"].as_array().unwrap().clone();
    scenes::deploy(&lab, "rollout", "web", &scenes::spec("web", "exec workload healthy"));
    let holder = eventually(|| {
        pods().first().map(|pod| pod["metadata"]["name"].as_str().unwrap().to_owned()).ok_or("no pod".to_owned())
    });
    let lease = json!({"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": {"name": "lock", "namespace": "rollout"}, "spec": {"holderIdentity": format!("{holder}_1")}});
    lab.apply(&lease);
    Terminal::run(&lab.ktriage("sre", &["-n", "rollout"]), 120, 36)
        .press("2")
        .await_text(&[&format!("{holder}*"), "* leader"]);

    let mut spec = scenes::spec("web", "exec workload nilptr 5");
    let new_image = IMAGE.replace(":1", ":2");
    spec["containers"][0]["image"] = new_image.clone().into();
    scenes::deploy(&lab, "rollout", "web", &spec);
    let change = eventually(|| {
        let is_replaced = pods().iter().all(|pod| pod["metadata"]["name"] != *holder);
        let report = lab.scan("sre", &["-n", "rollout"]);
        match loud(&report).first() {
            Some(finding) if is_replaced => Ok(finding["image_change"].clone()),
            _ => Err(report.to_string()),
        }
    });
    assert_eq!([&change["from"], &change["to"]], [IMAGE, &new_image]);
    lab.delete("/api/v1/namespaces/rollout");
}
