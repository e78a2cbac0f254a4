//! An object or a namespace whose deletion does not end.

use std::collections::HashMap;

use chrono::TimeDelta;

use crate::{
    diagnosis::{
        context::{ClusterContext, FindingTarget, quote_condition},
        dependencies,
        finding::{Dependency, Finding, RuleId, Severity, Source, Standing},
        rule::{Check, Rule},
        title,
    },
    kinds::{self, storage},
    model::{Kind, Lead, Pod, Relation, Resource, api::Volume},
    text,
    thresholds::Thresholds,
    time,
};

pub static RULE: Rule = Rule {
    id: RuleId("finalizer"),
    summary: "An object that a finalizer has held for 2 min, a namespace for 5, or one of a fleet for 20",
    check: Check::Cluster(check_all),
};

const AT_ONCE: TimeDelta = TimeDelta::minutes(1);
/// A namespace's conditions that name what it still holds. Its others tell of a failure.
const CONTENT_CONDITIONS: [&str; 2] = ["NamespaceContentRemaining", "NamespaceFinalizersRemaining"];

/// An uninstall leaves many objects behind. Those that were deleted together and are held alike are one row.
fn check_all(cluster: &ClusterContext<'_>) -> Vec<Finding> {
    let mut objects: Vec<_> = cluster.state.resources.all_deleting().collect();
    objects.sort_by_key(|object| (object.deletion, &object.id));
    let mut findings: Vec<Finding> = Vec::new();
    let mut firsts = HashMap::new();
    for object in objects {
        let Some(mut finding) = check(cluster, object) else { continue };
        let key = (&object.id.kind, &object.id.namespace, &object.finalizers);
        match firsts.get(&key) {
            Some(&(deleted, first)) if !time::is_apart(deleted, object.deletion, AT_ONCE) => {
                let first: &Finding = &findings[first];
                finding.former_ids.push(std::mem::replace(&mut finding.id, first.id.clone()));
                finding.variant_id.clone_from(&first.variant_id);
            }
            _ if object.id.namespace.is_empty() => {}
            _ => {
                firsts.insert(key, (object.deletion, findings.len()));
            }
        }
        findings.push(finding);
    }
    findings
}

fn check(cluster: &ClusterContext<'_>, object: &Resource) -> Option<Finding> {
    let id = &object.id;
    let is_namespace = id.kind == Kind::NAMESPACE;
    let is_fleet = kinds::behaviour(&id.kind).is_fleet;
    let Thresholds { stuck_terminating, stuck_pending, stuck_upgrade, .. } = *cluster.thresholds;
    let limit = if is_fleet {
        stuck_upgrade
    } else if is_namespace {
        stuck_pending
    } else {
        stuck_terminating
    };
    let waited = cluster.age(object.deletion);
    // The fleet's own findings say what a hub reports of such an object.
    if object.finalizers.is_empty() && !is_namespace
        || is_fleet && (waited < limit || cluster.state.resources.failing(id).is_some())
    {
        return None;
    }
    let target = FindingTarget::of_object(cluster, id);
    let mut finding = target.finding(RULE.id, Severity::warning_if(waited > limit), String::new());
    finding.distinguish_by(id.kind.qualified());
    let is_wanted =
        cluster.reports_on(id) || is_namespace && cluster.scope.contains(&id.name) || is_fleet && cluster.concerns(id);
    finding.standing = match (is_wanted, finding.severity) {
        (false, _) => Standing::IfCause,
        (true, Severity::Info) => Standing::IfLinked,
        (true, _) => Standing::Always,
    };
    finding.explain(&format!("Its deletion was asked for {} ago.", time::brief(waited)));
    finding.seen(object.deletion);
    if is_namespace {
        namespace(cluster, object, &mut finding);
    } else {
        finding.title = format!(
            "{} is stuck deleting: held by finalizer {}",
            id.kind,
            title::excerpt(&object.finalizers.join(", "))
        );
        finding.quote(Source::Status, object.deletion, format!("{id} has finalizers {}", object.finalizers.join(", ")));
        let has = |finalizer: &str| object.finalizers.iter().any(|own| &**own == finalizer);
        if has("kubernetes.io/pvc-protection") {
            claim_in_use(cluster, object, &mut finding);
        } else if has("kubernetes.io/pv-protection") {
            volume_in_use(cluster, object, &mut finding);
        } else {
            holders(cluster, object, &mut finding);
        }
    }
    target.suggest_yaml(&mut finding);
    Some(finding)
}

