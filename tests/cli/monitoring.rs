//! Metrics and alerts. The replies follow the types of k8s.io/metrics and of Prometheus's HTTP API.

use serde_json::{Value, json};

use crate::{
    api_server::{ApiServer, Reply, Request, pod, stamp},
    gather::{gather, looping},
    support::{Outcome, pty::Terminal, titles},
};

const POD_METRICS: &str = "/apis/metrics.k8s.io/v1beta1/namespaces/a/pods";

fn limited(name: &str) -> Value {
    let mut pod = pod(name);
    pod["spec"]["containers"][0]["resources"] =
        json!({"requests": {"cpu": "100m", "memory": "64Mi"}, "limits": {"memory": "128Mi"}});
    pod
}

fn alerts(namespace: &str) -> Value {
    let alert = |name: &str, pod: &str, state: &str| {
        json!({
            "labels": {"alertname": name, "namespace": namespace, "pod": pod, "severity": "warning"},
            "annotations": {"description": "It needs a look."}, "state": state, "activeAt": "2024-03-01T11:40:00Z", "value": "1e+00",
        })
    };
    json!({"status": "success", "data": {"alerts": [alert("Firing", "web", "firing"), alert("Pending", "web", "pending"), alert("Other", "db", "firing")]}})
}

fn monitored(request: &Request) -> Option<Reply> {
    let group =
        |name: &str, version: &str| json!({"name": name, "versions": [{"groupVersion": format!("{name}/{version}")}]});
    let resource = |name: &str, kind: &str| json!({"name": name, "kind": kind, "namespaced": name != "nodes", "verbs": ["get", "list"]});
    let sample = |name: &str| json!({"metadata": {"name": name, "namespace": "a"}, "timestamp": stamp(90_000), "window": "15.02s"});
    let of_pod = |name: &str, memory: &str| {
        let mut metrics = sample(name);
        metrics["containers"] = json!([{"name": "c", "usage": {"cpu": "25000000n", "memory": memory}}]);
        metrics
    };
    let body = match request.path.as_str() {
        _ if request.is_watch() => return None,
        "/apis" => json!({"groups": [group("metrics.k8s.io", "v1beta1"), group("monitoring.coreos.com", "v1")]}),
        "/apis/metrics.k8s.io/v1beta1" => {
            json!({"resources": [resource("nodes", "NodeMetrics"), resource("pods", "PodMetrics")]})
        }
        "/apis/monitoring.coreos.com/v1" => json!({"resources": [resource("prometheuses", "Prometheus")]}),
        POD_METRICS => json!({"kind": "PodMetricsList", "items": [of_pod("web", "126976Ki"), of_pod("idle", "20Mi")]}),
        "/apis/metrics.k8s.io/v1beta1/nodes" => {
            let usage = json!({"cpu": "1500000000n", "memory": "2097152Ki"});
            json!({"kind": "NodeMetricsList", "items": [{"metadata": {"name": "n"}, "timestamp": stamp(90_000), "window": "20s", "usage": usage}]})
        }
        "/api/v1/nodes" => {
            let status = json!({"conditions": [{"type": "Ready", "status": "True"}], "allocatable": {"cpu": "2", "memory": "8Gi"}});
            return Some(Reply::list(&[json!({"metadata": {"name": "n"}, "status": status})]));
        }
        "/api/v1/services" if request.query.contains("prometheus-operated") => {
            json!({"items": [{"metadata": {"namespace": "watch"}}]})
        }
        path if path.starts_with("/api/v1/namespaces/watch/services/") && path.ends_with("/proxy/api/v1/alerts") => {
            alerts("a")
        }
        "/apis/apiextensions.k8s.io/v1/customresourcedefinitions" => return Some(Reply::list(&[])),
        _ => return None,
    };
    Some(Reply::Whole(body.to_string()))
}

fn evidence<'r>(report: &'r Value, source: &str) -> Vec<&'r str> {
    let all = report["findings"][0]["evidence"].as_array().unwrap().iter();
    all.filter(|own| own["source"] == source).map(|own| own["text"].as_str().unwrap()).collect()
}

#[test]
fn a_container_near_its_limit_is_found_and_an_alert_that_names_it_is_evidence() {
    let server = ApiServer::start(vec![limited("web"), limited("idle")], monitored);
    let report = Outcome::of(&mut server.ktriage(&["scan", "-n", "a", "-o", "json"])).json();
    assert_eq!(titles(&report), ["uses 97% of its memory limit 128Mi"]);
    assert_eq!(report["findings"][0]["id"], "near-memory-limit-f2bb0dd1", "an id must never change");
    assert_eq!(evidence(&report, "metrics"), ["working set 124Mi of 128Mi"]);
    assert_eq!(evidence(&report, "alert"), ["Firing (warning) on pod a/web: It needs a look."]);

    let mut terminal = Terminal::run(&server.ktriage(&["-n", "a"]), 80, 24);
    terminal.press("t").await_text(&[
        "▸▲ a          web/c",
        "124Mi, 194% of request 64Mi, 97% of limit 128Mi",
        "node/n",
        "1500m     -  75%",
    ]);
}

#[test]
fn metrics_and_alerts_that_cannot_be_read_are_no_gap() {
    for code in [403, 503] {
        let server = ApiServer::start(vec![limited("web")], move |request| {
            let is_refused =
                request.path.starts_with("/apis/metrics.k8s.io/v1beta1/") || request.path.contains("/proxy/");
            if is_refused { Some(Reply::Status(code, "no")) } else { monitored(request) }
        });
        let outcome = Outcome::of(&mut server.ktriage(&["scan", "-n", "a"]));
        assert!(
            outcome.code == 0 && outcome.stdout.starts_with("No findings") && outcome.stderr.is_empty(),
            "{}",
            outcome.stdout
        );
        assert!(!server.requests(|request| request.path == POD_METRICS).is_empty());
    }
}

#[test]
fn the_firing_alerts_of_a_must_gather_are_evidence() {
    let rules = json!({"status": "success", "data": {"groups": [{"rules": [alerts("shop")["data"]]}]}});
    let input = gather().pod("web", looping(1, "Error")).append("monitoring/prometheus/rules.json", &rules.to_string());
    assert_eq!(
        evidence(&input.run(&["scan", "-o", "json"]).json(), "alert"),
        ["Firing (warning) on pod shop/web: It needs a look."]
    );
}
