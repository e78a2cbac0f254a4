//! A node that is down, draining or just rebooted explains what that does to pods, but not their own bugs.

use std::collections::BTreeMap;

use crate::diagnosis::{
    context::ClusterContext,
    finding::{Facts, Finding, NodeTrouble, Severity},
    link::{Effect, Link},
    rule::Rule,
    rules::{
        cluster::event,
        container::{crash_loop, oom_kill, probe},
        pod::{evicted, stuck_pending, stuck_terminating},
    },
};

pub fn links(cluster: &ClusterContext<'_>, findings: &[Finding]) -> Vec<Link> {
    let mut nodes = BTreeMap::new();
    for (index, finding) in findings.iter().enumerate() {
        if let Facts::Node(trouble) = finding.facts {
            nodes.insert(&finding.object().name, (index, trouble));
        }
    }
    if nodes.is_empty() {
        return Vec::new();
    }
    let is_cordoned = |name: &str| cluster.state.node(name).found().is_some_and(|history| history.node.cordoned);
    let cordoned = nodes.iter().filter(|(name, (_, trouble))| *trouble != NodeTrouble::Down && is_cordoned(name));
    // A cordon that nothing dates may be permanent, as it is on the control plane of some clusters.
    let is_updating = |name: &str| cluster.state.node(name).found().is_some_and(|history| history.node.updating);
    let dated = cordoned.filter(|(name, (index, _))| findings[*index].first_seen.is_some() || is_updating(name));
    let last_cordoned = dated.max_by_key(|(_, (index, _))| findings[*index].first_seen);

    let mut links = Vec::new();
    for (symptom, finding) in findings.iter().enumerate() {
        let Some(pod) = cluster.state.pods.status(finding.object()) else { continue };
        if let Some((name, &(cause, trouble))) = pod.node.as_ref().and_then(|name| nodes.get_key_value(name)) {
            if explains(cluster, &findings[cause], trouble, finding) {
                let effect = if trouble == NodeTrouble::Down { Effect::Breaks } else { Effect::Expected };
                links.push(Link::likely(cause, effect, symptom, format!("its pod is on node {name}")));
            }
        } else if let Some((name, &(cause, _))) = last_cordoned
            && waits_for_cordon(finding, is_updating(name) || findings[cause].severity.is_loud())
        {
            links.push(Link::likely(
                cause,
                Effect::Expected,
                symptom,
                format!("only the cordon keeps its pod off node {name}"),
            ));
        }
    }
    links
}

fn explains(cluster: &ClusterContext<'_>, node: &Finding, trouble: NodeTrouble, finding: &Finding) -> bool {
    let is_from = |rules: &[&Rule]| rules.iter().any(|rule| rule.id == finding.rule);
    match trouble {
        NodeTrouble::Down | NodeTrouble::DownAsPlanned => {
            !matches!(finding.facts, Facts::Crash { .. } | Facts::LoggedError)
                && !is_from(&[&oom_kill::RULE, &event::RULE])
        }
        NodeTrouble::Draining | NodeTrouble::UpdateFailed => is_from(&[&stuck_terminating::RULE]),
        NodeTrouble::Rebooted => {
            // A shared signature is about something that every pod needs, such as the API server.
            let lacks_dependency = matches!(finding.facts, Facts::LoggedError)
                && finding.hit.as_ref().is_some_and(|hit| hit.primary().shared);
            let comes_with_reboot =
                lacks_dependency || is_from(&[&crash_loop::RULE, &probe::RULE, &stuck_pending::RULE, &evicted::RULE]);
            let still_loops = finding.severity == Severity::Critical
                && finding.count > 2
                && cluster.age(node.began) > cluster.thresholds.loop_cleared_after;
            comes_with_reboot && !still_loops
        }
    }
}

