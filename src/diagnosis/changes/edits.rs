//! The writes that an object's `managedFields` tell of. They keep no earlier value.

use crate::{
    diagnosis::finding::ObjectChange,
    model::{Edit, Resource},
    text,
};

pub fn of(object: &Resource) -> Vec<ObjectChange> {
    // The revisions say more exactly how a template changed.
    let is_told = |field: &str| field == "status" || field == "metadata.finalizers" || field == "spec.template";
    let change = |edit: &Edit| {
        let fields: Vec<_> = edit.fields.iter().filter(|field| !is_told(field)).collect();
        let summary = match fields[..] {
            [] => return None,
            _ if edit.owns("spec.template") => return None,
            [field] => format!("set {field}"),
            _ => format!("set one or more of {}", text::listed(fields)),
        };
        Some(ObjectChange { object: object.id.by_name(), time: edit.time?, by: Some(edit.manager.clone()), summary })
    };
    object.later_edits().filter_map(change).collect()
}

pub fn creation(object: &Resource) -> Option<ObjectChange> {
    let time = object.created?;
    let by = object
        .edits
        .iter()
        .find(|edit| edit.time == Some(time) && !edit.owns("status"))
        .map(|edit| edit.manager.clone());
    Some(ObjectChange { object: object.id.by_name(), time, by, summary: "created".to_owned() })
}
