//! Spring Boot's report of why the application could not start. It has a description, and no frames.

use super::{
    model::{Crash, Language},
    trace::{LinesSince, Trace},
};
use crate::analysis::{format::Header, message};

/// No more bytes of the description are read once it has this many.
const DESCRIPTION_LIMIT: usize = 1000;

#[derive(Default)]
pub(super) struct SpringReport {
    part: Part,
    description: String,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Part {
    #[default]
    Banner,
    Description,
    Ended,
}

impl SpringReport {
    pub(super) fn begin(line: &str) -> Option<Self> {
        let (_, rest) = line.split_once("APPLICATION FAILED TO START")?;
        let mut report = Self::default();
        let rest = message::unescape(rest).replace("Description:", "\nDescription:\n").replace("Action:", "\nAction:");
        for piece in rest.lines() {
            report.accept(piece, None);
        }
        Some(report)
    }
}

impl Trace for SpringReport {
    fn accept(&mut self, line: &str, header: Option<Header>) -> bool {
        let text = line.trim();
        match self.part {
            Part::Banner if text == "Description:" => self.part = Part::Description,
            Part::Banner => return text.bytes().all(|byte| byte == b'*'),
            Part::Ended => return false,
            Part::Description if header.is_some() || text.starts_with("Action:") || text.starts_with("\",") => {
                self.part = Part::Ended;
                return header.is_none();
            }
            Part::Description if self.description.len() > DESCRIPTION_LIMIT => self.part = Part::Ended,
            Part::Description => {
                // The beans of a cycle are drawn in a box.
                let words = text.split_whitespace().filter(|word| !word.starts_with(['|', '┌', '└', '↑', '↓']));
                self.description.extend(words.flat_map(|word| [word, " "]));
            }
        }
        true
    }

    fn max_interleaved_lines(&self) -> usize {
        2
    }

    fn is_crash(&self, _: LinesSince) -> bool {
        !self.description.is_empty()
    }

    fn crash(&self, _: LinesSince) -> Crash {
        Crash::new(Language::Java, &self.description, Vec::new(), 0, false)
    }
}
