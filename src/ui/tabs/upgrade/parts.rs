//! A bar for each part of an upgrade, such as the control plane and each pool of workers.

use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Rect},
    text::{Line, Span},
};
use unicode_width::UnicodeWidthStr;

use crate::{
    diagnosis::Part,
    ui::{pane::View, widgets::cells},
};

const NAME_LIMIT: usize = 24;

/// Takes at most a third of the area, and returns the rest.
pub fn draw(buffer: &mut Buffer, area: Rect, view: View<'_>, parts: &[Part]) -> Rect {
    let theme = view.theme;
    let mut shown: Vec<_> = parts.iter().collect();
    // Where there is no room for all, those that are done go first.
    while shown.len() > usize::from(area.height / 3) {
        shown.remove(shown.iter().position(|part| part.done == part.total).unwrap_or(shown.len() - 1));
    }
    let name_width = shown.iter().map(|part| part.name.width()).max().unwrap_or(0).min(NAME_LIMIT);
    let count_width = shown.iter().map(|part| part.count().len()).max().unwrap_or(0);
    let length = (usize::from(area.width) / 8).min(24);
    let line = |part: &&Part| {
        let done = (length * part.done).checked_div(part.total).unwrap_or(0).min(length);
        let style = if part.done == part.total { theme.good } else { theme.accent };
        Line::from(vec![
            Span::raw(format!("  {} ", cells::fit(&part.name, name_width))),
            Span::styled("━".repeat(done), style),
            Span::styled("─".repeat(length - done), theme.border),
            Span::raw(format!(" {:>count_width$}  ", part.count())),
            Span::styled(part.remarks(), theme.dim),
        ])
    };
    let [bars, rest] =
        Layout::vertical([Constraint::Length(cells::length(shown.len())), Constraint::Fill(1)]).areas(area);
    cells::paint(buffer, bars, shown.iter().map(line));
    rest
}
