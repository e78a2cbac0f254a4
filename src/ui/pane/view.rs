//! The read-only state that every pane draws from.

use ratatui::style::Style;

use super::mark::Mark;
use crate::{
    model::Time,
    redact::Redaction,
    session::Session,
    ui::{
        input::{Action, Choices, KeyContext, Keymap},
        theme::Theme,
    },
};

#[derive(Clone, Copy)]
pub struct View<'a> {
    pub session: &'a Session,
    pub theme: &'a Theme,
    pub keymap: &'a Keymap,
    pub mark: Mark,
    /// The mark's time, while only what is new is shown.
    pub since: Option<Time>,
    pub can_attach: bool,
    pub choices: &'a Choices,
    pub redaction: Redaction,
    pub recording: Option<&'a Recording>,
}

impl View<'_> {
    /// Compares whole seconds, since Kubernetes status times have no fractions.
    pub fn is_new(&self, time: Option<Time>) -> bool {
        self.since.is_none_or(|since| time.is_some_and(|time| time.timestamp() >= since.timestamp()))
    }

    /// Combines one of the session's revision counters with the mark.
    pub fn revision(&self, counter: u64) -> Revision {
        Revision { counter, since: self.since }
    }

    /// The background of a selected row.
    pub fn band_if(&self, is_focused: bool) -> Style {
        if is_focused { self.theme.band } else { Style::new() }
    }

    /// The key for an action, for use in a sentence.
    pub fn key(&self, action: Action) -> String {
        KeyContext::ALL
            .iter()
            .find_map(|&context| self.keymap.key(context, action))
            .map_or_else(|| format!("<{}>", action.name()), |key| key.to_string())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Recording {
    Running { size: u64 },
    Stopped(String),
}

/// Identifies the data that a pane's rows were built from, so that they are rebuilt only when it changes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Revision {
    counter: u64,
    since: Option<Time>,
}
