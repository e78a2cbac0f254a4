//! Node.js: uncaught exceptions, unhandled rejections and V8's fatal errors.

use std::sync::LazyLock;

use regex::Regex;

use super::{
    backlog::Backlog,
    chain::Chain,
    model::{Crash, Frame, Language, Owner},
    trace::{LinesSince, Trace},
};
use crate::{analysis::format::Header, static_regex};

pub(super) struct NodeTrace {
    chain: Chain,
    /// The `path:line` above the source excerpt, which Node.js prints for an uncaught exception.
    thrown_at: Option<String>,
    /// It has the `Node.js v20` footer, or is a fatal error of V8.
    is_certain: bool,
    part: Part,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Message,
    Frames,
    /// `{ code: 'ENOENT' }`. The frames in it are of other errors.
    Properties,
    /// The first error in an `AggregateError` stands for all of them.
    FirstOfErrors,
    /// Only the footer can still come.
    Ended,
}

impl NodeTrace {
    pub(super) fn new() -> Self {
        Self { chain: Chain::new(), thrown_at: None, is_certain: false, part: Part::Message }
    }

    /// It begins at the caret under the source excerpt, or at V8's message.
    pub(super) fn begin(line: &str, backlog: &Backlog) -> Option<Self> {
        static PLACE: LazyLock<Regex> = static_regex!(r"^(?:file://)?([!-~]+:[0-9]+)$");
        static FATAL: LazyLock<Regex> = static_regex!(
            r"^FATAL ERROR: .*?((?:JavaScript heap|process) out of memory)|^FATAL ERROR: ((?:v8::|node::|NewSpace::)[ -~]+)|^# (Fatal JavaScript [ -~]+)|^node\[[0-9]+\]: .*(Assertion .* failed)"
        );
        if is_caret(line) {
            let mut above = backlog.above().take(4).map(str::trim).filter(|above| !above.is_empty());
            let place = PLACE.captures(above.nth(1)?)?;
            return Some(Self { thrown_at: Some(place[1].to_owned()), ..Self::new() });
        }
        // The words before "out of memory" say only which collection happened to fail.
        let (_, [message]) = FATAL.captures(line.trim())?.extract();
        let mut trace = Self { is_certain: true, part: Part::Ended, ..Self::new() };
        trace.chain.add_cause(message);
        Some(trace)
    }

    fn accept_message(&mut self, line: &str) -> bool {
        let text = line.trim();
        match &mut self.chain.exception {
            None => self.add_exception(text),
            // Some libraries start the message on a line of its own.
            Some(message) if message.is_empty() || message.ends_with("Error:") => {
                *message = format!("{message} {text}");
            }
            Some(_) => return line.starts_with([' ', '-', '+', '}', ']']) || text == "Require stack:",
        }
        true
    }

    fn add_exception(&mut self, text: &str) {
        self.chain.add_cause(&exception(text));
        self.part = if text.ends_with("] {") { Part::Properties } else { Part::Message };
    }

    fn accept_detail(&mut self, line: &str) -> bool {
        static CAUSE: LazyLock<Regex> =
            static_regex!(r"^(?:\[cause\]|cause): (\[?[A-Za-z_]*(?:Error|Exception|error)(?:[ :\]].*)?)$");
        let text = line.trim();
        if let Some(cause) = CAUSE.captures(text) {
            self.add_exception(&cause[1]);
        } else if self.part == Part::FirstOfErrors {
            self.add_exception(text);
        } else if text == "[errors]: [" {
            self.part = Part::FirstOfErrors;
        } else if !["Emitted 'error' event", "... ", "at "].iter().any(|start| text.starts_with(start)) {
            return self.part == Part::Properties && line.starts_with(' ') || text.starts_with(['}', ']']);
        }
        true
    }
}

