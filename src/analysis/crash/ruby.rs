//! Ruby: uncaught exceptions with their backtrace in either order, Puma's boot failures, and the interpreter's `[BUG]`.

use std::sync::LazyLock;

use regex::Regex;

use super::{
    backlog::Backlog,
    chain::{self, Chain},
    model::{Crash, FRAME_LIMIT, Frame, Language, Owner},
    trace::{LinesSince, PrintedBy, Trace},
};
use crate::{analysis::format::Header, static_regex};

/// `app.rb:2:in 'Store#load': no key (KeyError)`. A syntax error names no method.
static HEADLINE: LazyLock<Regex> =
    static_regex!(r"^ *([^\s]+:[0-9]+(?::in [`'][^']*')?): (?:(.*) \(([A-Z][A-Za-z0-9_:]*)\)|unhandled exception)$");
const THREAD_REPORT: &str = "terminated with exception (report_on_exception is true)";

pub(super) struct RubyTrace {
    form: Form,
    chain: Chain,
    /// The line that it began with.
    headline: String,
    /// The outermost frame is the main script's, so the exception was not a thread's.
    reaches_main: bool,
    is_logged: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    /// The exception, then its frames from the innermost, then its causes.
    InnermostFirst,
    /// On a terminal, Ruby 2.5 to 2.7 print all of that upside down.
    InnermostLast,
    /// `[BUG] Segmentation fault`, with the frames from the outermost in one section of a long report
    Bug { in_backtrace: bool },
    /// `! Unable to load application: KeyError: no key`. Puma raises it again, and the backtrace follows.
    PumaLoad,
    /// `! Unable to start worker`, and one frame. Puma starts another.
    PumaWorker,
    /// `KeyError: no key`, then frames with no `from`, as Rake and Bundler print
    Bare,
}

impl RubyTrace {
    pub(super) fn new() -> Self {
        Self { form: Form::Bare, chain: Chain::new(), headline: String::new(), reaches_main: false, is_logged: false }
    }

    pub(super) fn begin(line: &str, backlog: &Backlog, is_logged: bool) -> Option<Self> {
        static BUG: LazyLock<Regex> = static_regex!(r"^(?:[^\s]+: )?\[BUG\] (.+?)(?: at 0x[0-9a-f]+)?$");
        static PUMA: LazyLock<Regex> =
            static_regex!(r"^(?:\[[0-9]+\] )?! (?:Unable to load application: (.+)|(Unable to start worker))");
        let new = |form| Self { form, is_logged, headline: line.to_owned(), ..Self::new() };
        let with_message = |form, message: &str| {
            let mut trace = new(form);
            trace.chain.add_cause(message);
            Some(trace)
        };
        if let Some(bug) = BUG.captures(line).filter(|bug| line.contains(".rb:") || bug[1].starts_with("Segmentation"))
        {
            return with_message(Form::Bug { in_backtrace: false }, &bug[1]);
        }
        if let Some(puma) = PUMA.captures(line) {
            let (_, [message]) = puma.extract();
            return with_message(if puma.get(1).is_some() { Form::PumaLoad } else { Form::PumaWorker }, message);
        }
        let is_upside_down = backlog.line(1).trim() == "Traceback (most recent call last):";
        let mut trace = new(if is_upside_down { Form::InnermostLast } else { Form::InnermostFirst });
        let begins = if is_upside_down {
            !backlog.line(2).contains(THREAD_REPORT) && trace.accept(line, None)
        } else {
            (line.contains(":in ") || line.contains(".rb:")) && !is_survived(line, backlog) && trace.add_exception(line)
        };
        begins.then_some(trace)
    }

    fn add_exception(&mut self, line: &str) -> bool {
        let Some(found) = HEADLINE.captures(line) else { return false };
        let exception = match (found.get(3), found.get(2)) {
            (Some(class), Some(message)) => format!("{}: {}", class.as_str(), message.as_str()),
            _ => "unhandled exception".to_owned(),
        };
        if self.form != Form::InnermostLast {
            self.chain.add_cause(&exception);
        } else if self.chain.exception.is_some() {
            return true;
        }
        if let Some(frame) = frame(&found[1]) {
            self.add_frame(frame, &found[1]);
        }
        self.chain.exception = Some(exception);
        true
    }

    fn add_frame(&mut self, frame: Frame, text: &str) {
        self.reaches_main |= text.ends_with("'<main>'") || text.ends_with("`<main>'");
        let is_outermost_first = matches!(self.form, Form::InnermostLast | Form::Bug { .. });
        if !is_outermost_first {
            self.chain.root.push(frame);
        } else if self.form != Form::InnermostLast || self.chain.exception.is_none() {
            self.chain.root.frames.truncate(FRAME_LIMIT - 1);
            self.chain.root.frames.insert(0, frame);
        }
    }
}

