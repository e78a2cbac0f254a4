//! A claim that has no volume.

use chrono::TimeDelta;

use crate::{
    diagnosis::{
        context::{ObjectContext, event_text},
        dependencies,
        finding::{Dependency, Finding, RuleId, Severity, Source, Standing},
        rule::{Check, Rule},
        title,
    },
    kinds::storage::{CLAIM, STORAGE_CLASS, VOLUME},
    model::{
        Event, Resource,
        api::{Claim, ClaimSpec, StorageClass, Volume, quantity},
    },
    store::Lookup,
    text,
};

pub static RULE: Rule = Rule {
    id: RuleId("claim"),
    summary: "A claim whose storage class or volume is missing, whose provisioner fails, or that no volume matches",
    check: Check::Objects(&[CLAIM], |claim| check(claim).into_iter().collect()),
};

const TIME_TO_PROVISION: TimeDelta = TimeDelta::minutes(1);
const NO_PROVISIONER: &str = "kubernetes.io/no-provisioner";

fn check(claim: &ObjectContext<'_>) -> Option<Finding> {
    let ObjectContext { cluster, resource, .. } = *claim;
    let Claim { spec } = resource.body()?;
    if resource.deletion.is_some() {
        return None;
    }
    let mut finding = match resource.phase() {
        "Lost" => fault(
            claim,
            format!("claim has lost its volume {}", spec.volume_name),
            "Restore that volume, or replace the claim.",
        ),
        "Pending" => pending(claim, spec)?,
        _ => return None,
    };
    finding.explain("A pod that mounts this claim cannot start until it is bound.");
    finding.seen(resource.created);
    finding.quote(Source::Status, resource.created, format!("claim {} is {}", resource.id.name, resource.phase()));
    if let Some(event) = cluster.state.events.about(&resource.id).first() {
        finding.quote(Source::Event, event.last_seen, event_text(event));
    }
    Some(finding)
}

fn fault(claim: &ObjectContext<'_>, title: String, remedy: &str) -> Finding {
    let mut finding = claim.target.finding(RULE.id, Severity::Warning, title);
    finding.remedy = Some(remedy.to_owned());
    claim.target.suggest(&mut finding, "oc describe pvc -n {namespace} {name}");
    finding
}

fn pending(claim: &ObjectContext<'_>, spec: &ClaimSpec) -> Option<Finding> {
    let cluster = claim.cluster;
    let Some(name) = spec.storage_class_name.as_ref().filter(|name| !name.is_empty() && spec.volume_name.is_empty())
    else {
        return Some(may_heal(claim, unmatched(claim, spec)));
    };
    let classes = cluster.fetch_all(&STORAGE_CLASS, "").unwrap_or_default();
    let events = cluster.state.events.about(&claim.resource.id);
    let failure = events.iter().find(|event| event.reason == "ProvisioningFailed");
    let class = match cluster.look_up(&cluster.id(STORAGE_CLASS, "", name)) {
        Lookup::Found(class) => class.body::<StorageClass>(),
        Lookup::NotRead if !failure.is_some_and(|event| event.message.ends_with("\" not found")) => None,
        // Volumes that are made by hand may name a class that has no object.
        _ if volumes(claim).iter().any(|(_, volume)| volume.spec.storage_class_name == *name) => {
            return Some(unmatched(claim, spec));
        }
        _ => return Some(missing_class(claim, name, &classes)),
    };
    // The event stays for an hour after the class has been created.
    let is_outdated = |event: &Event| class.is_some() && event.message.ends_with(&format!("\"{name}\" not found"));
    if let Some(event) = failure.filter(|event| !is_outdated(event)) {
        let title = format!("cannot be provisioned: {}", title::excerpt(&event.message));
        return Some(may_heal(claim, fault(claim, title, "Put right what the provisioner reports.")));
    }
    let waits_for_pod = events.first().is_some_and(|event| event.reason.starts_with("WaitFor"))
        || class.is_some_and(|class| class.volume_binding_mode == "WaitForFirstConsumer") && !claim.is_suspect;
    match class {
        Some(class) if class.provisioner == NO_PROVISIONER && (claim.is_suspect || !waits_for_pod) => {
            Some(unmatched(claim, spec))
        }
        _ if waits_for_pod || cluster.age(claim.resource.created) < TIME_TO_PROVISION => None,
        Some(class) => Some(may_heal(claim, unanswered(claim, name, &class.provisioner))),
        None => Some(may_heal(claim, fault(claim, format!("claim of class {name} is not bound"), "Read its events."))),
    }
}

