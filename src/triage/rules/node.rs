//! A node that is down, draining or just rebooted. It is one finding, and its pods' symptoms fold into it.

use std::collections::{BTreeMap, HashSet};

use chrono::TimeDelta;

use super::{Patient, Site, World};
use crate::{
    model::{ObjectRef, Pod, Time, Workload},
    text, time,
    triage::{Finding, Severity, Source, Subject, nodes::NodeHistory},
};

/// Exits this long before a reboot was noticed can be part of it.
const SHUTDOWN_TIME: TimeDelta = TimeDelta::minutes(10);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Trouble {
    Down,
    Draining,
    Rebooted(Time),
}

pub(super) struct Troubles(BTreeMap<ObjectRef, (Trouble, Finding, HashSet<ObjectRef>)>);

impl Troubles {
    pub fn find(world: &World<'_>) -> Self {
        let mut pods_by_node = BTreeMap::<&str, Vec<&Pod>>::new();
        let is_calm = |history: &NodeHistory| {
            history.node.id.cluster != *world.cluster
                || !history.node.is_down() && !history.is_planned() && !has_changed_lately(world, history)
        };
        if !world.nodes.values().all(is_calm) {
            for pod in world.cases.values().filter(|case| case.deleted.is_none()).filter_map(|case| case.pod.as_deref())
            {
                if pod.id.cluster == *world.cluster {
                    pods_by_node.entry(pod.node.as_deref().unwrap_or_default()).or_default().push(pod);
                }
            }
        }
        let troubled = world.nodes.iter().filter(|(_, history)| !is_calm(history)).filter_map(|(name, history)| {
            let mut pods = pods_by_node.remove(&*name.name).unwrap_or_default();
            pods.retain(|pod| !pod.has_succeeded());
            pods.sort_by_key(|pod| &pod.id);
            let site = world.site(&history.node.id, Workload { kind: "Node".into(), name: name.name.clone() });
            let trouble = trouble(&site, history, &pods)?;
            let finding = describe(&site, history, trouble, &pods);
            let subjects = finding.subjects.iter().map(|subject| subject.object.clone()).collect();
            Some((name.clone(), (trouble, finding, subjects)))
        });
        Self(troubled.collect())
    }

    /// Hands the finding back if it is not the node's doing.
    pub fn unless_explained(&mut self, patient: &Patient<'_>, finding: Finding) -> Option<Finding> {
        let Some((_, node, subjects)) = self
            .0
            .iter_mut()
            .find(|(id, (trouble, node, _))| explains(patient, &finding, id, *trouble, node))
            .map(|(_, entry)| entry)
        else {
            return Some(finding);
        };
        if subjects.insert(patient.id.clone()) {
            node.subjects.extend(finding.subjects.iter().cloned());
        }
        node.quote(Source::Status, finding.last_seen, format!("pod {}: {}", patient.id.name, finding.title));
        None
    }

    pub fn into_findings(self) -> impl Iterator<Item = Finding> {
        self.0.into_values().map(|(_, finding, _)| finding)
    }
}

fn explains(
    patient: &Patient<'_>,
    finding: &Finding,
    node: &ObjectRef,
    trouble: Trouble,
    about_node: &Finding,
) -> bool {
    let Some(pod) = patient.case.pod.as_ref().filter(|pod| pod.id.cluster == node.cluster) else { return false };
    let is_rule =
        |rules: &[&str]| rules.iter().any(|rule| finding.id.rsplit_once('-').is_some_and(|(label, _)| label == *rule));
    let Some(host) = &pod.node else {
        // A pod pushed off by a drain may have nowhere else to go until the node is back.
        let blames_cordon = finding.title.contains("were unschedulable");
        return is_rule(&["unschedulable"])
            && blames_cordon
            && finding.severity < Severity::Critical
            && (trouble == Trouble::Draining || about_node.severity == Severity::Info);
    };
    *host == node.name
        && match trouble {
            Trouble::Down => finding.crash.is_none() && finding.common_id.is_none() && !is_rule(&["oom-kill"]),
            Trouble::Draining => {
                let began_with_it = finding
                    .first_seen
                    .zip(about_node.first_seen)
                    .is_none_or(|(first, drain)| first >= drain - SHUTDOWN_TIME);
                began_with_it && is_rule(&["stuck-terminating"])
            }
            Trouble::Rebooted(at) => {
                let began_with_it = finding.first_seen.is_some_and(|first| first >= at - SHUTDOWN_TIME);
                let is_settling = is_rule(&["crash-loop", "probe", "stuck-pending", "evicted"])
                    || finding.hit.as_ref().is_some_and(|hit| hit.primary().shared);
                let still_loops = finding.severity == Severity::Critical
                    && finding.count > 2
                    && patient.world.now - at > patient.world.thresholds.loop_cleared_after;
                began_with_it && is_settling && finding.crash.is_none() && !still_loops
            }
        }
}

fn ready_since(history: &NodeHistory) -> Option<Time> {
    history.node.ready.as_ref()?.since
}

