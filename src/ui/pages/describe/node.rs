//! What the description of a node has beyond that of any object: its taints, its pods and what they take.

use std::cmp::Reverse;

use ratatui::text::Span;
use serde_json::Value;

use super::values::{LABEL_WIDTH, fields, list, one_line, write_gauge};
use crate::{
    kinds::wire::items,
    model::{
        Lead, ObjectRef, Pod,
        api::{ContainerSpec, quantity},
    },
    store::ClusterState,
    text::counted,
    ui::{
        pages::content::PageWriter,
        pane::View,
        widgets::{Gauge, Measure, cells},
    },
};

const NAME_WIDTH: usize = 40;

pub fn write_summary(page: &mut PageWriter<'_>, View { theme, .. }: View<'_>, node: &Value) {
    let software = &node["status"]["nodeInfo"];
    let labels = node["metadata"]["labels"].as_object().into_iter().flatten();
    let roles: Value = labels.filter_map(|(key, _)| key.strip_prefix("node-role.kubernetes.io/")).collect();
    fields(
        page,
        theme.text,
        &[("Roles", &roles), ("Kubelet", &software["kubeletVersion"]), ("System", &software["osImage"])],
    );
    if node["spec"]["unschedulable"] == true {
        page.field("Scheduling", LABEL_WIDTH, "cordoned", theme.warning);
    }
    let taint = |taint: &Value| {
        let value = if taint["value"].is_null() { String::new() } else { format!("={}", one_line(&taint["value"])) };
        format!("{}{value}:{}", one_line(&taint["key"]), one_line(&taint["effect"]))
    };
    let taints: Vec<_> = items(&node["spec"]["taints"]).map(taint).collect();
    if taints.is_empty() {
        page.field("Taints", LABEL_WIDTH, "none", theme.text);
    }
    list(page, theme.warning, "Taints", taints.into_iter());
}

pub fn write_load(page: &mut PageWriter<'_>, view: View<'_>, cluster: &ClusterState, id: &ObjectRef, status: &Value) {
    let theme = view.theme;
    let store = view.session.store();
    let has_ended = |pod: &Pod| pod.has_succeeded() || pod.has_failed();
    let mut pods: Vec<&Pod> = cluster.pods_on(id).map(AsRef::as_ref).filter(|pod| !has_ended(pod)).collect();
    pods.sort_by_key(|pod| (Reverse(view.session.severity(&pod.id)), pod.is_well(), &pod.id));

    page.heading("Allocated");
    // An archive has the pods of some namespaces only.
    if !cluster.coverage.has_read(&Lead::pods_on(&id.name)) || cluster.coverage.connection.is_archive() {
        page.text("Of the pods that were read. The node may have more.", theme.dim);
    }
    let allocatable = |name: &str| quantity(status["allocatable"][name].as_str()?).filter(|amount| *amount > 0.0);
    for measure in Measure::BOTH {
        let whole = allocatable(measure.name());
        let share = |of: Amount| {
            let sum: f64 = pods.iter().map(|pod| total(pod, measure, of)).fold(0.0, |sum, own| sum + own);
            let percent = whole.map(|whole| format!(" ({:.0}%)", 100.0 * sum / whole)).unwrap_or_default();
            format!("{}{percent}", measure.text(sum))
        };
        let of_whole = whole.map(|whole| format!(", of {}", measure.text(whole))).unwrap_or_default();
        let text =
            format!("requests {}, limits {}{of_whole}", share(ContainerSpec::request), share(ContainerSpec::limit));
        page.field(measure.name(), LABEL_WIDTH, text, theme.text);
    }
    let room = allocatable("pods").map(|most| format!(" of {most}")).unwrap_or_default();
    page.field("pods", LABEL_WIDTH, format!("{}{room}", pods.len()), theme.text);
    if let Some(history) = cluster.nodes.get(&id.name) {
        for gauge in Measure::BOTH.into_iter().filter_map(|measure| Gauge::of_node(store, &history.node, measure)) {
            write_gauge(page, view, &gauge);
        }
    }

    page.heading(format!("{}, with their requests", counted(pods.len(), "pod")));
    for pod in pods {
        let [cpu, memory] = Measure::BOTH.map(|measure| measure.text(total(pod, measure, ContainerSpec::request)));
        let badge = view.session.severity(&pod.id).map_or(Span::raw(" "), |severity| theme.badge(severity));
        let name = format!("{}/{}", cells::abbreviate(&pod.id.namespace, NAME_WIDTH / 3), pod.id.name);
        let text = format!(" {} {cpu:>6} {memory:>7}  ", cells::fit_name(&name, NAME_WIDTH));
        let state = Span::styled(pod.columns.status.clone(), if pod.is_well() { theme.dim } else { theme.warning });
        page.line(vec![badge, Span::raw(text), state], 4);
    }
}

/// A container's request or its limit.
type Amount = fn(&ContainerSpec, &str) -> Option<f64>;

fn total(pod: &Pod, measure: Measure, amount: Amount) -> f64 {
    pod.spec().map_or(0.0, |spec| spec.total(|container| amount(container, measure.name())))
}
