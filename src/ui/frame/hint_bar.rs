//! The bottom row, with the keys of the current pane.

use ratatui::{
    buffer::Buffer,
    layout::Rect,
    text::{Line, Span},
};

use crate::ui::{
    input::{Action, KeyContext},
    pane::View,
    widgets::{cells, labels},
};

/// As many whole hints as fit, and help always.
pub fn draw(buffer: &mut Buffer, area: Rect, view: View<'_>, context: KeyContext, actions: &[Action]) {
    let hint = |action: Action| {
        let word = if action == Action::Search && context == KeyContext::List { "filter" } else { action.hint() };
        Some(labels::hint(view, &view.keymap.key(context, action)?, word))
    };
    let help: Vec<_> = hint(Action::Help).into_iter().flatten().collect();
    let mut used: usize = help.iter().map(Span::width).sum();
    let fits = |pair: &[Span<'_>; 2]| {
        used += pair.iter().map(Span::width).sum::<usize>();
        used <= area.width.into()
    };
    let spans: Vec<_> = actions.iter().filter_map(|&action| hint(action)).take_while(fits).flatten().collect();
    cells::paint(buffer, area, [Line::from([spans, help].concat())]);
}
