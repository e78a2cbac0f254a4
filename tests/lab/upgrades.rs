//! Upgrades, staged as custom resources.

use std::time::Duration;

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
    terminal.press("5").await_text(&["Before an upgrade", "no hub was seen"]);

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
    terminal.press("q").await_text(&["Before an upgrade", "no hub was seen"]);
}

/// The hub's statuses, in the order in which OLM and its operator write them.
struct Rollout<'a>(&'a Lab);

impl Rollout<'_> {
    const CSVS: [&'static str; 2] = ["advanced-cluster-management.v2.13.1", "advanced-cluster-management.v2.13.2"];

    fn subscription(&self, state: &str, installed: usize, wanted: usize) {
        let status = json!({"state": state, "installedCSV": Self::CSVS[installed], "currentCSV": Self::CSVS[wanted]});
        let body = json!({"spec": {"name": "advanced-cluster-management"}, "status": status});
        self.0.custom(scenes::OLM_API, "Subscription", &format!("{HUB}/acm"), body);
    }

    fn plan_next_version(&self) {
        let next = "advanced-cluster-management.v2.13.3";
        let spec = json!({"approval": "Manual", "approved": false, "clusterServiceVersionNames": [next]});
        let plan = json!({"spec": spec, "status": {"phase": "RequiresApproval"}});
        self.0.custom(scenes::OLM_API, "InstallPlan", &format!("{HUB}/next"), plan);
        let status = json!({
            "state": "UpgradePending", "installedCSV": Self::CSVS[1], "currentCSV": next,
            "installPlanRef": {"namespace": HUB, "name": "next"},
        });
        let body = json!({"spec": {"name": "advanced-cluster-management"}, "status": status});
        self.0.custom(scenes::OLM_API, "Subscription", &format!("{HUB}/acm"), body);
    }

    fn csv(&self, phase: &str) {
        let body = json!({"spec": {"version": "2.13.2", "replaces": Self::CSVS[0]}, "status": {"phase": phase, "lastTransitionTime": scenes::now()}});
        self.0.custom(scenes::OLM_API, "ClusterServiceVersion", &format!("{HUB}/{}", Self::CSVS[1]), body);
    }

    fn hub(&self, phase: &str, current: &str, desired: &str) {
        let ready = if phase == "Pending" { "False" } else { "True" };
        let status = json!({
            "phase": phase, "currentVersion": current, "desiredVersion": desired, "conditions": [condition("Complete", ready, "")],
            "components": {"grc": condition("Available", "True", ""), "search-api": condition("Available", ready, "")},
        });
        let name = format!("{HUB}/multiclusterhub");
        self.0.custom("operator.open-cluster-management.io/v1", "MultiClusterHub", &name, json!({"status": status}));
    }
}

#[test]
fn the_gate_waits_through_a_hub_upgrade_and_a_restart_of_the_api_server() {
    let lab = Lab::connect();
    let rollout = Rollout(&lab);
    lab.apply(&scenes::namespace(HUB));
    rollout.subscription("AtLatestKnown", 0, 0);
    rollout.hub("Running", "2.13.1", "2.13.1");
    let gate = |limit| {
        lab.ktriage("sre", &["scan", "-n", HUB, "-l", "app=none", "--allow-gaps", "--until-upgraded", "--for", limit])
    };
    let mut waiting = Running::start(&mut gate("5m"));
    let await_last = |text: &str| {
        eventually(|| {
            let said = waiting.stderr.lock().unwrap();
            if said.last().is_some_and(|last| last.contains(text)) {
                Ok(())
            } else {
                Err(format!("no {text}: {said:?}"))
            }
        });
    };
    await_last("waiting for an upgrade to begin");
    rollout.subscription("UpgradePending", 0, 1);
    await_last("2.13.1 → 2.13.2: progressing");
    rollout.csv("Installing");
    rollout.subscription("AtLatestKnown", 1, 1);
    rollout.csv("Succeeded");
    rollout.hub("Updating", "2.13.1", "2.13.2");
    assert_eq!(Outcome::of(&mut gate("1s")).code, 1);

    // The old Deployments are healthy, so the new operator says that it is done before it replaces them.
    rollout.hub("Running", "2.13.2", "2.13.2");
    await_last("complete");
    rollout.hub("Pending", "2.13.2", "2.13.2");
    await_last("2.13.1 → 2.13.2: progressing, 75%");

    lab.control("signal apiserver KILL");
    await_last("waiting for the API server");
    lab.control("start apiserver");
    await_last("progressing");
    // Longer than the gate takes to confirm an end.
    std::thread::sleep(Duration::from_secs(20));
    assert_eq!(waiting.child.try_wait().unwrap(), None);

    rollout.hub("Running", "2.13.2", "2.13.2");
    waiting.await_output("2.13.1 → 2.13.2: complete");
    assert_eq!(waiting.await_exit(), Some(0));
    assert_eq!(Outcome::of(&mut gate("1s")).code, 0);
    lab.undefine_all();
}

