//! Dart's unhandled exceptions.

use std::sync::LazyLock;

use regex::Regex;

use super::{
    chain::Chain,
    model::{Crash, Frame, Language, Owner},
    trace::{LinesSince, Trace},
};
use crate::{analysis::format::Header, static_regex};

pub(super) struct DartTrace(Chain);

impl DartTrace {
    pub(super) fn begin(line: &str) -> Option<Self> {
        (line.trim() == "Unhandled exception:").then(|| Self(Chain::new()))
    }
}

impl Trace for DartTrace {
    fn accept(&mut self, line: &str, _: Option<Header>) -> bool {
        static FRAME: LazyLock<Regex> =
            static_regex!(r"^#[0-9]+ +(?:new )?(.+?) \((?:file://)?(.+?\.dart(?::[0-9]+)?)(?::[0-9]+)?\)$");
        let text = line.trim();
        if self.0.exception.is_none() {
            self.0.add_cause(text);
            return true;
        }
        let Some(found) = FRAME.captures(text) else { return text == "<asynchronous suspension>" };
        let function = found[1].trim_end_matches(".<anonymous closure>").to_owned();
        let owner = if found[2].starts_with("dart:") { Owner::Runtime } else { Owner::Program };
        self.0.root.push(Frame { function, location: found[2].trim_start_matches("package:").to_owned(), owner });
        true
    }

    fn max_interleaved_lines(&self) -> usize {
        if self.0.root.frames.is_empty() { 20 } else { 0 }
    }

    /// Any program may print the headline, so it takes a frame of Dart.
    fn is_crash(&self, _: LinesSince) -> bool {
        !self.0.root.frames.is_empty()
    }

    fn crash(&self, _: LinesSince) -> Crash {
        self.0.crash(Language::Dart)
    }

    fn is_tentative(&self) -> bool {
        self.0.root.frames.is_empty()
    }
}
