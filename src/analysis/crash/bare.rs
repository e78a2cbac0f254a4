//! An exception and its frames, with no word from the runtime that it ended the process. The lines around it decide.

use std::sync::LazyLock;

use regex::Regex;

use super::{
    backlog::Backlog,
    dotnet::{self, DotnetTrace},
    java::{self, JavaTrace},
    model::{Crash, Language},
    node::{self, NodeTrace},
    php::PhpTrace,
    ruby::{self, RubyTrace},
    trace::{LinesSince, Trace},
};
use crate::{
    analysis::format::{self, Header, Level},
    static_regex,
};

/// An exception stands at most this many lines above its first frame.
const MESSAGE_LINES: usize = 20;
/// What npm, Yarn, pnpm and Markdown print after a process's last words.
const EPILOGUES: [&str; 6] =
    ["npm ERR!", "npm error", "error Command failed", "info Visit https://yarn", "ELIFECYCLE", "```"];

pub(super) struct BareTrace {
    inner: Box<dyn Trace>,
    headline: String,
    context: Context,
    /// Some other line has come since.
    is_followed: bool,
    /// Its last line was the first of a cause.
    awaits_frames: bool,
    /// A web server called the code, and it catches whatever a request throws.
    is_in_request: bool,
}

/// What stands above the exception.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Context {
    /// Nothing at all, as when the trace alone was pasted.
    Alone,
    Unrelated,
    Logged,
    /// The program says that it is giving up.
    LoggedAsFatal,
}

impl BareTrace {
    /// It begins at its first frame.
    pub(super) fn begin(line: &str, backlog: &Backlog) -> Option<Self> {
        static EXCEPTION: LazyLock<Regex> = static_regex!(
            r"^\s*(?:[A-Za-z0-9_.$+:\\]*(?:Error|Exception|Throwable)[0-9`]*(?: \[[A-Za-z0-9_]+\]| \([0-9A-Fx]+\))?(?:: |:?$)|(?:[A-Za-z0-9_]+(?:\.|::))+[A-Z][A-Za-z0-9_$]*: |exception '[^']+' with message )"
        );
        let is_message = |above: &&str| !above.trim_start().starts_with("at ") && !above.contains(":in ");
        let message: Vec<_> = backlog.above().take(MESSAGE_LINES).take_while(is_message).collect();
        let is_nested = |index: usize| {
            message.get(index + 1).is_some_and(|above| above.trim_end().ends_with("nested exception is:"))
        };
        let distance = 1 + (0..message.len()).find(|&index| EXCEPTION.is_match(message[index]) && !is_nested(index))?;
        let (language, inner) = parser_for(line)?;
        let context = context(backlog, distance, language);
        // Only Node.js can still prove a crash, with its footer.
        if context == Context::Logged && language != Language::Node {
            return None;
        }
        let mut trace = Self {
            inner,
            headline: backlog.line(distance).to_owned(),
            context,
            is_followed: false,
            awaits_frames: false,
            is_in_request: false,
        };
        for distance in (1..=distance).rev() {
            trace.inner.accept(backlog.line(distance), None);
        }
        trace.accept(line, None).then_some(trace)
    }
}

impl Trace for BareTrace {
    fn accept(&mut self, line: &str, header: Option<Header>) -> bool {
        static SERVER: LazyLock<Regex> = static_regex!(
            r"node_modules/(?:express/lib/router|router/|koa|fastify/lib/hand|next/dist/server)|\.servlet\.|AspNetCore\.(?:Mvc|Routing|Server\.Kestrel\.Core\.Internal\.Http)|action_controller/|/sidekiq/processor"
        );
        if EPILOGUES.iter().any(|start| line.trim_start().starts_with(start)) {
            return true;
        }
        // The frames of a later exception are not this one's.
        if self.is_followed && !self.awaits_frames && !line.starts_with("Node.js v") {
            return false;
        }
        let accepted = self.inner.accept(line, header);
        self.is_in_request |= accepted && SERVER.is_match(line);
        // A cause's message can have several lines, and then its frames follow.
        self.is_followed = !accepted || self.is_followed && !java::is_frame(line);
        if accepted && !line.trim().is_empty() || header.is_some() {
            self.awaits_frames = line.starts_with("Caused by: ") || line.starts_with("Wrapped by: ");
        }
        accepted
    }

