//! The main columns that kubectl has for the common kinds, for when there is no server to print them.

use serde_json::Value;

use crate::{
    decode::{Release, pod},
    kinds::wire::items,
    model::{Columns, Kind, Name},
};

type Column = (&'static str, fn(&Value) -> String);

pub fn columns(kind: &Kind) -> &'static [Column] {
    match kind.qualified() {
        "Pod" => POD,
        "Node" => NODE,
        "Service" => SERVICE,
        "Endpoints" => &[("ENDPOINTS", |all| {
            joined(items(&all["subsets"]).flat_map(|set| items(&set["addresses"])).map(|own| &own["ip"]))
        })],
        "EndpointSlice.discovery.k8s.io" => {
            &[("ENDPOINTS", |slice| joined(items(&slice["endpoints"]).map(|own| &own["addresses"][0])))]
        }
        "Ingress.networking.k8s.io" => {
            &[("HOSTS", |ingress| joined(items(&ingress["spec"]["rules"]).map(|rule| &rule["host"])))]
        }
        "Event" => EVENT,
        "ConfigMap" => &[("DATA", |map| (size(&map["data"]) + size(&map["binaryData"])).to_string())],
        "Deployment.apps" | "StatefulSet.apps" | "ReplicaSet.apps" | "ReplicationController" => WORKLOAD,
        "DaemonSet.apps" => DAEMON_SET,
        "Job.batch" => &[("COMPLETIONS", |job| ratio(&job["status"]["succeeded"], &job["spec"]["completions"]))],
        "CronJob.batch" => {
            &[("SCHEDULE", |job| plain(&job["spec"]["schedule"])), ("SUSPEND", |job| plain(&job["spec"]["suspend"]))]
        }
        "PersistentVolumeClaim" | "PersistentVolume" => STORAGE,
        "StorageClass.storage.k8s.io" => &[("PROVISIONER", |class| plain(&class["provisioner"]))],
        "Route.route.openshift.io" => &[
            ("HOST", |route| plain(&route["spec"]["host"])),
            ("SERVICES", |route| plain(&route["spec"]["to"]["name"])),
        ],
        "PodDisruptionBudget.policy" => {
            &[("ALLOWED DISRUPTIONS", |budget| plain(&budget["status"]["disruptionsAllowed"]))]
        }
        _ => ANY,
    }
}

const POD: &[Column] = &[
    ("READY", |pod| pod_columns(pod).ready_text()),
    ("STATUS", |pod| pod_columns(pod).status),
    ("RESTARTS", |pod| pod_columns(pod).restarts.to_string()),
    ("NODE", |pod| plain(&pod["spec"]["nodeName"])),
];

const NODE: &[Column] = &[
    ("STATUS", node_status),
    ("ROLES", node_roles),
    ("VERSION", |node| plain(&node["status"]["nodeInfo"]["kubeletVersion"])),
];

const SERVICE: &[Column] = &[
    ("TYPE", |service| plain(&service["spec"]["type"])),
    ("CLUSTER-IP", |service| plain(&service["spec"]["clusterIP"])),
    ("PORT(S)", |service| {
        let port = |port: &Value| format!("{}/{}", plain(&port["port"]), plain(&port["protocol"]));
        items(&service["spec"]["ports"]).map(port).collect::<Vec<_>>().join(",")
    }),
];

const EVENT: &[Column] = &[
    ("TYPE", |event| plain(&event["type"])),
    ("REASON", |event| plain(&event["reason"])),
    ("OBJECT", |event| plain(&event["involvedObject"]["name"])),
    ("MESSAGE", |event| plain(&event["message"])),
];

const WORKLOAD: &[Column] = &[
    ("READY", |workload| ratio(&workload["status"]["readyReplicas"], &workload["spec"]["replicas"])),
    ("UP-TO-DATE", |workload| plain(&workload["status"]["updatedReplicas"])),
];

const DAEMON_SET: &[Column] = &[
    ("DESIRED", |set| plain(&set["status"]["desiredNumberScheduled"])),
    ("READY", |set| plain(&set["status"]["numberReady"])),
    ("UP-TO-DATE", |set| plain(&set["status"]["updatedNumberScheduled"])),
];

const STORAGE: &[Column] = &[
    ("STATUS", |volume| plain(&volume["status"]["phase"])),
    ("VOLUME", |claim| plain(&claim["spec"]["volumeName"])),
    ("CLAIM", |volume| plain(&volume["spec"]["claimRef"]["name"])),
    ("CAPACITY", |volume| {
        plain(&volume["status"]["capacity"]["storage"]) + &plain(&volume["spec"]["capacity"]["storage"])
    }),
    ("STORAGECLASS", |volume| plain(&volume["spec"]["storageClassName"])),
];

/// The conventions that most kinds follow.
const ANY: &[Column] = &[
    ("PHASE", |object| plain(&object["status"]["phase"])),
    ("READY", |object| condition(object, "Ready")),
    ("AVAILABLE", |object| condition(object, "Available")),
    ("PROGRESSING", |object| condition(object, "Progressing")),
    ("DEGRADED", |object| condition(object, "Degraded")),
];

/// A string without its quotes, and nothing for null.
pub fn plain(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

fn joined<'v>(values: impl Iterator<Item = &'v Value>) -> String {
    values.map(plain).collect::<Vec<_>>().join(",")
}

fn size(map: &Value) -> usize {
    map.as_object().map_or(0, serde_json::Map::len)
}

fn ratio(count: &Value, wanted: &Value) -> String {
    format!("{}/{}", count.as_u64().unwrap_or(0), wanted.as_u64().unwrap_or(1))
}

fn condition(object: &Value, kind: &str) -> String {
    let found = items(&object["status"]["conditions"]).find(|condition| condition["type"] == kind);
    found.map(|condition| plain(&condition["status"])).unwrap_or_default()
}

fn pod_columns(object: &Value) -> Columns {
    pod(&Name::default(), &object.to_string(), Release::LATEST).map(|pod| pod.columns).unwrap_or_default()
}

fn node_status(node: &Value) -> String {
    let status = match condition(node, "Ready").as_str() {
        "True" => "Ready",
        "" => "Unknown",
        _ => "NotReady",
    };
    if node["spec"]["unschedulable"] == true { format!("{status},SchedulingDisabled") } else { status.to_owned() }
}

fn node_roles(node: &Value) -> String {
    let labels = node["metadata"]["labels"].as_object().into_iter().flatten();
    labels.filter_map(|(key, _)| key.strip_prefix("node-role.kubernetes.io/")).collect::<Vec<_>>().join(",")
}