/// A pod that a drain pushed off may have nowhere else to go until the node is back. A long wait gets its own row,
/// unless the node is judged by how long it takes.
fn waits_for_cordon(finding: &Finding, is_node_timed: bool) -> bool {
    matches!(finding.facts, Facts::Unschedulable { only_for_cordon: true })
        && (finding.severity < Severity::Critical || is_node_timed)
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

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
        cluster.node(&node_down(0)).at(1000).expect(&[
            "critical worker: node worker is down: Kubelet stopped posting node status",
            "warning web: boom in explode",
        ]);
        assert_eq!(cluster.worst().subjects.len(), 42);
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
    fn a_planned_reboot_does_not_hide_a_pull_that_has_failed_for_days() {
        let created = |name, second: i64| {
            with(pod(name, waiting("ImagePullBackOff", "")), &json!({"metadata": {"creationTimestamp": at(second)}}))
        };
        let mut cluster = Cluster::new();
        cluster.pod(&created("old-0", -4 * 86_400)).pod(&created("new-0", -30));
        cluster.node(&with(node_down(0), &json!({"spec": {"unschedulable": true}}))).at(60);
        cluster.expect(&["critical old: cannot pull image registry.example.com/app:1"]);
        assert_eq!(cluster.findings()[1].symptoms[0].place(), "new");
    }

    #[test]
    fn a_planned_reboot_does_not_hide_an_old_failure_two_links_down() {
        let refused = "failed calling webhook \"a.example.com\": no endpoints available for service \"a\"";
        let booted = |id: &str| json!({"spec": {"unschedulable": true}, "status": {"nodeInfo": {"bootID": id}}});
        let mut cluster = fleet(20, 0);
        cluster.resource(&crate::kinds::acm::VIEW, "vm1/a", &conditions(&[&format!("Processing=False X: {refused}")]));
        cluster.at(90_000).node(&booted("first")).node(&booted("second")).pod(&old_pod("agent-0"));
        cluster.log("agent-0", "run", 90_000, &format!("E0102 15:04:05.000000 1 a.go:1] {refused}\n").repeat(3));
        let [views, node] = cluster.findings() else { panic!("{:?}", cluster.findings()) };
        assert_eq!((views.severity, node.severity, node.symptoms.len()), (Severity::Warning, Severity::Info, 1));
    }

    #[test]
    fn a_cordon_explains_only_the_pods_that_its_node_might_take() {
        for (others, is_explained) in [
            ("", true),
            (", 3 node(s) had untolerated taint {node-role.kubernetes.io/master: }", true),
            (
                ", 2 node(s) didn't match pod anti-affinity rules, 3 node(s) didn't match Pod's node affinity/selector",
                true,
            ),
            (", 2 Insufficient memory", false),
            (", 2 node(s) didn't match Pod's node affinity/selector", false),
            (", 2 node(s) had untolerated taint {gpu: true}", false),
        ] {
            let message = format!("0/6 nodes are available: 1 node(s) were unschedulable{others}. preemption: no");
            let condition =
                json!({"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": message});
            let mut cluster = Cluster::new();
            cluster.node(&json!({"spec": {"unschedulable": true}}));
            cluster.pod(&with(
                pending_pod(json!({})),
                &json!({"spec": {"nodeName": null}, "status": {"conditions": [condition]}}),
            ));
            let expected = if is_explained { (1, Severity::Info) } else { (2, Severity::Warning) };
            assert_eq!((cluster.findings().len(), cluster.worst().severity), expected, "{others}");
        }
    }

    #[test]
    fn a_pod_waits_for_the_node_that_was_cordoned_last() {
        let mut cluster = Cluster::new();
        for (name, second) in [("a", -2_000_000), ("b", 0), ("c", -9000)] {
            let taint = json!({"key": "node.kubernetes.io/unschedulable", "timeAdded": at(second)});
            cluster.node(&json!({"metadata": {"name": name}, "spec": {"unschedulable": true, "taints": [taint]}}));
        }
        cluster.node(&json!({"metadata": {"name": "master"}}));
        let message = "0/4 nodes are available: 1 node(s) had untolerated taint {node-role.kubernetes.io/master: }, \
                       3 node(s) were unschedulable.";
        let condition =
            json!({"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": message});
        let patch = json!({"spec": {"nodeName": null}, "status": {"conditions": [condition]}});
        cluster.pod(&with(pending_pod(json!({})), &patch));
        let causes = cluster.findings().iter().filter(|finding| !finding.symptoms.is_empty());
        assert_eq!(causes.map(crate::diagnosis::Finding::place).collect::<Vec<_>>(), ["b"]);
    }

    #[test]
    fn a_muted_node_gives_its_pods_their_rows_back() {
        let mut cluster = Cluster::new();
        cluster.pod(&with(pod("web-0", running("run", 0)), &json!({"metadata": {"deletionTimestamp": at(30)}})));
        cluster.node(&node_down(0)).at(1000).expect_symptoms(&["web: stuck terminating"]);
        cluster.mute_worst().expect(&["warning web: stuck terminating"]);
    }
}
