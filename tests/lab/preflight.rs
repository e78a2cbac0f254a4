//! The checks before an upgrade, and the comparison after it.

use serde_json::{Value, json};

use crate::{
    admin::Lab,
    scenes::{self, HUB, OLM_API, condition},
    support::{Outcome, eventually, loud, titles},
};

const SPACE: &str = "hazards";
const CONFIG: &str = "config.openshift.io/v1";
const WEBHOOKS: &str = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations";

/// A hub on OpenShift 4.16, with every hazard that a custom resource can show, or with none.
fn custom_resources(lab: &Lab, is_sound: bool) {
    let or = |sound: &'static str, hazard: &'static str| if is_sound { sound } else { hazard };
    let reporting = |kind, status| json!({"status": {"conditions": [condition(kind, status, "Staged")]}});
    let phase = |sound, hazard| json!({"status": {"phase": or(sound, hazard)}});
    let named = |name: &str| format!("{SPACE}/{name}");
    let history = json!([{"state": "Completed", "version": "4.16.9", "completionTime": "2024-01-01T00:00:00Z"}]);
    lab.custom(
        CONFIG,
        "ClusterVersion",
        "version",
        json!({"status": {"desired": {"version": "4.16.9"}, "history": history}}),
    );
    lab.custom(CONFIG, "ClusterOperator", "dns", reporting("Degraded", or("False", "True")));
    lab.custom(CONFIG, "ClusterOperator", "storage", reporting("Upgradeable", or("True", "False")));
    let pools = "machineconfiguration.openshift.io/v1";
    lab.custom(
        pools,
        "MachineConfigPool",
        "infra",
        json!({"spec": {"paused": !is_sound}, "status": {"machineCount": 2, "updatedMachineCount": 2}}),
    );
    lab.custom(pools, "MachineConfigPool", "worker", reporting("RenderDegraded", or("False", "True")));

    let connection = json!({"status": {"connectionState": {"lastObservedState": or("READY", "TRANSIENT_FAILURE")}}});
    lab.custom(OLM_API, "CatalogSource", &named("mirror"), connection);
    lab.custom(OLM_API, "ClusterServiceVersion", &named("etcd.v1"), phase("Succeeded", "Failed"));
    lab.custom(OLM_API, "InstallPlan", &named("install-x7k2p"), phase("Complete", "RequiresApproval"));
    let properties = json!([{"type": "olm.maxOpenShiftVersion", "value": or("4.17", "4.16")}]).to_string();
    let capped = json!({"metadata": {"annotations": {"olm.properties": properties}}, "status": {"phase": "Succeeded"}});
    lab.custom(OLM_API, "ClusterServiceVersion", &named("capped.v1"), capped);

    let callers = json!([{"byNode": [{"byUser": [{"username": or("system:kube-controller-manager", "deployer"), "requestCount": 3}]}]}]);
    let usage = json!({"status": {"removedInRelease": "1.30", "requestCount": 3, "last24h": callers}});
    lab.custom("apiserver.openshift.io/v1", "APIRequestCount", "widgets.v1beta1.example.com", usage);
    let end = chrono::Utc::now() + chrono::TimeDelta::hours(if is_sound { 9000 } else { 60 });
    lab.custom("cert-manager.io/v1", "Certificate", &named("api"), json!({"status": {"notAfter": end}}));
    lab.custom(
        "operator.open-cluster-management.io/v1",
        "MultiClusterHub",
        &format!("{HUB}/hub"),
        phase("Running", "Pending"),
    );
    lab.custom("multicluster.openshift.io/v1", "MultiClusterEngine", "engine", phase("Available", "Error"));
    lab.custom(
        "cluster.open-cluster-management.io/v1beta1",
        "BackupSchedule",
        &named("schedule"),
        phase("Enabled", "BackupCollision"),
    );
    lab.custom("velero.io/v1", "Backup", &named("nightly"), phase("Completed", "PartiallyFailed"));
}

/// The hazards that Kubernetes itself shows. Returns the paths of what is to be deleted.
fn built_in_hazards(lab: &Lab) -> Vec<String> {
    scenes::deploy(lab, SPACE, "guard", &scenes::spec("guard", "exec workload healthy"));
    let named = |name| json!({"name": name, "namespace": SPACE});
    let service = json!({"selector": {"app": "guard"}, "ports": [{"port": 443}]});
    lab.apply(&json!({"apiVersion": "v1", "kind": "Service", "metadata": named("guard"), "spec": service}));
    let budget = json!({"minAvailable": 1, "selector": {"matchLabels": {"app": "guard"}}});
    lab.apply(
        &json!({"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": named("quorum"), "spec": budget}),
    );
    let webhook = |name: &str| {
        let client = json!({"service": {"namespace": SPACE, "name": name}});
        json!({"name": format!("{name}.example.com"), "clientConfig": client, "sideEffects": "None", "admissionReviewVersions": ["v1"]})
    };
    lab.apply(&json!({
        "apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration",
        "metadata": {"name": SPACE}, "webhooks": [webhook("guard"), webhook("gone")],
    }));
    let api = json!({"group": "gone.example.com", "version": "v1", "groupPriorityMinimum": 1, "versionPriority": 1, "service": named("gone")});
    lab.apply(&json!({"apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService", "metadata": {"name": "v1.gone.example.com"}, "spec": api}));

    let arguments = "req -new -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout /dev/null -subj /CN=joiner";
    let pem = Outcome::of(&mut lab.tool("openssl", &arguments.split(' ').collect::<Vec<_>>())).stdout;
    let request = json!({"request": base64::Engine::encode(&base64::prelude::BASE64_STANDARD, pem), "signerName": "example.com/nodes", "usages": ["client auth"]});
    lab.apply(&json!({"apiVersion": "certificates.k8s.io/v1", "kind": "CertificateSigningRequest", "metadata": {"name": "joiner"}, "spec": request}));
    let mut cordoned = scenes::node("resting", 10262, "True");
    cordoned["spec"]["unschedulable"] = true.into();
    lab.apply(&cordoned);
    lab.apply(&scenes::node("lost", 10263, "False"));
    [
        &format!("{WEBHOOKS}/{SPACE}"),
        "/apis/apiregistration.k8s.io/v1/apiservices/v1.gone.example.com",
        "/apis/certificates.k8s.io/v1/certificatesigningrequests/joiner",
        &format!("/apis/policy/v1/namespaces/{SPACE}/poddisruptionbudgets/quorum"),
        "/api/v1/nodes/resting",
        "/api/v1/nodes/lost",
    ]
    .map(str::to_owned)
    .into()
}

