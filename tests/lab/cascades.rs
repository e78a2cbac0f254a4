//! Faults whose cause is another object, with the API server's and the controllers' own messages.

use serde_json::{Value, json};

use crate::{
    admin::Lab,
    scenes::{deploy, namespace, spec},
    support::{Outcome, eventually, loud, pty::Terminal},
};

/// Each loud row as the kinds and names of its root and its symptoms. A ReplicaSet is without its hash.
fn trees(report: &Value) -> Vec<String> {
    let name = |object: &Value| match (object["kind"].as_str().unwrap(), object["name"].as_str().unwrap()) {
        ("ReplicaSet", name) => format!("ReplicaSet/{}", name.rsplit_once('-').unwrap().0),
        (kind, name) => format!("{kind}/{name}"),
    };
    let tree = |finding: &Value| {
        let symptoms = finding["symptoms"].as_array().unwrap().iter().map(|symptom| &symptom["subject"]);
        [&finding["root"]].into_iter().chain(symptoms).map(name).collect::<Vec<_>>().join(" ")
    };
    let mut trees: Vec<_> = loud(report).into_iter().map(tree).collect();
    trees.sort();
    trees
}

fn await_trees(lab: &Lab, scope: &str, expected: &[&str]) -> Value {
    eventually(|| {
        let report = lab.scan("sre", &["-n", scope]);
        if trees(&report) == expected { Ok(report) } else { Err(format!("{:#?}", trees(&report))) }
    })
}

#[test]
fn refused_pods_lead_to_the_crash_of_a_webhooks_server_in_another_namespace() {
    let lab = Lab::connect();
    deploy(&lab, "policy", "guard", &{
        let mut guard = spec("guard", "exec workload nilptr 1");
        guard["containers"][0]["readinessProbe"] = json!({"tcpSocket": {"port": 8443}});
        guard
    });
    lab.apply(&json!({
        "apiVersion": "v1", "kind": "Service", "metadata": {"name": "guard", "namespace": "policy"},
        "spec": {"selector": {"app": "guard"}, "ports": [{"port": 443, "targetPort": 8443}]},
    }));
    lab.apply(&json!({
        "apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration", "metadata": {"name": "guard"},
        "webhooks": [{
            "name": "pods.guard.example.io", "admissionReviewVersions": ["v1"], "sideEffects": "None", "timeoutSeconds": 1,
            "clientConfig": {"service": {"namespace": "policy", "name": "guard"}},
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "guarded"}},
            "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]}],
        }],
    }));
    lab.apply(&namespace("guarded"));
    // The API server takes a moment to learn of a webhook.
    let trial = ["run", "trial", "-n", "guarded", "--image", "any", "--dry-run=server"];
    eventually(|| {
        Some(Outcome::of(&mut lab.tool("kubectl", &trial))).filter(|tried| tried.code != 0).ok_or(String::new())
    });
    deploy(&lab, "guarded", "web", &spec("web", "exec workload healthy"));

    let terminal = Terminal::run(&lab.ktriage("sre", &["-n", "guarded"]), 120, 36);
    terminal.await_text(&["nil pointer dereference in ensureLabels", "fails closed", "cannot create pods"]);
    await_trees(
        &lab,
        "guarded",
        &["Deployment/guard Service/guard ValidatingWebhookConfiguration/guard ReplicaSet/web"],
    );
    let why = Outcome::of(&mut lab.ktriage("sre", &["why", "deploy/web", "-n", "guarded", "-o", "json"]));
    assert_eq!((why.code, &why.json()["why"]["verdict"]), (1, &json!("affected")));

    lab.delete("/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/guard");
    lab.delete("/api/v1/namespaces/policy");
    lab.delete("/api/v1/namespaces/guarded");
}

#[test]
fn a_rollout_says_what_changed_and_a_custom_resource_beside_it_keeps_its_own_row() {
    let lab = Lab::connect();
    let with_workers = |workers: &str| {
        let mut spec = spec("app", "[ $WORKERS = 0 ] && exit 1; exec workload healthy");
        spec["containers"][0]["env"] = json!([{"name": "WORKERS", "value": workers}]);
        spec
    };
    deploy(&lab, "changed", "app", &with_workers("8"));
    let is_ready = |report: &Value| report["pods"][0]["status"] == "Running";
    eventually(|| Some(lab.scan("sre", &["-n", "changed"])).filter(is_ready).ok_or(String::new()));
    // A write within a second of an object's creation counts as part of the creation.
    std::thread::sleep(std::time::Duration::from_secs(2));
    deploy(&lab, "changed", "app", &with_workers("0"));
    let failed = json!({"type": "Ready", "status": "False", "reason": "UploadFailed", "message": "the bucket is gone"});
    lab.custom("example.com/v1", "Export", "changed/nightly", json!({"status": {"conditions": [failed]}}));

    let report = await_trees(&lab, "changed", &["Deployment/app", "Export/nightly"]);
    let app = loud(&report).into_iter().find(|finding| finding["root"]["name"] == "app").unwrap();
    let change = &app["changes"][0];
    assert_eq!(change["summary"], "revision 2: containers[app].env[WORKERS].value: 8 → 0");
    assert_eq!(change["by"], "scene");
    lab.undefine_all();
    lab.delete("/api/v1/namespaces/changed");
}
