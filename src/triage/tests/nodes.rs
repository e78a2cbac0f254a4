//! Nodes, and the symptoms that fold into them.

use super::*;

fn down(since: i64) -> Value {
    json!({"status": {"conditions": [{"type": "Ready", "status": "Unknown", "message": "Kubelet stopped posting node status.", "lastTransitionTime": at(since)}]}})
}

#[test]
fn a_dead_node_is_one_finding_but_hides_no_crash() {
    let mut cluster = Cluster::new();
    for index in 0..40 {
        cluster.pod(&with(
            pod(&format!("app{index}-0"), running("run", 0)),
            &json!({"metadata": {"deletionTimestamp": at(30)}}),
        ));
    }
    cluster.pod(&pod("web-0", restarted(1, 2, -900, 0))).last_words("web-0", 0, PANIC);
    cluster.node(&down(0)).at(1000).expect(&[
        "critical worker: node worker is down: Kubelet stopped posting node status",
        "warning web: boom in explode",
    ]);
    assert_eq!(cluster.worst().subjects.len(), 42);
}

#[test]
fn a_planned_reboot_is_quiet_for_fifteen_minutes() {
    let cordoned = json!({"spec": {"unschedulable": true}});
    let mut cluster = Cluster::new();
    cluster.node(&cordoned).expect(&[]);
    assert_eq!(cluster.worst().title, "node worker is cordoned, perhaps for a drain");
    cluster.node(&with(down(0), &cordoned)).at(899).expect(&[]);
    cluster.at(901).expect(&["critical worker: node worker is down: Kubelet stopped posting node status"]);
}

#[test]
fn the_restarts_after_a_reboot_fold_into_it_and_then_fade() {
    let booted = |id: &str| json!({"status": {"nodeInfo": {"bootID": id}}});
    let lost = with(
        restarted(1, 255, -9000, 100),
        &json!({"ready": false, "lastState": {"terminated": {"reason": "Unknown"}}}),
    );
    let mut cluster = Cluster::new();
    cluster
        .node(&booted("first"))
        .expect(&[])
        .at(100)
        .node(&booted("second"))
        .pod(&pod("web-0", lost.clone()))
        .pod(&pod("db-0", lost.clone()));
    cluster.at(500).expect(&["warning worker: node worker just rebooted"]);
    let ready = with(lost, &json!({"ready": true}));
    cluster.pod(&pod("web-0", ready.clone())).pod(&pod("db-0", ready)).at(1100).expect(&[]);
}

#[test]
fn a_node_that_has_just_joined_has_not_rebooted() {
    let joined = json!({"status": {"conditions": [{"type": "Ready", "status": "True", "lastTransitionTime": at(0)}]}});
    assert!(Cluster::new().node(&joined).pod(&pod("web-0", running("run", 0))).0.findings().is_empty());
}
