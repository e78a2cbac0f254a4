//! The claims, attachments and storage driver of a pod that waits for a volume.

use std::sync::LazyLock;

use regex::Regex;

use super::controllers;
use crate::{
    diagnosis::{
        context::{Clue, SymptomContext},
        finding::{Dependency, Facts, Need},
    },
    kinds::storage,
    model::{Kind, Relation, Resource, api::Claim},
    static_regex,
};

pub fn find(symptom: &SymptomContext<'_>) -> Vec<Clue> {
    let SymptomContext { cluster, finding, text, .. } = *symptom;
    let is_about_volume = text.to_lowercase().contains("volume");
    // While a volume is being provisioned for it, the scheduler says nothing.
    let waits = match finding.facts {
        Facts::Pending { .. } => true,
        Facts::Unschedulable { .. } => is_about_volume,
        _ => false,
    };
    let Some(spec) = symptom.spec().filter(|_| waits) else { return Vec::new() };
    let mut found = Vec::new();
    for name in spec.claims() {
        let claim = cluster.id(storage::CLAIM, symptom.namespace(), name);
        found.push(Dependency::certain(&claim, format!("its pod mounts claim {name}")));
        if text.contains("FailedAttachVolume")
            && let Some(Claim { spec }) = cluster.look_up(&claim).found().and_then(|claim| claim.body())
        {
            cluster.fetch_all(&storage::ATTACHMENT, "");
            let volume = cluster.id(storage::VOLUME, "", &spec.volume_name);
            let attachments = cluster.state.references.sources(Relation::Serves, &volume);
            found.extend(
                attachments.map(|attachment| {
                    Dependency::certain(attachment, format!("it attaches the volume of claim {name}"))
                }),
            );
        }
    }
    found.extend(driver(symptom));
    found.into_iter().map(Clue::Needs).collect()
}

fn driver(symptom: &SymptomContext<'_>) -> Vec<Dependency> {
    static DRIVER: LazyLock<Regex> = static_regex!(
        r"driver name (\S+) not found|does not contain driver (\S+)|external-attacher of (\S+) CSI driver|/plugins/([^/\s]+)/csi\.sock"
    );
    let Some((_, [driver])) = DRIVER.captures(symptom.text).map(|found| found.extract()) else { return Vec::new() };
    let node = symptom.pod.and_then(|pod| pod.node.clone());
    let dependency = |workload: &Resource| {
        let need = node.clone().filter(|_| workload.id.kind == Kind::DAEMON_SET).map_or(Need::Running, Need::RunningOn);
        Dependency::likely(&workload.id, format!("its volume needs the driver {driver}")).needing(need)
    };
    controllers::drivers(symptom.cluster, driver).into_iter().map(dependency).collect()
}
