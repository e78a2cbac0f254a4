//! View state, keys and drawing. It does no I/O: what it needs done, it returns as an [`Effect`].

mod action;
mod app;
mod cells;
mod chrome;
mod clips;
mod command;
mod containers;
mod cursor;
mod effect;
mod empty;
mod findings;
mod fleet;
mod histogram;
mod home;
mod keymap;
mod logs;
mod mark;
mod note_editor;
mod pages;
mod pane;
mod pods;
mod prompt;
mod status;
#[cfg(test)]
mod tests;
mod theme;
mod timeline;
mod upgrade;
mod why;

pub use app::{App, Setup};
pub use command::Choices;
pub use effect::{Connect, Effect, SaveTask, Task};
pub use keymap::Keymap;
pub use pages::key_reference;
pub use status::Recording;

pub use theme::Theme;
