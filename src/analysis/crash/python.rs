//! Python's tracebacks. A logger prints caught exceptions in the very same shape.

use std::sync::LazyLock;

use regex::Regex;

use super::{Crash, FRAME_LIMIT, Frame, Language, Owner, Thread, detector::Trace};
use crate::{
    analysis::{format::Header, message},
    static_regex,
};

const HEADLINE: &str = "Traceback (most recent call last):";

#[derive(Default)]
pub(super) struct PythonTrace {
    /// Of the last exception in the chain, outermost first as printed.
    frames: Vec<Frame>,
    exception: Option<String>,
    /// A sentence has announced that another exception follows.
    chained: bool,
    /// It came with an error record, as from `logging.exception`.
    logged: bool,
    /// It unwound as far as the main module.
    reached_top: bool,
}

impl PythonTrace {
    pub(super) fn begin(line: &str, logged: bool) -> Option<Self> {
        let (_, rest) = line.split_once(HEADLINE)?;
        let mut trace = Self { logged, ..Self::default() };
        for piece in message::unescape(rest).lines() {
            trace.take(piece, None);
        }
        Some(trace)
    }

    fn read(&mut self, text: &str) -> bool {
        static FRAME: LazyLock<Regex> = static_regex!(r#"File "([^"]+)", line ([0-9]+)(?:, in ([!-~]+))?"#);
        static EXCEPTION: LazyLock<Regex> = static_regex!(r"^[A-Za-z_][A-Za-z0-9_.]*(?:: |$)");
        static GLUED_EXCEPTION: LazyLock<Regex> = static_regex!(r" [A-Za-z0-9_.]*(?:Error|Exception|Exit|Timeout): ");
        let mut after_frames = None;
        for found in FRAME.captures_iter(text) {
            let function = found.get(3).map_or("<module>", |name| name.as_str()).to_owned();
            self.reached_top |=
                self.frames.is_empty() && matches!(function.as_str(), "<module>" | "_run_module_as_main");
            if self.frames.len() == FRAME_LIMIT {
                self.frames.remove(0);
            }
            self.frames.push(Frame {
                function,
                location: format!("{}:{}", &found[1], &found[2]),
                owner: Owner::Program,
            });
            after_frames = Some(&text[found.get_match().end()..]);
        }
        // With the indentation lost, a line of source code can only be told from the exception by its name.
        let names_class = |line: &str| {
            line.split(':').next().is_some_and(|name| {
                name.rsplit('.')
                    .next()
                    .is_some_and(|class| class.starts_with(char::is_uppercase) || line.contains(": "))
            })
        };
        self.exception = match after_frames {
            Some(rest) => GLUED_EXCEPTION.find(rest).map(|found| rest[found.start()..].trim().to_owned()),
            None if EXCEPTION.is_match(text) && names_class(text) => Some(text.to_owned()),
            None => GLUED_EXCEPTION
                .find(text)
                .filter(|_| !text.contains("raise "))
                .map(|found| text[found.start()..].trim().to_owned()),
        };
        true
    }
}

impl Trace for PythonTrace {
    fn take(&mut self, line: &str, header: Option<Header>) -> bool {
        if header.is_some() && !line.starts_with("Error: ") {
            return false;
        }
        let announces = line.contains("The above exception was") || line.contains("During handling of the above");
        self.chained |= announces;
        if let Some((_, rest)) = line.rsplit_once(HEADLINE) {
            if !std::mem::take(&mut self.chained) {
                return false;
            }
            (self.frames, self.exception, self.reached_top) = (Vec::new(), None, false);
            return self.read(rest);
        }
        announces || line.trim().is_empty() || self.exception.is_none() && self.read(line)
    }

    fn patience(&self) -> usize {
        10
    }

    fn is_crash(&self, went_on: bool) -> bool {
        let interrupted = self.exception.as_deref().is_none_or(|exception| exception.starts_with("KeyboardInterrupt"));
        // Only an exception that nothing caught has unwound as far as the main module.
        !interrupted && self.reached_top && !(self.logged && went_on)
            || !interrupted && !self.logged && !went_on && !self.in_thread()
    }

    fn crash(&self, _went_on: bool) -> Crash {
        let thread =
            Thread { frames: self.frames.iter().rev().cloned().collect(), ..Thread::new("traceback, innermost first") };
        Crash::new(Language::Python, self.exception.as_deref().unwrap_or_default(), vec![thread], 0, false)
    }
}

impl PythonTrace {
    /// An exception ends only its own thread, and a server goes on after a failed request.
    fn in_thread(&self) -> bool {
        self.frames.first().is_some_and(|frame| {
            ["_bootstrap_inner", "process_request_thread", "_handle_request_noblock", "__del__"]
                .contains(&frame.function.as_str())
        })
    }
}
