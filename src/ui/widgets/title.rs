//! The rule with a title above each pane.

use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Margin, Rect},
    text::{Line, Span},
};

use super::cells;
use crate::ui::pane::View;

#[derive(Default)]
pub struct Title {
    pub name: String,
    pub detail: String,
    /// At the right-hand end.
    pub status: String,
    pub is_focused: bool,
}

/// Draws `─ Name detail ───── status ─`, and returns the area below it.
pub fn draw(buffer: &mut Buffer, area: Rect, view: View<'_>, title: &Title) -> Rect {
    let theme = view.theme;
    let [top, below] = split(area);
    cells::paint(buffer, top, [Line::styled("─".repeat(top.width.into()), theme.border)]);
    let spaced = |text: &str| if text.is_empty() { String::new() } else { format!("{text} ") };
    let left = vec![
        Span::styled("─ ", theme.border),
        Span::styled(spaced(&title.name), if title.is_focused { theme.focus } else { theme.strong }),
        Span::raw(spaced(&title.detail)),
    ];
    let right = if title.status.is_empty() {
        Vec::new()
    } else {
        vec![Span::styled(format!(" {} ", title.status), theme.dim), Span::styled("─", theme.border)]
    };
    cells::paint_ends(buffer, top, Line::from(left), Line::from(right));
    below
}

/// Draws a title with the text of the selected row wrapped below it.
pub fn draw_with_text<'a>(
    buffer: &mut Buffer,
    area: Rect,
    view: View<'_>,
    title: &Title,
    text: impl IntoIterator<Item = Line<'a>>,
) {
    let area = draw(buffer, area, view, title).inner(Margin::new(1, 0));
    let rows = text.into_iter().flat_map(|line| cells::wrap(&line, area.width.into(), 0, area.height.into()));
    cells::paint(buffer, area, rows);
}

/// The row of the title, and the area below it.
pub fn split(area: Rect) -> [Rect; 2] {
    Layout::vertical([Constraint::Length(1), Constraint::Fill(1)]).areas(area)
}
