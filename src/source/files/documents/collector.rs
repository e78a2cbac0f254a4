//! Unwraps lists and watch events into single objects, and gives each its type.

use serde_json::Value;

use super::object::Object;

/// etcd holds no object above a tenth of this.
pub const OBJECT_LIMIT: usize = 16 << 20;
pub const TOO_LARGE: &str = "an object in it is larger than the limit of 16 MiB";

/// An API version and a kind.
pub type ObjectType = (&'static str, &'static str);

pub struct Collector<'a> {
    default_type: Option<ObjectType>,
    on_object: &'a mut dyn FnMut(Object),
    /// Items that wait for their list's kind, which comes after them in YAML.
    untyped: Vec<Value>,
}

impl<'a> Collector<'a> {
    pub fn new(default_type: Option<ObjectType>, on_object: &'a mut dyn FnMut(Object)) -> Self {
        Self { default_type, on_object, untyped: Vec::new() }
    }

    /// The same, from text that is known to be JSON.
    pub fn add_json(&mut self, json: String) {
        match Object::from_json(json) {
            Ok(object) => (self.on_object)(object),
            Err(json) => self.add(serde_json::from_str(&json).unwrap_or_default()),
        }
    }

    pub fn add(&mut self, mut value: Value) {
        if let Value::Array(items) = value {
            for item in items {
                self.add(item);
            }
            return;
        }
        let Some(fields) = value.as_object_mut() else { return };
        // With --output-watch-events, each object is wrapped in an event.
        if fields.contains_key("type")
            && let Some(object) = fields.shift_remove("object")
        {
            return self.add(object);
        }
        let item_kind =
            fields.get("kind").and_then(Value::as_str).and_then(|kind| kind.strip_suffix("List")).map(str::to_owned);
        match (fields.shift_remove("items"), item_kind, self.default_type) {
            (None, None, _) if fields.contains_key("kind") => (self.on_object)(Object::from(&value)),
            (None, None, Some((version, kind))) => (self.on_object)(with_type(value, version, kind)),
            (None, None, None) => self.untyped.push(value),
            (items, kind, _) => {
                self.add(items.unwrap_or_default());
                let version = value["apiVersion"].as_str().unwrap_or("v1");
                for item in std::mem::take(&mut self.untyped) {
                    (self.on_object)(with_type(item, version, kind.as_deref().unwrap_or_default()));
                }
            }
        }
    }
}

fn with_type(mut object: Value, version: &str, kind: &str) -> Object {
    object["apiVersion"] = version.into();
    object["kind"] = kind.into();
    Object::from(&object)
}
