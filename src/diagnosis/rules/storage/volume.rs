//! A bound volume that fails its pod: it is full, or it is for other nodes.

use crate::{
    diagnosis::{
        context::{Clue, FindingTarget, SymptomContext},
        finding::{Certainty, RuleId, Subject},
        rule::{Check, Rule},
    },
    kinds::storage::{CLAIM, VOLUME},
    model::api::{Claim, Mount, Volume},
    text,
};

pub static RULE: Rule = Rule {
    id: RuleId("volume"),
    summary: "A claim whose volume is full, or a volume whose node affinity no node meets",
    check: Check::Cause(|symptom| full(symptom).or_else(|| elsewhere(symptom)).into_iter().collect()),
};

fn full(symptom: &SymptomContext<'_>) -> Option<Clue> {
    let container = symptom.container()?;
    let line = symptom
        .text
        .lines()
        .find(|line| line.to_lowercase().contains("no space left on device") && !line.contains("inotify"))?;
    let claim_of = |mount: &Mount| {
        let volume = symptom.spec()?.volumes.iter().find(|volume| volume.name == mount.name)?;
        Some(&volume.persistent_volume_claim.as_ref()?.claim_name)
    };
    let mounts = container.volume_mounts.iter();
    let written = mounts
        .clone()
        .filter(|mount| text::has_name(line, &mount.mount_path))
        .max_by_key(|mount| mount.mount_path.len());
    let with_claims: Vec<_> = mounts.filter(|mount| claim_of(mount).is_some()).collect();
    let (mount, certainty) = match (written, with_claims.as_slice()) {
        (Some(mount), _) => (mount, Certainty::Certain),
        (None, [only]) if !line.contains(" /") => (*only, Certainty::Likely),
        _ => return None,
    };
    let id = symptom.cluster.id(CLAIM, symptom.namespace(), claim_of(mount)?);
    let claim = symptom.cluster.fetch(&id).found().and_then(|claim| claim.body::<Claim>());
    let size = claim
        .and_then(|claim| claim.spec.resources.requests.get("storage"))
        .map(|size| format!(" of {size}"))
        .unwrap_or_default();
    let mut finding = FindingTarget::of_object(symptom.cluster, &id)
        .cause(RULE.id, format!("volume{size} is full: no space left on device"));
    finding
        .explain(&format!("Container {} mounts it at {}, and can no longer write.", container.name, mount.mount_path));
    finding.remedy = Some("Free some space, or raise the claim's spec.resources.requests.storage.".to_owned());
    Some(Clue::fault(finding, certainty, format!("it writes to claim {} at {}", id.name, mount.mount_path)))
}

fn elsewhere(symptom: &SymptomContext<'_>) -> Option<Clue> {
    let cluster = symptom.cluster;
    if !["volume node affinity", "PersistentVolume's node affinity"].iter().any(|phrase| symptom.text.contains(phrase))
    {
        return None;
    }
    symptom.spec()?.claims().find_map(|name| {
        let Claim { spec } = cluster.fetch(&cluster.id(CLAIM, symptom.namespace(), name)).found()?.body()?;
        let volume = cluster.fetch(&cluster.id(VOLUME, "", &spec.volume_name)).found()?;
        let required = volume.body::<Volume>()?.spec.node_affinity.as_ref()?.required.as_ref()?;
        let wanted = text::listed(required.expressions());
        let nodes = cluster
            .state
            .nodes
            .values()
            .filter_map(|history| Some((&history.node.id.name, history.node.offer.as_ref()?)));
        let fitting: Vec<_> =
            nodes.filter(|(_, offer)| required.selects(&offer.labels)).map(|(name, _)| name).collect();
        if !fitting.is_empty() || cluster.state.nodes.is_empty() {
            return Some(Clue::Note(format!(
                "The volume of claim {name} can be used only on nodes with {wanted}: {}.",
                text::listed(fitting)
            )));
        }
        let target = FindingTarget::of_object(cluster, &volume.id);
        let mut finding = target.cause(RULE.id, format!("volume has node affinity {wanted}, which no node meets"));
        finding.explain(&format!("Claim {name} is bound to it, so the pods that mount that claim fit on no node."));
        let claim = cluster.id(CLAIM, symptom.namespace(), name);
        finding.subjects.push(Subject { object: claim, container: None, instance: None });
        finding.remedy = Some(
            "Bring back such a node, or move the data to a new volume. Its spec.nodeAffinity cannot be changed."
                .to_owned(),
        );
        target.suggest(&mut finding, "oc get nodes --show-labels");
        Some(Clue::fault(
            finding,
            Certainty::Certain,
            format!("its pod mounts claim {name}, which is bound to that volume"),
        ))
    })
}

#[cfg(test)]
mod tests {
    use super::{CLAIM, VOLUME};
    use crate::testing::*;

    fn volumes() -> Value {
        json!({"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]})
    }

    fn with_bound_claim() -> Cluster {
        let spec = json!({"volumeName": "disk", "resources": {"requests": {"storage": "10Gi"}}});
        let mut cluster = Cluster::fully_read();
        cluster.resource(&CLAIM, "ns/data", &json!({"spec": spec, "status": {"phase": "Bound"}}));
        cluster
    }

    #[test]
    fn a_full_disk_is_the_claims_only_if_the_path_is_on_it() {
        let mut pod = with(looping("db"), &json!({"spec": volumes()}));
        pod["spec"]["containers"][0]["volumeMounts"] = json!([{"name": "data", "mountPath": "/var/db"}]);
        with_bound_claim().dies_as(&pod, "write /var/db/wal: no space left on device").shows(expect![[r#"
            PersistentVolumeClaim/data: volume of 10Gi is full: no space left on device
              StatefulSet/db (certain): crash loop: no space left on device
        "#]]);
        with_bound_claim().dies_as(&pod, "write /tmp/sort: no space left on device").shows(expect![[r#"
            StatefulSet/db: crash loop: no space left on device
        "#]]);
    }

    #[test]
    fn a_volume_in_a_zone_that_has_no_node() {
        let terms = json!([{"matchExpressions": [{"key": "zone", "operator": "In", "values": ["b"]}]}]);
        let mut cluster = with_bound_claim();
        cluster.node(&json!({"metadata": {"labels": {"zone": "a"}}}));
        cluster.resource(
            &VOLUME,
            "disk",
            &json!({"spec": {"nodeAffinity": {"required": {"nodeSelectorTerms": terms}}}}),
        );
        cluster
            .pod(&unschedulable("db", "1 node(s) had volume node affinity conflict", &volumes()))
            .shows(expect![[r#"
                PersistentVolume/disk: volume has node affinity zone in (b), which no node meets
                  StatefulSet/db (certain): unschedulable: 0/1 nodes are available: 1 node(s) had volume node affinity conflict
            "#]]);
    }
}
