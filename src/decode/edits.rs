//! Who last wrote which fields of an object.

use serde::Deserialize;
use serde_json::Value;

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
    fields_v1: Value,
}

/// Empty if the object was saved without its `managedFields`.
pub fn of(json: &str) -> Box<[Edit]> {
    let object: Object = serde_json::from_str(json).unwrap_or_default();
    let edit =
        |entry: &Entry| Edit { manager: entry.manager.name(), time: entry.time, fields: paths(&entry.fields_v1) };
    object.metadata.managed_fields.iter().map(edit).collect()
}

/// Two levels tell what was edited, and three for labels. Annotations change too often to mean anything.
fn paths(fields: &Value) -> Vec<Name> {
    let mut paths = Vec::new();
    for (top, below) in children(fields) {
        if top == "status" || children(below).next().is_none() {
            paths.push(top.to_owned());
            continue;
        }
        for (field, below) in children(below) {
            match (top, field) {
                ("metadata", "annotations") => {}
                ("metadata", "labels") => {
                    paths.extend(children(below).map(|(key, _)| format!("metadata.labels.{key}")));
                }
                _ => paths.push(format!("{top}.{field}")),
            }
        }
    }
    paths.iter().take(FIELD_LIMIT).map(|path| Text::from(path.as_str()).name()).collect()
}

fn children(fields: &Value) -> impl Iterator<Item = (&str, &Value)> {
    fields.as_object().into_iter().flatten().filter_map(|(key, below)| Some((key.strip_prefix("f:")?, below)))
}
