//! What only the observations show. The tests of the command line have the rest.

use std::fs;

use serde_json::json;

use super::{Options, read};
use crate::{
    model::{Kind, LogEvent, Observation},
    time,
};

/// Each line of a node's streams, as `NODE UNIT TIME TEXT`.
async fn journal_lines(files: &[(&str, String)]) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    for (path, text) in files {
        let path = folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let mut feed = read(vec![folder.path().to_owned()], Options::default()).unwrap();
    let mut found = Vec::new();
    loop {
        match feed.next().await.unwrap() {
            Observation::Log(stream, LogEvent::Lines(lines)) => {
                let (node, unit) = (&stream.container.pod, &stream.container.name);
                assert_eq!((&node.kind, &*node.uid), (&Kind::NODE, ""));
                for line in lines.iter() {
                    found.push(format!("{} {unit} {} {}", node.name, time::rfc3339(line.time.unwrap()), line.text));
                }
            }
            Observation::LogState(container, _) => panic!("{container:?} is counted among the containers"),
            Observation::Settled(_) => return found,
            _ => {}
        }
    }
}

fn node(name: &str, condition: &str, status: &str) -> String {
    let conditions = [json!({"type": condition, "status": status, "lastTransitionTime": "2024-01-01T00:05:00Z"})];
    json!({"metadata": {"name": name, "uid": "u"}, "status": {"conditions": conditions}}).to_string()
}

#[tokio::test]
async fn a_must_gather_gives_the_journals_of_its_sick_nodes_once() {
    let kubelet = "-- Logs begin at Sun 2023-12-31 09:10:29 UTC. --\n\
        Dec 31 23:59:58.500000 down kubenswrapper[7]: PLEG is not healthy\n      and has not been\n\
        Dec 31 23:59:59.000000 well kubenswrapper[7]: fine\n      so far\n\
        Jan 01 00:00:01.000000 down systemd[1]: kubelet.service: Failed\r\n";
    let lines = journal_lines(&[
        ("timestamp", "2024-01-01 00:10:00 +0000 UTC m=+0.05".to_owned()),
        ("cluster-scoped-resources/core/nodes/a.yaml", node("down.example.com", "Ready", "False")),
        ("cluster-scoped-resources/core/nodes/b.yaml", node("well.example.com", "Ready", "True")),
        ("cluster-scoped-resources/core/nodes/c.yaml", node("full", "DiskPressure", "True")),
        ("host_service_logs/masters/kubelet_service.log", kubelet.to_owned()),
        ("host_service_logs/workers/crio_service.log", "Jan  1 00:00:02 full.example.com crio[9]: no space".to_owned()),
        ("nodes/down.example.com/down.example.com_logs_kubelet", kubelet.to_owned()),
        ("nodes/full/full_logs_kubelet", "Jan 01 00:00:03 localhost kubenswrapper[7]: evicting".to_owned()),
    ])
    .await;
    assert_eq!(
        lines,
        [
            "down.example.com kubelet 2023-12-31T23:59:58.500Z PLEG is not healthy",
            "down.example.com kubelet 2023-12-31T23:59:58.500Z and has not been",
            "down.example.com kubelet 2024-01-01T00:00:01Z kubelet.service: Failed",
            "full crio 2024-01-01T00:00:02Z no space",
            "full kubelet 2024-01-01T00:00:03Z evicting",
        ]
    );
}

#[tokio::test]
async fn insights_and_a_hosted_cluster_have_journals_of_their_own() {
    let line = |program: &str| format!("Jan 01 00:00:03.000000 a {program}[7]: from {program}\n");
    let insights = journal_lines(&[
        ("config/clusteroperator/dns.json", json!({"metadata": {"name": "dns"}}).to_string()),
        ("config/node/a.json", node("a", "Ready", "Unknown")),
        ("config/node/logs/a.log", line("hyperkube")),
    ])
    .await;
    assert_eq!(insights, ["a kubelet 2024-01-01T00:00:03Z from hyperkube"]);
    let hosted = journal_lines(&[
        ("hostedcluster-x/cluster-scoped-resources/core/nodes/a.yaml", node("a", "Ready", "Unknown")),
        ("hostedcluster-x/worker.nodes.log", line("kernel") + &line("crio")),
    ])
    .await;
    assert_eq!(hosted, ["a crio 2024-01-01T00:00:03Z from crio"]);
}
