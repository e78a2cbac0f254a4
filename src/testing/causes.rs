//! Staging faults whose cause is another object. Everything is in the namespace "ns", and the time is second 900.

use std::fmt::Write;

use expect_test::Expect;

use super::{Cluster, Kind, Observation, Value, at, json, pod, restarted, running, with};
use crate::{kinds, model::Extent};

/// The pod `NAME-0` with the label `app=NAME`. `container` is merged into its one container.
pub fn app(name: &str, status: Value, container: &Value) -> Value {
    let mut pod = with(pod(&format!("{name}-0"), status), &json!({"metadata": {"labels": {"app": name}}}));
    pod["spec"]["containers"][0] = with(pod["spec"]["containers"][0].take(), container);
    pod
}

/// A pod that is ready, and declares port 8080.
pub fn server(name: &str) -> Value {
    let ready = json!({"status": {"conditions": [{"type": "Ready", "status": "True"}]}});
    with(app(name, running("run", 0), &json!({"ports": [{"containerPort": 8080}]})), &ready)
}

/// A pod in a crash loop. Its log is for the test to add.
pub fn looping(name: &str) -> Value {
    app(name, with(restarted(4, 1, 890, 895), &json!({"ready": false})), &json!({}))
}

/// A pod that the scheduler has turned down.
pub fn unschedulable(name: &str, reasons: &str, spec: &Value) -> Value {
    let message = format!("0/1 nodes are available: {reasons}.");
    let condition = json!({"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": message, "lastTransitionTime": at(0)});
    let status = json!({"phase": "Pending", "containerStatuses": [], "conditions": [condition]});
    with(
        with(app(name, json!({}), &json!({})), &json!({"spec": {"nodeName": null}, "status": status})),
        &json!({"spec": spec}),
    )
}

/// `managedFields` that tell of one write to `a.b`.
pub fn edited(manager: &str, field: &str, second: i64) -> Value {
    let fields = field.rsplit('.').fold(json!({}), |inner, key| json!({format!("f:{key}"): inner}));
    json!({"metadata": {"managedFields": [{"manager": manager, "operation": "Update", "time": at(second), "fieldsV1": fields}]}})
}

impl Cluster {
    /// Every kind has been listed, so an object that is not staged is missing.
    pub fn fully_read() -> Self {
        let mut cluster = Self::new();
        for spec in kinds::all() {
            cluster.0.observe(Observation::ListedIn(cluster.1.clone(), spec.kind.clone(), Extent::Cluster));
        }
        cluster.at(900);
        cluster
    }

    /// The workload that `app` makes pods of.
    pub fn workload(&mut self, name: &str, replicas: u32, container: &Value) -> &mut Self {
        let labels = json!({"app": name});
        let template = json!({"metadata": {"labels": labels}, "spec": app(name, json!({}), container)["spec"]});
        let spec = json!({"replicas": replicas, "selector": {"matchLabels": labels}, "template": template});
        self.resource(&Kind::STATEFUL_SET, &format!("ns/{name}"), &json!({"spec": spec}))
    }

    /// It forwards port 80 to port 8080 of the pods of its own name, unless `spec` says otherwise.
    pub fn service(&mut self, name: &str, spec: &Value) -> &mut Self {
        let usual = json!({"selector": {"app": name}, "ports": [{"port": 80, "targetPort": 8080}]});
        self.resource(&Kind::SERVICE, &format!("ns/{name}"), &json!({"spec": with(usual, spec)}))
    }

    /// A crash loop with this error as its last line.
    pub fn dies(&mut self, name: &str, error: &str) -> &mut Self {
        self.dies_as(&looping(name), error)
    }

    pub fn dies_as(&mut self, pod: &Value, error: &str) -> &mut Self {
        let line = format!("E0102 15:04:05.000000 1 a.go:1] {error}");
        self.pod(pod).last_words(pod["metadata"]["name"].as_str().unwrap(), 895, &line)
    }

    /// A crash loop that ends on a refused call to port 80 of this Service.
    pub fn cannot_call(&mut self, name: &str, service: &str) -> &mut Self {
        self.dies(name, &format!("dial tcp {service}.ns.svc:80: connect: connection refused"))
    }

    /// A workload whose pods the API server refuses.
    pub fn refused(&mut self, name: &str, reason: &str) -> &mut Self {
        let message = format!("Error creating: pods \"{name}-0\" is forbidden: {reason}");
        self.workload(name, 1, &json!({})).event(&format!("StatefulSet/{name}"), "FailedCreate", &message, 3, 890)
    }

    /// The loud rows as `Kind/name: title`, each with its symptoms indented under it.
    #[track_caller]
    #[expect(clippy::needless_pass_by_value, reason = "`expect!` gives a value")]
    pub fn shows(&mut self, expected: Expect) -> &mut Self {
        let mut text = String::new();
        for row in self.as_ruled().into_iter().filter(|row| row.severity.is_loud()) {
            writeln!(text, "{}/{}: {}", row.root.kind, row.root.name, row.title).unwrap();
            for symptom in row.all_symptoms() {
                let (indent, finding) = ("  ".repeat(symptom.depth + 1), symptom.finding);
                let certainty = finding.caused_by.as_ref().unwrap().certainty.word();
                writeln!(text, "{indent}{}/{} ({certainty}): {}", finding.root.kind, finding.root.name, finding.title)
                    .unwrap();
            }
        }
        expected.assert_eq(&text);
        self
    }

    /// The explanation of the worst finding has these words.
    #[track_caller]
    pub fn explains(&mut self, words: &str) -> &mut Self {
        assert!(self.worst().explanation.contains(words), "{}", self.worst().explanation);
        self
    }
}
