//! The scheduler or the controller manager, when the work that only it does is left undone.

use chrono::TimeDelta;

use crate::{
    diagnosis::{
        context::{Clue, ClusterContext, Component, FindingTarget, SymptomContext},
        finding::{Certainty, Dependency, Facts, Finding, RuleId, Severity, Source},
        rule::{Check, Rule},
    },
    kinds::workloads::LEASE,
    model::{Kind, ObjectRef, Pod, api::Lease},
    text, time,
};

pub static RULE: Rule = Rule {
    id: RuleId("control-plane"),
    summary: "A scheduler that has not looked at a pod for 30 s, or a controller manager that has not looked at a workload",
    check: Check::Cause(check),
};

/// A leader renews its lease every two seconds.
const LEASE_STALE_AFTER: TimeDelta = TimeDelta::seconds(30);

fn check(symptom: &SymptomContext<'_>) -> Vec<Clue> {
    match (&symptom.finding.facts, symptom.pod) {
        (Facts::Pending { is_unanswered: true }, Some(pod)) => scheduler(symptom, pod),
        (Facts::NotObserved, _) => {
            silent(symptom.cluster, Component::ControllerManager, "controller manager", "no controller has acted on it")
        }
        _ => Vec::new(),
    }
}

fn scheduler(symptom: &SymptomContext<'_>, pod: &Pod) -> Vec<Clue> {
    let cluster = symptom.cluster;
    let name = pod.spec().map_or("", |spec| &spec.scheduler_name);
    if !matches!(name, "" | "default-scheduler") {
        let own = cluster.workloads().filter(|workload| &*workload.id.name == name);
        let mut clues: Vec<_> = own
            .map(|workload| Dependency::likely(&workload.id, format!("its pod asks for scheduler {name}")).into())
            .collect();
        clues
            .push(Clue::Note(format!("Its spec.schedulerName is {name}, and no scheduler of that name has answered.")));
        return clues;
    }
    // The pods of a DaemonSet go through the scheduler too. Only a static pod does not.
    let was_answered = |other: &Pod| {
        other.workload.kind != Kind::POD && (other.node.is_some() || other.condition("PodScheduled").is_some())
    };
    if cluster
        .pods_in(&pod.id.namespace)
        .any(|other| time::is_apart(pod.created, other.created, LEASE_STALE_AFTER) && was_answered(other))
    {
        return Vec::new();
    }
    silent(cluster, Component::Scheduler, "scheduler", "no scheduler has looked at its pod")
}

fn silent(cluster: &ClusterContext<'_>, component: Component, label: &str, via: &str) -> Vec<Clue> {
    let lease_id = cluster.id(LEASE, &component.lease_namespace(cluster), component.name());
    let renewed = cluster.fetch(&lease_id).found().and_then(|lease| lease.body::<Lease>()?.spec.renew_time);
    if renewed.is_some() && cluster.is_within(renewed, LEASE_STALE_AFTER) {
        return vec![Clue::Note(format!("The {label} still renews its lease."))];
    }
    let nodes = control_plane_nodes(cluster);
    let root = if let [only] = nodes[..] { only } else { &lease_id };
    let target = FindingTarget::of_object(cluster, root);
    let mut finding =
        Finding { severity: Severity::Critical, ..target.cause(RULE.id, format!("the {label} seems to be down")) };
    finding.distinguish_by(label);
    finding.explain(&format!("Work that only {} does is left undone.", component.name()));
    if let Some(renewed) = renewed {
        finding.title = format!("the {label} has not renewed its lease for {}", time::brief(cluster.now - renewed));
        finding.quote(
            Source::Status,
            Some(renewed),
            format!("{lease_id} was last renewed at {}", time::rfc3339(renewed)),
        );
        finding.seen(Some(renewed));
    }
    if !nodes.is_empty() {
        finding
            .explain(&format!("It runs on the control plane: {}.", text::listed(nodes.iter().map(|node| &node.name))));
    }
    finding.remedy = Some(format!(
        "Find out why {} is not running, from its pods or from its service on the node.",
        component.name()
    ));
    finding.needs = component.dependencies(cluster, &format!("that is the {label}'s pod"));
    FindingTarget::of_object(cluster, &lease_id).suggest_yaml(&mut finding);
    vec![Clue::fault(finding, if renewed.is_some() { Certainty::Certain } else { Certainty::Likely }, via)]
}

fn control_plane_nodes<'a>(cluster: &ClusterContext<'a>) -> Vec<&'a ObjectRef> {
    let nodes = cluster.state.nodes.values().map(|history| &history.node);
    nodes.filter(|node| node.is_control_plane()).map(|node| &node.id).collect()
}

#[cfg(test)]
mod tests {
    use super::LEASE;
    use crate::testing::*;

    #[test]
    fn the_scheduler_is_blamed_for_an_unanswered_pod_unless_it_renews_its_lease() {
        let lease = |second| json!({"spec": {"renewTime": at(second)}});
        let pod = with(unschedulable("web", "", &json!({})), &json!({"status": {"conditions": []}}));
        let mut cluster = Cluster::fully_read();
        cluster.pod(&pod).resource(&LEASE, "kube-system/kube-scheduler", &lease(600)).shows(expect![[r#"
            Lease/kube-scheduler: the scheduler has not renewed its lease for 5m
              StatefulSet/web (certain): stuck pending, with no answer from a scheduler
        "#]]);
        cluster
            .resource(&LEASE, "kube-system/kube-scheduler", &lease(899))
            .shows(expect![[r#"
                StatefulSet/web: stuck pending, with no answer from a scheduler
            "#]])
            .explains("still renews its lease");
    }
}