/// It stands alone only once it has lasted.
fn may_heal(claim: &ObjectContext<'_>, finding: Finding) -> Finding {
    let has_lasted = claim.cluster.age(claim.resource.created) > claim.cluster.thresholds.stuck_pending;
    Finding { standing: if has_lasted { Standing::Always } else { Standing::IfCause }, ..finding }
}

fn missing_class(claim: &ObjectContext<'_>, name: &str, classes: &[&Resource]) -> Finding {
    let remedy = "Create that class, or replace the claim with one whose spec.storageClassName exists. That field cannot be changed.";
    let mut finding = fault(claim, format!("claim names storage class {name}, which does not exist"), remedy);
    if !classes.is_empty() {
        finding.explain(&format!("The cluster has {}.", text::listed(classes.iter().map(|class| &class.id.name))));
    }
    claim.target.suggest(&mut finding, "oc get storageclasses");
    finding
}

fn unanswered(claim: &ObjectContext<'_>, class: &str, provisioner: &str) -> Finding {
    let title = format!("claim waits for provisioner {provisioner}, which has made no volume");
    let mut finding = fault(claim, title, "Check that this provisioner is installed and running.");
    finding.explain(&format!("Its storage class {class} names that provisioner."));
    let drivers = dependencies::drivers(claim.cluster, provisioner);
    if drivers.is_empty() {
        finding.explain("No workload that was read seems to run it.");
    }
    finding.needs.extend(
        drivers.iter().map(|driver| Dependency::likely(&driver.id, format!("it waits for provisioner {provisioner}"))),
    );
    finding
}

fn volumes<'a>(claim: &ObjectContext<'a>) -> Vec<(&'a Resource, &'a Volume)> {
    let all = claim.cluster.fetch_all(&VOLUME, "").unwrap_or_default();
    all.into_iter().filter_map(|resource| Some((resource, resource.body()?))).collect()
}

/// For a claim that only an existing volume can meet.
fn unmatched(claim: &ObjectContext<'_>, spec: &ClaimSpec) -> Finding {
    let mut finding =
        fault(claim, "claim matches no volume".to_owned(), "Add a volume that matches, or replace the claim.");
    claim.target.suggest(&mut finding, "oc get pv");
    let volumes = volumes(claim);
    let candidates =
        volumes.iter().filter(|(volume, _)| spec.volume_name.is_empty() || spec.volume_name == &*volume.id.name);
    let nearest = candidates
        .map(|(resource, volume)| (resource, mismatches(claim.resource, spec, resource, volume)))
        .min_by_key(|(resource, mismatches)| (resource.phase() == "Bound", mismatches.len()));
    match nearest {
        Some((volume, mismatches)) if !mismatches.is_empty() => {
            finding.title = format!("{}: {} {}", finding.title, volume.id.name, mismatches[0]);
            finding.explain(&format!("The nearest is {}, which {}.", volume.id.name, mismatches.join(", and ")));
        }
        Some((volume, _)) => finding.explain(&format!(
            "Volume {} is free, and what was read does not show why it is not taken. Compare their capacity, access modes and selector.",
            volume.id.name
        )),
        None if claim.cluster.look_up(&claim.cluster.id(VOLUME, "", &spec.volume_name)) == Lookup::NotRead => {
            "claim is not bound".clone_into(&mut finding.title);
        }
        None if !spec.volume_name.is_empty() => finding.title = format!("claim names volume {}, which does not exist", spec.volume_name),
        None => {}
    }
    if spec.storage_class_name.is_none() && spec.volume_name.is_empty() {
        finding
            .explain("It names no storage class and was given no default one, so nothing will make a volume for it.");
    }
    finding
}

