//! The menu of things to copy. Each can be saved instead, since no terminal confirms a copy.

use ratatui::{
    buffer::Buffer,
    layout::Rect,
    text::{Line, Span},
};

use super::{
    action::{Action, Context},
    cells,
    chrome::{self, Title},
    cursor,
    pane::View,
};
use crate::text::counted;

pub struct Clip {
    /// As it reads in a sentence: `the stack`.
    pub label: &'static str,
    /// Of a file that it is saved to.
    pub ending: &'static str,
    pub text: String,
}

impl Clip {
    pub fn new(label: &'static str, ending: &'static str, text: String) -> Self {
        Self { label, ending, text }
    }
}

pub struct Menu {
    /// Never empty.
    clips: Vec<Clip>,
    index: usize,
}

impl Menu {
    pub fn new(clips: Vec<Clip>) -> Self {
        Self { clips, index: 0 }
    }

    pub fn act(&mut self, action: Action) {
        self.index = cursor::step(action, self.index, self.clips.len(), self.clips.len()).unwrap_or(self.index);
    }

    pub fn into_chosen(mut self) -> Clip {
        self.clips.swap_remove(self.index)
    }

    pub fn height(&self) -> u16 {
        cells::length(self.clips.len() + 2)
    }

    pub fn draw(&self, buffer: &mut Buffer, area: Rect, view: View<'_>) {
        let theme = view.theme;
        let area =
            chrome::rule(buffer, area, view, &Title { name: "Copy".into(), is_focused: true, ..Title::default() });
        let rows = self.clips.iter().enumerate().map(|(index, clip)| {
            let lines = clip.text.lines().count();
            let size = if lines > 1 { format!("{}: ", counted(lines, "line")) } else { String::new() };
            Line::from(vec![
                chrome::marker(view, index == self.index),
                Span::styled(
                    cells::fit(clip.label.trim_start_matches("the "), 18),
                    if index == self.index { theme.selection } else { theme.text },
                ),
                Span::styled(format!(" {size}{}", clip.text.lines().next().unwrap_or_default()), theme.dim),
            ])
        });
        let keys = [(Action::Open, "copy"), (Action::Save, "save to a file"), (Action::Back, "cancel")];
        let hints = keys
            .into_iter()
            .filter_map(|(action, word)| Some(chrome::hint(view, &view.keymap.key(Context::Page, action)?, word)));
        cells::paint(buffer, area, rows.chain([hints.flatten().collect()]));
    }
}
