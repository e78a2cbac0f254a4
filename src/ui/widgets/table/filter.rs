//! The filter of a table's rows.

use regex::Regex;

use crate::ui::input::pattern;

/// A pattern that any field of a row may match. A leading `!` inverts it.
#[derive(Default)]
pub struct RowFilter {
    text: String,
    regex: Option<Regex>,
}

impl RowFilter {
    pub fn parse(text: &str) -> Result<Self, String> {
        Ok(Self { text: text.to_owned(), regex: pattern::parse(text.strip_prefix('!').unwrap_or(text))? })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    pub fn matches(&self, fields: &[&str]) -> bool {
        let Some(regex) = &self.regex else { return true };
        let is_inverted = self.text.starts_with('!');
        fields.iter().any(|field| regex.is_match(field)) != is_inverted
    }

    /// For a title: `15`, or `3 / 15 · /text`.
    pub fn summary(&self, shown: usize, total: usize) -> String {
        let count = if shown == total { total.to_string() } else { format!("{shown} / {total}") };
        if self.is_empty() { count } else { format!("{count} · /{}", self.text) }
    }
}
