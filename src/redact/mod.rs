//! Removes credentials from whatever leaves the program. It works by patterns, so it can miss one.

mod named;
mod shapes;
#[cfg(test)]
mod tests;

use std::{borrow::Cow, ops::Range};

use named::SecretFollows;
use serde_json::Value;

use crate::text::REDACTED;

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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Redactor {
    #[default]
    Idle,
    InPrivateKey,
    /// After `name: DB_PASSWORD`.
    BeforeValue,
    /// After `--password` or `password: |`.
    BeforeSecret,
}

impl Redactor {
    pub fn line<'a>(&mut self, line: &'a str) -> Cow<'a, str> {
        let mut secrets = shapes::find(line);
        secrets.extend(named::find(line));
        match *self {
            Self::InPrivateKey if !line.contains("-----END") => secrets.extend(shapes::last_base64_word(line)),
            Self::BeforeValue if !named::opens_block(line) => secrets.extend(named::value_field(line)),
            Self::BeforeSecret => secrets.extend(named::bare_value(line)),
            _ => {}
        }
        self.advance(line);
        blank_out(line, secrets)
    }

    /// Moves past a line without redacting it, for one that is left out of the output.
    pub fn advance(&mut self, line: &str) {
        *self = match *self {
            Self::InPrivateKey if shapes::continues_key(line) => Self::InPrivateKey,
            Self::BeforeValue if named::opens_block(line) => Self::BeforeSecret,
            _ if shapes::leaves_key_open(line) => Self::InPrivateKey,
            _ => match named::secret_follows(line) {
                Some(SecretFollows::InValueField) => Self::BeforeValue,
                Some(SecretFollows::AsWholeLine) => Self::BeforeSecret,
                None => Self::Idle,
            },
        };
    }

    /// The strings of an array are read as consecutive lines, since they may be a log or a command's arguments.
    pub fn json(&mut self, value: &mut Value) {
        match value {
            Value::String(text) if text.contains('\n') => *text = Redaction::On.text(text),
            Value::String(text) => {
                if let Cow::Owned(redacted) = self.line(text) {
                    *text = redacted;
                }
            }
            Value::Array(items) => {
                for item in items {
                    self.json(item);
                }
            }
            Value::Object(fields) => {
                let is_secret_variable = fields.get("name").and_then(Value::as_str).is_some_and(named::is_secret_name);
                for (key, field) in fields {
                    let is_secret = is_secret_variable && key == "value" || named::is_secret_name(key);
                    match field {
                        Value::String(text) if is_secret && !named::is_harmless(text) => REDACTED.clone_into(text),
                        _ => Self::default().json(field),
                    }
                }
            }
            _ => {}
        }
    }
}

fn blank_out(line: &str, mut secrets: Vec<Range<usize>>) -> Cow<'_, str> {
    secrets.retain(|secret| !line[secret.clone()].trim().is_empty() && !is_marker(&line[secret.clone()]));
    if secrets.is_empty() {
        return Cow::Borrowed(line);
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
    Cow::Owned(redacted + &line[copied..])
}

/// Text may be redacted twice, with its brackets escaped or trimmed in between.
fn is_marker(text: &str) -> bool {
    text.trim_matches(['[', ']', '\\']) == REDACTED.trim_matches(['[', ']'])
}
