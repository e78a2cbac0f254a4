//! The conventions that most kinds follow.

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{
    conventions, references,
    spec::{Behaviour, ConditionSeverity},
    wire::{RawObject, condition, items, timestamp, word},
};
use crate::model::{
    Condition, Kind, Name, Reference, Relation, Resource, Time,
    api::{Body, Expiry},
};

pub const GENERIC: Behaviour =
    Behaviour { decode, body: |_| Ok(Body::None), health: conventions::health, is_ignored: |_| false, is_fleet: false };

/// For a kind that adds to findings and is never one itself.
pub const NEVER_AT_FAULT: Behaviour = Behaviour { decode: decode_built_in, health: |_, _| None, ..GENERIC };

/// A built-in kind whose faults show in its fields, and not in its conditions.
pub const fn with_body<T: DeserializeOwned + Into<Body>>() -> Behaviour {
    Behaviour { body: |json| serde_json::from_str::<T>(json).map(T::into), ..NEVER_AT_FAULT }
}

/// A kind with a decoder and conditions of its own.
pub const fn custom(
    decode: fn(&RawObject, &mut Resource),
    health: fn(&Resource, &Condition) -> Option<ConditionSeverity>,
) -> Behaviour {
    Behaviour { decode, health, ..GENERIC }
}

/// A kind of which a hub has some for each managed cluster. Only its conditions are kept.
pub const fn fleet(health: fn(&Resource, &Condition) -> Option<ConditionSeverity>) -> Behaviour {
    Behaviour { decode: |_, _| {}, health, is_fleet: true, ..GENERIC }
}

fn decode(raw: &RawObject, resource: &mut Resource) {
    add_owners(raw, resource);
    // The Gateway API keeps conditions for each parent.
    let parents = items(&raw.status["parents"]).chain(items(&raw.status["ancestors"]));
    resource.conditions.extend(parents.flat_map(|parent| items(&parent["conditions"])).filter_map(condition));
    resource.conditions.extend(conventions::phase(&raw.status));
    resource.references.extend(references::in_spec(&resource.id, &raw.spec));
    if let Some(not_after) = timestamp(&raw.status["notAfter"]) {
        let renewal_time = timestamp(&raw.status["renewalTime"]);
        resource.body = Expiry { not_after: Some(not_after), renewal_time }.into();
    }
}

pub fn decode_built_in(raw: &RawObject, resource: &mut Resource) {
    add_owners(raw, resource);
    set_phase(resource, word(&raw.status["phase"]), &raw.status, None);
}

pub fn add_owners(RawObject { metadata, .. }: &RawObject, resource: &mut Resource) {
    for owner in &metadata.owner_references {
        let kind = Kind::new(Kind::group_of(&owner.api_version), &owner.kind);
        add_reference(resource, Relation::OwnedBy, kind, &metadata.namespace, owner.name.non_empty());
    }
}

/// The phases that are a failure in any kind.
pub fn failed_phase(_: &Resource, condition: &Condition) -> Option<ConditionSeverity> {
    match state(condition) {
        (Resource::PHASE, "Failed" | "Error" | "Paused" | "UpdatingBlocked" | "Unimplemented" | "UpgradeFailed") => {
            Some(ConditionSeverity::Failure)
        }
        _ => None,
    }
}

/// The type and the status, to match on.
pub fn state(condition: &Condition) -> (&str, &str) {
    (&condition.kind, &condition.status)
}

/// `source` is the JSON object that has the phase's `reason` and `message`.
pub fn set_phase(resource: &mut Resource, phase: Option<Name>, source: &Value, since: Option<Time>) {
    let Some(phase) = phase else { return };
    let field = |key: &str| word(&source[key]).unwrap_or_default().to_string();
    resource.conditions.push(Condition {
        kind: Resource::PHASE.to_owned(),
        status: phase.to_string(),
        reason: field("reason"),
        message: field("message"),
        since,
    });
}

/// Does nothing if the object gives no name.
pub fn add_reference(resource: &mut Resource, relation: Relation, kind: Kind, namespace: &str, name: Option<Name>) {
    if let Some(name) = name {
        let target = resource.id.neighbour(kind, namespace, &name);
        resource.references.push(Reference { relation, target });
    }
}

pub fn add_namespace(resource: &mut Resource, namespace: Option<Name>) {
    add_reference(resource, Relation::RunsIn, Kind::NAMESPACE, "", namespace);
}
