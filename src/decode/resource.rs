//! An object of any kind that has no type of its own.

use serde::Deserialize;
use serde_json::{Value, value::RawValue};

use crate::{
    kinds::{
        self,
        wire::{Metadata, RawObject, condition, items},
    },
    model::{Detail, Kind, Name, ObjectRef, Resource},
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
    let mut resource = Resource {
        id: raw.metadata.id(cluster, kind.clone()),
        api_version: api_version.clone(),
        created: raw.metadata.creation_timestamp,
        conditions: items(&raw.status["conditions"]).filter_map(condition).collect(),
        current: None,
        desired: None,
        references: Vec::new(),
        detail: Detail::None,
    };
    (behaviour.decode)(&raw, &mut resource);
    resource.conditions.shrink_to_fit();
    resource.references.shrink_to_fit();
    Ok(Some(resource))
}

/// The key of an object, however little else of it can be decoded.
pub fn identify(cluster: &Name, kind: Kind, metadata: &Value) -> ObjectRef {
    let part = |key: &str| Name::from(text::clean(metadata[key].as_str().unwrap_or_default()));
    ObjectRef { cluster: cluster.clone(), namespace: part("namespace"), name: part("name"), kind, uid: part("uid") }
}
