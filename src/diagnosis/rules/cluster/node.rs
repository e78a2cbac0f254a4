//! A node that is down, draining or just rebooted, or that cannot be updated.

use std::{collections::HashMap, sync::Arc};

use chrono::TimeDelta;

use super::node_update;
use crate::{
    diagnosis::{
        context::{ClusterContext, FindingTarget},
        finding::{Facts, Finding, NodeTrouble, RuleId, Severity, SharedCause, Source, Subject},
        rule::{Check, Rule},
        title,
    },
    model::{Container, Pod, Time},
    store::NodeHistory,
    text, time,
};

pub static RULE: Rule = Rule {
    id: RuleId("node"),
    summary: "A node that is down, draining or just rebooted, or that OpenShift cannot update",
    check: Check::Cluster(check_all),
};

const TIME_TO_JOIN: TimeDelta = TimeDelta::minutes(2);

struct NodeContext<'a> {
    target: FindingTarget<'a>,
    history: &'a NodeHistory,
    /// Those in scope that have not finished.
    pods: Vec<&'a Arc<Pod>>,
}

fn check_all(cluster: &ClusterContext<'_>) -> Vec<Finding> {
    let losses = latest_losses(cluster);
    let check = |history| check(cluster, history, &losses);
    let mut findings: Vec<_> = cluster.state.nodes.values().filter_map(check).collect();
    node_update::join_alike(cluster, &mut findings);
    findings
}

/// When each node last lost a container in scope, as it does in a reboot.
fn latest_losses<'a>(cluster: &ClusterContext<'a>) -> HashMap<&'a str, Time> {
    let mut losses = HashMap::new();
    for pod in cluster.state.pods.troubled().filter_map(|(_, history)| history.present()) {
        let ends = pod.containers.iter().flat_map(Container::terminations);
        let lost = ends.filter(|end| end.is_lost() && end.exit_code == 255).filter_map(|end| end.finished).max();
        if let Some((node, lost)) = pod.node.as_deref().zip(lost)
            && !pod.has_succeeded()
            && cluster.in_scope(&pod.id)
        {
            losses.entry(node).and_modify(|latest| *latest = lost.max(*latest)).or_insert(lost);
        }
    }
    losses
}

fn check<'a>(
    cluster: &'a ClusterContext<'a>,
    history: &'a NodeHistory,
    losses: &HashMap<&str, Time>,
) -> Option<Finding> {
    let target = FindingTarget::of_object(cluster, &history.node.id);
    let has_failed = history.node.software.has_failed();
    let rebooted = reboot_time(&target, history, losses.get(&*history.node.id.name).copied());
    if !history.node.is_down() && !history.is_planned() && !has_failed && rebooted.is_none() {
        return None;
    }
    let pods = cluster
        .state
        .pods_on(&history.node.id)
        .filter(|pod| !pod.has_succeeded() && cluster.in_scope(&pod.id))
        .collect();
    let node = NodeContext { target, history, pods };
    let mut finding = if history.node.is_down() {
        node.down()
    } else if has_failed {
        node.not_updated()
    } else if let Some(time) = rebooted {
        node.rebooted(time)
    } else {
        node.draining()
    };
    if node.pods.is_empty() && cluster.scope.narrowed {
        finding.severity = Severity::Info;
    }
    node.target.suggest(&mut finding, "oc describe node {name}");
    node.target.suggest(&mut finding, "oc get pods -A --field-selector spec.nodeName={name}");
    Some(finding)
}

/// A node that has only just joined also turned ready lately, but it has lost no containers.
fn reboot_time(target: &FindingTarget<'_>, history: &NodeHistory, lost: Option<Time>) -> Option<Time> {
    let is_recent = |time: &Time| target.cluster.now - *time <= target.cluster.thresholds.planned_reboot;
    let announced = target.events("Rebooted").next().and_then(|event| event.last_seen);
    let seen = [history.rebooted, announced].into_iter().flatten().filter(is_recent).min();
    let has_changed = seen.is_some() || history.is_planned() || history.ready_changed().as_ref().is_some_and(is_recent);
    seen.into_iter().chain(lost.filter(|lost| has_changed && is_recent(lost))).min()
}

