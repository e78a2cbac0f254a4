//! What the description of a pod has beyond that of any object.

use serde_json::Value;

use super::values::{LABEL_WIDTH, fields, list, one_line, write_gauge};
use crate::{
    kinds::wire::items,
    model::{Pod, Role},
    text,
    ui::{
        pages::content::PageWriter,
        pane::View,
        widgets::{Gauge, labels},
    },
};

pub fn write(page: &mut PageWriter<'_>, view: View<'_>, pod: &Pod, spec: &Value, status: &Value) {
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
        for gauge in Gauge::all_of(view.session.store(), pod, container) {
            write_gauge(page, view, &gauge);
        }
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
