//! An object of any kind that has no type of its own.

use serde::Deserialize;
use serde_json::{Value, value::RawValue};

use super::edits;
use crate::{
    kinds::{
        self,
        wire::{Metadata, RawObject, Text, condition, items},
    },
    model::{Kind, Name, ObjectRef, Reconciling, Resource},
    text,
};

#[derive(Deserialize)]
struct WireResource<'a> {
    metadata: Metadata,
    #[serde(borrow)]
    spec: Option<&'a RawValue>,
    #[serde(default)]
    status: Value,
}

/// `None` for an object that its kind ignores, such as a copied CSV.
pub fn resource(cluster: &Name, kind: &Kind, api_version: &Name, json: &str) -> serde_json::Result<Option<Resource>> {
    let behaviour = kinds::behaviour(kind);
    let WireResource { metadata, spec, status } = serde_json::from_str(json)?;
    let spec = match spec {
        // What a hub sends to its clusters is large, may hold credentials, and says nothing of health.
        Some(spec) if !behaviour.is_fleet => serde_json::from_str(spec.get())?,
        _ => Value::Null,
    };
    let raw = RawObject { metadata, spec, status };
    if (behaviour.is_ignored)(&raw) {
        return Ok(None);
    }
    let RawObject { metadata, status, .. } = &raw;
    // A fleet has too many objects to keep the edits of each.
    let has_edits = !behaviour.is_fleet || metadata.deletion_timestamp.is_some();
    let mut resource = Resource {
        id: metadata.id(cluster, kind.clone()),
        api_version: api_version.clone(),
        created: metadata.creation_timestamp,
        conditions: items(&status["conditions"]).filter_map(condition).collect(),
        body: (behaviour.body)(json)?,
        deletion: metadata.deletion_timestamp,
        finalizers: metadata.finalizers.iter().map(Text::name).collect(),
        edits: if has_edits { edits::of(json) } else { Box::default() },
        reconciling: reconciling(&raw),
        ..Resource::default()
    };
    (behaviour.decode)(&raw, &mut resource);
    resource.conditions.shrink_to_fit();
    resource.references.shrink_to_fit();
    Ok(Some(resource))
}

fn reconciling(RawObject { metadata, spec, status }: &RawObject) -> Reconciling {
    let generation = metadata.generation.parse::<u64>().ok();
    let of_conditions = || items(&status["conditions"]).filter_map(|entry| entry["observedGeneration"].as_u64()).max();
    // A controller that fails may leave the status at its last success, and date only the conditions.
    let observed = status["observedGeneration"].as_u64().max(of_conditions());
    if ["paused", "suspend", "suspended"].iter().any(|key| spec[key] == true) {
        Reconciling::Paused
    } else if observed.is_some() && observed < generation {
        Reconciling::Behind
    } else {
        Reconciling::Current
    }
}

/// The key of an object, however little else of it can be decoded.
pub fn identify(cluster: &Name, kind: Kind, metadata: &Value) -> ObjectRef {
    let part = |key: &str| Name::from(text::clean(metadata[key].as_str().unwrap_or_default()));
    ObjectRef { cluster: cluster.clone(), namespace: part("namespace"), name: part("name"), kind, uid: part("uid") }
}
