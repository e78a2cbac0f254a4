//! What the lower pane says of the finding behind the selected row.

use ratatui::text::{Line, Span};

use crate::{
    diagnosis::Finding,
    ui::{
        pane::View,
        widgets::{cells, labels},
    },
};

pub fn of_finding(view: View<'_>, finding: &Finding, width: usize) -> Vec<Line<'static>> {
    let theme = view.theme;
    let title =
        Line::from(vec![theme.badge(finding.severity), Span::styled(format!(" {}", finding.title), theme.strong)]);
    [cells::wrap(&title, width, 2, 2), advice(view, finding, width)].concat()
}

pub fn advice(view: View<'_>, finding: &Finding, width: usize) -> Vec<Line<'static>> {
    let mut lines = Vec::new();
    if let Some(remedy) = &finding.remedy {
        lines.extend(labels::labelled(view, "Remedy", remedy.clone(), view.theme.text, width, 4));
    }
    if let Some(next) = finding.next.first() {
        lines.extend(labels::labelled(view, "Next", next.clone(), view.theme.text, width, 2));
    }
    lines
}
