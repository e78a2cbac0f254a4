//! View state, keys and drawing. It does no I/O: what it needs done, it returns as an [`Effect`].

mod action;
mod app;
mod cells;
mod chrome;
mod command;
mod containers;
mod cursor;
mod empty;
mod findings;
mod fleet;
mod histogram;
mod home;
mod keymap;
mod logs;
mod mark;
mod pages;
mod pane;
mod pods;
mod prompt;
#[cfg(test)]
mod tests;
mod theme;
mod timeline;
mod upgrade;
mod why;

pub use app::App;
pub use keymap::Keymap;
pub use pane::Effect;
pub use theme::Theme;
