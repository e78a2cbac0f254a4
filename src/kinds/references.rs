//! Finds the objects that a custom resource names in its spec, by the shapes that such references commonly have.

use heck::ToUpperCamelCase;
use serde_json::Value;

use super::wire::word;
use crate::model::{Kind, ObjectRef, Reference, Relation};

const DEPTH_LIMIT: usize = 5;
const REFERENCE_LIMIT: usize = 16;

pub fn in_spec(object: &ObjectRef, spec: &Value) -> Vec<Reference> {
    let written = [&spec["secretName"], &spec["target"]["name"], &spec["writeConnectionSecretToRef"]["name"]];
    let secret = |name: &str| Reference {
        relation: Relation::Writes,
        target: object.neighbour(Kind::SECRET, &object.namespace, name),
    };
    let mut references: Vec<_> = written.into_iter().filter_map(word).map(|name| secret(&name)).collect();
    // These two name their Secret after themselves unless they are told otherwise.
    if references.is_empty() && (spec["encryptedData"].is_object() || spec["secretStoreRef"].is_object()) {
        references.push(secret(&object.name));
    }
    search(object, spec, 0, &mut references);
    references
}

fn search(object: &ObjectRef, part: &Value, depth: usize, found: &mut Vec<Reference>) {
    for (field, value) in part.as_object().into_iter().flatten() {
        for item in value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice) {
            match target(object, field, item) {
                _ if found.len() >= REFERENCE_LIMIT => return,
                Some(target) => found.push(Reference { relation: Relation::Uses, target }),
                None if depth < DEPTH_LIMIT => search(object, item, depth + 1, found),
                None => {}
            }
        }
    }
}

/// `{kind, name}`, or `{name}` in a field that tells the kind, such as `issuerRef`.
fn target(object: &ObjectRef, field: &str, value: &Value) -> Option<ObjectRef> {
    let name = word(&value["name"])?;
    let kind = match word(&value["kind"]) {
        Some(kind) => {
            let of_version = || word(&value["apiVersion"]).map(|version| Kind::group_of(&version).into());
            let group = word(&value["group"]).or_else(|| word(&value["apiGroup"])).or_else(of_version);
            Kind::new(&group.unwrap_or_default(), &kind)
        }
        None if field == "dependsOn" => object.kind.clone(),
        None if field == "backendRefs" => Kind::SERVICE,
        None => Kind::new("", &field.strip_suffix("Ref")?.to_upper_camel_case()),
    };
    let namespace = word(&value["namespace"]).unwrap_or_else(|| object.namespace.clone());
    Some(object.neighbour(kind, &namespace, &name))
}