    fn max_interleaved_lines(&self) -> usize {
        self.inner.max_interleaved_lines()
    }

    fn is_crash(&self, since: LinesSince) -> bool {
        self.inner.is_crash(since)
            || match self.context {
                Context::Alone => !self.is_followed,
                Context::Unrelated => !self.is_followed && !self.is_in_request,
                Context::LoggedAsFatal => !since.process_continued() && !self.is_in_request,
                Context::Logged => false,
            }
    }

    fn crash(&self, since: LinesSince) -> Crash {
        Crash { may_be_caught: !self.inner.is_crash(since), ..self.inner.crash(since) }
    }

    fn headline(&self) -> Option<&str> {
        Some(&self.headline)
    }

    fn is_provisional(&self) -> bool {
        !self.inner.is_crash(LinesSince::default())
    }
}

fn parser_for(frame: &str) -> Option<(Language, Box<dyn Trace>)> {
    if java::is_frame(frame) {
        Some((Language::Java, Box::new(JavaTrace::new())))
    } else if node::frame(frame).is_some() {
        Some((Language::Node, Box::new(NodeTrace::new())))
    } else if dotnet::frame(frame).is_some() {
        Some((Language::Dotnet, Box::new(DotnetTrace::new())))
    } else if frame.contains(":in ") && ruby::frame(frame).is_some() {
        Some((Language::Ruby, Box::new(RubyTrace::new())))
    } else if frame.trim() == "Stack trace:" {
        Some((Language::Php, Box::new(PhpTrace::new())))
    } else {
        None
    }
}

/// The exception is `distance` lines up.
fn context(backlog: &Backlog, distance: usize, language: Language) -> Context {
    static LOGGED: LazyLock<Regex> =
        static_regex!(r"(?i-u)error|warn|fail|exception|severe|retr[yi]|caught|ignor|:$|^\s+at |:in |^\s*\.\.\. [0-9]");
    let mut above = backlog.above().skip(distance).take(3).peekable();
    if above.peek().is_none() {
        return Context::Alone;
    }
    let mut is_logged = false;
    for line in above {
        if says_fatal(line) {
            return Context::LoggedAsFatal;
        }
        let is_error = format::header(line).is_some_and(|header| header.level >= Some(Level::Warning));
        is_logged |= is_error || line.starts_with("fail: ");
    }
    let previous = backlog.line(distance + 1);
    // A handler for these usually exits, but need not.
    if language == Language::Node && previous.to_lowercase().contains("uncaught exception") {
        return Context::Unrelated;
    }
    // Loggers of Java and .NET print an exception under a record of any level, and some loggers indent it.
    let is_under_record = matches!(language, Language::Java | Language::Dotnet) && format::header(previous).is_some();
    let is_indented = backlog.line(distance).starts_with([' ', '\t']);
    if is_logged || is_under_record || is_indented || LOGGED.is_match(previous) {
        Context::Logged
    } else {
        Context::Unrelated
    }
}

/// Whether the line says that the exception in it or under it ends the process.
pub(super) fn says_fatal(line: &str) -> bool {
    static FATAL: LazyLock<Regex> = static_regex!(
        r#"uncaughtException|"level":60,|\[ExceptionHandler\]|^(?:bin/)?(?:rake|rails) aborted!|^bundler: failed to load command"#
    );
    FATAL.is_match(line) || format::header(line).is_some_and(|header| header.level == Some(Level::Fatal))
}