fn namespace(cluster: &ClusterContext<'_>, namespace: &Resource, finding: &mut Finding) {
    let name = &namespace.id.name;
    let mut conditions: Vec<_> = namespace.conditions.iter().filter(|condition| condition.is_true()).collect();
    conditions.sort_by_key(|condition| CONTENT_CONDITIONS.contains(&condition.kind.as_str()));
    finding.title = match conditions.first() {
        Some(condition) => format!("namespace is stuck terminating: {}", title::excerpt(&condition.message)),
        None => "namespace is stuck terminating".to_owned(),
    };
    finding.explain("It stays until every object in it is gone, and every API group has said so.");
    for condition in conditions {
        quote_condition(finding, namespace, condition);
    }
    if namespace.is_true("NamespaceFinalizersRemaining") {
        cluster.follow(Lead::all(Kind::POD, name));
    }
    let objects = cluster
        .state
        .resources
        .all_deleting()
        .filter(|object| object.id.namespace == *name)
        .map(|object| object.id.by_name());
    let pods = cluster.pods_in(name).filter(|pod| pod.deletion.is_some()).map(Pod::owner);
    let mut held: Vec<_> = objects.chain(pods).collect();
    held.sort();
    held.dedup();
    finding.needs.extend(held.iter().map(|object| Dependency::certain(object, format!("it still holds {object}"))));
}

fn claim_in_use(cluster: &ClusterContext<'_>, claim: &Resource, finding: &mut Finding) {
    let mounts_it = |pod: &&Pod| pod.spec().is_some_and(|spec| spec.claims().any(|name| *name == &*claim.id.name));
    let mut pods: Vec<_> = cluster.pods_in(&claim.id.namespace).filter(mounts_it).map(|pod| &pod.id.name).collect();
    pods.sort();
    let users = if pods.is_empty() { "none that was read does".to_owned() } else { text::listed(pods) };
    finding.explain(&format!("{} is kept for as long as a pod mounts it: {users}.", claim.id.name));
    finding.remedy = Some(
        "Delete the pods that mount it. Their workload cannot start new ones until the claim is created again."
            .to_owned(),
    );
}

fn volume_in_use(cluster: &ClusterContext<'_>, volume: &Resource, finding: &mut Finding) {
    let bound_to = volume.body::<Volume>().and_then(|body| body.spec.claim_ref.as_ref());
    let Some(claim) = bound_to.filter(|_| volume.phase() == "Bound") else { return holders(cluster, volume, finding) };
    let claim = cluster.id(storage::CLAIM, &claim.namespace, &claim.name);
    finding.explain(&format!("It is kept for as long as it is bound to {claim}."));
    finding.remedy = Some("Delete that claim, if the volume should go.".to_owned());
    finding.needs.push(Dependency::certain(&claim, format!("it is still bound to {claim}")));
}

