//! PHP's fatal errors. Under a web server one ends the request, and the process lives on.

use std::sync::LazyLock;

use regex::Regex;

use super::{
    chain,
    model::{Crash, Frame, Language, Owner, Thread},
    trace::{LinesSince, PrintedBy, Trace},
};
use crate::{
    analysis::{format::Header, message},
    static_regex,
};

/// What php-fpm puts before each line of a worker's output.
const FPM_PREFIX: &str = " said into stderr: \"";
const STACK: &str = "Stack trace:";

pub(super) struct PhpTrace {
    form: Form,
    /// Of the first exception, which is the deepest cause. Each `Next` wraps the one before.
    message: Option<String>,
    /// Each line of the stack gives a function and where it was called, which is the place of the next frame.
    next_location: Option<String>,
    thread: Thread,
    is_past_first: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    /// `PHP Fatal error:`
    Logged,
    /// `Fatal error:`, on standard output. It may repeat the logged one.
    Displayed,
    /// Passed on by php-fpm, nginx or Apache
    Request,
    /// No headline
    Bare,
}

impl PhpTrace {
    pub(super) fn new() -> Self {
        Self {
            form: Form::Bare,
            message: None,
            next_location: None,
            thread: Thread::new("stack"),
            is_past_first: false,
        }
    }

    pub(super) fn begin(line: &str) -> Option<Self> {
        static HEADLINE: LazyLock<Regex> = static_regex!(r"(?:(PHP )|^)(?:Fatal|Parse) error: +(?:Uncaught )?");
        static SERVER: LazyLock<Regex> =
            static_regex!(r"PHP message: |said into stderr|\[(?:php[0-9]*:|client |:error)");
        let headline = HEADLINE.captures(line)?;
        let whole = headline.get_match();
        let form = if SERVER.is_match(&line[..whole.start()]) {
            Form::Request
        } else if headline.get(1).is_some() {
            Form::Logged
        } else {
            Form::Displayed
        };
        let mut trace = Self { form, ..Self::new() };
        let rest = &line[whole.end()..];
        // Apache and nginx put the stack on the same line.
        let (words, stack) = rest.split_once(STACK).unwrap_or((rest, ""));
        let stack = message::unescape(stack).replace(" #", "\n#").replace(" Next ", "\nNext ");
        for piece in words.split("\\n").chain(stack.lines()) {
            trace.accept(piece.trim_end_matches('\\'), None);
        }
        Some(trace)
    }

    /// The place follows the message, on its last line.
    fn accept_message(&mut self, text: &str) {
        static PLACE: LazyLock<Regex> = static_regex!(r"^(.*) in ([^ ]+?)(?::| on line )([0-9]+)(?:$|[\x22 ,;])");
        static OLD_FORM: LazyLock<Regex> = static_regex!(r"^exception '([^']+)' with message '(.*)'$");
        let place = PLACE.captures(text);
        self.next_location = place.as_ref().map(|place| format!("{}:{}", &place[2], &place[3]));
        let words = place.as_ref().map_or(text, |place| &place[1]);
        // A type error also names the line of the call.
        let words = words.split(", called in ").next().unwrap_or(words);
        self.message.get_or_insert_with(|| OLD_FORM.replace(words, "$1: $2").into_owned());
    }

    fn accept_frame(&mut self, text: &str) -> bool {
        static FRAME: LazyLock<Regex> =
            static_regex!(r"^#[0-9]+ (?:\{main\}|(?:(.+?)\(([0-9]+)\)|\[internal function\]): ([^(]*))");
        let Some(found) = FRAME.captures(text) else { return false };
        if !self.is_past_first {
            let caller =
                found.get(1).zip(found.get(2)).map(|(file, line)| format!("{}:{}", file.as_str(), line.as_str()));
            let location = std::mem::replace(&mut self.next_location, caller).unwrap_or_default();
            self.thread.push(frame(found.get(3).map_or("", |function| function.as_str()), location));
        }
        true
    }
}

impl Trace for PhpTrace {
    fn accept(&mut self, line: &str, header: Option<Header>) -> bool {
        let unwrapped = line.split_once(FPM_PREFIX).map(|(_, text)| text.trim_end_matches('"'));
        let text = unwrapped.unwrap_or(line).trim();
        if self.message.is_none() {
            self.accept_message(text);
            return true;
        }
        if header.is_some() && unwrapped.is_none() || text.contains("Fatal error: ") || text.contains("Parse error: ") {
            return false;
        }
        if text.starts_with("Next ") {
            self.is_past_first = true;
            return true;
        }
        if text.is_empty() || text == STACK || text.starts_with("thrown in ") || self.accept_frame(text) {
            return true;
        }
        if self.next_location.is_none() && self.thread.frames.is_empty() {
            self.accept_message(text);
            return self.next_location.is_some();
        }
        false
    }

    fn max_interleaved_lines(&self) -> usize {
        10
    }

    fn is_crash(&self, _: LinesSince) -> bool {
        match self.form {
            Form::Logged | Form::Request => true,
            // Other programs print these words too.
            Form::Displayed => {
                !self.thread.frames.is_empty() || self.next_location.as_ref().is_some_and(|at| at.contains(".php"))
            }
            Form::Bare => false,
        }
    }

    fn crash(&self, since: LinesSince) -> Crash {
        let mut thread = self.thread.clone();
        if let Some(location) = self.next_location.clone().filter(|_| thread.frames.is_empty()) {
            thread.push(frame("", location));
        }
        chain::mark_built_ins(&mut thread.frames);
        let recovered = self.form == Form::Request || since.process_continued();
        Crash::new(Language::Php, self.message.as_deref().unwrap_or_default(), vec![thread], 0, recovered)
    }

    fn is_same_crash(&self, earlier: &Crash, _: PrintedBy) -> bool {
        self.form == Form::Displayed && self.crash(LinesSince::default()).has_message_of(earlier)
    }

    fn is_tentative(&self) -> bool {
        !self.is_crash(LinesSince::default())
    }
}

fn frame(function: &str, location: String) -> Frame {
    // The file says more than these do.
    let is_nameless =
        function.contains("{closure") || matches!(function.trim_end_matches("_once"), "require" | "include");
    let function = if is_nameless { String::new() } else { function.replace("->", "::") };
    let owner = if location.is_empty() {
        Owner::Runtime
    } else if location.contains("/vendor/") {
        Owner::Library
    } else {
        Owner::Program
    };
    Frame { function, location, owner }
}
