//! One line of text entry, with a history for each kind of prompt.

use std::collections::HashMap;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Rect},
    style::Style,
    text::Line,
    widgets::Widget,
};
use ratatui_textarea::TextArea;

use super::edit::EditEvent;
use crate::{
    text,
    ui::{
        input::command,
        pane::{PromptKind, View},
        widgets::cells,
    },
};

const HISTORY_LIMIT: usize = 100;

#[derive(Default)]
pub struct PromptHistory(HashMap<PromptKind, Vec<String>>);

impl PromptHistory {
    pub fn remember(&mut self, kind: PromptKind, text: &str) {
        let entries = self.0.entry(kind).or_default();
        entries.retain(|entry| entry != text);
        if !text.is_empty() {
            entries.push(text.to_owned());
        }
        entries.drain(..entries.len().saturating_sub(HISTORY_LIMIT));
    }
}

pub struct Prompt {
    pub kind: PromptKind,
    pub error: Option<String>,
    /// For a file name that the copy menu asks for, the text to save. Otherwise the pane supplies it.
    pub content: Option<String>,
    field: TextArea<'static>,
    /// How far back in the history the text is from. Zero is what was being typed.
    steps_back: usize,
    draft: String,
}

impl Prompt {
    pub fn new(kind: PromptKind, text: &str) -> Self {
        let mut field = TextArea::default();
        field.set_cursor_line_style(Style::new());
        field.insert_str(text);
        Self { kind, error: None, content: None, field, steps_back: 0, draft: String::new() }
    }

    pub fn text(&self) -> String {
        self.field.lines().concat()
    }

    pub fn set_text(&mut self, text: &str) {
        self.field.clear();
        self.field.insert_str(text);
    }

    pub fn paste(&mut self, pasted: &str) {
        self.field.insert_str(text::clean(pasted.trim_end_matches(['\r', '\n'])));
    }

    pub fn press(&mut self, key: KeyEvent, history: &PromptHistory) -> EditEvent {
        self.error = None;
        match (key.code, key.modifiers.contains(KeyModifiers::CONTROL)) {
            // The text area would take these three for a line break.
            (KeyCode::Enter, _) | (KeyCode::Char('m' | 'j'), true) => return EditEvent::Submitted,
            (KeyCode::Esc, _) | (KeyCode::Char('c'), true) => return EditEvent::Cancelled,
            (KeyCode::Tab, _) => return EditEvent::Complete,
            (KeyCode::Up, _) => self.show_earlier(self.steps_back + 1, history),
            (KeyCode::Down, _) => self.show_earlier(self.steps_back.saturating_sub(1), history),
            // As in a shell. The text area would undo.
            (KeyCode::Char('u'), true) => {
                self.field.delete_line_by_head();
            }
            _ => {
                self.field.input(key);
            }
        }
        EditEvent::Edited
    }

    fn show_earlier(&mut self, back: usize, history: &PromptHistory) {
        if self.steps_back == 0 {
            self.draft = self.text();
        }
        let entries = history.0.get(&self.kind).into_iter().flatten().rev();
        if let Some(text) = std::iter::once(&self.draft).chain(entries).nth(back).cloned() {
            self.steps_back = back;
            self.set_text(&text);
        }
    }

    pub fn draw(&self, buffer: &mut Buffer, area: Rect, view: View<'_>) {
        let label = match self.kind {
            PromptKind::Command => " :",
            PromptKind::Filter => " filter /",
            PromptKind::Search => " search /",
            PromptKind::SearchAll => " search every log /",
            PromptKind::Include => " include /",
            PromptKind::Exclude => " exclude /",
            PromptKind::FileName => " save as ",
            PromptKind::Mark => " mark (now, 10m, 14:05; empty for the upgrade's start) ",
        };
        let text = self.text();
        let aside = match &self.error {
            Some(error) => Line::styled(format!("{error} "), view.theme.error),
            None if self.kind == PromptKind::Command => {
                let room = usize::from(area.width).saturating_sub(text.len().max(16) + 6);
                let candidates = command::candidates(&text, view.keymap, view.choices, view.session);
                Line::styled(cells::fit(&candidates.join("  "), room).trim_end().to_owned() + " ", view.theme.dim)
            }
            None => Line::default(),
        };
        let widths = [
            Constraint::Length(cells::length(label.len())),
            Constraint::Min(16),
            Constraint::Length(cells::length(aside.width())),
        ];
        let [label_area, field, aside_area] = Layout::horizontal(widths).areas(area);
        cells::paint(buffer, label_area, [Line::styled(label, view.theme.accent)]);
        self.field.render(field, buffer);
        cells::paint(buffer, aside_area, [aside]);
    }
}