impl Trace for NodeTrace {
    fn accept(&mut self, line: &str, header: Option<Header>) -> bool {
        let text = line.trim();
        if text.starts_with("Node.js v") {
            self.is_certain = true;
            self.part = Part::Ended;
            return true;
        }
        if self.part == Part::Ended || is_caret(line) {
            return false;
        }
        if text.is_empty() {
            return true;
        }
        if let Some(frame) = frame(text) {
            if self.part != Part::Properties {
                self.chain.root.push(frame);
                self.part = if text.ends_with(['{', ',']) { Part::Properties } else { Part::Frames };
            }
            return true;
        }
        // Standard output can land in the middle of it.
        if header.is_some() && !line.starts_with("Error") {
            return false;
        }
        if self.part == Part::Message {
            return self.accept_message(line);
        }
        let accepted = self.accept_detail(line);
        if !accepted {
            self.part = Part::Ended;
        }
        accepted
    }

    fn max_interleaved_lines(&self) -> usize {
        30
    }

    fn is_crash(&self, since: LinesSince) -> bool {
        let message = self.chain.message();
        // A syntax error carries its excerpt with it, even when it is caught and logged.
        let was_caught = message.starts_with("SyntaxError") && since.process_continued();
        // Compilers point at source code in the same way, but print no frames.
        let is_uncaught = self.thrown_at.is_some() && !self.chain.root.frames.is_empty() && !was_caught;
        !message.is_empty() && (self.is_certain || is_uncaught)
    }

    fn crash(&self, _: LinesSince) -> Crash {
        let mut threads = self.chain.threads();
        let frames = &mut threads[0].frames;
        let message = self.chain.message();
        // The frames of a syntax error are of the code that loaded the file.
        if let Some(location) = &self.thrown_at
            && owner(location) != Owner::Runtime
            && (message.starts_with("SyntaxError") || frames.iter().all(|frame| frame.owner == Owner::Runtime))
            && frames.iter().all(|frame| frame.location != *location)
        {
            frames.insert(0, Frame { function: String::new(), location: location.clone(), owner: owner(location) });
        }
        Crash::new(Language::Node, message, threads, 0, false)
    }

    fn headline(&self) -> Option<&str> {
        self.thrown_at.as_ref().map(|_| self.chain.message())
    }
}

fn is_caret(line: &str) -> bool {
    let text = line.trim();
    !text.is_empty() && text.bytes().all(|byte| byte == b'^')
}

/// The exception without the brackets that mark one with no stack.
fn exception(text: &str) -> String {
    let text = text.trim_end_matches(['{', ',', ' ']);
    let text = text.strip_prefix('[').and_then(|inner| inner.strip_suffix(']')).unwrap_or(text);
    // The reason comes after three lines' worth of advice.
    match text.split_once("The promise rejected with the reason ") {
        Some((_, reason)) => format!("UnhandledPromiseRejection: {}", reason.trim_end_matches('.').trim_matches('"')),
        None => text.to_owned(),
    }
}

/// `at Store.load (/app/store.js:3:9)` or `at /app/store.js:3:9`.
pub(super) fn frame(text: &str) -> Option<Frame> {
    static FRAME: LazyLock<Regex> = static_regex!(
        r"^at (?:async )?(?:new )?(?:([^(]+?)(?: \[as [^\]]+\])? \()?(?:file://)?(?:([^ ].*:[0-9]+):[0-9]+|<anonymous>|native|index [0-9]+)\)?(?: \{|,)?$"
    );
    let found = FRAME.captures(text.trim())?;
    let [function, location] = [1, 2].map(|group| found.get(group).map_or("", |part| part.as_str()));
    // The file says more than a function with no name.
    let function = if function.ends_with("<anonymous>") { "" } else { function };
    Some(Frame { function: function.to_owned(), location: location.to_owned(), owner: owner(location) })
}

fn owner(location: &str) -> Owner {
    // Before version 16, Node's own modules were plain names such as `events.js`.
    if location.starts_with("node:") || location.starts_with("internal/") || !location.contains(['/', '\\']) {
        Owner::Runtime
    } else if location.contains("node_modules") {
        Owner::Library
    } else {
        Owner::Program
    }
}
