//! What opens over the bottom of the screen and takes the keys: the prompt, the note editor and the copy menu.

mod copy;
mod edit;
mod note;
mod prompt;

pub use copy::CopyMenu;
pub use edit::EditEvent;
pub use note::NoteEditor;
pub use prompt::{Prompt, PromptHistory};

use ratatui::{buffer::Buffer, layout::Rect};

use crate::ui::pane::View;

pub enum Dialog {
    Prompt(Box<Prompt>),
    Note(Box<NoteEditor>),
    Copy(CopyMenu),
}

impl Dialog {
    pub fn height(&self) -> u16 {
        match self {
            Self::Prompt(_) => 1,
            Self::Note(_) => note::HEIGHT,
            Self::Copy(menu) => menu.height(),
        }
    }

    pub fn draw(&self, buffer: &mut Buffer, area: Rect, view: View<'_>) {
        match self {
            Self::Prompt(prompt) => prompt.draw(buffer, area, view),
            Self::Note(editor) => editor.draw(buffer, area, view),
            Self::Copy(menu) => menu.draw(buffer, area, view),
        }
    }
}
