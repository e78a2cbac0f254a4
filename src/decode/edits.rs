//! Who last wrote which fields of an object.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::model::{
    Edit, Name, Time,
    api::{List, Text},
};

const FIELD_LIMIT: usize = 32;

#[derive(Default, Deserialize)]
struct Object {
    metadata: Metadata,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata {
    managed_fields: List<Entry>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Entry {
    manager: Text,
    time: Option<Time>,
    /// Only its top levels are parsed.
    fields_v1: Option<Box<RawValue>>,
}

/// Empty if the object was saved without its `managedFields`.
pub fn of(json: &str) -> Box<[Edit]> {
    let object: Object = serde_json::from_str(json).unwrap_or_default();
    let edit = |entry: &Entry| Edit {
        manager: entry.manager.name(),
        time: entry.time,
        fields: entry.fields_v1.as_deref().map(paths).unwrap_or_default(),
    };
    object.metadata.managed_fields.iter().map(edit).collect()
}

/// Two levels tell what was edited, and three for labels. Annotations change too often to mean anything.
fn paths(fields: &RawValue) -> Vec<Name> {
    let mut paths = Vec::new();
    for (top, below) in children(fields) {
        let fields = if top == "status" { Vec::new() } else { children(below) };
        if fields.is_empty() {
            paths.push(top.clone());
        }
        for (field, below) in fields {
            match (top.as_str(), field.as_str()) {
                ("metadata", "annotations") => {}
                ("metadata", "labels") => {
                    paths.extend(children(below).iter().map(|(key, _)| format!("metadata.labels.{key}")));
                }
                _ => paths.push(format!("{top}.{field}")),
            }
        }
    }
    paths.iter().take(FIELD_LIMIT).map(|path| Text::from(path.as_str()).name()).collect()
}

fn children(fields: &RawValue) -> Vec<(String, &RawValue)> {
    let all: BTreeMap<String, &RawValue> = serde_json::from_str(fields.get()).unwrap_or_default();
    all.into_iter().filter_map(|(key, below)| Some((key.strip_prefix("f:")?.to_owned(), below))).collect()
}