fn has_changed_lately(world: &World<'_>, history: &NodeHistory) -> bool {
    let window = world.thresholds.planned_reboot;
    [history.rebooted, ready_since(history)].into_iter().flatten().any(|time| world.now - time <= window)
        || world
            .events
            .about(&history.node.id)
            .iter()
            .any(|event| event.reason == "Rebooted" && world.is_within(event.last_seen, window))
}

fn trouble(site: &Site<'_>, history: &NodeHistory, pods: &[&Pod]) -> Option<Trouble> {
    if history.node.is_down() {
        return Some(Trouble::Down);
    }
    // A node that has only just joined also turned ready lately, but it has lost no containers.
    let ends = pods.iter().flat_map(|pod| &pod.containers).flat_map(crate::model::Container::terminations);
    let lost = ends.filter(|end| end.is_lost() && end.exit_code == 255).filter_map(|end| end.finished).max();
    let announced = site.events("Rebooted").next().and_then(|event| event.last_seen);
    let rebooted = [history.rebooted, announced, lost]
        .into_iter()
        .flatten()
        .filter(|&at| site.world.now - at <= site.world.thresholds.planned_reboot)
        .min();
    rebooted.map(Trouble::Rebooted).or(history.is_planned().then_some(Trouble::Draining))
}

fn describe(site: &Site<'_>, history: &NodeHistory, trouble: Trouble, pods: &[&Pod]) -> Finding {
    let (world, node) = (site.world, &history.node);
    let allowance = world.thresholds.planned_reboot;
    let was_planned = history.is_planned()
        || history.last_planned.is_some_and(|last| world.now - last <= allowance)
        || site.events("NodeSchedulable").any(|event| world.is_within(event.last_seen, allowance));
    let (name, hosted) = (&node.id.name, text::counted(pods.len(), "pod"));
    let (since, severity, title, explanation) = match trouble {
        Trouble::Down => {
            let since = ready_since(history);
            let said = node
                .ready
                .as_ref()
                .map(|ready| ready.message.trim_end_matches('.'))
                .filter(|message| !message.is_empty());
            if history.is_planned() && world.age(since) <= allowance {
                (
                    since,
                    Severity::Info,
                    format!("node {name} is down, probably for a planned reboot"),
                    format!("It was cordoned or updating first. It has {hosted} in scope."),
                )
            } else {
                let title = format!(
                    "node {name} is down{}",
                    said.map(|said| format!(": {}", super::world::gist(said))).unwrap_or_default()
                );
                (
                    since,
                    Severity::Critical,
                    title,
                    format!(
                        "It has not been ready for {}. It has {hosted} in scope, whose status may be stale and whose logs cannot be read.",
                        time::brief(world.age(since))
                    ),
                )
            }
        }
        Trouble::Draining => {
            let since =
                site.events("NodeNotSchedulable").next().and_then(|event| event.last_seen).or(history.cordoned_since);
            let is_under_way = node.updating || pods.iter().any(|pod| pod.deletion.is_some());
            let title =
                format!("node {name} is {}", if is_under_way { "draining" } else { "cordoned, perhaps for a drain" });
            let stalled = world.age(since) > allowance
                || pods.iter().filter_map(|pod| pod.deletion).any(|(_, deadline)| world.now - deadline > allowance);
            (
                since,
                Severity::warning_if(is_under_way && stalled),
                title,
                format!("It takes no new pods, and still has {hosted} in scope."),
            )
        }
        Trouble::Rebooted(at) => {
            let plan = if was_planned {
                "It was cordoned or updating first, so this was probably planned."
            } else {
                "Nothing that was seen says that this was planned."
            };
            (
                Some(at),
                Severity::warning_if(!was_planned),
                format!("node {name} just rebooted"),
                format!("{plan} Its containers all restart, and take a while to be ready."),
            )
        }
    };
    let is_beside_the_point = pods.is_empty() && world.is_narrowed();
    let mut finding = Finding {
        explanation,
        ..site.finding("node", if is_beside_the_point { Severity::Info } else { severity }, title)
    };
    finding.seen(since);
    if let Some(ready) = &node.ready {
        finding.quote(
            Source::Status,
            ready.since,
            format!("Ready={} {}: {}", ready.status, ready.reason, ready.message),
        );
    }
    if trouble == Trouble::Down {
        finding.count = pods.len().max(1) as u64;
        finding.subjects.extend(pods.iter().map(|pod| Subject::whole(pod.id.clone())));
    }
    if trouble == Trouble::Draining {
        name_blocker(site, &mut finding);
    }
    site.suggest(&mut finding, "oc describe node {name}");
    site.suggest(&mut finding, "oc get pods -A --field-selector spec.nodeName={name}");
    finding
}

fn name_blocker(site: &Site<'_>, finding: &mut Finding) {
    let Some((budget, pod)) = site.world.resources.drain_blockers(site.object).next() else { return };
    finding.title =
        format!("{}: PodDisruptionBudget {}/{} allows no eviction", finding.title, budget.id.namespace, budget.id.name);
    finding.explain(&format!("No drain can finish while that budget protects the pod {}.", pod.name));
    finding.remedy = Some(
        "Bring the budget's other pods back to ready or add a replica. Failing that, relax the budget.".to_owned(),
    );
    super::condition::suggest_yaml(&site.world.site_of(budget), budget, finding);
}
