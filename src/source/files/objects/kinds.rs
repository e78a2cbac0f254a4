//! The kinds that are read from files. Secrets are not in the table, and so are never even decoded.

use serde_json::Value;

use crate::{
    kinds::{self, KindSpec},
    model::Kind,
    source::files::documents::ObjectType,
};

pub fn is_read(object: &Value) -> bool {
    spec_of(object).is_some()
}

pub fn spec_of(object: &Value) -> Option<&'static KindSpec> {
    let group = Kind::group_of(api_version(object));
    read_kinds().find(|spec| object["kind"] == spec.kind.name() && spec.kind.group() == group)
}

pub fn api_version(object: &Value) -> &str {
    object["apiVersion"].as_str().unwrap_or("v1")
}

/// The type that a resource name such as `pods` stands for. With no `group`, any group will do.
pub fn by_plural(group: Option<&str>, plural: &str) -> Option<ObjectType> {
    let spec =
        read_kinds().find(|spec| spec.plural == plural && group.is_none_or(|group| group == spec.kind.group()))?;
    Some((&spec.api_version, spec.kind.name()))
}

/// Namespaces are read only to choose a live cluster's scope.
fn read_kinds() -> impl Iterator<Item = &'static KindSpec> {
    kinds::all().iter().filter(|spec| spec.kind != Kind::NAMESPACE)
}
