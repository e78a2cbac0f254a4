//! Signatures and unknown errors in pods that look healthy, and the limits on what is kept.

use super::*;

const DENIED: &str = r#"pods is forbidden: User "$(id)" cannot list resource "pods" in API group """#;
const UNKNOWN: &str = "E0102 15:04:05.000000 1 a.go:1] ledger 41 is out of balance";

fn old_pod(name: &str) -> Value {
    pod(name, running("run", -90_000))
}

#[test]
fn a_general_signature_is_loud_at_three_in_five_minutes_until_ten_silent_ones() {
    let mut cluster = Cluster::new();
    cluster.pod(&old_pod("web-0"));
    for second in [0, 200, 400] {
        cluster.at(second).log("web-0", "run", second, DENIED).expect(&[]);
    }
    assert_eq!((cluster.worst().severity, cluster.worst().count), (Severity::Info, 3));
    cluster.at(450).log("web-0", "run", 450, DENIED).expect(&["warning web: RBAC forbids it to list pods"]);
    assert_eq!(cluster.worst().next[0], "oc --context hub auth can-i list pods --as '$(id)' -n ns");
    cluster.at(450 + 601).expect(&[]);
}

#[test]
fn captures_and_workloads_tell_findings_apart_until_many_fail_at_once() {
    let mut cluster = Cluster::new();
    let deny = |cluster: &mut Cluster, name: &str, resource: &str| {
        cluster.pod(&old_pod(name)).log(name, "run", 0, &format!("{}\n", DENIED.replace("pods", resource)).repeat(3));
        cluster.0.findings().len()
    };
    let counts =
        [("a-0", "pods"), ("a-1", "pods"), ("a-1", "nodes"), ("b-0", "pods"), ("c-0", "pods"), ("d-0", "pods")]
            .map(|(name, resource)| deny(&mut cluster, name, resource));
    assert_eq!(counts, [1, 1, 2, 3, 4, 2]);
}

#[test]
fn noise_never_rises_above_info() {
    let conflict = "E0102 15:04:05.000000 1 a.go:1] the object has been modified\n".repeat(500);
    let mut cluster = Cluster::new();
    cluster.pod(&pod("web-0", running("run", 0))).log("web-0", "run", 0, &conflict).expect(&[]);
    assert_eq!(cluster.worst().count, 500);
}

#[test]
fn an_unknown_error_is_loud_only_if_it_is_new_or_rising() {
    let loud = ["warning web: repeated error: ledger 41 is out of balance"];
    let mut chronic = Cluster::new();
    chronic.pod(&old_pod("web-0"));
    for second in (0..3000).step_by(10) {
        chronic.log("web-0", "run", second, UNKNOWN);
    }
    chronic.at(3000).expect(&[]);
    assert!(chronic.worst().chronic && chronic.worst().explanation.contains("31 times in its last 5m"));
    chronic.log("web-0", "run", 3000, &format!("{UNKNOWN}\n").repeat(100)).expect(&loud);

    let mut fresh = Cluster::new();
    fresh.pod(&old_pod("web-0")).log("web-0", "run", 0, "all is well").at(3000);
    fresh
        .log("web-0", "run", 3000, &format!("{UNKNOWN}\n").repeat(19))
        .expect(&[])
        .log("web-0", "run", 3000, UNKNOWN)
        .expect(&loud);
}

#[test]
fn a_flood_is_all_analysed_and_only_its_end_is_kept() {
    let mut cluster = Cluster::new();
    cluster.pod(&old_pod("web-0")).log("web-0", "run", 0, PANIC);
    let batch = format!("I0102 15:04:05.000000 1 a.go:1] {}\n", "x".repeat(1000)).repeat(50);
    for _ in 0..40 {
        cluster.log("web-0", "run", 0, &batch);
    }
    let stream = &cluster.0.streams_of(&pod_id("web-0"))[0];
    assert!(stream.dropped > 1000 && stream.chunks().map(|chunk| chunk.lines.memory()).sum::<usize>() <= 1 << 20);
    cluster.expect(&["warning web: boom in explode"]);
}

#[test]
fn churn_forgets_quiet_pods_before_evidence() {
    let mut cluster = Cluster::new();
    cluster.pod(&old_pod("web-0")).log("web-0", "run", 0, PANIC).observe(Observation::Deleted(pod_id("web-0")));
    for name in (0..400).map(|index| format!("churn-{index}")) {
        cluster.pod(&old_pod(&name)).log(&name, "run", 0, "hello").observe(Observation::Deleted(pod_id(&name)));
    }
    assert_eq!(cluster.0.streams().count(), 300);
    cluster.expect(&["warning web: boom in explode"]);
}
