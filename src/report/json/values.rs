//! What several parts of the JSON have. An unknown value is null.

use serde::Serialize;

use crate::{
    kinds,
    model::{ObjectRef, Time},
    time,
};

#[derive(Serialize)]
pub struct Object<'a> {
    cluster: Option<&'a str>,
    kind: &'a str,
    namespace: Option<&'a str>,
    name: &'a str,
}

impl<'a> Object<'a> {
    pub fn of(object: &'a ObjectRef) -> Self {
        Self {
            cluster: non_empty(&object.cluster),
            kind: kinds::unambiguous_name(&object.kind),
            namespace: non_empty(&object.namespace),
            name: &object.name,
        }
    }
}

pub fn non_empty(text: &str) -> Option<&str> {
    if text.is_empty() { None } else { Some(text) }
}

pub fn stamp(time: Option<Time>) -> Option<String> {
    time.filter(time::is_dated).map(time::rfc3339)
}
