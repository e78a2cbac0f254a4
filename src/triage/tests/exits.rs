//! Containers that exit.

use super::*;

#[test]
fn a_loop_is_critical_until_it_has_run_for_five_minutes_and_a_warning_for_a_day() {
    let mut cluster = Cluster::new();
    cluster.at(100).pod(&pod("web-0", restarted(4, 2, 90, 100))).last_words("web-0", 100, PANIC);
    cluster.expect(&["critical web: crash loop: boom in explode"]);
    cluster.at(100 + 301).expect(&["warning web: boom in explode"]);
    cluster.at(100 + 24 * 3600 + 1).expect(&[]);
}

#[test]
fn a_loop_that_gains_a_cause_keeps_its_old_id_and_its_mute() {
    let mut cluster = Cluster::new();
    cluster
        .at(100)
        .pod(&pod("web-0", restarted(4, 2, 90, 100)))
        .expect(&["critical web: crash loop: exit 2 after 10s, log not read"]);
    let old_id = cluster.worst().id.clone();
    cluster.0.toggle_mute(&old_id);
    cluster.last_words("web-0", 100, PANIC).expect(&[]);
    assert!(cluster.worst().id != old_id && cluster.worst().answers_to(&old_id) && cluster.worst().muted);
    cluster.0.toggle_mute(&old_id);
    cluster.at(101).expect(&["critical web: crash loop: boom in explode"]);
}

#[test]
fn one_bug_is_one_finding_across_pods_and_outlives_them() {
    let mut cluster = Cluster::new();
    for (name, text) in
        [("web-0", PANIC), ("web-1", &PANIC.replace(":9", ":14")), ("web-2", &PANIC.replace("explode", "implode"))]
    {
        cluster
            .at(1000)
            .pod(&pod(name, restarted(1, 2, 0, 1000)))
            .last_words(name, 1000, text)
            .observe(Observation::Deleted(pod_id(name)));
    }
    let mut found: Vec<_> = cluster
        .0
        .findings()
        .iter()
        .map(|finding| (finding.title.as_str(), finding.severity, finding.count, finding.subjects.len()))
        .collect();
    found.sort_unstable();
    assert_eq!(found, [("boom in explode", Severity::Warning, 2, 2), ("boom in implode", Severity::Warning, 1, 1)]);
    assert_eq!(cluster.0.pods().count(), 0);
}

#[test]
fn container_status_tells_died_from_recovered() {
    let mut cluster = Cluster::new();
    cluster
        .pod(&pod("web-0", running("old", 0)))
        .at(10)
        .log("web-0", "old", 10, PANIC)
        .expect(&["warning web: boom in explode"]);
    cluster.at(60).expect(&["warning web: boom in explode (recovered)"]);
}

#[test]
fn an_exit_with_no_known_cause_shows_its_last_error_and_a_silent_one_only_guesses() {
    let errors = "E0102 15:04:05.000000 1 a.go:1] cannot open the ledger\nI0102 15:04:05.000000 1 a.go:1] bye";
    Cluster::new()
        .at(900)
        .pod(&pod("web-0", restarted(1, 1, 0, 900)))
        .last_words("web-0", 900, errors)
        .expect(&["warning web: exit 1: cannot open the ledger"]);

    let mut cluster = Cluster::new();
    cluster
        .pod(&pod("web-0", restarted(9, 1, 0, 0)))
        .last_words("web-0", 0, "")
        .expect(&["critical web: crash loop: exit 1 after 0s, with an empty log"]);
    assert!(
        cluster.worst().explanation.contains("One guess is an image built for another CPU")
            && cluster.worst().signatures.is_empty()
    );
}

#[test]
fn an_oom_kill_shows_the_limit() {
    let status = with(restarted(1, 137, 0, 900), &json!({"lastState": {"terminated": {"reason": "OOMKilled"}}}));
    Cluster::new().at(900).pod(&pod("web-0", status)).expect(&["warning web: OOM killed, memory limit 64Mi"]);
}

