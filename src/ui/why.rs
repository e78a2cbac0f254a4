//! The short explanation beside the pods.

use ratatui::{
    buffer::Buffer,
    layout::{Margin, Rect},
    style::Style,
    text::{Line, Span},
};

use super::{
    cells,
    chrome::{self, Title},
    containers,
    pane::View,
};
use crate::{
    model::{Pod, Role},
    triage::Finding,
};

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

pub fn draw(buffer: &mut Buffer, area: Rect, view: View<'_>, finding: Option<&Finding>, pod: Option<&Pod>) {
    let theme = view.theme;
    let name = if finding.is_none() && pod.is_some() { "Containers" } else { "Why" };
    let area =
        chrome::rule(buffer, area, view, &Title { name: name.into(), ..Title::default() }).inner(Margin::new(1, 0));
    let (width, height) = (usize::from(area.width), usize::from(area.height));
    let labelled = |label: &str, text, style, limit| labelled(view, label, text, style, width, limit);

    let mut rows = Vec::new();
    if let Some(finding) = finding {
        let next = finding
            .next
            .first()
            .map(|command| labelled("Next", command.clone(), theme.text, (height / 3).max(2)))
            .unwrap_or_default();
        rows = cells::wrap(&Line::raw(&finding.explanation), width, 0, height.saturating_sub(next.len()));
        let remedy = finding
            .remedy
            .iter()
            .flat_map(|remedy| labelled("Remedy", remedy.clone(), theme.text, 3))
            .collect::<Vec<_>>();
        rows.extend(next);
        if rows.len() + remedy.len() <= height {
            rows.extend(remedy);
        }
    }
    // With a finding, only the containers that are not plainly running add anything.
    for container in pod
        .iter()
        .flat_map(|pod| &pod.containers)
        .filter(|container| finding.is_none() || container.role == Role::Init && !container.ready)
    {
        let (state, style) = containers::state(view, container);
        let role = if container.role == Role::Regular { String::new() } else { format!("{} ", container.role.word()) };
        rows.extend(labelled(&format!("{role}{}", container.name), state, style, 2));
    }
    cells::paint(buffer, area, rows);
}
