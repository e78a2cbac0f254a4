use serde_json::{Value, json};

use super::{Cluster, PANIC, at, pod, pod_id, restarted, running, with};
use crate::model::{Gap, Kind, Observation};

fn revision(name: &str, image: &str, created: i64, status: Value) -> Value {
    let mut pod = with(
        pod(name, status),
        &json!({"metadata": {"creationTimestamp": at(created), "labels": {"controller-revision-hash": image}}}),
    );
    pod["spec"]["containers"][0]["image"] = image.into();
    pod
}

fn timeline(cluster: &Cluster) -> Vec<String> {
    let mut moments: Vec<_> = cluster.0.moments().collect();
    moments.sort_by_key(|moment| moment.time);
    moments
        .iter()
        .map(|moment| format!("{} {}: {}", (moment.time - at(0)).num_seconds(), moment.change.word(), moment.text))
        .collect()
}

#[test]
fn a_crash_after_an_image_change_names_both_images_and_all_of_it_is_on_the_timeline() {
    let mut cluster = Cluster::new();
    cluster.pod(&revision("web-0", "app:1", -9000, running("run", -9000)));
    cluster.at(130).pod(&revision("web-1", "app:2", 100, restarted(1, 2, 100, 130))).last_words("web-1", 130, PANIC);
    assert!(cluster.worst().explanation.ends_with("began soon after the image changed from app:1 to app:2."));
    cluster
        .at(200)
        .observe(Observation::Gap("hub".into(), Gap { what: "nodes".into(), why: "forbidden".into() }))
        .at(100_000);
    assert_eq!(
        timeline(&cluster),
        [
            "100 image changed: 1 → 2 in app",
            "130 exit: app: exit 2 after 30s, often a Go panic or bad arguments",
            "130 finding: exit 2 after 30s, log not read",
            "200 coverage: cannot see nodes: forbidden",
            "100000 resolved: boom in explode",
        ]
    );
}

#[test]
fn a_fault_that_the_old_image_had_too_is_not_blamed_on_the_new_one() {
    let mut cluster = Cluster::new();
    cluster.at(130).pod(&revision("web-1", "app:2", 100, restarted(1, 2, 100, 130))).last_words("web-1", 130, PANIC);
    cluster.pod(&revision("web-2", "app:1", -9000, restarted(1, 2, 0, 50))).last_words("web-2", 50, PANIC);
    assert_eq!(cluster.worst().image_change, None);
}

#[test]
fn an_old_loop_is_dated_by_its_restarts_and_not_by_its_last_exit() {
    let mut cluster = Cluster::new();
    cluster.pod(&revision("web-0", "app:1", -9000, running("run", -9000)));
    cluster.at(20_000).pod(&revision("web-1", "app:2", 100, restarted(70, 1, 19_990, 20_000)));
    let finding = cluster.worst();
    assert_eq!((finding.onset(), finding.chronic, finding.image_change.is_some()), (Some(at(100)), true, true));
}

#[test]
fn only_a_finding_that_turns_critical_while_it_is_watched_is_an_alarm() {
    let mut cluster = Cluster::connecting();
    cluster.pod(&pod("old-0", restarted(5, 1, 0, 0))).observe(Observation::Settled("hub".into()));
    assert_eq!(cluster.0.alarms(), 0);
    cluster.pod(&pod("new-0", restarted(5, 1, 0, 0))).at(5).pod(&pod("new-0", restarted(6, 1, 0, 5)));
    assert_eq!(cluster.0.alarms(), 1);
}

#[test]
fn the_holder_of_a_lease_is_the_leader() {
    let mut cluster = Cluster::new();
    cluster.resource(Kind::Lease, "ns/lock", &json!({"spec": {"holderIdentity": "web-1_3f2a"}}));
    cluster.resource(Kind::Lease, "other/lock", &json!({"spec": {"holderIdentity": "web-0"}}));
    assert_eq!(["web-0", "web-1"].map(|name| cluster.0.is_leader(&pod_id(name))), [false, true]);
}

#[test]
fn the_timeline_outlives_a_switch_of_scope_and_tells_of_no_finding_twice() {
    let (mut cluster, looping) = (Cluster::new(), pod("web-0", restarted(5, 1, 0, 10)));
    cluster.at(10).pod(&looping);
    let mut expected = timeline(&cluster);
    let scope = cluster.0.coverage().scope("hub").unwrap().clone();
    cluster.at(20).observe(Observation::StartOver).observe(Observation::Scope(scope)).at(30);
    cluster.observe(Observation::Settled("hub".into())).pod(&looping);
    expected.push("20 coverage: the scope was switched".to_owned());
    let mut seen = timeline(&cluster);
    seen.sort();
    expected.sort();
    assert_eq!(seen, expected);
}
