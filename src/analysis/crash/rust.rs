//! Rust's panics and stack overflows, with or without a backtrace.

use std::sync::LazyLock;

use regex::Regex;

use super::{
    Crash, Frame, Language, Owner, Thread,
    detector::{Aftermath, Teller, Trace},
};
use crate::{
    analysis::{format::Header, message},
    static_regex,
};

static PLACE: LazyLock<Regex> = static_regex!(r"([!-&(-~]+\.rs:[0-9]+)(?::[0-9]+)?:?");

/// These follow from a panic that was printed just before.
const KNOCK_ONS: [&str; 5] =
    ["JoinError::Panic", "PoisonError", "Any { .. }", "cannot unwind", "panic in a destructor"];

pub(super) struct RustTrace {
    /// Since 1.73 it stands on the line after the headline.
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
        if headline.get(1).is_none() && line.contains("panicked at") && !PLACE.is_match(rest) {
            return None;
        }
        let mut tail = rest;
        if headline.get(2).is_some() {
            trace.message = Some("stack overflow".to_owned());
        } else if let Some(quoted) = rest.strip_prefix('\'') {
            let (text, after) = quoted
                .split_once("', ")
                .filter(|_| quoted.contains("stack backtrace:"))
                .or_else(|| quoted.rsplit_once("', "))
                .unwrap_or((quoted, ""));
            trace.message = Some(text.to_owned());
            tail = after;
        }
        if let Some(place) = PLACE.captures(tail) {
            place[1].clone_into(&mut trace.location);
            tail = &tail[place.get_match().end()..];
        }
        for piece in tail.lines().filter(|piece| !piece.trim().is_empty()) {
            trace.take(piece, None);
        }
        Some(trace)
    }

    fn read_frames(&mut self, text: &str) -> bool {
        static FRAME: LazyLock<Regex> = static_regex!(
            r"(?:^|[ \t])(?:[0-9]{1,3}: +(?:0x[0-9a-f]+ - )?([!-~]+(?: (?:as|for) [!-~]+)*)|at ([!-~]+:[0-9]+))"
        );
        let mut read_any = false;
        for found in FRAME.captures_iter(text) {
            read_any = true;
            if let Some(function) = found.get(1) {
                let function = function.as_str();
                let function =
                    function.rsplit_once("::h").filter(|(_, hash)| hash.len() == 16).map_or(function, |(name, _)| name);
                self.thread.push(Frame {
                    function: function.to_owned(),
                    location: String::new(),
                    owner: owner(function),
                });
            } else if let Some(frame) = self.thread.frames.last_mut() {
                frame.location = found[2].splitn(3, ':').take(2).collect::<Vec<_>>().join(":");
            }
        }
        read_any
    }
}

impl Trace for RustTrace {
    fn take(&mut self, line: &str, header: Option<Header>) -> bool {
        if line.contains("panicked at") || header.is_some() && self.message.is_some() {
            return false;
        }
        let (words, frames) = line.split_once("stack backtrace:").unwrap_or((line, ""));
        // A message of several lines, and color-eyre's report, put the place last.
        let place =
            line.split_once("', ").or_else(|| line.split_once("Location: ")).and_then(|(_, rest)| PLACE.captures(rest));
        if let Some(place) = place.filter(|_| self.location.is_empty()) {
            place[1].clone_into(&mut self.location);
            return true;
        }
        if self.message.is_none() {
            let text = words.split("note: run with").next().unwrap_or_default().trim_start_matches("Message:").trim();
            self.message = Some(text.to_owned()).filter(|text| !text.is_empty());
            self.read_frames(frames);
            return true;
        }
        let remark = ["stack backtrace:", "note: ", "fatal runtime error"].iter().any(|remark| line.contains(remark));
        self.read_frames(line) || remark || line.starts_with(' ')
    }

    fn patience(&self) -> usize {
        10
    }

    fn is_crash(&self, _: Aftermath) -> bool {
        true
    }

    fn crash(&self, _: Aftermath) -> Crash {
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

    fn retells(&self, earlier: &Crash, _: Teller) -> bool {
        earlier.language == Language::Rust
            && self.message.as_ref().is_some_and(|message| KNOCK_ONS.iter().any(|words| message.contains(words)))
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
