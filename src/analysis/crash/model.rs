//! A parsed crash: its threads, its frames, its culprit and its fingerprint.

use serde::{Deserialize, Serialize};

use crate::{analysis::pattern, redact::Redaction, text};

/// Frames past this depth are not kept. Go itself prints at most 100.
pub(super) const FRAME_LIMIT: usize = 128;
const MESSAGE_LIMIT: usize = 500;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Crash {
    pub language: Language,
    pub message: String,
    /// The one that crashed comes first.
    pub threads: Vec<Thread>,
    /// An index into the first thread's frames.
    pub culprit: Option<usize>,
    /// Whether the process survived, going by the log alone. Container status overrules it.
    pub recovered: bool,
    /// The program logged a fatal error and chose to exit. Its logger printed the stack, as klog does.
    pub is_orderly: bool,
    /// A caught exception is printed in the same way, so it is no crash at all if the process outlives it.
    pub may_be_caught: bool,
    /// The same for one bug in any pod, run or build. Finding ids are made from it.
    pub fingerprint: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Language {
    Go,
    Rust,
    Python,
    Java,
    Node,
    Dotnet,
    Ruby,
    Php,
    Dart,
}

impl Language {
    pub fn word(self) -> &'static str {
        match self {
            Self::Go => "go",
            Self::Rust => "rust",
            Self::Python => "python",
            Self::Java => "java",
            Self::Node => "node",
            Self::Dotnet => "dotnet",
            Self::Ruby => "ruby",
            Self::Php => "php",
            Self::Dart => "dart",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Thread {
    /// `goroutine 7 [running]`.
    pub title: String,
    /// Innermost first.
    pub frames: Vec<Frame>,
    /// How many threads have an identical stack.
    pub count: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Frame {
    /// Empty where the trace names only files.
    pub function: String,
    /// `path:line`, or empty.
    pub location: String,
    pub owner: Owner,
}

/// Whose code a frame is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Owner {
    /// The runtime, the standard library, a logger or a recovery helper: never the culprit.
    Runtime,
    /// A helper that all kinds of code call, so its caller is what tells two bugs apart.
    Library,
    Program,
}

impl Crash {
    /// In the first thread, the frames of the original fault start at index `fault`. Those before it are of handlers.
    pub(super) fn new(language: Language, message: &str, threads: Vec<Thread>, fault: usize, recovered: bool) -> Self {
        let message = text::shorten(text::clean(message).trim(), MESSAGE_LIMIT);
        let frames = threads.first().map_or(&[][..], |thread| &thread.frames);
        let candidates = || frames.iter().enumerate().skip(fault).filter(|(_, frame)| frame.owner != Owner::Runtime);
        let culprit = candidates().next();
        let caller = candidates().find(|(_, frame)| frame.owner == Owner::Program);
        let [first, second] = [culprit, caller].map(|found| found.map_or("", |(_, frame)| frame.stable_name()));
        let fingerprint = text::stable_hash([language.word(), &normalised(&message), first, second]);
        let culprit = culprit.map(|(index, _)| index);
        let may_be_caught = matches!(language, Language::Python | Language::Java);
        Self { language, message, threads, culprit, recovered, is_orderly: false, may_be_caught, fingerprint }
    }

    pub fn frames(&self) -> &[Frame] {
        self.threads.first().map_or(&[], |thread| &thread.frames)
    }

    pub fn culprit(&self) -> Option<&Frame> {
        self.frames().get(self.culprit?)
    }

    /// Whether it says only that another process crashed: gunicorn's master raises this when a worker cannot boot.
    pub fn is_echo(&self) -> bool {
        self.message.starts_with("gunicorn.errors.HaltServer")
    }

    /// Whether one message contains the other, as when a handler and the runtime both print one panic.
    pub fn has_message_of(&self, other: &Self) -> bool {
        let ours = normalised(&self.message);
        let theirs = normalised(&other.message);
        ours.contains(&theirs) || theirs.contains(&ours)
    }
}

/// Masks the variable parts. It redacts first, so that a redacted recording gives the same fingerprint.
fn normalised(message: &str) -> String {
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

    /// The name without its package or type: `SafeToSkipApply`.
    pub fn short_name(&self) -> &str {
        if self.function.is_empty() {
            return self.file().rsplit('/').next().unwrap_or_default();
        }
        let mut parts = self.stable_name().trim_end_matches("-fm").rsplit(['.', ':', '/']);
        parts
            .find(|part| part.starts_with(|c: char| c.is_alphabetic() || c == '_' || c == '<'))
            .map_or(&self.function, |part| part.trim_end_matches('['))
    }

    /// The module and its version, if the path has them.
    pub fn module(&self) -> Option<(&str, &str)> {
        let (path, rest) = self.file().split_once('@')?;
        let module = path.rsplit_once("pkg/mod/").map_or(path, |(_, module)| module);
        Some((module, rest.split('/').next()?))
    }

    /// The part of the name that stays the same from one build to the next.
    fn stable_name(&self) -> &str {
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
    pub(super) fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), frames: Vec::new(), count: 1 }
    }

    pub(super) fn push(&mut self, frame: Frame) {
        if self.frames.len() < FRAME_LIMIT {
            self.frames.push(frame);
        }
    }
}
