//! A crash whose trace had to be put back into lines first: one in reverse order, or in a field of a JSON record.

use serde_json::Value;

use super::{
    model::Crash,
    trace::{LinesSince, Trace},
};
use crate::analysis::{
    format::{Header, Level},
    message,
};

pub(super) struct Replayed {
    crash: Crash,
    doubt: Doubt,
    is_logged: bool,
}

/// What would show that it was no crash.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Doubt {
    None,
    /// The process goes on logging.
    LaterRecords,
    /// The next line, which was printed before it, is a logger's message.
    ErrorBelow,
}

impl Replayed {
    pub(super) fn new(crash: Crash, doubt: Doubt) -> Self {
        Self { crash, doubt, is_logged: false }
    }
}

impl Trace for Replayed {
    fn accept(&mut self, _: &str, header: Option<Header>) -> bool {
        self.is_logged |= header.is_some_and(|header| header.level >= Some(Level::Warning));
        false
    }

    fn max_interleaved_lines(&self) -> usize {
        0
    }

    fn is_crash(&self, since: LinesSince) -> bool {
        match self.doubt {
            Doubt::None => true,
            Doubt::LaterRecords => !since.process_continued(),
            Doubt::ErrorBelow => !self.is_logged,
        }
    }

    fn crash(&self, _: LinesSince) -> Crash {
        self.crash.clone()
    }

    fn is_provisional(&self) -> bool {
        true
    }
}

/// The strings of several lines in a JSON record, at any depth, or a whole trace that was escaped into one line.
pub(super) fn texts_in(record: &str) -> Vec<String> {
    if !record.contains("\\n") {
        return Vec::new();
    }
    if !record.starts_with('{') {
        return if record.contains("  at ") { vec![message::unescape(record).into_owned()] } else { Vec::new() };
    }
    let mut texts = Vec::new();
    let mut values: Vec<Value> = serde_json::from_str(record).into_iter().collect();
    while let Some(value) = values.pop() {
        match value {
            Value::String(text) if text.contains('\n') => texts.push(text),
            Value::Object(fields) => values.extend(fields.into_values()),
            _ => {}
        }
    }
    texts
}
