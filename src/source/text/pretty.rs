//! Puts a pretty-printed JSON record back on one line, so that its level and its trace are read together.

use serde_json::{Map, Value};

use crate::{
    model::Time,
    source::{
        splitter::{Joiner, LINE_LIMIT},
        stamp::CriFlags,
    },
};

const MESSAGE_KEYS: [&str; 6] = ["msg", "message", "Message", "log", "textPayload", "jsonPayload"];
const LEVEL_KEYS: [&str; 4] = ["level", "severity", "levelname", "log.level"];

#[derive(Default)]
pub struct PrettyJson {
    /// The lines since the opening brace.
    held: Vec<(Option<Time>, CriFlags, Vec<u8>)>,
    size: usize,
    /// How many objects are open.
    depth: usize,
}

impl PrettyJson {
    /// Returns `false` if the line is no part of an object, once any lines before it have gone to the joiner.
    pub fn take(&mut self, time: Option<Time>, cri: CriFlags, line: &[u8], joiner: &mut Joiner) -> bool {
        let text = line.trim_ascii();
        if !self.held.is_empty() && (!is_json(text) || self.size + line.len() > LINE_LIMIT) {
            self.release(joiner);
        }
        if self.held.is_empty() && text != b"{" {
            return false;
        }
        self.held.push((time, cri, line.to_vec()));
        self.size += line.len();
        self.depth += usize::from(text.ends_with(b"{"));
        self.depth = self.depth.saturating_sub(usize::from(text.starts_with(b"}")));
        if self.depth == 0 {
            if let Some(record) = self.record() {
                self.held.truncate(1);
                self.held[0].2 = record.into_bytes();
            }
            self.release(joiner);
        }
        true
    }

    /// Passes on the held lines as they are.
    pub fn release(&mut self, joiner: &mut Joiner) {
        for (time, cri, line) in std::mem::take(self).held {
            joiner.push(time, cri, &line);
        }
    }

    /// The object on one line, if it is a log record. Other JSON, such as a printed configuration, keeps its shape.
    fn record(&self) -> Option<String> {
        let text: Vec<u8> = self.held.iter().flat_map(|(.., line)| line).copied().collect();
        let text = text.trim_ascii_end();
        let fields: Map<String, Value> = serde_json::from_slice(text.strip_suffix(b",").unwrap_or(text)).ok()?;
        let has_any = |keys: &[&str]| keys.iter().any(|key| fields.contains_key(*key));
        let has_lines = text.windows(2).any(|pair| pair == b"\\n");
        let is_record = if has_any(&LEVEL_KEYS) {
            has_any(&MESSAGE_KEYS) || has_lines
        } else {
            has_any(&MESSAGE_KEYS) && has_lines
        };
        is_record.then(|| Value::Object(fields).to_string())
    }
}

fn is_json(text: &[u8]) -> bool {
    matches!(text.first(), Some(b'"' | b'{' | b'}' | b'[' | b']' | b'-' | b'0'..=b'9'))
        || [&b"true"[..], b"false", b"null"].iter().any(|word| text.starts_with(word))
}