/// Says who should let it go.
fn holders(cluster: &ClusterContext<'_>, object: &Resource, finding: &mut Finding) {
    let children = cluster.state.references.sources(Relation::OwnedBy, &object.id);
    let deleting =
        children.filter(|child| cluster.state.resources.get(child).is_some_and(|child| child.deletion.is_some()));
    finding.needs.extend(
        deleting.map(|child| Dependency::likely(child, format!("it owns {child}, which is being deleted too"))),
    );

    let waits_for = match object.finalizers.first().map(|finalizer| &**finalizer) {
        Some("foregroundDeletion") => Some("all that it owns"),
        Some("customresourcecleanup.apiextensions.k8s.io") => Some("every object of the kind that it defines"),
        _ => None,
    };
    if let Some(others) = waits_for.filter(|_| object.finalizers.len() == 1) {
        return finding.explain(&format!("Kubernetes keeps it until {others} is gone."));
    }
    let controllers = dependencies::finalizing(cluster, object);
    let manager = object.edits.iter().find(|edit| edit.owns("metadata.finalizers"));
    if let Some(edit) = manager {
        finding.explain(&format!("The finalizer was set by {}.", edit.manager));
    }
    match controllers.first() {
        Some(controller) => finding.explain(&format!("Going by its name, {} should remove it.", controller.id)),
        None => finding.explain("No workload that was read seems to be the controller that should remove it."),
    }
    let dependency =
        |controller: &&Resource| Dependency::likely(&controller.id, "that controller should remove its finalizer");
    finding.needs.extend(controllers.iter().map(dependency));
    finding.remedy = Some("Bring that controller back. Removing the finalizer by hand skips its clean-up.".to_owned());
}

#[cfg(test)]
mod tests {
    use super::storage::{CLAIM, VOLUME};
    use crate::testing::*;

    #[test]
    fn what_kubernetes_itself_holds_blames_no_controller() {
        let held = |finalizer: &str| json!({"metadata": {"deletionTimestamp": at(100), "finalizers": [finalizer]}});
        let bound = json!({"spec": {"claimRef": {"namespace": "ns", "name": "data"}}, "status": {"phase": "Bound"}});
        let mounting = json!({"spec": {"volumes": [{"persistentVolumeClaim": {"claimName": "data"}}]}});
        let mut cluster = Cluster::fully_read();
        cluster.pod(&with(server("db"), &mounting));
        cluster.resource(&VOLUME, "disk", &with(held("kubernetes.io/pv-protection"), &bound));
        cluster.resource(&CLAIM, "ns/data", &held("kubernetes.io/pvc-protection")).shows(expect![[r#"
            PersistentVolumeClaim/data: PersistentVolumeClaim is stuck deleting: held by finalizer kubernetes.io/pvc-protection
              PersistentVolume/disk (certain): PersistentVolume is stuck deleting: held by finalizer kubernetes.io/pv-protection
        "#]]);
        cluster.explains("as long as a pod mounts it: db-0");

        let mut cluster = Cluster::fully_read();
        cluster.resource(&Kind::DEPLOYMENT, "ns/web", &held("foregroundDeletion")).explains("all that it owns is gone");
    }

    #[test]
    fn a_finalizer_leads_to_the_controller_that_should_remove_it() {
        let deleted = json!({"metadata": {"deletionTimestamp": at(890), "finalizers": ["vault.example.io/cleanup"]}});
        let mut cluster = Cluster::fully_read();
        cluster.resource(&Kind::new("vault.example.io", "Backup"), "ns/nightly", &deleted).expect(&[]);
        cluster.at(1200).workload("other-operator", 0, &json!({})).shows(expect![[r#"
            Backup/nightly: Backup is stuck deleting: held by finalizer vault.example.io/cleanup
        "#]]);
        cluster.workload("vault-operator", 0, &json!({})).shows(expect![[r#"
            StatefulSet/vault-operator: StatefulSet is scaled to zero
              Backup/nightly (likely): Backup is stuck deleting: held by finalizer vault.example.io/cleanup
        "#]]);
    }

    #[test]
    fn objects_that_were_deleted_together_and_are_held_alike_are_one_row() {
        let mut cluster = Cluster::fully_read();
        for (name, second) in [("a", 100), ("b", 102), ("c", 500)] {
            let held = json!({"metadata": {"deletionTimestamp": at(second), "finalizers": ["example.com/hold"]}});
            cluster.resource(&CLAIM, &format!("ns/{name}"), &held);
        }
        assert_eq!(cluster.findings().iter().map(|row| row.places.join(" ")).collect::<Vec<_>>(), ["c", "a b"]);
    }
}