#[test]
fn a_plan_for_the_next_version_holds_only_a_gate_that_saw_no_upgrade_end() {
    let lab = Lab::connect();
    let rollout = Rollout(&lab);
    lab.apply(&scenes::namespace(HUB));
    rollout.csv("Succeeded");
    rollout.hub("Updating", "2.13.1", "2.13.2");
    rollout.plan_next_version();
    let gate = |limit| {
        lab.ktriage("sre", &["scan", "-n", HUB, "-l", "app=none", "--allow-gaps", "--until-upgraded", "--for", limit])
    };
    let mut waiting = Running::start(&mut gate("1m"));
    eventually(|| {
        let said = waiting.stderr.lock().unwrap().concat();
        if said.contains("2.13.1 → 2.13.2: progressing") { Ok(()) } else { Err(said) }
    });

    rollout.hub("Running", "2.13.2", "2.13.2");
    waiting.await_output("2.13.2 → 2.13.3");
    assert_eq!(waiting.await_exit(), Some(0));
    let late = Outcome::of(&mut gate("1s"));
    lab.undefine_all();
    assert!(late.code == 1 && late.stderr.contains("2.13.2 → 2.13.3: blocked"), "{}", late.stderr);
}

#[test]
fn the_gate_does_not_pass_an_update_whose_pools_it_may_not_read() {
    let lab = Lab::connect();
    let history = json!([{"state": "Completed", "version": "4.17.5", "completionTime": scenes::now()}, {"state": "Completed", "version": "4.16.9"}]);
    let version = json!({"status": {"desired": {"version": "4.17.5"}, "history": history}});
    lab.custom("config.openshift.io/v1", "ClusterVersion", "version", version);
    lab.custom(
        "machineconfiguration.openshift.io/v1",
        "MachineConfigPool",
        "worker",
        json!({"status": {"machineCount": 2}}),
    );
    let rbac = "rbac.authorization.k8s.io";
    let rules = json!([{"apiGroups": ["config.openshift.io"], "resources": ["*"], "verbs": ["get", "list", "watch"]}]);
    lab.apply(&json!({"apiVersion": format!("{rbac}/v1"), "kind": "ClusterRole", "metadata": {"name": "versions"}, "rules": rules}));
    lab.apply(&json!({
        "apiVersion": format!("{rbac}/v1"), "kind": "ClusterRoleBinding", "metadata": {"name": "versions"},
        "roleRef": {"apiGroup": rbac, "kind": "ClusterRole", "name": "versions"}, "subjects": [{"kind": "User", "name": "tenant"}],
    }));
    let outcome = Outcome::of(&mut lab.ktriage("tenant", &["scan", "--until-upgraded", "--allow-gaps", "--for", "2s"]));
    lab.delete(&format!("/apis/{rbac}/v1/clusterrolebindings/versions"));
    lab.undefine_all();
    assert!(outcome.code == 1 && outcome.stderr.contains("its last steps cannot be read"), "{}", outcome.stderr);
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
