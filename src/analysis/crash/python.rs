//! Python's tracebacks. A logger prints a caught exception in the very same shape, so the context decides.

use std::sync::LazyLock;

use regex::Regex;

use super::{
    Crash, FRAME_LIMIT, Frame, Language, Owner, Thread,
    detector::{Aftermath, Teller, Trace},
};
use crate::{
    analysis::{format::Header, message},
    static_regex,
};

const HEADLINE: &str = "Traceback (most recent call last):";
const FAULT: &str = "Fatal Python error: ";
/// An exception under one of these ends only a thread or a request.
const SURVIVORS: [&str; 4] = ["_bootstrap_inner", "process_request_thread", "_handle_request_noblock", "__del__"];

#[derive(Default)]
pub(super) struct PythonTrace {
    /// Of the last exception in the chain, in the order printed.
    frames: Vec<Frame>,
    exception: Option<String>,
    expects: Expects,
    /// It came with an error record, as from `logging.exception`.
    is_logged: bool,
    /// The interpreter itself failed. It prints the message first, then the innermost frame.
    is_fault: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Expects {
    #[default]
    FrameOrException,
    SourceLine,
    /// A sentence has announced that another exception follows.
    Headline,
}

impl PythonTrace {
    pub(super) fn begin(line: &str, is_logged: bool) -> Option<Self> {
        if let Some((_, message)) = line.split_once(FAULT) {
            return Some(Self { exception: Some(message.to_owned()), is_fault: true, ..Self::default() });
        }
        let (_, rest) = line.split_once(HEADLINE)?;
        let mut trace = Self { is_logged, ..Self::default() };
        for piece in message::unescape(rest).lines() {
            trace.take(piece, None);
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

    fn read(&mut self, text: &str) -> bool {
        // With the indentation lost, only its name tells the exception from a line of source code.
        static ALONE: LazyLock<Regex> =
            static_regex!(r"^(?:(?:[A-Za-z0-9_]+\.)*[A-Z][A-Za-z0-9_]*(?:: |$)|(?:[A-Za-z0-9_]+\.)+[a-z_]+: )");
        static AMONG_OTHER_TEXT: LazyLock<Regex> = static_regex!(r" [A-Za-z0-9_.]*(?:Error|Exception|Exit|Timeout): ");
        let among_other_text =
            |text: &str| AMONG_OTHER_TEXT.find(text).map(|found| text[found.start()..].trim().to_owned());
        let expected = std::mem::take(&mut self.expects);
        if let Some(rest) = self.read_frames(text) {
            (self.exception, self.expects) = (among_other_text(rest), Expects::SourceLine);
            return true;
        }
        let may_be_source = expected == Expects::SourceLine;
        self.exception = if ALONE.is_match(text) {
            Some(text.to_owned())
        } else {
            among_other_text(text).filter(|_| !may_be_source || !text.contains("except "))
        };
        self.exception.is_some()
            || text.starts_with([' ', '^', '~', '.'])
            || may_be_source && !text.starts_with("panic: ")
    }
}

impl Trace for PythonTrace {
    fn take(&mut self, line: &str, header: Option<Header>) -> bool {
        if header.is_some() && !line.starts_with("Error: ") {
            return false;
        }
        if self.is_fault {
            return self.read_frames(line).is_some() || line.is_empty() || line.contains("most recent call first");
        }
        let announces = line.contains("The above exception was") || line.contains("During handling of the above");
        if announces {
            self.expects = Expects::Headline;
        }
        match line.rsplit_once(HEADLINE) {
            Some((_, rest)) if self.expects == Expects::Headline => {
                *self = Self { is_logged: self.is_logged, ..Self::default() };
                self.read(rest);
                true
            }
            Some(_) => false,
            None => announces || matches!(line.trim(), "" | "```") || self.exception.is_none() && self.read(line),
        }
    }

    fn patience(&self) -> usize {
        10
    }

    fn is_crash(&self, aftermath: Aftermath) -> bool {
        let outermost = self.frames.first().map_or("", |frame| &frame.function);
        match self.exception.as_deref() {
            _ if self.is_fault => true,
            None => false,
            Some(exception) if exception.starts_with("KeyboardInterrupt") || SURVIVORS.contains(&outermost) => false,
            // Only an exception that nothing caught unwinds as far as the main module.
            Some(_) if matches!(outermost, "<module>" | "_run_module_as_main") => {
                !(self.is_logged && aftermath.went_on())
            }
            // Its top may have been cut off.
            Some(_) => !self.is_logged && aftermath.lines == 0,
        }
    }

    fn crash(&self, _: Aftermath) -> Crash {
        let mut thread = Thread { frames: self.frames.clone(), ..Thread::new("traceback, innermost first") };
        if !self.is_fault {
            thread.frames.reverse();
        }
        Crash::new(Language::Python, self.exception.as_deref().unwrap_or_default(), vec![thread], 0, false)
    }

    fn retells(&self, earlier: &Crash, _: Teller) -> bool {
        earlier.message.contains("ExceptionGroup: ")
    }
}
