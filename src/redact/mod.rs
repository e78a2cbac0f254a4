//! Takes credentials out of whatever leaves the program. It goes by patterns, so it can miss one.

mod named;
mod shapes;
#[cfg(test)]
mod tests;

use std::{borrow::Cow, ops::Range};

use serde_json::Value;

pub const MARKER: &str = crate::text::REDACTED;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Redaction {
    #[default]
    On,
    Off,
}

impl Redaction {
    /// Any number of lines.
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

/// Reads lines in order, since one can announce that the next is secret.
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
        let mut next = if shapes::leaves_key_open(line) { Self::InPrivateKey } else { named::announcement(line) };
        match *self {
            Self::InPrivateKey if !line.contains("-----END") => {
                let body = shapes::last_base64_word(line);
                // An encrypted key has headers and a blank line before its body.
                if body.is_some() || line.trim().is_empty() || line.contains("Proc-Type:") || line.contains("DEK-Info:")
                {
                    next = Self::InPrivateKey;
                }
                secrets.extend(body);
            }
            Self::BeforeValue if named::opens_block(line) => next = Self::BeforeSecret,
            Self::BeforeValue => secrets.extend(named::value_field(line)),
            Self::BeforeSecret => secrets.extend(named::bare_value(line)),
            Self::Idle | Self::InPrivateKey => {}
        }
        *self = next;
        blank_out(line, secrets)
    }

    /// The strings of a list count as lines in a row, as those of a log or a command do.
    pub fn json(&mut self, value: &mut Value) {
        match value {
            Value::String(text) if text.contains('\n') => *text = Redaction::On.text(text),
            Value::String(text) => {
                if let Cow::Owned(redacted) = self.line(text) {
                    *text = redacted;
                }
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.json(item)),
            Value::Object(fields) => {
                let is_variable = fields.get("name").and_then(Value::as_str).is_some_and(named::is_secret_name);
                for (key, field) in fields {
                    let is_secret = is_variable && key == "value" || named::is_secret_name(key);
                    match field {
                        Value::String(text) if is_secret && !named::is_harmless(text) => MARKER.clone_into(text),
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
    let (mut redacted, mut copied) = (String::new(), 0);
    for secret in secrets {
        if secret.start >= copied {
            redacted.extend([&line[copied..secret.start], MARKER]);
        }
        copied = copied.max(secret.end);
    }
    Cow::Owned(redacted + &line[copied..])
}

/// Text may pass through twice, with its brackets escaped or trimmed in between.
fn is_marker(text: &str) -> bool {
    text.trim_matches(['[', ']', '\\']) == MARKER.trim_matches(['[', ']'])
}

/// It has letters and digits, as words and numbers do not.
fn looks_generated(word: &str) -> bool {
    word.contains(|c: char| c.is_ascii_digit()) && word.contains(|c: char| c.is_ascii_alphabetic())
}
