//! Python's tracebacks. A logger prints a caught exception in the very same shape, so the context decides.

use std::sync::LazyLock;

use regex::Regex;

use super::{
    model::{Crash, FRAME_LIMIT, Frame, Language, Owner, Thread},
    trace::{LinesSince, PrintedBy, Trace},
};
use crate::{
    analysis::{format::Header, message},
    static_regex,
};

const HEADLINE: &str = "Traceback (most recent call last):";
const FATAL_ERROR: &str = "Fatal Python error: ";
/// A traceback whose outermost frame is one of these ends only a thread or a request.
const NON_FATAL_ROOTS: [&str; 4] = ["_bootstrap_inner", "process_request_thread", "_handle_request_noblock", "__del__"];

#[derive(Default)]
pub(super) struct PythonTrace {
    /// Of the last exception in the chain, in the order printed.
    frames: Vec<Frame>,
    exception: Option<String>,
    expects: Expects,
    /// It came with an error record, as from `logging.exception`.
    is_logged: bool,
    /// The interpreter itself failed. It prints the message first, then the innermost frame.
    is_fatal_error: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Expects {
    #[default]
    FrameOrException,
    SourceLine,
    /// After a line such as "During handling of the above exception…".
    Headline,
}

impl PythonTrace {
    pub(super) fn begin(line: &str, is_logged: bool) -> Option<Self> {
        if let Some((_, message)) = line.split_once(FATAL_ERROR) {
            return Some(Self { exception: Some(message.to_owned()), is_fatal_error: true, ..Self::default() });
        }
        let (_, rest) = line.split_once(HEADLINE)?;
        let mut trace = Self { is_logged, ..Self::default() };
        for piece in message::unescape(rest).lines() {
            trace.accept(piece, None);
        }
        Some(trace)
    }

    /// Returns what follows the last frame in the text, if it has any.
    fn read_frames<'t>(&mut self, text: &'t str) -> Option<&'t str> {
        static FRAME: LazyLock<Regex> = static_regex!(r#"File "([^"]+)", line ([0-9]+)(?:,? in ([!-~]+))?"#);
        let mut rest = None;
        for found in FRAME.captures_iter(text) {
            if self.frames.len() == FRAME_LIMIT {
                self.frames.remove(1);
            }
            let function = found.get(3).map_or("<module>", |name| name.as_str()).to_owned();
            self.frames.push(Frame {
                function,
                location: format!("{}:{}", &found[1], &found[2]),
                owner: Owner::Program,
            });
            rest = Some(&text[found.get_match().end()..]);
        }
        rest
    }

    fn accept_frames_or_exception(&mut self, text: &str) -> bool {
        // With the indentation lost, only its name tells the exception from a line of source code.
        static ALONE: LazyLock<Regex> =
            static_regex!(r"^(?:(?:[A-Za-z0-9_]+\.)*[A-Z][A-Za-z0-9_]*(?:: |$)|(?:[A-Za-z0-9_]+\.)+[a-z_]+: )");
        static AMONG_OTHER_TEXT: LazyLock<Regex> = static_regex!(r" [A-Za-z0-9_.]*(?:Error|Exception|Exit|Timeout): ");
        let among_other_text =
            |text: &str| AMONG_OTHER_TEXT.find(text).map(|found| text[found.start()..].trim().to_owned());
        let expected = std::mem::take(&mut self.expects);
        if let Some(rest) = self.read_frames(text) {
            self.exception = among_other_text(rest);
            self.expects = Expects::SourceLine;
            return true;
        }
        let may_be_source = expected == Expects::SourceLine;
        self.exception = if ALONE.is_match(text) {
            Some(text.to_owned())
        } else if may_be_source && text.contains("except ") {
            // A quoted `except SomeError:` is source code.
            None
        } else {
            among_other_text(text)
        };
        self.exception.is_some()
            || text.starts_with([' ', '^', '~', '.'])
            || may_be_source && !text.starts_with("panic: ")
    }
}

impl Trace for PythonTrace {
    fn accept(&mut self, line: &str, header: Option<Header>) -> bool {
        if header.is_some() && !line.starts_with("Error: ") {
            return false;
        }
        if self.is_fatal_error {
            return self.read_frames(line).is_some() || line.is_empty() || line.contains("most recent call first");
        }
        let chains = line.contains("The above exception was") || line.contains("During handling of the above");
        if chains {
            self.expects = Expects::Headline;
        }
        match line.rsplit_once(HEADLINE) {
            Some((_, rest)) if self.expects == Expects::Headline => {
                *self = Self { is_logged: self.is_logged, ..Self::default() };
                self.accept_frames_or_exception(rest);
                true
            }
            Some(_) => false,
            None => {
                chains
                    || matches!(line.trim(), "" | "```")
                    || self.exception.is_none() && self.accept_frames_or_exception(line)
            }
        }
    }

    fn max_interleaved_lines(&self) -> usize {
        10
    }

    fn is_crash(&self, since: LinesSince) -> bool {
        let outermost = self.frames.first().map_or("", |frame| &frame.function);
        match self.exception.as_deref() {
            _ if self.is_fatal_error => true,
            None => false,
            Some(exception) if exception.starts_with("KeyboardInterrupt") || NON_FATAL_ROOTS.contains(&outermost) => {
                false
            }
            // Only an exception that nothing caught unwinds as far as the main module.
            Some(_) if matches!(outermost, "<module>" | "_run_module_as_main") => {
                !(self.is_logged && since.process_continued())
            }
            // The outer frames may have been cut off, so it counts only while nothing follows it.
            Some(_) => !self.is_logged && since.lines == 0,
        }
    }

    fn crash(&self, _: LinesSince) -> Crash {
        let mut thread = Thread { frames: self.frames.clone(), ..Thread::new("traceback, innermost first") };
        if !self.is_fatal_error {
            thread.frames.reverse();
        }
        Crash::new(Language::Python, self.exception.as_deref().unwrap_or_default(), vec![thread], 0, false)
    }

    fn is_same_crash(&self, earlier: &Crash, _: PrintedBy) -> bool {
        earlier.message.contains("ExceptionGroup: ")
    }
}
