//! An object laid out for reading, with its events.

use ratatui::style::Style;
use serde_json::Value;

use super::{content::PageWriter, yaml};
use crate::{
    model::{ObjectRef, Pod, Role},
    text,
    ui::{pane::View, widgets::labels},
};

const LABEL_WIDTH: usize = 16;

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

    match view.session.store().pod(id) {
        Some(pod) => write_pod(page, view, pod, spec, status),
        None => {
            for (heading, section, omitted) in [("Spec", spec, "template"), ("Status", status, "conditions")] {
                let mut section = section.as_object().cloned().unwrap_or_default();
                section.retain(|key, _| key != omitted && key != "images");
                if !section.is_empty() {
                    page.heading(heading);
                    yaml::write(page, view, &section.into(), 2);
                }
            }
        }
    }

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

fn write_pod(page: &mut PageWriter<'_>, view: View<'_>, pod: &Pod, spec: &Value, status: &Value) {
    let theme = view.theme;
    page.field(
        "Status",
        LABEL_WIDTH,
        format!("{}, {} ready", pod.columns.status, pod.columns.ready_text()),
        theme.text,
    );
    fields(
        page,
        theme.text,
        &[
            ("Message", &status["message"]),
            ("Node", &spec["nodeName"]),
            ("IP", &status["podIP"]),
            ("Service account", &spec["serviceAccountName"]),
            ("QoS class", &status["qosClass"]),
            ("Priority class", &spec["priorityClassName"]),
            ("Node selector", &spec["nodeSelector"]),
        ],
    );
    list(page, theme.text, "Tolerations", items(&spec["tolerations"]).map(one_line));

    for container in &pod.containers {
        let group = match container.role {
            Role::Init | Role::Sidecar => "initContainers",
            Role::Regular => "containers",
            Role::Ephemeral => "ephemeralContainers",
        };
        let container_spec = items(&spec[group]).find(|item| item["name"] == *container.name).unwrap_or(&Value::Null);
        page.heading(format!("Container {} ({})", container.name, container.role.word()));
        let (state, style) = labels::container_state(view, container);
        page.field("State", LABEL_WIDTH, state, style);
        list(
            page,
            theme.text,
            "Last state",
            container.last.iter().map(|last| labels::termination(last, view.session.store().now())),
        );
        page.field("Restarts", LABEL_WIDTH, container.restarts.to_string(), theme.text);
        fields(
            page,
            theme.text,
            &[
                ("Image", &container_spec["image"]),
                ("Command", &container_spec["command"]),
                ("Args", &container_spec["args"]),
                ("Requests", &container_spec["resources"]["requests"]),
                ("Limits", &container_spec["resources"]["limits"]),
                ("Liveness", &container_spec["livenessProbe"]),
                ("Readiness", &container_spec["readinessProbe"]),
                ("Startup", &container_spec["startupProbe"]),
            ],
        );
        list(page, theme.text, "Ports", items(&container_spec["ports"]).map(one_line));
        let variable = |variable: &Value| match variable.get("valueFrom") {
            Some(source) => format!("{} from {}", one_line(&variable["name"]), one_line(source)),
            None => format!("{}={}", one_line(&variable["name"]), one_line(&variable["value"])),
        };
        list(
            page,
            theme.text,
            "Environment",
            items(&container_spec["envFrom"]).map(one_line).chain(items(&container_spec["env"]).map(variable)),
        );
        list(
            page,
            theme.text,
            "Mounts",
            items(&container_spec["volumeMounts"])
                .map(|mount| format!("{} from {}", one_line(&mount["mountPath"]), one_line(&mount["name"]))),
        );
    }

    if items(&spec["volumes"]).next().is_some() {
        page.heading("Volumes");
    }
    for volume in items(&spec["volumes"]) {
        let mut source = volume.as_object().cloned().unwrap_or_default();
        let name = source.shift_remove("name").unwrap_or_default();
        page.field(&one_line(&name), LABEL_WIDTH, text::shorten(&one_line(&source.into()), 200), theme.text);
    }
}

fn fields(page: &mut PageWriter<'_>, style: Style, fields: &[(&str, &Value)]) {
    for (label, value) in fields.iter().filter(|(_, value)| !value.is_null()) {
        page.field(label, LABEL_WIDTH, one_line(value), style);
    }
}

fn list(page: &mut PageWriter<'_>, style: Style, label: &str, entries: impl Iterator<Item = String>) {
    for (index, entry) in entries.enumerate() {
        page.field(if index == 0 { label } else { "" }, LABEL_WIDTH, entry, style);
    }
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// Any value on one line: `httpGet=(path=/healthz port=80) periodSeconds=10`.
fn one_line(value: &Value) -> String {
    let nested = |value: &Value| if value.is_object() { format!("({})", one_line(value)) } else { one_line(value) };
    match value {
        Value::Null => String::new(),
        Value::String(text) => text::clean(text).into_owned(),
        Value::Array(items) => items.iter().map(nested).collect::<Vec<_>>().join(" "),
        Value::Object(entries) => entries
            .iter()
            .map(|(key, value)| format!("{}={}", text::clean(key), nested(value)))
            .collect::<Vec<_>>()
            .join(" "),
        other => other.to_string(),
    }
}
