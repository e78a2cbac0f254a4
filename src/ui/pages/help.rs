//! The keys as they are bound now, and the commands.

use ratatui::text::Span;

use super::{Content, Writer};
use crate::{
    triage::Triage,
    ui::{action::Context, command::COMMANDS, pane::View},
};

const KEYS_WIDTH: usize = 24;

pub struct HelpPage;

impl Content for HelpPage {
    fn title(&self, _: &Triage) -> (&'static str, String) {
        ("Help", String::new())
    }

    fn write(&self, page: &mut Writer<'_>, view: View<'_>) {
        let entry = |page: &mut Writer<'_>, keys: String, description: &'static str| {
            page.line(
                vec![Span::styled(format!("  {keys:<KEYS_WIDTH$} "), view.theme.accent), Span::raw(description)],
                KEYS_WIDTH + 3,
            );
        };
        for context in Context::ALL {
            page.heading(context.heading());
            for (action, keys) in view.keymap.bindings(context).filter(|(_, keys)| !keys.is_empty()) {
                entry(page, keys.iter().map(ToString::to_string).collect::<Vec<_>>().join("  "), action.description());
            }
        }
        page.heading("Commands (tab completes, up and down recall)");
        for command in &COMMANDS {
            entry(page, format!(":{} {}", command.names[0], command.argument), command.description);
        }
    }
}
