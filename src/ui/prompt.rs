//! One line of text entry, with a history for each question.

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

use super::{
    cells, command,
    pane::{Question, View},
};
use crate::text;

const HISTORY_LIMIT: usize = 100;

#[derive(Default)]
pub struct History(HashMap<Question, Vec<String>>);

impl History {
    pub fn remember(&mut self, question: Question, text: &str) {
        let entries = self.0.entry(question).or_default();
        entries.retain(|entry| entry != text);
        entries.extend((!text.is_empty()).then(|| text.to_owned()));
        entries.drain(..entries.len().saturating_sub(HISTORY_LIMIT));
    }
}

pub struct Prompt {
    pub question: Question,
    pub error: Option<String>,
    /// What is to be saved under the name that is asked for, if it is not the pane's.
    pub content: Option<String>,
    field: TextArea<'static>,
    /// How far back in the history the text is from. Zero is what was being typed.
    recalled: usize,
    draft: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Entry {
    Edited,
    Complete,
    Submitted,
    Cancelled,
}

impl Prompt {
    pub fn new(question: Question, text: &str) -> Self {
        let mut field = TextArea::default();
        field.set_cursor_line_style(Style::new());
        field.insert_str(text);
        Self { question, error: None, content: None, field, recalled: 0, draft: String::new() }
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

    pub fn press(&mut self, key: KeyEvent, history: &History) -> Entry {
        self.error = None;
        match (key.code, key.modifiers.contains(KeyModifiers::CONTROL)) {
            // The text area would take these three for a line break.
            (KeyCode::Enter, _) | (KeyCode::Char('m' | 'j'), true) => return Entry::Submitted,
            (KeyCode::Esc, _) | (KeyCode::Char('c'), true) => return Entry::Cancelled,
            (KeyCode::Tab, _) => return Entry::Complete,
            (KeyCode::Up, _) => self.recall(self.recalled + 1, history),
            (KeyCode::Down, _) => self.recall(self.recalled.saturating_sub(1), history),
            // As in a shell. The text area would undo.
            (KeyCode::Char('u'), true) => drop(self.field.delete_line_by_head()),
            _ => drop(self.field.input(key)),
        }
        Entry::Edited
    }

    fn recall(&mut self, back: usize, history: &History) {
        if self.recalled == 0 {
            self.draft = self.text();
        }
        let entries = history.0.get(&self.question).into_iter().flatten().rev();
        if let Some(text) = std::iter::once(&self.draft).chain(entries).nth(back).cloned() {
            self.recalled = back;
            self.set_text(&text);
        }
    }

    pub fn draw(&self, buffer: &mut Buffer, area: Rect, view: View<'_>) {
        let label = match self.question {
            Question::Command => " :",
            Question::Filter => " filter /",
            Question::Search => " search /",
            Question::Include => " include /",
            Question::Exclude => " exclude /",
            Question::FileName => " save as ",
            Question::Mark => " mark (now, 10m, 14:05; empty for the upgrade's start) ",
        };
        let text = self.text();
        let error = match &self.error {
            Some(error) => Line::styled(format!("{error} "), view.theme.error),
            None if self.question == Question::Command => {
                let room = usize::from(area.width).saturating_sub(text.len().max(16) + 6);
                Line::styled(
                    cells::fit(&command::candidates(&text, view).join("  "), room).trim_end().to_owned() + " ",
                    view.theme.dim,
                )
            }
            None => Line::default(),
        };
        let widths = [
            Constraint::Length(cells::length(label.len())),
            Constraint::Min(16),
            Constraint::Length(cells::length(error.width())),
        ];
        let [label_area, field, error_area] = Layout::horizontal(widths).areas(area);
        cells::paint(buffer, label_area, [Line::styled(label, view.theme.accent)]);
        self.field.render(field, buffer);
        cells::paint(buffer, error_area, [error]);
    }
}
