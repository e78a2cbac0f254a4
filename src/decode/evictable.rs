//! A pod as a drain sees it.

use serde::Deserialize;

use crate::{
    kinds::wire::{Metadata, Text, or_default},
    model::{EvictablePod, Kind, Name},
};

#[derive(Deserialize)]
struct WireEvictable {
    metadata: Metadata,
    #[serde(default, deserialize_with = "or_default")]
    spec: Placement,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Placement {
    node_name: Text,
}

/// `None` for the pods that a drain leaves where they are: static pods and those of a `DaemonSet`.
pub fn evictable_pod(cluster: &Name, json: &str) -> serde_json::Result<Option<EvictablePod>> {
    let WireEvictable { metadata, spec } = serde_json::from_str(json)?;
    if metadata.owner_references.iter().any(|owner| matches!(&*owner.kind, "DaemonSet" | "Node")) {
        return Ok(None);
    }
    let labels = metadata.labels.iter().map(|(key, value)| (key.name(), value.name())).collect();
    Ok(Some(EvictablePod { id: metadata.id(cluster, Kind::POD), node: spec.node_name.name(), labels }))
}