impl Trace for RubyTrace {
    fn accept(&mut self, line: &str, header: Option<Header>) -> bool {
        let text = line.trim();
        if self.form == Form::Bare && self.chain.exception.is_none() {
            self.chain.add_cause(text);
            return true;
        }
        if let Form::Bug { in_backtrace } = &mut self.form {
            if text.starts_with("-- ") {
                *in_backtrace = text.contains("Ruby level backtrace");
                return true;
            }
            if !*in_backtrace {
                return false;
            }
        }
        if header.is_some() || self.form == Form::PumaLoad {
            return false;
        }
        if let Some(frame) = frame(text).filter(|_| text.contains(":in ")) {
            self.add_frame(frame, text);
            return true;
        }
        if self.form == Form::Bare {
            // Rake's words around a cause, and after the last frame.
            if text == "Caused by:" {
                self.chain = Chain::new();
            }
            return text.is_empty()
                || ["Caused by:", "Tasks: ", "(See full"].iter().any(|start| text.starts_with(start));
        }
        // An exception is never its own cause, so the same headline is the next crash.
        let is_again = line == self.headline && self.chain.exception.is_some();
        text.is_empty() || text.ends_with(" levels...") || !is_again && self.add_exception(line)
    }

    fn max_interleaved_lines(&self) -> usize {
        match self.form {
            Form::Bug { .. } if self.chain.root.frames.is_empty() => 500,
            // The rest of the message, and the source line, come before the second frame.
            Form::InnermostFirst | Form::Bare if self.chain.root.frames.len() <= 1 => 30,
            _ => 0,
        }
    }

    fn is_crash(&self, since: LinesSince) -> bool {
        match self.form {
            Form::Bug { .. } | Form::PumaLoad | Form::PumaWorker => true,
            Form::Bare => false,
            _ if self.chain.exception.is_none() => false,
            // A program can print a rescued exception in the very same shape, with `full_message`.
            _ if self.reaches_main || self.chain.message().starts_with("SyntaxError") => !since.process_continued(),
            _ => !self.is_logged && since.lines == 0,
        }
    }

    fn crash(&self, _: LinesSince) -> Crash {
        let mut threads = self.chain.threads();
        chain::mark_built_ins(&mut threads[0].frames);
        let crash = Crash::new(Language::Ruby, self.chain.message(), threads, 0, self.form == Form::PumaWorker);
        Crash { may_be_caught: matches!(self.form, Form::InnermostFirst | Form::InnermostLast), ..crash }
    }

    fn is_same_crash(&self, earlier: &Crash, _: PrintedBy) -> bool {
        earlier.language == Language::Ruby && earlier.frames().is_empty() && !self.chain.root.frames.is_empty()
    }
}

/// Whether the headline is part of a thread's report, or is the cause of an exception that was logged.
fn is_survived(line: &str, backlog: &Backlog) -> bool {
    if backlog.line(1).contains(THREAD_REPORT) {
        return true;
    }
    // A thread's exception is printed again if it goes on to end the process.
    let reported = backlog.above().take_while(|above| !above.contains(THREAD_REPORT)).last();
    backlog.line(1).contains(":in ") && reported != Some(line)
}

/// `from app.rb:2:in 'block in Store#load'`. Ruby 3.4 changed the quotes and added the class.
pub(super) fn frame(text: &str) -> Option<Frame> {
    static FRAME: LazyLock<Regex> =
        static_regex!(r"^(?:\[[0-9]+\] )?(?:[0-9]+: )?(?:from )?([^\s]+:[0-9]+)(?::in [`']([^']*)')?$");
    let found = FRAME.captures(text.trim())?;
    let location = &found[1];
    let label = found.get(2).map_or("", |label| label.as_str());
    // The file says more than `<main>` or `<class:Store>`.
    let method = if label.ends_with('>') { "" } else { label.rsplit([' ', '#', '.']).next().unwrap_or(label) };
    let is_gem = location.contains("/gems/");
    let is_loader = ["/bootsnap-", "/zeitwerk-", "/bundler-"].iter().any(|gem| location.contains(gem));
    let owner = if location.starts_with("<internal:") || is_loader || !is_gem && location.contains("/lib/ruby/") {
        Owner::Runtime
    } else if is_gem {
        Owner::Library
    } else {
        Owner::Program
    };
    Some(Frame { function: method.to_owned(), location: location.to_owned(), owner })
}
