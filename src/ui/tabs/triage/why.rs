//! The short explanation beside the pods.

use ratatui::{
    buffer::Buffer,
    layout::{Margin, Rect},
    text::Line,
};

use crate::{
    diagnosis::Finding,
    model::{Pod, Role},
    ui::{
        pane::View,
        widgets::{Title, cells, labels, title},
    },
};

pub fn draw(buffer: &mut Buffer, area: Rect, view: View<'_>, finding: Option<&Finding>, pod: Option<&Pod>) {
    let theme = view.theme;
    let name = if finding.is_none() && pod.is_some() { "Containers" } else { "Why" };
    let area =
        title::draw(buffer, area, view, &Title { name: name.into(), ..Title::default() }).inner(Margin::new(1, 0));
    let width = usize::from(area.width);
    let height = usize::from(area.height);
    let labelled = |label: &str, text, style, limit| labels::labelled(view, label, text, style, width, limit);

    let mut rows = Vec::new();
    if let Some(finding) = finding {
        let next = finding
            .next
            .first()
            .map(|command| labelled("Next", command.clone(), theme.text, (height / 3).max(2)))
            .unwrap_or_default();
        rows = cells::wrap(&Line::raw(&finding.explanation), width, 0, height.saturating_sub(next.len()));
        let remedy = finding.remedy.clone().map(|remedy| labelled("Remedy", remedy, theme.text, 3)).unwrap_or_default();
        rows.extend(next);
        if rows.len() + remedy.len() <= height {
            rows.extend(remedy);
        }
    }
    for container in pod.iter().flat_map(|pod| &pod.containers) {
        // Beside a finding, only an unfinished init container adds anything.
        let is_unfinished_init = container.role == Role::Init && !container.ready;
        if finding.is_some() && !is_unfinished_init {
            continue;
        }
        let (state, style) = labels::container_state(view, container);
        let role = if container.role == Role::Regular { String::new() } else { format!("{} ", container.role.word()) };
        rows.extend(labelled(&format!("{role}{}", container.name), state, style, 2));
    }
    cells::paint(buffer, area, rows);
}
