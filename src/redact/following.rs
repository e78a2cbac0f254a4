//! Credentials that are known by an earlier line: the body of a key, a block of YAML, an option's value.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;

use super::names;
use crate::static_regex;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Expecting {
    #[default]
    Nothing,
    /// After `BEGIN PRIVATE KEY`.
    KeyBody,
    /// After `name: DB_PASSWORD`.
    ValueField,
    /// After `--password` or `Bearer`.
    Word,
    /// After a secret's key in YAML, the lines that are indented beyond it. Without `|` or `>` they may be more keys.
    Scalar { indent: usize, is_block: bool },
    /// Within an object of the kind Secret. `data_indent` is that of its `data:`, while that lasts.
    SecretData { data_indent: Option<usize> },
}

impl Expecting {
    /// Moves past the line, and returns the secret in it that was expected.
    pub fn take(&mut self, line: &str) -> Option<Range<usize>> {
        let indent = line.len() - line.trim_start().len();
        let whole = indent..line.trim_end().len().max(indent);
        match *self {
            Self::KeyBody if !line.contains("-----END") => {
                // An encrypted key has headers and a blank line before its body.
                let is_header = whole.is_empty() || line.contains("Proc-Type:") || line.contains("DEK-Info:");
                let body = last_base64_word(line);
                if is_header || body.is_some() {
                    return body;
                }
            }
            Self::ValueField => {
                if let Some(entry) = Entry::of(line).filter(|entry| entry.key == "value") {
                    *self = entry.scalar();
                    return Some(entry.value).filter(|value| !names::is_harmless(&line[value.clone()]));
                }
            }
            Self::Word => {
                *self = Self::after(line);
                let value = line[whole.clone()].trim_start_matches("- ").trim_end_matches([',', '\\', ' ']);
                let start = whole.start + line[whole].find(value)?;
                return (!value.starts_with("--") && !names::is_harmless(value)).then(|| start..start + value.len());
            }
            Self::Scalar { indent: key, is_block } if indent > key || is_block && whole.is_empty() => {
                let is_structure = Entry::of(line).is_some() || line[whole.clone()].starts_with(['-', '{', '[', '#']);
                if is_block || !is_structure && !line.starts_with('\t') {
                    return Some(whole);
                }
            }
            Self::SecretData { data_indent: Some(key) } if indent > key => {
                return Some(Entry::of(line).map_or(whole, |entry| entry.value));
            }
            Self::SecretData { .. } => {
                if let Some(entry) = Entry::of(line).filter(|entry| entry.key != "kind") {
                    let is_data = entry.key == "data" || entry.key == "stringData";
                    *self = Self::SecretData { data_indent: is_data.then_some(entry.indent) };
                    return None;
                }
            }
            _ => {}
        }
        *self = Self::after(line);
        None
    }

    fn after(line: &str) -> Self {
        static KEY_START: LazyLock<Regex> =
            static_regex!(r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----[^0-9A-Za-z]*$");
        let mut words = line.trim_end_matches([' ', '\\', ',']).rsplit(' ').map(|word| word.trim_matches(['"', '\'']));
        let (last, before) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
        if line.contains("PRIVATE KEY") && KEY_START.is_match(line) {
            Self::KeyBody
        } else if last == "Bearer" || last.starts_with("--") && !last.contains('=') && names::is_secret(last) {
            Self::Word
        } else if matches!(before, "name:" | "name\":") && names::is_secret(last) {
            Self::ValueField
        } else if before == "kind:" && last == "Secret" && line.starts_with("kind") {
            Self::SecretData { data_indent: None }
        } else if matches!(last, "|" | "|-" | "|+" | ">" | ">-" | ">+")
            && before.strip_suffix(':').is_some_and(names::is_secret)
        {
            Self::Scalar { indent: key_indent(line), is_block: true }
        } else {
            Entry::of(line).filter(|entry| names::is_secret(entry.key)).map_or(Self::Nothing, |entry| entry.scalar())
        }
    }
}

/// A line of YAML or indented JSON that begins with a key.
struct Entry<'l> {
    indent: usize,
    key: &'l str,
    /// Without its quotes.
    value: Range<usize>,
    is_block: bool,
}

impl<'l> Entry<'l> {
    fn of(line: &'l str) -> Option<Self> {
        let indent = key_indent(line);
        let key_length = line[indent..].find(|c: char| !c.is_ascii_alphanumeric() && !"_.-/\"".contains(c))?;
        let (key, rest) = line[indent..].split_at(key_length);
        let value = rest.strip_prefix(':').filter(|value| value.is_empty() || value.starts_with(' '))?.trim_start();
        let bare = value.trim_start_matches(['"', '\'']);
        let start = line.len() - bare.len();
        let value_range = start..start + bare.trim_end_matches([',', ' ']).trim_end_matches(['"', '\'']).len();
        Some(Self { indent, key: key.trim_matches('"'), value: value_range, is_block: value.starts_with(['|', '>']) })
    }

    fn scalar(&self) -> Expecting {
        Expecting::Scalar { indent: self.indent, is_block: self.is_block }
    }
}

fn key_indent(line: &str) -> usize {
    line.len() - line.trim_start().trim_start_matches("- ").len()
}

/// Only the last word, since a logger's header may come before it, and a closing quote after it.
fn last_base64_word(line: &str) -> Option<Range<usize>> {
    static WORD: LazyLock<Regex> = static_regex!(r#"(?:^|[\s"'])([0-9A-Za-z+/]+=*)(?:\\[nr]|[\s"',}])*$"#);
    let word = WORD.captures(line)?.get(1)?;
    (word.len() % 4 == 0 || word.len() >= 16).then_some(word.range())
}
