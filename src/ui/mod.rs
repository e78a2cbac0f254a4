//! View state, keys and drawing. It does no I/O: what it needs done, it returns as an [`Effect`].
//!
//! Each module may use only those below it in this table.
//!
//! | Module | Its job |
//! |---|---|
//! | `app` | Owns the panes, routes input to them and lays out the screen |
//! | `frame` | The header, tab bar, banners and hints around a pane |
//! | `lists` | Tables that open over a tab: any kind, related objects, history, usage and a search of all logs |
//! | `tabs` | The list of tabs, and a module for each |
//! | `pages` | Scrollable text that opens over a tab |
//! | `dialogs` | The prompt, the note editor and the copy menu |
//! | `widgets` | The table, titles, empty states and text fitting |
//! | `pane` | The trait that tabs and pages implement, and the state that they read |
//! | `input` | Actions, the keymap and typed commands |
//! | `theme`, `effect` | Styles, and the work that is handed to the caller |

mod app;
mod dialogs;
mod effect;
mod frame;
mod input;
mod lists;
mod pages;
mod pane;
mod tabs;
#[cfg(test)]
mod tests;
mod theme;
mod widgets;

pub use app::{App, Setup};
pub use effect::{Connect, Effect, SaveTask, Task};
pub use input::{Choices, Keymap};
pub use pages::key_reference;
pub use pane::Recording;
pub use theme::Theme;
