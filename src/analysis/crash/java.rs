//! Java exceptions that end the process. One that was caught and logged is not a crash.

use std::sync::LazyLock;

use regex::Regex;

use super::{
    model::{Crash, Frame, Language, Owner, Thread},
    trace::{LinesSince, Trace},
};
use crate::{
    analysis::{format::Header, message},
    static_regex,
};

const WRAPPER_LIMIT: usize = 16;

pub(super) struct JavaTrace {
    /// The exception and frames of the deepest cause so far.
    exception: Option<String>,
    root: Thread,
    /// The exceptions that wrap it, innermost first.
    wrappers: Vec<Thread>,
    in_suppressed: bool,
    /// The headline is a logged start-up failure, which an application server can survive.
    is_logged: bool,
}

impl JavaTrace {
    pub(super) fn begin(line: &str, header: Option<Header>) -> Option<Self> {
        // An exception on any other thread ends that thread alone.
        static HEADLINE: LazyLock<Regex> = static_regex!(
            r#"Exception in thread "main":? *|Application (?:run|startup) failed|Failed to start application(?: \([^)]*\))?:? *|Terminating due to |Exiting [A-Za-z]+ due to fatal exception|(java.lang.OutOfMemoryError) thrown from the UncaughtExceptionHandler in thread "main"|A (fatal error) has been detected by the Java Runtime"#
        );
        let line = message::unescape(line);
        let headline = HEADLINE.captures(&line)?;
        let rest = &line[headline.get_match().end()..];
        let exception = headline.get(1).or(headline.get(2)).map(|words| words.as_str().to_owned());
        let is_logged = header.is_some() && headline[0].contains("pplication");
        let mut trace =
            Self { exception, is_logged, root: Thread::new(""), wrappers: Vec::new(), in_suppressed: false };
        for piece in rest.lines() {
            trace.accept(piece, None);
        }
        Some(trace)
    }

    fn accept_exception_or_frames(&mut self, text: &str, is_cause: bool) -> bool {
        static FRAME: LazyLock<Regex> =
            static_regex!(r"(?:^|[ \t)])at (?:[!-'*-~]*/)?([A-Za-z_$][!-'*-.0-~]*)\(([^)]*)");
        static EXCEPTION: LazyLock<Regex> = static_regex!(r"^(?:[a-z][a-z0-9_]*\.)+[A-Z][A-Za-z0-9_$]*(?::|$)");
        let words = text[..FRAME.find(text).map_or(text.len(), |frame| frame.start())].trim();
        let is_exception = is_cause || self.exception.is_none() && EXCEPTION.is_match(words);
        if is_exception {
            let wrapper = std::mem::replace(&mut self.root, Thread::new(words));
            if self.exception.replace(words.to_owned()).is_some() && self.wrappers.len() < WRAPPER_LIMIT {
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
    fn accept(&mut self, line: &str, header: Option<Header>) -> bool {
        if header.is_some() || line.contains("Exception in thread") {
            return false;
        }
        // A suppressed exception's own causes are indented, and the main chain's are not.
        self.in_suppressed = line.contains("Suppressed: ") || self.in_suppressed && !line.starts_with("Caused by: ");
        let mut accepted = line.trim().is_empty() || line.trim_start().starts_with("... ");
        for (index, text) in line.split("Caused by: ").enumerate() {
            accepted |= self.accept_exception_or_frames(text, index > 0 && !self.in_suppressed);
        }
        accepted || self.in_suppressed
    }

    fn max_interleaved_lines(&self) -> usize {
        if self.root.frames.is_empty() { 10 } else { 2 }
    }

    fn is_crash(&self, since: LinesSince) -> bool {
        self.exception.is_some() && !(self.is_logged && since.process_continued())
    }

    fn crash(&self, _: LinesSince) -> Crash {
        let mut threads: Vec<_> = std::iter::once(&self.root).chain(&self.wrappers).cloned().collect();
        // The frames that a cause shares with its wrapper are printed under the wrapper only.
        if self.root.frames.iter().all(|frame| frame.owner == Owner::Runtime) {
            for frame in self.wrappers.iter().flat_map(|wrapper| &wrapper.frames) {
                threads[0].push(frame.clone());
            }
        }
        Crash::new(Language::Java, self.exception.as_deref().unwrap_or_default(), threads, 0, false)
    }
}

fn owner(function: &str) -> Owner {
    const RUNTIME: [&str; 9] =
        ["java.", "javax.", "jdk.", "sun.", "com.sun.", "kotlin.", "scala.", "org.slf4j.", "org.apache.logging."];
    if RUNTIME.iter().any(|package| function.starts_with(package)) { Owner::Runtime } else { Owner::Program }
}