/// Each continues the sentence "the volume …".
fn mismatches(claim: &Resource, wanted: &ClaimSpec, resource: &Resource, volume: &Volume) -> Vec<String> {
    let Volume { metadata, spec } = volume;
    let mut found = Vec::new();
    let holder = spec
        .claim_ref
        .as_ref()
        .filter(|holder| holder.name != &*claim.id.name || holder.namespace != &*claim.id.namespace);
    match (resource.phase(), holder) {
        ("Released", _) => found.push("is Released, and still reserved for a claim that was deleted".to_owned()),
        (_, Some(holder)) => found.push(format!("is already bound to {}/{}", holder.namespace, holder.name)),
        ("Bound", None) if spec.claim_ref.is_none() => found.push("is already bound".to_owned()),
        _ => {}
    }
    let class = wanted.storage_class_name.as_deref().unwrap_or_default();
    if spec.storage_class_name != class {
        found.push(format!("has storage class \"{}\", not \"{class}\"", spec.storage_class_name));
    }
    if let Some((has, needs)) = spec.capacity.get("storage").zip(wanted.resources.requests.get("storage"))
        && quantity(has) < quantity(needs)
    {
        found.push(format!("is too small, with a capacity of {has} for {needs}"));
    }
    if let Some(mode) = wanted.access_modes.iter().find(|mode| !spec.access_modes.contains(mode)) {
        found.push(format!("lacks access mode {mode}"));
    }
    if let Some(selector) = wanted.selector.as_ref().filter(|selector| !selector.selects(&metadata.labels)) {
        found.push(format!("does not match the selector {selector}"));
    }
    if spec.volume_mode.or("Filesystem") != wanted.volume_mode.or("Filesystem") {
        found.push(format!("has volume mode {}", spec.volume_mode.or("Filesystem")));
    }
    found
}

#[cfg(test)]
mod tests {
    use super::{CLAIM, STORAGE_CLASS, VOLUME};
    use crate::testing::*;

    fn waits_for_claim(spec: &Value) -> Cluster {
        let usual = json!({"storageClassName": "fast", "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "10Gi"}}});
        let volumes = json!({"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]});
        let mut cluster = Cluster::fully_read();
        cluster.resource(&CLAIM, "ns/data", &json!({"spec": with(usual, spec), "status": {"phase": "Pending"}}));
        cluster.pod(&unschedulable("db", "pod has unbound immediate PersistentVolumeClaims", &volumes));
        cluster
    }

    #[test]
    fn a_missing_class_and_then_a_provisioner_that_is_down() {
        let mut cluster = waits_for_claim(&json!({}));
        cluster.shows(expect![[r#"
            PersistentVolumeClaim/data: claim names storage class fast, which does not exist
              StatefulSet/db (certain): unschedulable: 0/1 nodes are available: pod has unbound immediate PersistentVolumeClaims
        "#]]);
        let outdated = r#"storageclass.storage.k8s.io "fast" not found"#;
        cluster.event("PersistentVolumeClaim/data", "ProvisioningFailed", outdated, 3, 890);
        cluster.resource(&STORAGE_CLASS, "fast", &json!({"provisioner": "disk.csi.example.io"}));
        cluster.workload("disk-csi-controller", 0, &json!({})).shows(expect![[r#"
            StatefulSet/disk-csi-controller: StatefulSet is scaled to zero
              PersistentVolumeClaim/data (likely): claim waits for provisioner disk.csi.example.io, which has made no volume
                StatefulSet/db (certain): unschedulable: 0/1 nodes are available: pod has unbound immediate PersistentVolumeClaims
        "#]]);
    }

    #[test]
    fn the_nearest_volume_says_how_it_differs() {
        let mut cluster = waits_for_claim(&json!({}));
        let usual =
            json!({"storageClassName": "fast", "accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Ti"}});
        for (spec, difference) in [
            (json!({"capacity": {"storage": "900Mi"}}), "is too small, with a capacity of 900Mi for 10Gi"),
            (json!({"accessModes": ["ReadOnlyMany"]}), "lacks access mode ReadWriteOnce"),
            (json!({"claimRef": {"namespace": "other", "name": "data"}}), "is already bound to other/data"),
        ] {
            cluster.resource(&VOLUME, "disk", &json!({"spec": with(usual.clone(), &spec)}));
            assert_eq!(cluster.worst().title, format!("claim matches no volume: disk {difference}"));
        }
    }

    #[test]
    fn a_claim_that_waits_for_its_first_pod_is_no_fault() {
        let class = json!({"provisioner": "disk.csi.example.io", "volumeBindingMode": "WaitForFirstConsumer"});
        let claim = json!({"spec": {"storageClassName": "fast"}, "status": {"phase": "Pending"}});
        Cluster::fully_read().resource(&STORAGE_CLASS, "fast", &class).resource(&CLAIM, "ns/data", &claim).expect(&[]);
    }
}
