//! All that the rest of the dashboard knows of a tab.

use ratatui::text::Span;

use crate::ui::{
    input::TabNames,
    pane::{Pane, View},
};

pub struct Tab {
    pub names: TabNames,
    /// Makes the tab's pane, at the start and whenever the scope changes.
    pub create: fn() -> Box<dyn Pane>,
    /// A status after the title in the tab bar, with a space on each side.
    pub badge: Option<fn(View<'_>) -> Option<Span<'static>>>,
}
