//! What an object is told to be: its labels, and all its fields but its metadata and its status.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, value::RawValue};

use crate::{
    difference,
    model::{Name, Time, api::Text},
};

pub struct Settings {
    pub json: String,
    /// 0 if it is no number.
    pub resource_version: u64,
    /// The latest write that `managedFields` tells of, other than to the status.
    pub written: Option<Time>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata<'a> {
    #[serde(borrow)]
    labels: Option<&'a RawValue>,
    resource_version: Text,
    #[serde(borrow)]
    managed_fields: Option<Vec<Write<'a>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Write<'a> {
    manager: Text,
    subresource: Text,
    time: Option<Time>,
    #[serde(borrow)]
    fields_v1: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Object<'a> {
    #[serde(borrow)]
    metadata: Metadata<'a>,
}

impl Metadata<'_> {
    fn writes(&self) -> impl Iterator<Item = &Write<'_>> {
        self.managed_fields.iter().flatten().filter(|write| write.subresource != "status")
    }
}

/// It copies the fields without parsing them, since this is done for every version of every object.
pub fn settings(json: &str) -> serde_json::Result<Settings> {
    let mut fields: BTreeMap<String, &RawValue> = serde_json::from_str(json)?;
    let metadata: Metadata<'_> = serde_json::from_str(fields.remove("metadata").map_or("{}", RawValue::get))?;
    fields.retain(|key, _| !matches!(key.as_str(), "apiVersion" | "kind" | "status"));
    let labels = metadata.labels.map(|labels| serde_json::value::to_raw_value(&BTreeMap::from([("labels", labels)])));
    let labels = labels.transpose()?;
    fields.extend(labels.as_deref().map(|labels| ("metadata".to_owned(), labels)));
    Ok(Settings {
        json: serde_json::to_string(&fields)?,
        resource_version: metadata.resource_version.parse().unwrap_or(0),
        written: metadata.writes().filter_map(|write| write.time).max(),
    })
}

/// `None` if they differ only in how they are written.
pub fn summary(old: &Value, new: &Value) -> Option<String> {
    if old == new {
        return None;
    }
    let summary = difference::summary(old, new, |path, _| Some(path.trim_start_matches("spec.template.spec.")));
    Some(summary.unwrap_or_else(|| "the order of a list, or an empty field".to_owned()))
}

/// Who wrote the change that led to `object`. Removing a field may leave no trace of that.
pub fn author(object: &str, old: &Value, new: &Value, written_before: Option<Time>) -> Option<Name> {
    let Object { metadata } = serde_json::from_str(object).ok()?;
    let is_author = |write: &&Write<'_>| {
        let owned = write.fields_v1.and_then(|fields| serde_json::from_str(fields.get()).ok()).unwrap_or_default();
        match ownership(&owned, old, new) {
            Ownership::Field => true,
            Ownership::List => write.time > written_before,
            Ownership::None => false,
        }
    };
    let writes = metadata.writes();
    let owner = writes.filter(is_author).max_by_key(|write| write.time);
    let remover = || metadata.writes().filter(|write| write.time > written_before).max_by_key(|write| write.time);
    owner.or_else(remover).map(|write| write.manager.name())
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Ownership {
    None,
    /// It owns a part of a list that has changed, and others may own the rest.
    List,
    /// It owns a value that has changed.
    Field,
}

fn ownership(owned: &Value, old: &Value, new: &Value) -> Ownership {
    let parts = owned.as_object().into_iter().flatten();
    let of_field = |(key, below): (&String, &Value)| {
        let key = key.strip_prefix("f:").filter(|key| old[key] != new[key])?;
        Some(match below.as_object() {
            Some(parts) if parts.is_empty() => Ownership::Field,
            _ if new[key].is_array() => Ownership::List,
            _ => ownership(below, &old[key], &new[key]),
        })
    };
    parts.filter_map(of_field).max().unwrap_or(Ownership::None)
}
