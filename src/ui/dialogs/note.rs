//! Where a note is written.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Margin, Rect},
    style::Style,
    widgets::Widget,
};
use ratatui_textarea::TextArea;

use super::edit::EditEvent;
use crate::{
    model::Anchor,
    text,
    ui::{
        pane::View,
        widgets::{Title, cells, labels, title},
    },
};

pub const HEIGHT: u16 = 8;

pub struct NoteEditor {
    pub about: Anchor,
    field: TextArea<'static>,
}

impl NoteEditor {
    pub fn new(about: Anchor, draft: &str) -> Self {
        let mut field = TextArea::default();
        field.set_cursor_line_style(Style::new());
        field.insert_str(draft);
        Self { about, field }
    }

    pub fn text(&self) -> String {
        text::clean_lines(self.field.lines().join("\n").trim_end())
    }

    pub fn paste(&mut self, pasted: &str) {
        self.field.insert_str(text::clean_lines(pasted));
    }

    pub fn press(&mut self, key: KeyEvent) -> EditEvent {
        match (key.code, key.modifiers.contains(KeyModifiers::CONTROL)) {
            // GNU screen can take ctrl-s for flow control, so ctrl-d submits too.
            (KeyCode::Char('d' | 's'), true) => return EditEvent::Submitted,
            (KeyCode::Esc, _) | (KeyCode::Char('c'), true) => return EditEvent::Cancelled,
            // A terminal that does not bracket a paste sends its line breaks as ctrl-j.
            (KeyCode::Char('j'), true) => self.field.insert_newline(),
            _ => {
                self.field.input(key);
            }
        }
        EditEvent::Edited
    }

    pub fn draw(&self, buffer: &mut Buffer, area: Rect, view: View<'_>) {
        let detail = format!("on {}", if self.about.quote.is_empty() { "the incident" } else { &self.about.quote });
        let area = title::draw(
            buffer,
            area,
            view,
            &Title { name: "Note".into(), detail, is_focused: true, ..Title::default() },
        );
        let [field, hints] = Layout::vertical([Constraint::Fill(1), Constraint::Length(1)]).areas(area);
        self.field.render(field.inner(Margin::new(1, 0)), buffer);
        let keys = [("ctrl-d", "add it"), ("enter", "new line"), ("esc", "cancel")];
        cells::paint(
            buffer,
            hints,
            [keys.into_iter().flat_map(|(key, word)| labels::hint(view, &key, word)).collect()],
        );
    }
}
