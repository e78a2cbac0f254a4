//! The keys as they are bound now, and the commands.

use ratatui::text::Span;

use super::content::{Content, PageWriter};
use crate::{
    session::Session,
    ui::{
        input::{KeyContext, Keymap, command},
        pane::View,
    },
};

const KEYS_WIDTH: usize = 16;

pub struct HelpPage;

impl Content for HelpPage {
    fn title(&self, _: &Session) -> (&'static str, String) {
        ("Help", String::new())
    }

    fn write(&self, page: &mut PageWriter<'_>, view: View<'_>) {
        let entry = |page: &mut PageWriter<'_>, keys: String, description: &'static str| {
            page.line(
                vec![Span::styled(format!("  {keys:<KEYS_WIDTH$} "), view.theme.accent), Span::raw(description)],
                KEYS_WIDTH + 3,
            );
        };
        let options = textwrap::Options::new(KEYS_WIDTH).word_splitter(textwrap::WordSplitter::NoHyphenation);
        for context in KeyContext::ALL {
            page.heading(context.heading());
            for (action, keys) in view.keymap.bindings(context).filter(|(_, keys)| !keys.is_empty()) {
                // As many as fit. `ktriage keys` has them all.
                let keys = keys.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ");
                entry(page, textwrap::wrap(&keys, &options).swap_remove(0).into_owned(), action.description());
            }
        }
        page.heading("Commands (tab completes, up and down recall)");
        entry(page, format!(":{}", command::BROWSE.0), command::BROWSE.1);
        for command in command::all(view.keymap) {
            entry(page, format!(":{} {}", command.names[0], command.argument), command.description);
        }
    }
}

/// The help as Markdown, with the names that a keymap file uses.
pub fn key_reference(keymap: &Keymap) -> String {
    let mut lines = vec![
        "# Keys".to_owned(),
        String::new(),
        "`ktriage keys` prints this page for your own keymap, and `?` shows it in the dashboard.".to_owned(),
    ];
    for context in KeyContext::ALL {
        lines.push(format!(
            "\n## {}\n\n| Key | Does | Action in `[{}]` |\n|---|---|---|",
            context.heading(),
            context.name()
        ));
        for (action, keys) in keymap.bindings(context).filter(|(_, keys)| !keys.is_empty()) {
            let keys: Vec<_> = keys.iter().map(|key| format!("`{key}`").replace('|', "\\|")).collect();
            lines.push(format!("| {} | {} | `{}` |", keys.join(" "), action.description(), action.name()));
        }
    }
    lines
        .push("\n## Commands\n\nTab completes, and the arrow keys recall.\n\n| Command | Does |\n|---|---|".to_owned());
    lines.push(format!("| `:{}` | {} |", command::BROWSE.0, command::BROWSE.1));
    for command in command::all(keymap) {
        lines.push(format!(
            "| `:{}` | {} |",
            [command.names[0], command.argument].join(" ").trim_end(),
            command.description
        ));
    }
    lines.join("\n") + "\n"
}
