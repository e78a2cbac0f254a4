//! One object as JSON text, with the few fields that say what it is.

use serde::{Deserialize, de::IgnoredAny};
use serde_json::{Value, json};

pub struct Object {
    /// Its `apiVersion` and `kind`, and in `metadata` what identifies it.
    pub head: Value,
    pub has_status: bool,
    pub json: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Head {
    api_version: Option<String>,
    kind: String,
    metadata: Metadata,
    status: Option<IgnoredAny>,
    items: Option<IgnoredAny>,
    object: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata {
    name: Value,
    namespace: Value,
    uid: Value,
    resource_version: Value,
}

impl Object {
    /// Gives the text back unless it is plainly one object, and neither a list nor a watch event.
    pub fn from_json(json: String) -> Result<Self, String> {
        match serde_json::from_str(&json) {
            Ok(Head { api_version, kind, metadata, status, items: None, object: None }) if !kind.ends_with("List") => {
                Ok(Self {
                    head: head(&api_version.into(), &kind.into(), &metadata),
                    has_status: status.is_some(),
                    json,
                })
            }
            _ => Err(json),
        }
    }

    pub fn edit(&mut self, change: impl FnOnce(&mut Value)) {
        let mut value = self.to_value();
        change(&mut value);
        *self = Self::from(&value);
    }

    pub fn to_value(&self) -> Value {
        serde_json::from_str(&self.json).unwrap_or_default()
    }
}

impl From<&Value> for Object {
    fn from(value: &Value) -> Self {
        let metadata = Metadata::deserialize(&value["metadata"]).unwrap_or_default();
        let head = head(&value["apiVersion"], &value["kind"], &metadata);
        Self { head, has_status: value.get("status").is_some(), json: value.to_string() }
    }
}

fn head(api_version: &Value, kind: &Value, Metadata { name, namespace, uid, resource_version }: &Metadata) -> Value {
    let metadata = json!({"name": name, "namespace": namespace, "uid": uid, "resourceVersion": resource_version});
    json!({"apiVersion": api_version, "kind": kind, "metadata": metadata})
}