#[test]
fn a_failed_init_container_is_named() {
    let init = json!({"name": "setup", "state": ended("old", 3, 0, 5)});
    let patch = json!({"spec": {"initContainers": [{"name": "setup"}]}, "status": {"phase": "Pending", "initContainerStatuses": [init]}});
    Cluster::new()
        .at(5)
        .pod(&with(pod("web-0", waiting("PodInitializing", "")), &patch))
        .expect(&["critical web/setup (init): init failed: exit 3 after 5s, log not read"]);
}

#[test]
fn a_kill_by_a_probe_is_put_down_to_the_probe() {
    let mut cluster = Cluster::new();
    cluster.at(60).pod(&pod("web-0", restarted(3, 137, 30, 60))).last_words("web-0", 59, "no such host");
    cluster.event("Pod/web-0", "Unhealthy", "Liveness probe failed: HTTP 500", 9, 58).event(
        "Pod/web-0",
        "Killing",
        "Container app failed liveness probe",
        3,
        58,
    );
    cluster.expect(&["critical web: crash loop: liveness probe failed: HTTP 500"]);
}

#[test]
fn finished_jobs_and_exits_on_deletion_are_no_faults() {
    let job = |name, code, phase| {
        let patch = json!({"metadata": {"ownerReferences": [{"kind": "Job", "name": "report"}]}, "spec": {"restartPolicy": "Never"}, "status": {"phase": phase}});
        with(pod(name, json!({"state": ended("old", code, 0, 5)})), &patch)
    };
    let mut cluster = Cluster::new();
    cluster
        .pod(&job("report-a", 1, "Failed"))
        .last_words("report-a", 5, "no data")
        .expect(&["warning report: job failed: exit 1, last line: no data"]);
    cluster.pod(&job("report-b", 0, "Succeeded")).last_words("report-b", 5, &"no such host\n".repeat(9)).expect(&[]);

    let deleting = json!({"metadata": {"deletionTimestamp": at(40), "deletionGracePeriodSeconds": 30}});
    cluster.at(12).pod(&with(pod("web-0", json!({"state": ended("old", 143, 0, 11)})), &deleting)).expect(&[]);
}

#[test]
fn a_rollout_is_no_fault_though_the_final_deletion_moves_its_time_on() {
    let deleting = |status, deadline, grace| {
        with(
            pod("web-0", status),
            &json!({"metadata": {"deletionTimestamp": at(deadline), "deletionGracePeriodSeconds": grace}}),
        )
    };
    let mut cluster = Cluster::new();
    cluster.pod(&deleting(running("old", -99), 30, 30)).at(60).pod(&deleting(
        json!({"state": ended("old", 2, -99, 1)}),
        60,
        0,
    ));
    cluster.observe(Observation::Deleted(pod_id("web-0"))).expect(&[]);
}

#[test]
fn a_failed_job_whose_pods_are_gone_is_still_found() {
    let mut cluster = Cluster::new();
    cluster.event("Job/report", "DeadlineExceeded", "Job was active longer than specified deadline", 1, 0);
    cluster.expect(&["warning report: job failed: Job was active longer than specified deadline"]);
}

#[test]
fn workloads_that_exit_because_the_api_server_was_away_are_one_finding() {
    let last_words = "E0102 15:04:05.000000 1 a.go:1] error retrieving resource lock: Get \"https://192.0.2.1:443/apis/x\": connection refused\n\
        F0102 15:04:05.000000 1 a.go:1] leader election lost";
    let mut cluster = Cluster::new();
    for name in ["a-0", "b-0", "c-0"] {
        cluster.at(900).pod(&pod(name, restarted(1, 1, 0, 900))).last_words(name, 900, last_words);
    }
    cluster.expect(&["warning a +2: restarted: the API server cannot be reached"]);
    assert_eq!(cluster.worst().signatures, ["apiserver-unreachable".into(), "leader-election-lost".into()]);
}