fn with_result<'a>(report: &'a Value, result: &str) -> Vec<&'a str> {
    let checks = report["preflight"]["checks"].as_array().unwrap().iter();
    checks.filter(|check| check["result"] == result).map(|check| check["name"].as_str().unwrap()).collect()
}

#[test]
fn preflight_names_each_hazard_and_exits_with_0_without_them() {
    let lab = Lab::connect();
    let preflight = |user| Outcome::of(&mut lab.ktriage(user, &["preflight", "-o", "json"]));
    let await_sound = || {
        eventually(|| Some(preflight("sre")).filter(|outcome| outcome.code == 0).ok_or_else(|| preflight("sre").stdout))
    };
    let passed = ["nodes", "disruption budgets", "webhooks", "aggregated APIs", "certificates"];
    assert_eq!(with_result(&await_sound().json(), "passed"), passed);
    let restricted = preflight("tenant");
    assert_eq!((restricted.code, with_result(&restricted.json(), "not checked")), (3, passed.to_vec()));

    lab.apply(&scenes::namespace(HUB));
    let staged = built_in_hazards(&lab);
    custom_resources(&lab, false);
    let expected = [
        "APIService v1.gone.example.com is unavailable",
        "Backup nightly is PartiallyFailed",
        "BackupSchedule schedule is BackupCollision",
        "CSR joiner is a certificate request that is still pending",
        "CSV capped.v1 has the maximum OpenShift version 4.16",
        "CSV etcd.v1 is Failed",
        "CatalogSource mirror is TRANSIENT_FAILURE",
        "Certificate api expires in 2d",
        "ClusterOperator dns is degraded",
        "ClusterOperator storage has Upgradeable=False",
        "InstallPlan install-x7k2p awaits approval",
        "MachineConfigPool infra is paused",
        "MachineConfigPool worker is degraded",
        "MultiClusterEngine engine is Error",
        "MultiClusterHub hub is Pending",
        "Node lost is not ready",
        "Node resting is cordoned",
        "PodDisruptionBudget hazards/quorum allows no disruption, so it blocks a drain",
        "webhook gone.example.com fails closed and has no endpoints",
        "webhook guard.example.com fails closed and has one replica",
        "widgets.v1beta1.example.com is removed in 1.30, and still called by deployer",
    ];
    eventually(|| {
        let outcome = preflight("sre");
        let report = outcome.json();
        let mut found: Vec<_> = titles(&report).into_iter().map(|title| title.split(": ").next().unwrap()).collect();
        found.sort_unstable();
        let has_remedies = loud(&report).iter().all(|hazard| hazard["remedy"].is_string());
        if found == expected && has_remedies && outcome.code == 1 { Ok(()) } else { Err(format!("{found:#?}")) }
    });

    for path in staged {
        lab.delete(&path);
    }
    custom_resources(&lab, true);
    assert_eq!(with_result(&await_sound().json(), "passed").len(), 15);
    lab.undefine_all();
    lab.delete(&format!("/api/v1/namespaces/{SPACE}"));
}

#[test]
fn a_baseline_tells_what_was_fixed_from_what_is_no_longer_in_scope() {
    let lab = Lab::connect();
    let (space, baseline) = ("compared", lab.folder.join("before.json"));
    scenes::deploy(&lab, space, "web", &scenes::spec("web", "exec workload nilptr 1"));
    let before = eventually(|| {
        let report = lab.scan("sre", &["-n", space]);
        if titles(&report).iter().any(|title| title.contains("nil pointer")) {
            Ok(report)
        } else {
            Err(report.to_string())
        }
    });
    std::fs::write(&baseline, before.to_string()).unwrap();
    let compare = |namespace| {
        Outcome::of(lab.ktriage("sre", &["scan", "-o", "json", "-n", namespace, "--baseline"]).arg(&baseline))
    };
    let has_one =
        |outcome: &Outcome, trend: &str| outcome.json()["baseline"][trend][0]["id"] == before["findings"][0]["id"];

    let elsewhere = compare("default");
    assert!(elsewhere.code == 3 && has_one(&elsewhere, "unknown"), "{}", elsewhere.stdout);
    scenes::deploy(&lab, space, "web", &scenes::spec("web", "exec workload healthy"));
    eventually(|| {
        let outcome = compare(space);
        if outcome.code == 0 && has_one(&outcome, "fixed") { Ok(()) } else { Err(outcome.stdout) }
    });
    lab.delete(&format!("/api/v1/namespaces/{space}"));
}
