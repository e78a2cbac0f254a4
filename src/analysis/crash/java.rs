//! Java exceptions that end the process. One that was caught and logged is not a crash.

use std::sync::LazyLock;

use regex::Regex;

use super::{Crash, Frame, Language, Owner, Thread, detector::Trace};
use crate::{
    analysis::{format::Header, message},
    static_regex,
};

pub(super) struct JavaTrace {
    /// The exception and frames of the deepest cause so far.
    exception: Option<String>,
    root: Thread,
    /// The exceptions that wrap it, innermost first.
    wrappers: Vec<Thread>,
    in_suppressed: bool,
}

impl JavaTrace {
    pub(super) fn begin(line: &str) -> Option<Self> {
        // An exception on any other thread ends that thread alone.
        static HEADLINE: LazyLock<Regex> = static_regex!(
            r#"Exception in thread "main":? *|Application (?:run|startup) failed|Failed to start application(?: \([^)]*\))?:? *|Terminating due to "#
        );
        let line = message::unescape(line);
        let rest = &line[HEADLINE.find(&line)?.end()..];
        let mut trace = Self { exception: None, root: Thread::new(""), wrappers: Vec::new(), in_suppressed: false };
        for piece in rest.lines() {
            trace.take(piece, None);
        }
        Some(trace)
    }

    fn read(&mut self, text: &str, is_cause: bool) -> bool {
        static FRAME: LazyLock<Regex> =
            static_regex!(r"(?:^|[ \t)])at (?:[!-'*-~]*/)?([A-Za-z_$][!-'*-.0-~]*)\(([^)]*)");
        static EXCEPTION: LazyLock<Regex> = static_regex!(r"^(?:[a-z][a-z0-9_]*\.)+[A-Z][A-Za-z0-9_$]*(?::|$)");
        let words = text[..FRAME.find(text).map_or(text.len(), |frame| frame.start())].trim();
        let is_exception = is_cause || self.exception.is_none() && EXCEPTION.is_match(words);
        if is_exception {
            let wrapper = std::mem::replace(&mut self.root, Thread::new(words));
            if self.exception.replace(words.to_owned()).is_some() && self.wrappers.len() < 16 {
                self.wrappers.insert(0, wrapper);
            }
        }
        let mut has_frames = false;
        for found in FRAME.captures_iter(text) {
            has_frames = true;
            if !self.in_suppressed {
                self.root.push(Frame {
                    function: found[1].to_owned(),
                    location: found[2].to_owned(),
                    owner: owner(&found[1]),
                });
            }
        }
        is_exception || has_frames
    }
}

impl Trace for JavaTrace {
    fn take(&mut self, line: &str, header: Option<Header>) -> bool {
        if header.is_some() || line.contains("Exception in thread") {
            return false;
        }
        // A suppressed exception's own causes are indented, and the main chain's are not.
        self.in_suppressed = line.contains("Suppressed: ") || self.in_suppressed && !line.starts_with("Caused by: ");
        let mut taken = line.trim().is_empty() || line.trim_start().starts_with("... ");
        for (index, text) in line.split("Caused by: ").enumerate() {
            taken |= self.read(text, index > 0 && !self.in_suppressed);
        }
        taken || self.in_suppressed
    }

    fn patience(&self) -> usize {
        if self.root.frames.is_empty() { 10 } else { 0 }
    }

    fn is_crash(&self, _went_on: bool) -> bool {
        self.exception.is_some()
    }

    fn crash(&self, _went_on: bool) -> Crash {
        let threads = std::iter::once(&self.root).chain(&self.wrappers).cloned().collect();
        Crash::new(Language::Java, self.exception.as_deref().unwrap_or_default(), threads, 0, false)
    }
}

fn owner(function: &str) -> Owner {
    const RUNTIME: [&str; 9] =
        ["java.", "javax.", "jdk.", "sun.", "com.sun.", "kotlin.", "scala.", "org.slf4j.", "org.apache.logging."];
    if RUNTIME.iter().any(|package| function.starts_with(package)) { Owner::Runtime } else { Owner::Program }
}
