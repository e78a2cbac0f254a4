//! Rust's panics and stack overflows, with or without a backtrace.

use std::sync::LazyLock;

use regex::Regex;

use super::{
    model::{Crash, Frame, Language, Owner, Thread},
    trace::{LinesSince, PrintedBy, Trace},
};
use crate::{
    analysis::{format::Header, message},
    static_regex,
};

static LOCATION: LazyLock<Regex> = static_regex!(r"([!-&(-~]+\.rs:[0-9]+)(?::[0-9]+)?:?");

/// Messages of panics that only follow from the one printed just before.
const SECONDARY_PANICS: [&str; 5] =
    ["JoinError::Panic", "PoisonError", "Any { .. }", "cannot unwind", "panic in a destructor"];

pub(super) struct RustTrace {
    /// Since Rust 1.73 it is on the line after the headline.
    message: Option<String>,
    location: String,
    thread: Thread,
}

impl RustTrace {
    pub(super) fn begin(line: &str) -> Option<Self> {
        static HEADLINE: LazyLock<Regex> = static_regex!(
            r"(thread '[^']*')(?: \([0-9]+\))? (?:panicked at |(has overflowed its stack))|panicked at |The application panicked \(crashed\)\."
        );
        let line = message::unescape(line);
        let headline = HEADLINE.captures(&line)?;
        let rest = &line[headline.get_match().end()..];
        let mut trace = Self {
            message: None,
            location: String::new(),
            thread: Thread::new(headline.get(1).map_or("thread", |name| name.as_str())),
        };
        if headline.get(1).is_none() && line.contains("panicked at") && !LOCATION.is_match(rest) {
            return None;
        }
        let mut tail = rest;
        if headline.get(2).is_some() {
            trace.message = Some("stack overflow".to_owned());
        } else if let Some(quoted) = rest.strip_prefix('\'') {
            // The message may contain the separator too, and so may a backtrace that was pasted on the same line.
            let split =
                if quoted.contains("stack backtrace:") { quoted.split_once("', ") } else { quoted.rsplit_once("', ") };
            let (text, after) = split.unwrap_or((quoted, ""));
            trace.message = Some(text.to_owned());
            tail = after;
        }
        if let Some(location) = LOCATION.captures(tail) {
            location[1].clone_into(&mut trace.location);
            tail = &tail[location.get_match().end()..];
        }
        for piece in tail.lines().filter(|piece| !piece.trim().is_empty()) {
            trace.accept(piece, None);
        }
        Some(trace)
    }

    fn accept_frames(&mut self, text: &str) -> bool {
        static FRAME: LazyLock<Regex> = static_regex!(
            r"(?:^|[ \t])(?:[0-9]{1,3}: +(?:0x[0-9a-f]+ - )?([!-~]+(?: (?:as|for) [!-~]+)*)|at ([!-~]+:[0-9]+))"
        );
        let mut accepted = false;
        for found in FRAME.captures_iter(text) {
            accepted = true;
            if let Some(function) = found.get(1) {
                let function = without_symbol_hash(function.as_str());
                self.thread.push(Frame {
                    function: function.to_owned(),
                    location: String::new(),
                    owner: owner(function),
                });
            } else if let Some(frame) = self.thread.frames.last_mut() {
                frame.location = found[2].splitn(3, ':').take(2).collect::<Vec<_>>().join(":");
            }
        }
        accepted
    }
}

impl Trace for RustTrace {
    fn accept(&mut self, line: &str, header: Option<Header>) -> bool {
        if line.contains("panicked at") || header.is_some() && self.message.is_some() {
            return false;
        }
        let (words, frames) = line.split_once("stack backtrace:").unwrap_or((line, ""));
        // A message of several lines, and color-eyre's report, put the location last.
        let location = line
            .split_once("', ")
            .or_else(|| line.split_once("Location: "))
            .and_then(|(_, rest)| LOCATION.captures(rest));
        if self.location.is_empty()
            && let Some(location) = location
        {
            location[1].clone_into(&mut self.location);
            return true;
        }
        if self.message.is_none() {
            let text = words.split("note: run with").next().unwrap_or_default().trim_start_matches("Message:").trim();
            if !text.is_empty() {
                self.message = Some(text.to_owned());
            }
            self.accept_frames(frames);
            return true;
        }
        let is_note = ["stack backtrace:", "note: ", "fatal runtime error"].iter().any(|note| line.contains(note));
        self.accept_frames(line) || is_note || line.starts_with(' ')
    }

    fn max_interleaved_lines(&self) -> usize {
        10
    }

    fn is_crash(&self, _: LinesSince) -> bool {
        true
    }

    fn crash(&self, _: LinesSince) -> Crash {
        let mut thread = self.thread.clone();
        match thread.frames.iter_mut().find(|frame| frame.owner != Owner::Runtime) {
            Some(culprit) if culprit.location.is_empty() => culprit.location.clone_from(&self.location),
            None if !self.location.is_empty() => {
                thread.frames.insert(
                    0,
                    Frame { function: String::new(), location: self.location.clone(), owner: Owner::Program },
                );
            }
            _ => {}
        }
        Crash::new(Language::Rust, self.message.as_deref().unwrap_or("panic"), vec![thread], 0, false)
    }

    fn is_same_crash(&self, earlier: &Crash, _: PrintedBy) -> bool {
        earlier.language == Language::Rust
            && self.message.as_ref().is_some_and(|message| SECONDARY_PANICS.iter().any(|words| message.contains(words)))
    }
}

/// A full backtrace ends each name with `::h` and 16 hex digits, which change from build to build.
fn without_symbol_hash(function: &str) -> &str {
    match function.rsplit_once("::h") {
        Some((name, hash)) if hash.len() == 16 => name,
        _ => function,
    }
}

fn owner(function: &str) -> Owner {
    const RUNTIME: [&str; 11] = [
        "std::",
        "core::",
        "alloc::",
        "rust_",
        "__",
        "_start",
        "backtrace::",
        "tokio::",
        "unknown>",
        "start_thread",
        "clone",
    ];
    let name = function.trim_start_matches(['<', '&']);
    let is_runtime = RUNTIME.iter().any(|start| name.starts_with(start))
        || !name.contains("::")
        || name.split_once(" as ").is_some_and(|(own, _)| !own.contains("::"));
    if is_runtime { Owner::Runtime } else { Owner::Program }
}
