//! The hub, its engine and its backups, and the agent on a managed cluster.

use serde_json::Value;

use crate::{
    kinds::{
        generic::{add_namespace, custom, failed_phase, set_phase, state},
        spec::{
            ConditionSeverity::{self, Failure, Slow},
            KindScope::{Cluster, Namespace},
            KindSpec,
        },
        wire::{RawObject, condition, items, word},
    },
    model::{Component, Condition, Detail, Kind, Name, ObjectRef, Relation, Resource, Time},
};

pub const HUB: Kind = Kind::from_static("MultiClusterHub.operator.open-cluster-management.io");
pub const ENGINE: Kind = Kind::from_static("MultiClusterEngine.multicluster.openshift.io");
const KLUSTERLET: Kind = Kind::from_static("Klusterlet.operator.open-cluster-management.io");
pub const BACKUP_SCHEDULE: Kind = Kind::from_static("BackupSchedule.cluster.open-cluster-management.io");

pub fn kinds() -> Vec<KindSpec> {
    vec![
        KindSpec::new(HUB, "v1", "multiclusterhubs", Namespace, custom(decode_product, hub_health))
            .widening_scope()
            .known_as(&["mch"]),
        KindSpec::new(ENGINE, "v1", "multiclusterengines", Cluster, custom(decode_product, product_health))
            .known_as(&["mce"])
            .widening_scope(),
        KindSpec::new(KLUSTERLET, "v1", "klusterlets", Cluster, custom(decode_klusterlet, klusterlet_health))
            .widening_scope(),
        KindSpec::new(BACKUP_SCHEDULE, "v1beta1", "backupschedules", Namespace, custom(decode_backup, backup_health)),
    ]
}

/// The phase in which a hub or an engine has rolled all of its components out.
pub fn is_running(product: &Resource) -> bool {
    matches!(product.phase(), "Running" | "Available")
}

/// It mirrors one of its Deployment's conditions, so `Progressing=True` is ready or not by its message.
pub fn is_ready(Component { condition, .. }: &Component) -> bool {
    let is_rolling_out =
        condition.kind == "Progressing" && !matches!(condition.message.as_str(), "" | "Deployment is available");
    // A cluster with no console cannot have the hub's either, and the hub does not wait for it.
    condition.is_true() && !is_rolling_out || condition.reason == "OCP Console missing"
}

/// The components of a hub or an engine, each with its object. What a hub says of its engine is unreliable, and is left out.
pub fn components_of(product: &Resource) -> impl Iterator<Item = (ObjectRef, &Component)> {
    let namespace = product.targets(Relation::RunsIn).next().map_or("", |namespace| &namespace.name);
    let all = if let Detail::Components(all) = &product.detail { all.as_slice() } else { &[] };
    let own = all.iter().filter(|component| !component.name.starts_with("multicluster-engine"));
    own.map(move |component| {
        let kind = if &*component.kind == "Deployment" { Kind::DEPLOYMENT } else { Kind::new("", &component.kind) };
        (product.id.neighbour(kind, namespace, &component.name), component)
    })
}

pub fn unready_components(product: &Resource) -> impl Iterator<Item = ObjectRef> {
    components_of(product).filter(|(_, component)| !is_ready(component)).map(|(id, _)| id)
}

/// When one of its components last became ready.
pub fn last_progress(product: &Resource) -> Option<Time> {
    let ready = components_of(product).filter(|(_, component)| is_ready(component));
    ready.filter_map(|(_, component)| component.condition.since).max()
}

/// A hub or an engine.
fn decode_product(RawObject { metadata, spec, status }: &RawObject, product: &mut Resource) {
    let since = product.condition("Progressing").and_then(|progressing| progressing.since);
    set_phase(product, word(&status["phase"]), status, since);
    product.current = word(&status["currentVersion"]);
    product.desired = word(&status["desiredVersion"]);
    product.detail = Detail::Components(components(&status["components"]));
    let namespace = metadata.namespace.non_empty().or_else(|| word(&spec["targetNamespace"]));
    add_namespace(product, Some(namespace.unwrap_or_else(|| "multicluster-engine".into())));
    add_namespace(product, word(&spec["overrides"]["infrastructureCustomNamespace"]));
}

/// A hub has its components in a map by name, and an engine in a list.
fn components(all: &Value) -> Vec<Component> {
    let component = |key: Option<Name>, entry: &Value| {
        Some(Component {
            name: word(&entry["name"]).or(key)?,
            kind: word(&entry["kind"]).unwrap_or_else(|| "Deployment".into()),
            condition: condition(entry)?,
        })
    };
    match all.as_object() {
        Some(map) => map.iter().filter_map(|(key, entry)| component(word(&key.as_str().into()), entry)).collect(),
        None => items(all).filter_map(|entry| component(None, entry)).collect(),
    }
}

fn hub_health(hub: &Resource, condition: &Condition) -> Option<ConditionSeverity> {
    match state(condition) {
        ("Blocked", "True") => Some(Failure),
        _ => product_health(hub, condition),
    }
}

fn product_health(product: &Resource, condition: &Condition) -> Option<ConditionSeverity> {
    let is_at_rest = is_running(product) && condition.reason != "RequirementsNotMet";
    match state(condition) {
        ("Progressing", "False") if !is_at_rest => Some(Failure),
        ("Progressing", "Unknown") if condition.reason.starts_with("Failed") => Some(Failure),
        ("Complete" | "Available", "False")
            if !is_at_rest && product.current == product.desired && product.deletion.is_none() =>
        {
            Some(Slow)
        }
        (kind, _) if kind.starts_with("ComponentFailure") => Some(Failure),
        _ => failed_phase(product, condition),
    }
}

fn decode_klusterlet(RawObject { metadata, spec, .. }: &RawObject, klusterlet: &mut Resource) {
    // In hosted mode the agents run in a namespace named after the Klusterlet.
    for namespace in word(&spec["namespace"]).into_iter().chain([metadata.name.name()]) {
        add_namespace(klusterlet, Some(format!("{namespace}-addon").into()));
        add_namespace(klusterlet, Some(namespace));
    }
}

fn klusterlet_health(_: &Resource, condition: &Condition) -> Option<ConditionSeverity> {
    match state(condition) {
        (kind, "True") if kind.ends_with("Degraded") => Some(Failure),
        ("Available" | "Applied" | "ReadyToApply", "False") => Some(Failure),
        _ => None,
    }
}

fn decode_backup(RawObject { status, .. }: &RawObject, schedule: &mut Resource) {
    set_phase(schedule, word(&status["phase"]), &serde_json::json!({"message": status["lastMessage"]}), None);
}

fn backup_health(schedule: &Resource, condition: &Condition) -> Option<ConditionSeverity> {
    match state(condition) {
        (Resource::PHASE, "BackupCollision" | "FailedValidation") => Some(Failure),
        _ => failed_phase(schedule, condition),
    }
}
