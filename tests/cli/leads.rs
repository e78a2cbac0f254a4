//! Following a finding out of the scope, and what is recorded of it.

use serde_json::{Value, json};

use crate::{
    api_server::{ApiServer, Reply, Request, log, pod, stamp},
    support::{Outcome, ktriage, titles},
};

const DB_PODS: &str = "/api/v1/namespaces/b/pods";
const PASSWORD: &str = "correct-horse-battery";

fn looping(namespace: &str, name: &str) -> Value {
    let end = json!({"containerID": "run-1", "exitCode": 1, "startedAt": stamp(0), "finishedAt": stamp(5000)});
    let mut pod = pod(name);
    pod["metadata"]["namespace"] = json!(namespace);
    pod["metadata"]["labels"] = json!({"app": name});
    pod["spec"]["containers"][0]["envFrom"] = json!([{"configMapRef": {"name": name}}, {"secretRef": {"name": name}}]);
    pod["status"]["containerStatuses"] = json!([{
        "name": "c", "containerID": "run-1", "restartCount": 5,
        "state": {"waiting": {"reason": "CrashLoopBackOff"}}, "lastState": {"terminated": end},
    }]);
    pod
}

/// `web`, in `a`, cannot call `db`, in `b`, which has failed since its ConfigMap was edited.
fn cascade(request: &Request) -> Option<Reply> {
    let metadata = json!({"name": "db", "namespace": "b", "creationTimestamp": stamp(-9_000_000)});
    Some(match request.path.as_str() {
        _ if request.is_watch() => return None,
        "/api/v1/namespaces/a/pods/web/log" => {
            Reply::Whole(log(&[(4000, "ERROR dial tcp db.b.svc:80: connect: connection refused")]))
        }
        "/api/v1/namespaces/b/pods/db/log" => Reply::Whole(log(&[(4000, "ERROR parsing \"eight\": invalid syntax")])),
        "/api/v1/namespaces/b/services" => {
            Reply::list(&[json!({"metadata": metadata, "spec": {"selector": {"app": "db"}, "ports": [{"port": 80}]}})])
        }
        "/api/v1/namespaces/b/configmaps" => {
            let fields = json!({"f:data": {"f:WORKERS": {}}});
            let mut settings = json!({"metadata": metadata, "data": {"WORKERS": "eight", "DB_PASSWORD": PASSWORD}});
            settings["metadata"]["managedFields"] =
                json!([{"manager": "helm", "operation": "Update", "time": stamp(-400_000), "fieldsV1": fields}]);
            Reply::list(&[settings])
        }
        DB_PODS => Reply::list(&[looping("b", "db")]),
        _ => return None,
    })
}

#[test]
fn a_lead_reaches_another_namespace_and_its_recording_gives_the_same_answer() {
    let server = ApiServer::start(vec![looping("a", "web")], cascade);
    let recording = server.folder.path().join("scan.ktr");
    let report = Outcome::of(server.ktriage(&["scan", "-o", "json", "-n", "a", "--record"]).arg(&recording)).json();
    assert_eq!(titles(&report), ["ConfigMap was edited by helm, and an error quotes the value of WORKERS"]);
    let finding = &report["findings"][0];
    let symptoms = finding["symptoms"].as_array().unwrap().iter().map(|symptom| &symptom["subject"]);
    let chain: Vec<_> =
        symptoms.map(|subject| format!("{}/{}", subject["kind"], subject["name"]).replace('"', "")).collect();
    assert_eq!(chain, ["Pod/db", "Service/db", "Pod/web"]);
    assert_eq!(finding["changes"][0]["by"], "helm");
    assert_eq!(report["pods"].as_array().unwrap().len(), 1, "only the scope's pods are listed");

    assert!(server.requests(|request| request.method != "GET" || request.path.contains("secrets")).is_empty());
    assert!(
        server
            .requests(|request| request.path == DB_PODS)
            .iter()
            .all(|request| request.query.contains("labelSelector"))
    );

    let replayed = Outcome::of(ktriage(&["scan", "-o", "json"]).arg(&recording)).json();
    assert_eq!(replayed["findings"], report["findings"]);
    let recorded = String::from_utf8(zstd::decode_all(std::fs::File::open(recording).unwrap()).unwrap()).unwrap();
    assert!(recorded.contains("DB_PASSWORD") && !recorded.contains(PASSWORD));
}

#[test]
fn where_rights_end_the_finding_says_what_to_ask_for() {
    let server = ApiServer::start(vec![looping("a", "web")], |request| {
        if request.path == DB_PODS { Some(Reply::Status(403, "forbidden")) } else { cascade(request) }
    });
    let report = Outcome::of(&mut server.ktriage(&["scan", "-o", "json", "-n", "a"])).json();
    let finding = &report["findings"][0];
    assert_eq!((titles(&report).len(), &finding["root"]["name"]), (1, &json!("web")));
    let explanation = finding["explanation"].as_str().unwrap();
    assert!(explanation.contains("ask for list and watch on pods in b"), "{explanation}");
}