impl NodeContext<'_> {
    fn down(&self) -> Finding {
        let cluster = self.target.cluster;
        let since = self.history.ready_changed();
        let is_recent = since.is_some() && cluster.age(since) <= cluster.thresholds.planned_reboot;
        let mut finding = if self.history.is_planned() && is_recent {
            let mut finding = self.finding(
                NodeTrouble::DownAsPlanned,
                Severity::Info,
                "is down, probably for a planned reboot",
                since,
            );
            finding.explain(&format!("It was cordoned or updating first. It has {} in scope.", self.hosted()));
            finding
        } else {
            let state = match self.history.node.ready.as_ref().map_or("", |ready| ready.message.trim_end_matches('.')) {
                "" => "is down".to_owned(),
                message => format!("is down: {}", title::excerpt(message)),
            };
            let mut finding = self.finding(NodeTrouble::Down, Severity::Critical, &state, since);
            // A kubelet that still reports knows best what is wrong, unless it or the runtime has exited.
            let is_silent = self.history.node.ready.as_ref().is_none_or(|ready| &*ready.status == "Unknown");
            let logged = self.target.cite_journal(&mut finding, since);
            if let Some(error) = logged.filter(|error| is_silent || error.is_fatal()) {
                finding.title = format!("node {} is down, and {}", self.target.object.name, error.summary());
                finding.explain("That error came with the trouble, so it is the likely cause.");
            }
            let after_name = finding.title.replacen(&*self.target.object.name, "", 1);
            let title = "several nodes went down at about the same time".to_owned();
            finding.share_cause(SharedCause::likely(RULE.id.0, [after_name.as_str()], title));
            if self.is_joining() {
                finding.severity = Severity::Info;
                finding.explain("It may only have started, since it waits for its network plugin.");
            }
            if since.is_some() {
                finding.explain(&format!("It has not been ready for {}.", time::brief(cluster.age(since))));
            }
            finding.explain(&format!(
                "It has {} in scope, whose status may be stale and whose logs cannot be read.",
                self.hosted()
            ));
            finding
        };
        if self.history.node.updating {
            // Its pods were evicted before it went down.
            finding.began = since.and_then(|since| since.checked_sub_signed(cluster.thresholds.stuck_platform));
        }
        finding.count = self.pods.len().max(1) as u64;
        finding.subjects.extend(self.pods.iter().map(|pod| Subject::whole(pod.id.clone())));
        finding
    }

    fn is_joining(&self) -> bool {
        let waits_for_network =
            self.history.node.ready.as_ref().is_some_and(|ready| ready.message.contains("NetworkPluginNotReady"));
        waits_for_network && self.target.cluster.is_in_grace(self.history.ready_changed(), TIME_TO_JOIN)
    }

    fn rebooted(&self, time: Time) -> Finding {
        let cluster = self.target.cluster;
        let window = cluster.thresholds.planned_reboot;
        let was_planned = self.history.is_planned()
            || self.history.last_planned.is_some_and(|last| cluster.now - last <= window)
            || self.target.events("NodeSchedulable").any(|event| cluster.is_within(event.last_seen, window));
        let mut finding =
            self.finding(NodeTrouble::Rebooted, Severity::warning_if(!was_planned), "just rebooted", Some(time));
        if was_planned {
            finding.explain("It was cordoned or updating first, so this was probably planned.");
        } else {
            finding.explain("Nothing that was seen says that this was planned.");
        }
        finding.explain("Its containers all restart, and take a while to be ready.");
        finding
    }

    fn draining(&self) -> Finding {
        let cluster = self.target.cluster;
        let limit = cluster.thresholds.planned_reboot;
        let announced = self.target.events("NodeNotSchedulable").next().and_then(|event| event.last_seen);
        let since = announced.or(self.history.cordoned_since);
        let deadlines: Vec<_> = self.pods.iter().filter_map(|pod| pod.deletion).map(|(_, deadline)| deadline).collect();
        let is_under_way = self.history.node.updating || !deadlines.is_empty();
        let has_stalled =
            cluster.age(since) > limit || deadlines.iter().any(|&deadline| cluster.now - deadline > limit);
        let state = if is_under_way { "is draining" } else { "is cordoned, perhaps for a drain" };
        let mut finding =
            self.finding(NodeTrouble::Draining, Severity::warning_if(is_under_way && has_stalled), state, since);
        // It may have been cordoned long before it was first seen so.
        finding.began = announced.or(self.history.node.cordoned_at);
        finding.explain(&format!("It takes no new pods, and still has {} in scope.", self.hosted()));

        self.blame_budget(&mut finding, if is_under_way { "is draining" } else { "is cordoned" });
        finding
    }

    fn not_updated(&self) -> Finding {
        let node = &self.history.node;
        // Halfway through an update it is out of service, and keeps the rest of its pool waiting.
        let severity = if node.updating { Severity::Critical } else { Severity::Warning };
        let mut finding = self.finding(NodeTrouble::UpdateFailed, severity, "", None);
        finding.title = node_update::title(&format!("node {}", node.id.name), node);
        finding.explain("Its machine config daemon says so, and keeps trying.");
        finding.evidence.clear();
        finding.quote(Source::Status, None, format!("{}: {}", node.software.state, node.software.reason));
        if node.software.has_failed_to_drain() {
            self.target.suggest(
                &mut finding,
                "oc logs -n openshift-machine-config-operator deployment/machine-config-controller",
            );
            self.target.suggest(&mut finding, "oc get poddisruptionbudgets -A");
            finding.remedy = Some(
                "The controller's log names the pod that it cannot evict. Most often a disruption budget protects it."
                    .to_owned(),
            );
            self.blame_budget(&mut finding, "failed to drain");
        }
        finding
    }

    fn blame_budget(&self, finding: &mut Finding, state: &str) {
        let (cluster, node) = (self.target.cluster, &self.history.node);
        let Some((budget, pod)) =
            cluster.state.drain_blockers(&node.id.name).next().filter(|_| node.is_being_drained())
        else {
            return;
        };
        finding.title = format!("node {} {state}: {}", node.id.name, node_update::allows_no_eviction(&budget.id));
        finding.root = budget.id.by_name();
        finding.needs.extend(node_update::workloads_that_use_up(cluster, budget));
        finding.explain(&format!("No drain can finish while that budget protects the pod {}.", pod.name));
        finding.remedy = Some(node_update::BUDGET_REMEDY.to_owned());
        FindingTarget::of_object(cluster, &budget.id).suggest_yaml(finding);
    }

    fn finding(&self, trouble: NodeTrouble, severity: Severity, state: &str, since: Option<Time>) -> Finding {
        let mut finding = self.target.finding(RULE.id, severity, format!("node {} {state}", self.target.object.name));
        finding.distinguish_by(trouble.word());
        finding.facts = Facts::Node(trouble);
        finding.began = since;
        finding.seen(since);
        if let Some(ready) = &self.history.node.ready {
            finding.quote(
                Source::Status,
                ready.since,
                format!("Ready={} {}: {}", ready.status, ready.reason, ready.message),
            );
        }
        finding
    }

    fn hosted(&self) -> String {
        text::counted(self.pods.len(), "pod")
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn a_planned_reboot_is_quiet_for_fifteen_minutes() {
        let cordoned = json!({"spec": {"unschedulable": true}});
        let mut cluster = Cluster::new();
        cluster.node(&cordoned).expect(&[]);
        assert_eq!(cluster.worst().title, "node worker is cordoned, perhaps for a drain");
        cluster.node(&with(node_down(0), &cordoned)).at(899).expect(&[]);
        cluster.at(901).expect(&["critical worker: node worker is down: Kubelet stopped posting node status"]);
    }

    #[test]
    fn a_node_that_has_just_joined_has_not_rebooted() {
        let joined =
            json!({"status": {"conditions": [{"type": "Ready", "status": "True", "lastTransitionTime": at(0)}]}});
        assert!(Cluster::new().node(&joined).pod(&pod("web-0", running("run", 0))).findings().is_empty());
    }

    #[test]
    fn a_cordon_with_no_time_has_none_in_an_archive_whenever_the_clock_arrives() {
        let draining = json!({"metadata": {"annotations": {"machineconfiguration.openshift.io/state": "Working"}}, "spec": {"unschedulable": true}});
        let mut cluster = Cluster::new();
        cluster.observe(Observation::Connection("hub".into(), crate::model::ConnectionState::Archive { began: at(0) }));
        cluster.node(&draining).at(90 * 86_400).expect(&[]);
        assert_eq!((cluster.worst().title.as_str(), cluster.worst().first_seen), ("node worker is draining", None));
    }
}
