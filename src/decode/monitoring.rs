//! The metrics API's lists, and the alerts of Prometheus and Alertmanager.

use serde::Deserialize;
use serde_json::Value;

use crate::{
    kinds::{
        admission, olm, openshift, storage,
        wire::{Metadata, Text, items, text, timestamp, word},
        workloads,
    },
    model::{
        Alert, Kind, Name, ObjectRef, Sample, Time, Usage,
        api::{self, List, quantity},
    },
};

#[derive(Deserialize)]
struct MetricsList {
    items: List<Metrics>,
}

/// A `NodeMetrics` or a `PodMetrics`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Metrics {
    metadata: Metadata,
    timestamp: Option<Time>,
    usage: api::Map,
    containers: List<ContainerMetrics>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ContainerMetrics {
    name: Text,
    usage: api::Map,
}

/// `kind` is that of the objects measured: nodes or pods.
pub fn usage(cluster: &Name, kind: &Kind, json: &[u8]) -> serde_json::Result<Vec<Usage>> {
    let list: MetricsList = serde_json::from_slice(json)?;
    let mut all = Vec::new();
    for Metrics { metadata, timestamp, usage, containers } in list.items.iter() {
        let read = |container: Option<Name>, usage: &api::Map| {
            let (cpu, memory) = (quantity(usage.get("cpu")?)?, quantity(usage.get("memory")?)?);
            let object = metadata.id(cluster, kind.clone()).by_name();
            Some(Usage { object, container, sample: Sample { time: (*timestamp)?, cpu, memory } })
        };
        all.extend(read(None, usage));
        all.extend(
            containers.iter().filter_map(|container| read(Some(container.name.shared_name()), &container.usage)),
        );
    }
    Ok(all)
}

/// Reads Prometheus's list of alerts or of rules, or Alertmanager's list of alerts.
pub fn alerts(cluster: &Name, answer: &Value) -> Vec<Alert> {
    let rules = items(&answer["data"]["groups"]).flat_map(|group| items(&group["rules"]));
    let of_prometheus = rules.chain([&answer["data"]]).flat_map(|holder| items(&holder["alerts"]));
    let firing = of_prometheus.filter(|alert| alert["state"] == "firing").chain(items(answer));
    firing.filter_map(|entry| alert(cluster, entry)).collect()
}

fn alert(cluster: &Name, entry: &Value) -> Option<Alert> {
    let labels = &entry["labels"];
    let name = word(&labels["alertname"])?;
    let (kind, namespace, object) = named_object(&name, labels)?;
    let message = ["description", "message", "summary"].iter().find_map(|key| word(&entry["annotations"][key]));
    Some(Alert {
        object: ObjectRef { cluster: cluster.clone(), namespace, name: object, kind, uid: Name::default() },
        name,
        severity: text(&labels["severity"]).name(),
        message: message.unwrap_or_default().to_string(),
        since: timestamp(&entry["activeAt"]).or_else(|| timestamp(&entry["startsAt"])),
    })
}

/// `pod` and `service` are often those of the exporter, so they count only where no other label names an object.
fn named_object(alert: &str, labels: &Value) -> Option<(Kind, Name, Name)> {
    let namespace = word(&labels["exported_namespace"]).or_else(|| word(&labels["namespace"]));
    let namespaced = |kind: Kind, label: &str| Some((kind, namespace.clone()?, word(&labels[label])?));
    let global = |kind: Kind, label: &str| Some((kind, Name::default(), word(&labels[label])?));
    let node = || global(Kind::NODE, "exported_node").or_else(|| global(Kind::NODE, "node"));
    if alert.starts_with("ClusterOperator") {
        return global(openshift::CLUSTER_OPERATOR, "name");
    } else if alert.starts_with("Csv") {
        return namespaced(olm::CSV, "name");
    } else if ["KubeNode", "Kubelet", "Node", "MCD", "MCCDrain"].iter().any(|start| alert.starts_with(start)) {
        return node().or_else(|| global(Kind::NODE, "instance"));
    }
    let by_label = [
        (Kind::DEPLOYMENT, "deployment"),
        (Kind::STATEFUL_SET, "statefulset"),
        (Kind::DAEMON_SET, "daemonset"),
        (Kind::JOB, "job_name"),
        (storage::CLAIM, "persistentvolumeclaim"),
        (workloads::DISRUPTION_BUDGET, "poddisruptionbudget"),
        (workloads::AUTOSCALER, "horizontalpodautoscaler"),
        (admission::QUOTA, "resourcequota"),
        (Kind::POD, "exported_pod"),
        (Kind::POD, "pod"),
        (Kind::SERVICE, "service"),
    ];
    let pool = || global(openshift::MACHINE_CONFIG_POOL, "pool");
    pool().or_else(|| by_label.into_iter().find_map(|(kind, label)| namespaced(kind, label))).or_else(node)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::alerts;

    #[test]
    fn an_alert_names_its_object_and_not_its_exporter() {
        let exporter = json!({"namespace": "shop", "pod": "kube-state-metrics-0", "service": "kube-state-metrics"});
        let firing = |name: &str, key: &str| json!({"state": "firing", "labels": crate::testing::with(exporter.clone(), &json!({"alertname": name, key: "x"}))});
        let rule = json!({"alerts": [
            firing("KubeDeploymentReplicasMismatch", "deployment"),
            firing("ClusterOperatorDown", "name"),
            firing("KubeNodeNotReady", "node"),
            firing("KubePodCrashLooping", "pod"),
            {"state": "pending", "labels": {"alertname": "KubePodNotReady", "namespace": "shop", "pod": "y"}},
            {"state": "firing", "labels": {"alertname": "Watchdog"}},
        ]});
        for answer in [json!({"data": rule}), json!({"data": {"groups": [{"rules": [rule]}]}})] {
            let named: Vec<_> = alerts(&"hub".into(), &answer).iter().map(|alert| alert.object.to_string()).collect();
            assert_eq!(named, ["deployment shop/x", "clusteroperator x", "node x", "pod shop/x"]);
        }
    }
}
