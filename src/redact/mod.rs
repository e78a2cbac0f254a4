//! Removes credentials from whatever leaves the program. It works by patterns, so it can miss one.

mod commands;
mod following;
mod named;
mod names;
mod shapes;
#[cfg(test)]
mod tests;
mod tokens;

use std::{borrow::Cow, cell::RefCell, collections::HashSet, ops::Range, sync::LazyLock};

use following::Expecting;
use regex::Regex;
use serde_json::{Map, Value};

use crate::{static_regex, text::REDACTED};

const PLAIN_COUNT_LIMIT: usize = 4096;
const PLAIN_LENGTH_LIMIT: usize = 256;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Redaction {
    #[default]
    On,
    Off,
}

impl Redaction {
    /// The text may have several lines.
    pub fn text(self, text: &str) -> String {
        if self == Self::Off {
            return text.to_owned();
        }
        let mut redactor = Redactor::default();
        text.split('\n').map(|line| redactor.line(line)).collect::<Vec<_>>().join("\n")
    }

    pub fn json(self, value: &mut Value) {
        if self == Self::On {
            Redactor::default().json(value);
        }
    }
}

/// Must see every line in order, since one line can show that the next holds a secret.
#[derive(Clone, Copy, Debug, Default)]
pub struct Redactor(Expecting);

impl Redactor {
    pub fn line<'a>(&mut self, line: &'a str) -> Cow<'a, str> {
        // A line keeps its colour codes, unless they stand between a secret and its name.
        let plain = without_colours(line);
        let mut secrets = self.find(&plain);
        if plain.contains(r"\n") {
            secrets.extend(in_escaped_lines(&plain));
        }
        blank_out(&plain, secrets).map_or(Cow::Borrowed(line), Cow::Owned)
    }

    /// Moves past a line without redacting it, for one that is left out of the output.
    pub fn advance(&mut self, line: &str) {
        self.0.take(&without_colours(line));
    }

    fn find(&mut self, line: &str) -> Vec<Range<usize>> {
        let mut secrets = shapes::find(line);
        secrets
            .extend(named::find(line).chain(tokens::find(line)).chain(commands::find(line)).chain(self.0.take(line)));
        secrets
    }

    /// The strings of an array are read as consecutive lines, since they may be a log or a command's arguments.
    fn json(&mut self, value: &mut Value) {
        match value {
            Value::String(text) if text.contains('\n') => *text = Redaction::On.text(text),
            Value::String(text) => self.field(text),
            Value::Array(items) => {
                redact_command(items.iter_mut());
                for item in items {
                    self.json(item);
                }
            }
            Value::Object(fields) => redact_fields(fields),
            _ => {}
        }
    }

    /// Thousands of objects repeat the same names and images, so those that held nothing are not searched again.
    fn field(&mut self, text: &mut String) {
        thread_local!(static PLAIN: RefCell<HashSet<String>> = RefCell::default());
        let stands_alone = self.0 == Expecting::Nothing;
        if stands_alone && PLAIN.with_borrow(|plain| plain.contains(text)) {
            return;
        }
        if let Cow::Owned(redacted) = self.line(text) {
            *text = redacted;
        } else if stands_alone && self.0 == Expecting::Nothing && text.len() <= PLAIN_LENGTH_LIMIT {
            PLAIN.with_borrow_mut(|plain| {
                if plain.len() == PLAIN_COUNT_LIMIT {
                    plain.clear();
                }
                plain.insert(text.clone());
            });
        }
    }
}

fn redact_fields(fields: &mut Map<String, Value>) {
    // A container's program is in one field, and its arguments in another.
    if fields.contains_key("command") && fields.contains_key("args") {
        let mut lists: Vec<_> = fields.iter_mut().filter(|(key, _)| *key == "command" || *key == "args").collect();
        lists.sort_by_key(|(key, _)| *key == "args");
        redact_command(lists.into_iter().filter_map(|(_, list)| list.as_array_mut()).flatten());
    }
    let is_secret_variable = fields.get("name").and_then(Value::as_str).is_some_and(names::is_secret);
    let is_secret_object = fields.get("kind").is_some_and(|kind| kind == "Secret");
    for (key, field) in fields {
        let is_secret = || is_secret_variable && key == "value" || names::is_secret(key);
        match field {
            Value::String(text) if is_secret() && !names::is_harmless(text) => REDACTED.clone_into(text),
            Value::Object(data) if is_secret_object && (key == "data" || key == "stringData") => {
                data.values_mut().for_each(|value| *value = REDACTED.into());
            }
            _ => Redactor::default().json(field),
        }
    }
}

/// Whether an option such as `-p` takes a password depends on the program, which is another of these words.
fn redact_command<'v>(items: impl Iterator<Item = &'v mut Value>) {
    let mut words: Vec<_> =
        items.filter_map(|item| if let Value::String(word) = item { Some(word) } else { None }).collect();
    if !words.iter().any(|word| word.starts_with('-')) {
        return;
    }
    let line = words.iter().map(|word| word.as_str()).collect::<Vec<_>>().join(" ");
    let secrets: Vec<_> = commands::find(&line).collect();
    let mut start = 0;
    for word in &mut words {
        let own = start..start + word.len();
        start = own.end + 1;
        let within = secrets.iter().filter(|secret| own.contains(&secret.start));
        let within = within.map(|secret| secret.start - own.start..secret.end.min(own.end) - own.start);
        if let Some(redacted) = blank_out(word, within.collect()) {
            **word = redacted;
        }
    }
}

/// Real ones, and those that a logger has escaped or has stripped of their first byte.
fn without_colours(line: &str) -> Cow<'_, str> {
    static CODE: LazyLock<Regex> =
        static_regex!(r"(?:\x1b|\\+(?:u001[bB]|x1[bB]|033|e)|#033|\^\[)\[[0-9;]*m|\[[0-9]{1,3}(?:;[0-9]{1,3})*m");
    if line.contains('[') { CODE.replace_all(line, "") } else { Cow::Borrowed(line) }
}

/// A file that was logged as one string has `\n` in place of its line breaks.
fn in_escaped_lines(text: &str) -> Vec<Range<usize>> {
    let (mut redactor, mut secrets, mut start) = (Redactor::default(), Vec::new(), 0);
    let mut lines = text.split(r"\n").peekable();
    while let Some(line) = lines.next() {
        // The last of them runs on into whatever follows the string.
        let own = if lines.peek().is_some() { line } else { line.split("\", ").next().unwrap_or_default() };
        let found = redactor.find(own.trim_end_matches(['\\', '"', '}']));
        secrets.extend(found.into_iter().map(|secret| start + secret.start..start + secret.end));
        start += line.len() + 2;
    }
    secrets
}

/// `None` if there is nothing to replace.
fn blank_out(line: &str, mut secrets: Vec<Range<usize>>) -> Option<String> {
    secrets.retain(|secret| !line[secret.clone()].trim().is_empty() && !is_marker(&line[secret.clone()]));
    if secrets.is_empty() {
        return None;
    }
    secrets.sort_by_key(|secret| secret.start);
    let mut redacted = String::new();
    let mut copied = 0;
    for secret in secrets {
        if secret.start >= copied {
            redacted.extend([&line[copied..secret.start], REDACTED]);
        }
        copied = copied.max(secret.end);
    }
    Some(redacted + &line[copied..])
}

/// Text may be redacted twice, with its brackets escaped or trimmed in between.
fn is_marker(text: &str) -> bool {
    text.trim_matches(['[', ']', '\\', '"', '\'', ',']) == REDACTED.trim_matches(['[', ']'])
}
