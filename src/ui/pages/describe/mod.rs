//! An object laid out for reading, with its events.

mod node;
mod pod;
mod values;

use heck::ToTitleCase;
use serde_json::Value;

use self::values::{LABEL_WIDTH, fields, list, one_line};
use super::{content::PageWriter, yaml};
use crate::{
    kinds::wire::items,
    model::{Kind, ObjectRef},
    text,
    ui::{pane::View, widgets::labels},
};

/// What has a section of its own, or is too long to be of use here.
const LEFT_OUT: [&str; 6] = ["apiVersion", "kind", "metadata", "template", "conditions", "images"];

pub fn write(page: &mut PageWriter<'_>, view: View<'_>, id: &ObjectRef, object: &Value) {
    let theme = view.theme;
    let metadata = &object["metadata"];
    let spec = &object["spec"];
    let status = &object["status"];
    page.heading(id.kind.to_string());
    fields(
        page,
        theme.text,
        &[
            ("Name", &metadata["name"]),
            ("Namespace", &metadata["namespace"]),
            ("Created", &metadata["creationTimestamp"]),
            ("Deletion due", &metadata["deletionTimestamp"]),
        ],
    );
    let store = view.session.store();
    let cluster = store.cluster(&id.cluster);
    if let Some(cluster) = cluster.filter(|_| id.kind == Kind::NODE) {
        // A node's many labels would push what matters off the screen.
        node::write_summary(page, view, object);
        write_conditions(page, view, status);
        node::write_load(page, view, cluster, id, status);
        page.heading("Metadata");
        write_metadata(page, view, metadata);
    } else {
        write_metadata(page, view, metadata);
        match cluster.and_then(|cluster| cluster.pod_named(id)) {
            Some(pod) => pod::write(page, view, pod, spec, status),
            None => write_sections(page, view, object),
        }
        write_conditions(page, view, status);
    }
    write_events(page, view, id);
}

fn write_metadata(page: &mut PageWriter<'_>, View { theme, .. }: View<'_>, metadata: &Value) {
    list(
        page,
        theme.text,
        "Controlled by",
        items(&metadata["ownerReferences"])
            .map(|owner| format!("{}/{}", one_line(&owner["kind"]), one_line(&owner["name"]))),
    );
    for (label, key) in [("Labels", "labels"), ("Annotations", "annotations")] {
        list(
            page,
            theme.text,
            label,
            metadata[key]
                .as_object()
                .into_iter()
                .flatten()
                .map(|(key, value)| text::shorten(&format!("{}={}", text::clean(key), one_line(value)), 200)),
        );
    }
    list(page, theme.text, "Finalizers", items(&metadata["finalizers"]).map(one_line));
}

/// The spec and the status, or whatever the kind has in their place, such as a ConfigMap's data.
fn write_sections(page: &mut PageWriter<'_>, view: View<'_>, object: &Value) {
    let is_shown = |key: &String| !LEFT_OUT.contains(&key.as_str());
    for (key, value) in object.as_object().into_iter().flatten().filter(|(key, _)| is_shown(key)) {
        let mut value = value.clone();
        if let Value::Object(entries) = &mut value {
            entries.retain(|inner, _| is_shown(inner) || !["spec", "status"].contains(&key.as_str()));
        }
        if value.as_object().is_none_or(|entries| !entries.is_empty()) {
            page.heading(text::clean(key).to_title_case());
            yaml::write(page, view, &value, 2);
        }
    }
}

fn write_conditions(page: &mut PageWriter<'_>, View { theme, .. }: View<'_>, status: &Value) {
    if items(&status["conditions"]).next().is_some() {
        page.heading("Conditions");
    }
    for condition in items(&status["conditions"]) {
        // A CSV's conditions are a history of phases, and have no type.
        let [kind, state] =
            if condition["type"].is_null() { ["phase", "lastTransitionTime"] } else { ["type", "status"] };
        let detail = [state, "reason", "message"].map(|key| one_line(&condition[key])).join("  ");
        page.field(&one_line(&condition[kind]), 26, detail.trim_end(), theme.text);
    }
}

fn write_events(page: &mut PageWriter<'_>, view: View<'_>, id: &ObjectRef) {
    let theme = view.theme;
    page.heading("Events");
    let events = view.session.store().events_about(id);
    if events.is_empty() {
        page.text("None were seen.", theme.dim);
    }
    for event in events {
        let label = format!(
            "{:>4} ago {:>4}×",
            labels::age(event.last_seen, view.session.store().now_on(&id.cluster)),
            event.count
        );
        page.field(
            &label,
            LABEL_WIDTH,
            format!("{}: {}", event.reason, event.message),
            if event.warning { theme.warning } else { theme.text },
        );
    }
}
