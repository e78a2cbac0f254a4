//! What the user can ask for: actions, the keys that are bound to them, typed commands and search patterns.

mod action;
pub mod command;
mod keymap;
pub mod pattern;

pub use action::{Action, Handled, KeyContext, TabNames};
pub use command::{Choices, Command};
pub use keymap::Keymap;
