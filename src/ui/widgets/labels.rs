//! Short pieces of text that several panes show alike.

use ratatui::{
    style::Style,
    text::{Line, Span},
};

use super::cells;
use crate::{
    diagnosis::Finding,
    kinds,
    model::{Container, ObjectRef, Role, State, Termination, Time},
    time,
    ui::pane::View,
};

/// The cell that shows which row is selected.
pub fn marker(view: View<'_>, is_selected: bool) -> Span<'static> {
    Span::styled(if is_selected { "▸" } else { " " }, view.theme.accent)
}

/// A key and what it does.
pub fn hint(view: View<'_>, key: &dyn std::fmt::Display, word: &str) -> [Span<'static>; 2] {
    [Span::styled(format!(" {key}"), view.theme.accent), Span::styled(format!(" {word} "), view.theme.dim)]
}

/// The width of a cluster's name in a column, or `None` if only one cluster is read.
pub fn cluster_width(view: View<'_>) -> Option<usize> {
    let coverage = view.session.store().coverage();
    if !coverage.has_several() {
        return None;
    }
    coverage.clusters().map(|(scope, _)| scope.cluster.len().clamp(10, 16)).max()
}

/// A cluster's name in its own colour. Any other text, such as `3 clusters`, is dim.
pub fn cluster(view: View<'_>, name: &str) -> Span<'static> {
    let is_cluster = view.session.store().coverage().scope(name).is_some();
    Span::styled(name.to_owned(), if is_cluster { view.theme.source(name) } else { view.theme.dim })
}

/// `svc/web`.
pub fn object(object: &ObjectRef) -> String {
    let name = kinds::short_name(&object.kind);
    let shorter =
        kinds::find(&object.kind).and_then(|spec| spec.short_names.first()).filter(|_| name.len() > "node".len());
    format!("{}/{}", shorter.unwrap_or(&name).to_lowercase(), object.name)
}

/// A finding's severity, or a tick once it is seen to have recovered.
pub fn finding_badge(view: View<'_>, finding: &Finding) -> Span<'static> {
    if finding.recovered_at.is_some() && !finding.severity.is_loud() {
        Span::styled("✓", view.theme.good)
    } else {
        view.theme.badge(finding.severity)
    }
}

/// A time in the future, from a node whose clock is ahead, has the age `0s`.
pub fn age(time: Option<Time>, now: Time) -> String {
    time.map_or_else(|| "?".to_owned(), |time| time::brief(now - time))
}

/// `Label: text`, wrapped to at most `limit` rows.
pub fn labelled(
    view: View<'_>,
    label: &str,
    text: String,
    style: Style,
    width: usize,
    limit: usize,
) -> Vec<Line<'static>> {
    cells::wrap(
        &Line::from(vec![Span::styled(format!("{label}: "), view.theme.accent), Span::styled(text, style)]),
        width,
        2,
        limit,
    )
}

/// A container's state in a few words, and the style for them.
pub fn container_state(view: View<'_>, container: &Container) -> (String, Style) {
    let theme = view.theme;
    let now = view.session.store().now();
    match &container.state {
        State::Unreported => ("no status yet".to_owned(), theme.dim),
        State::Waiting { reason, message } => {
            let style = if matches!(reason.as_str(), "PodInitializing" | "ContainerCreating") {
                theme.dim
            } else {
                theme.error
            };
            (format!("waiting: {reason}{}{message}", if message.is_empty() { "" } else { ", " }), style)
        }
        State::Running { started, .. } => {
            let is_expected = container.ready || matches!(container.role, Role::Init | Role::Ephemeral);
            let lasted = started.map(|started| format!(" for {}", time::brief(now - started))).unwrap_or_default();
            (
                format!("running{lasted}{}", if is_expected { "" } else { ", not ready" }),
                if is_expected { theme.good } else { theme.warning },
            )
        }
        State::Terminated(end) => {
            (format!("ended: {}", termination(end, now)), if end.is_failure() { theme.error } else { theme.dim })
        }
    }
}

/// `exit 137 after 2m (killed for lack of memory), OOMKilled, 5m ago`
pub fn termination(end: &Termination, now: Time) -> String {
    let parts = [
        format!("{} ({})", end.summary(), end.meaning()),
        end.reason.clone(),
        end.finished.map(|finished| format!("{} ago", time::brief(now - finished))).unwrap_or_default(),
        end.message.clone(),
    ];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(", ")
}
