//! Java exceptions that end the process. One that was caught and logged is not a crash.

use std::sync::LazyLock;

use regex::Regex;

use super::{
    chain::Chain,
    model::{Crash, Frame, Language, Owner},
    trace::{LinesSince, Trace},
};
use crate::{
    analysis::{format::Header, message},
    static_regex,
};

pub(super) struct JavaTrace {
    chain: Chain,
    in_suppressed: bool,
    /// The headline is a logged start-up failure, which an application server can survive.
    is_logged: bool,
    /// It has no headline to say that it ended the process.
    is_bare: bool,
}

impl JavaTrace {
    pub(super) fn new() -> Self {
        Self { chain: Chain::new(), in_suppressed: false, is_logged: false, is_bare: true }
    }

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
        let mut trace = Self { is_logged, is_bare: false, ..Self::new() };
        trace.chain.exception = exception;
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
        let is_exception = is_cause || self.chain.exception.is_none() && (self.is_bare || EXCEPTION.is_match(words));
        if is_exception {
            self.chain.add_cause(words);
        }
        let mut has_frames = false;
        for found in FRAME.captures_iter(text) {
            has_frames = true;
            if !self.in_suppressed {
                self.chain.root.push(Frame {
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
        // logback can print the root cause first. The frames of its wrappers then go on from where its own end.
        if line.starts_with("Wrapped by: ") {
            self.in_suppressed = false;
            return true;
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
        if self.chain.root.frames.is_empty() { 10 } else { 2 }
    }

    fn is_crash(&self, since: LinesSince) -> bool {
        self.chain.exception.is_some() && !self.is_bare && !(self.is_logged && since.process_continued())
    }

    fn crash(&self, _: LinesSince) -> Crash {
        let crash = self.chain.crash(Language::Java);
        // Spring repeats each cause in its wrapper's message, which is all that is left of it in a cut trace.
        match self.chain.message().rsplit_once("; nested exception is ") {
            Some((_, cause)) => {
                Crash { fingerprint: crash.fingerprint, ..Crash::new(Language::Java, cause, crash.threads, 0, false) }
            }
            None => crash,
        }
    }
}

/// Whether the line is a frame and nothing else.
pub(super) fn is_frame(line: &str) -> bool {
    static FRAME: LazyLock<Regex> = static_regex!(
        r"^\s*at [^ (]+\((?:[A-Za-z0-9_$]+\.[a-z]+(?::[0-9]+)?|Native Method|Unknown Source|<generated>)\)"
    );
    FRAME.is_match(line)
}

fn owner(function: &str) -> Owner {
    const RUNTIME: [&str; 9] =
        ["java.", "javax.", "jdk.", "sun.", "com.sun.", "kotlin.", "scala.", "org.slf4j.", "org.apache.logging."];
    if RUNTIME.iter().any(|package| function.starts_with(package)) { Owner::Runtime } else { Owner::Program }
}
