//! Python's tracebacks. A logger prints a caught exception in the very same shape, so the context decides.

use std::sync::LazyLock;

use regex::Regex;

use super::{
    backlog::Backlog,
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
    /// What a server said of it.
    verdict: Option<Verdict>,
    group: Option<Group>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Verdict {
    Fatal,
    /// It ended one of gunicorn's workers. The master gives up if that was still loading the application.
    WorkerDied,
    /// It ended only a request or a task.
    Survived,
}

/// An exception group. Its first member stands for all of them.
#[derive(Default)]
struct Group {
    /// Its lines still start with `|`. A pasted log loses that, along with the borders of tables.
    has_margin: bool,
    member: Option<Box<PythonTrace>>,
    is_past_first: bool,
    /// The last rule had a number in it, so it opened a member and did not close the group.
    in_member: bool,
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
    pub(super) fn begin(line: &str, backlog: &Backlog, is_logged: bool) -> Option<Self> {
        if let Some((_, message)) = line.split_once(FATAL_ERROR) {
            return Some(Self { exception: Some(message.to_owned()), is_fatal_error: true, ..Self::default() });
        }
        let (before, rest) = line.split_once(HEADLINE)?;
        let verdict = [before, backlog.line(1), backlog.line(2)].into_iter().find_map(verdict);
        let mut trace = Self { is_logged, verdict, group: Group::begin(before), ..Self::default() };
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

impl Group {
    fn begin(before_headline: &str) -> Option<Self> {
        before_headline.ends_with("Exception Group ").then(Self::default)
    }

    /// Takes a line of the members, which follow the group's own exception.
    fn accept(&mut self, line: &str) -> bool {
        let text = without_margin(line);
        if text.trim_start().starts_with("+-") {
            // A member that is a group has its own first member under the same rule.
            self.is_past_first |= !text.trim_start().starts_with("+-+-");
            self.in_member = text.contains(|c: char| c.is_ascii_digit());
            if !self.is_past_first {
                self.member = Some(Box::default());
            }
            return true;
        }
        let Some(member) = &mut self.member else { return false };
        if self.is_past_first {
            return line.trim_start().starts_with('|') || !self.has_margin && self.in_member;
        }
        if text.contains(HEADLINE) {
            **member = PythonTrace::default();
        } else if member.exception.is_none() {
            member.accept_frames_or_exception(text);
        }
        true
    }
}

fn without_margin(line: &str) -> &str {
    line.trim_start().strip_prefix('|').map_or(line, |text| text.strip_prefix(' ').unwrap_or(text))
}

/// What the line above a traceback says of it, in the words of gunicorn, Celery or Django.
fn verdict(line: &str) -> Option<Verdict> {
    const WORDS: [(&str, Verdict); 6] = [
        ("Exception in worker process", Verdict::WorkerDied),
        ("] Unrecoverable error: ", Verdict::Fatal),
        ("Unable to load celery application", Verdict::Fatal),
        ("Exception in thread django-main-thread", Verdict::Fatal),
        ("] raised unexpected: ", Verdict::Survived),
        ("Internal Server Error: /", Verdict::Survived),
    ];
    WORDS.iter().find(|(words, _)| line.contains(words)).map(|(_, verdict)| *verdict)
}

impl Trace for PythonTrace {
    fn accept(&mut self, line: &str, header: Option<Header>) -> bool {
        // uvicorn says so only after the traceback.
        if self.exception.is_some() && line.contains("Application startup failed. Exiting.") {
            self.verdict = Some(Verdict::Fatal);
            return true;
        }
        if header.is_some() && !line.starts_with("Error: ") {
            return false;
        }
        if self.is_fatal_error {
            return self.read_frames(line).is_some() || line.is_empty() || line.contains("most recent call first");
        }
        let mut line = line;
        if let Some(group) = &mut self.group {
            if self.exception.is_none() {
                group.has_margin |= line.trim_start().starts_with('|');
                line = without_margin(line);
            } else if group.accept(line) {
                return true;
            }
        }
        let chains = line.contains("The above exception was") || line.contains("During handling of the above");
        if chains {
            self.expects = Expects::Headline;
        }
        match line.rsplit_once(HEADLINE) {
            Some((before, rest)) if self.expects == Expects::Headline => {
                let group = Group::begin(before);
                *self = Self { is_logged: self.is_logged, verdict: self.verdict, group, ..Self::default() };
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
        // The message can be long, and uvicorn's verdict on a start-up hook comes after it.
        if self.frames.first().is_some_and(|frame| frame.function == "lifespan") { 100 } else { 10 }
    }

    fn is_crash(&self, since: LinesSince) -> bool {
        let outermost = self.frames.first().map_or("", |frame| &frame.function);
        match self.exception.as_deref() {
            _ if self.is_fatal_error => true,
            None => false,
            Some(_) if self.verdict.is_some() => self.verdict != Some(Verdict::Survived),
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
        let message = self.exception.as_deref().unwrap_or_default();
        let is_replaced = self.verdict == Some(Verdict::WorkerDied)
            && !self.frames.iter().any(|frame| matches!(&*frame.function, "load_wsgi" | "load_wsgiapp" | "<module>"));
        let mut crash = Crash::new(Language::Python, message, vec![thread], 0, is_replaced);
        // `os.environ` and the import machinery are never at fault. They stay in the fingerprint, which is released.
        crash.culprit =
            crash.frames().iter().position(|frame| !frame.location.starts_with("<frozen ")).or(crash.culprit);
        if let Some(Group { member: Some(member), has_margin, .. }) = &self.group
            && member.exception.is_some()
            && !member.frames.is_empty()
        {
            let of_member = member.crash(LinesSince::default());
            // Released finding ids of pasted groups are made from the group's own exception.
            let fingerprint = if *has_margin { of_member.fingerprint } else { crash.fingerprint };
            crash = Crash { fingerprint, recovered: is_replaced, ..of_member };
        }
        Crash { may_be_caught: self.verdict.is_none(), ..crash }
    }

    fn is_tentative(&self) -> bool {
        self.frames.is_empty() && self.exception.is_none()
    }

    fn is_same_crash(&self, earlier: &Crash, _: PrintedBy) -> bool {
        earlier.message.contains("ExceptionGroup: ")
    }
}
