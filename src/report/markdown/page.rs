//! Writes Markdown in which text from a cluster can only ever be text. All of it is redacted on the way.

use std::fmt::Write;

use crate::{redact::Redaction, text};

/// In characters. A line is cut after it is redacted, so that no credential is cut in two.
const LINE_LIMIT: usize = 600;

pub struct Page {
    pub text: String,
    pub redaction: Redaction,
}

impl Page {
    pub fn heading(&mut self, level: usize, text: &str) {
        let _ = writeln!(self.text, "{} {}\n", "#".repeat(level), self.inline(text));
    }

    pub fn paragraph(&mut self, text: &str) {
        let _ = writeln!(self.text, "{}\n", self.inline(text));
    }

    /// A paragraph after a bold label. The label is not escaped, so it must not come from a cluster.
    pub fn labelled(&mut self, label: &str, text: &str) {
        let _ = writeln!(self.text, "**{label}:** {}\n", self.inline(text));
    }

    /// Its fence is longer than any run of backticks in it.
    pub fn code(&mut self, language: &str, text: &str) {
        let text = self.redaction.text(&text::clean_lines(text));
        let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
        let fence = "`".repeat(longest.max(2) + 1);
        let limit = if language == "sh" { usize::MAX } else { LINE_LIMIT };
        let lines: Vec<_> = text.lines().map(|line| text::shorten(line, limit)).collect();
        let _ = writeln!(self.text, "{fence}{language}\n{}\n{fence}\n", lines.join("\n"));
    }

    /// A section of at most `limit` rows, or nothing if there are none.
    pub fn table<const N: usize>(
        &mut self,
        level: usize,
        title: &str,
        columns: [&str; N],
        rows: Vec<[String; N]>,
        limit: usize,
    ) {
        if rows.is_empty() {
            return;
        }
        self.heading(level, title);
        let _ = writeln!(self.text, "| {} |\n|{}", columns.join(" | "), "---|".repeat(N));
        let more = rows.len().saturating_sub(limit);
        for row in rows.into_iter().take(limit) {
            let cells = row.map(|cell| escape(&text::shorten(&self.redaction.text(&text::clean(&cell)), LINE_LIMIT)));
            let _ = writeln!(self.text, "| {} |", cells.join(" | "));
        }
        self.text.push('\n');
        if more > 0 {
            self.paragraph(&format!("And {} more.", text::grouped(more)));
        }
    }

    fn inline(&self, text: &str) -> String {
        let escaped = escape(self.redaction.text(&text::clean(text)).trim());
        // At the start of a line, these would begin a list or a rule.
        match escaped
            .find(|character: char| !character.is_ascii_digit())
            .filter(|&at| escaped[at..].starts_with(['-', '+', '=', '.', ')']))
        {
            Some(at) => format!("{}\\{}", &escaped[..at], &escaped[at..]),
            None => escaped,
        }
    }
}

/// Escapes no more than it must, so that a URL or a variable's name can still be copied from the source.
fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for (at, character) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + character.len_utf8()..]);
        let is_in_word = before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric);
        match character {
            '_' | '#' if is_in_word => escaped.push(character),
            '&' if !after
                .trim_start_matches(|next: char| next.is_ascii_alphanumeric() || next == '#')
                .starts_with(';') =>
            {
                escaped.push('&');
            }
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '#' | '~' | '$' => escaped.extend(['\\', character]),
            _ => escaped.push(character),
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use pulldown_cmark::{Event, Options, Parser};

    use super::*;

    /// Everything that a parser sees in it but text.
    fn structure(text: &str) -> Vec<String> {
        let mut page = Page { text: String::new(), redaction: Redaction::On };
        page.heading(1, &format!("{text}x"));
        page.paragraph(&format!("{text}x"));
        page.labelled("Label", &format!("x{text}"));
        page.code("text", &format!("x{text}"));
        page.table(2, "Table", ["A", "B"], vec![[text.to_owned(), "end".to_owned()]], 1);
        let events =
            Parser::new_ext(&page.text, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_MATH);
        events
            .filter(|event| !matches!(event, Event::Text(text) if &**text != "end"))
            .map(|event| format!("{event:?}"))
            .collect()
    }

    proptest! {
        #![proptest_config(crate::seeded(300))]

        #[test]
        fn no_text_changes_the_structure(
            parts in prop::collection::vec(prop::sample::select(&["```", "`", "~~~", "\n", "\r", "|", "\\", "<b>", "![a](b)", "# ", "- ", "1. ", "> ", "    ", "*", "$", "_", "#", "&lt;", "a", "\x1b[31m"][..]), 0..10),
        ) {
            prop_assert_eq!(structure(&parts.concat()), structure("plain"));
        }
    }
}
