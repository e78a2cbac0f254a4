//! The menu of things to copy. Each can be saved instead, since no terminal confirms a copy.

use ratatui::{
    buffer::Buffer,
    layout::Rect,
    text::{Line, Span},
};

use crate::{
    text::counted,
    ui::{
        input::{Action, KeyContext},
        pane::{CopyItem, View},
        widgets::{Title, cells, labels, scroll, title},
    },
};

pub struct CopyMenu {
    /// Never empty.
    items: Vec<CopyItem>,
    index: usize,
}

impl CopyMenu {
    pub fn new(items: Vec<CopyItem>) -> Self {
        Self { items, index: 0 }
    }

    pub fn handle(&mut self, action: Action) {
        self.index = scroll::step(action, self.index, self.items.len(), self.items.len()).unwrap_or(self.index);
    }

    pub fn into_chosen(mut self) -> CopyItem {
        self.items.swap_remove(self.index)
    }

    pub fn height(&self) -> u16 {
        cells::length(self.items.len() + 2)
    }

    pub fn draw(&self, buffer: &mut Buffer, area: Rect, view: View<'_>) {
        let theme = view.theme;
        let area =
            title::draw(buffer, area, view, &Title { name: "Copy".into(), is_focused: true, ..Title::default() });
        let rows = self.items.iter().enumerate().map(|(index, item)| {
            let lines = item.text.lines().count();
            let size = if lines > 1 { format!("{}: ", counted(lines, "line")) } else { String::new() };
            Line::from(vec![
                labels::marker(view, index == self.index),
                Span::styled(
                    cells::fit(item.label.trim_start_matches("the "), 18),
                    if index == self.index { theme.selection } else { theme.text },
                ),
                Span::styled(format!(" {size}{}", item.text.lines().next().unwrap_or_default()), theme.dim),
            ])
        });
        let keys = [(Action::Open, "copy"), (Action::Save, "save to a file"), (Action::Back, "cancel")];
        let hints = keys
            .into_iter()
            .filter_map(|(action, word)| Some(labels::hint(view, &view.keymap.key(KeyContext::Page, action)?, word)));
        cells::paint(buffer, area, rows.chain([hints.flatten().collect()]));
    }
}
