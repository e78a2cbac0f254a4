//! Crashes: finding them in a log, and naming the frame to blame.

mod detector;
mod go;
mod java;
mod python;
mod rust;

pub use detector::{Detector, Found, Part};

use super::pattern;
use crate::{redact::Redaction, text};

/// Frames past this depth are not kept. Go itself prints at most 100.
const FRAME_LIMIT: usize = 128;
const MESSAGE_LIMIT: usize = 500;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Crash {
    pub language: Language,
    pub message: String,
    /// The one that crashed comes first.
    pub threads: Vec<Thread>,
    /// An index into the first thread's frames.
    pub culprit: Option<usize>,
    /// What the text says. Container status, where there is one, knows better.
    pub recovered: bool,
    pub fingerprint: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Go,
    Rust,
    Python,
    Java,
}

impl Language {
    pub fn word(self) -> &'static str {
        match self {
            Self::Go => "go",
            Self::Rust => "rust",
            Self::Python => "python",
            Self::Java => "java",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Thread {
    /// `goroutine 7 [running]`.
    pub title: String,
    /// Innermost first.
    pub frames: Vec<Frame>,
    /// How many threads have this very stack.
    pub count: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Frame {
    /// Empty where the trace names only files.
    pub function: String,
    /// `path:line`, or empty.
    pub location: String,
    pub owner: Owner,
}

/// Whose code a frame is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Owner {
    /// The runtime, the standard library, a logger or a recovery helper: never the culprit.
    Runtime,
    /// A helper that all kinds of code call, so its caller is what tells two bugs apart.
    Library,
    Program,
}

impl Crash {
    /// `fault` is the index in the first thread below which the frames belong to the original fault.
    fn new(language: Language, message: &str, threads: Vec<Thread>, fault: usize, recovered: bool) -> Self {
        let message = text::shorten(text::clean(message).trim(), MESSAGE_LIMIT);
        let frames = threads.first().map_or(&[][..], |thread| &thread.frames);
        let suspects = || frames.iter().enumerate().skip(fault).filter(|(_, frame)| frame.owner != Owner::Runtime);
        let culprit = suspects().next();
        let caller = suspects().find(|(_, frame)| frame.owner == Owner::Program);
        let [first, second] = [culprit, caller].map(|found| found.map_or("", |(_, frame)| frame.identity()));
        let fingerprint = text::stable_hash([language.word(), &comparable(&message), first, second]);
        let culprit = culprit.map(|(index, _)| index);
        Self { language, message, threads, culprit, recovered, fingerprint }
    }

    pub fn frames(&self) -> &[Frame] {
        self.threads.first().map_or(&[], |thread| &thread.frames)
    }

    pub fn culprit(&self) -> Option<&Frame> {
        self.frames().get(self.culprit?)
    }

    /// Whether the two could be one fault, told by a handler and by the runtime.
    pub fn has_message_of(&self, other: &Self) -> bool {
        let (ours, theirs) = (comparable(&self.message), comparable(&other.message));
        ours.contains(&theirs) || theirs.contains(&ours)
    }
}

/// It leaves credentials out, so that a recording, which has none, gives the same fingerprint.
fn comparable(message: &str) -> String {
    pattern::mask(&Redaction::On.text(message.strip_prefix("runtime error: ").unwrap_or(message)))
}

impl Frame {
    /// The function, or the file where there is none.
    pub fn name(&self) -> &str {
        if self.function.is_empty() { self.file() } else { &self.function }
    }

    pub fn file(&self) -> &str {
        self.location.split(':').next().unwrap_or_default()
    }

    /// The name as people say it: `SafeToSkipApply`.
    pub fn short_name(&self) -> &str {
        if self.function.is_empty() {
            return self.file().rsplit('/').next().unwrap_or_default();
        }
        let mut parts = self.identity().trim_end_matches("-fm").rsplit(['.', ':', '/']);
        parts
            .find(|part| part.starts_with(|c: char| c.is_alphabetic() || c == '_' || c == '<'))
            .map_or(&self.function, |part| part.trim_end_matches('['))
    }

    /// The module and its version, where the path tells them.
    pub fn module(&self) -> Option<(&str, &str)> {
        let (path, rest) = self.file().split_once('@')?;
        let module = path.rsplit_once("pkg/mod/").map_or(path, |(_, module)| module);
        Some((module, rest.split('/').next()?))
    }

    /// What stays the same from one build to the next.
    fn identity(&self) -> &str {
        if self.function.is_empty() {
            let file = self.file();
            return file.rmatch_indices('/').nth(1).map_or(file, |(at, _)| &file[at + 1..]);
        }
        let function = self.function.rsplit_once("/vendor/").map_or(&*self.function, |(_, function)| function);
        // Closures are numbered in source order, which any edit can change.
        let closure = function
            .match_indices(".func")
            .find(|(at, _)| function[at + 5..].starts_with(|c: char| c.is_ascii_digit()));
        closure.map_or(function, |(at, _)| &function[..at])
    }
}

impl Thread {
    fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), frames: Vec::new(), count: 1 }
    }

    fn push(&mut self, frame: Frame) {
        if self.frames.len() < FRAME_LIMIT {
            self.frames.push(frame);
        }
    }
}
