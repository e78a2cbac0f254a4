//! .NET: unhandled exceptions, `Environment.FailFast` and the runtime's own fatal errors.

use std::sync::LazyLock;

use regex::Regex;

use super::{
    model::{Crash, Frame, Language, Owner, Thread},
    trace::{LinesSince, Trace},
};
use crate::{analysis::format::Header, static_regex};

const INNER: &str = "---> ";

pub(super) struct DotnetTrace {
    form: Form,
    /// Of the innermost exception.
    message: Option<String>,
    /// The innermost exception's frames are printed first, and those of its wrappers go on from there.
    thread: Thread,
    /// Past the first exception in an `AggregateException`, which stands for all of them.
    is_past_first: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    /// `Unhandled exception.`
    Unhandled,
    /// `Process terminated.` or `Fatal error.`, then any text. Only frames show that .NET printed it.
    Terminated,
    /// `Stack overflow.` or `Out of memory.`, which may be all that is printed
    Exhausted,
    /// No headline
    Bare,
}

impl DotnetTrace {
    pub(super) fn new() -> Self {
        Self { form: Form::Bare, message: None, thread: Thread::new("thread"), is_past_first: false }
    }

    pub(super) fn begin(line: &str) -> Option<Self> {
        static HEADLINE: LazyLock<Regex> = static_regex!(
            r"^(?:(Unhandled exception\.|Unhandled Exception:)|(Process terminated|Fatal error)\.|(Stack overflow|Out of memory)\.$|Process is terminat[a-z]+ due to (StackOverflowException))"
        );
        let line = line.trim();
        let headline = HEADLINE.captures(line)?;
        let mut trace = Self::new();
        if let Some(message) = headline.get(3).or(headline.get(4)) {
            trace.form = Form::Exhausted;
            trace.message = Some(message.as_str().to_owned());
        } else {
            trace.form = if headline.get(1).is_some() { Form::Unhandled } else { Form::Terminated };
            // The line breaks may have been lost.
            for piece in
                line[headline.get_match().end()..].replace("   at ", "\nat ").replace("   ---", "\n---").lines()
            {
                trace.accept(piece, None);
            }
        }
        Some(trace)
    }

    fn accept_exception(&mut self, text: &str) -> bool {
        static EXCEPTION: LazyLock<Regex> = static_regex!(
            r"^(?:(?:[A-Za-z0-9_]+\.)+[A-Z][!-9;-~]*(?: \([^)]*\))?: |[A-Za-z0-9_.+]*Exception(?:[:`]| \(|$))"
        );
        if let Some((_, inner)) = text.rsplit_once(INNER) {
            self.is_past_first |= inner.starts_with("(Inner Exception #") && !self.thread.frames.is_empty();
            if self.thread.frames.is_empty() && EXCEPTION.is_match(inner) {
                self.message = Some(inner.to_owned());
            }
            return true;
        }
        // `FailFast` prints the exception that it was given below its own frames.
        let is_reason = self.form == Form::Terminated && EXCEPTION.is_match(text) && !self.is_past_first;
        if is_reason || self.message.is_none() && (self.form == Form::Terminated || EXCEPTION.is_match(text)) {
            self.message = Some(text.to_owned());
            self.thread.frames.clear();
            return true;
        }
        false
    }
}

impl Trace for DotnetTrace {
    fn accept(&mut self, line: &str, header: Option<Header>) -> bool {
        let text = line.trim();
        if header.is_some() || text.starts_with("Unhandled ") {
            return false;
        }
        if let Some(frame) = frame(text) {
            if self.message.is_some() && !self.is_past_first {
                self.thread.push(frame);
            }
            return true;
        }
        text.is_empty()
            || self.accept_exception(text)
            || ["---", "Repeat", "at ", "<---"].iter().any(|start| text.starts_with(start))
    }

    fn max_interleaved_lines(&self) -> usize {
        // A message can have many lines, and the console logger writes from another thread.
        if self.thread.frames.is_empty() && self.form != Form::Exhausted { 30 } else { 0 }
    }

    fn is_crash(&self, since: LinesSince) -> bool {
        let has_frames = !self.thread.frames.is_empty();
        match self.form {
            Form::Unhandled => self.message.is_some(),
            Form::Terminated => has_frames,
            Form::Exhausted => has_frames || since.lines == 0,
            Form::Bare => false,
        }
    }

    fn crash(&self, _: LinesSince) -> Crash {
        Crash::new(Language::Dotnet, self.message.as_deref().unwrap_or_default(), vec![self.thread.clone()], 0, false)
    }
}

/// `at Shop.Store.Get(String key) in /src/Store.cs:line 2`. Mono adds a space and an offset.
pub(super) fn frame(text: &str) -> Option<Frame> {
    static FRAME: LazyLock<Regex> = static_regex!(
        r"^at ([A-Za-z_<][^ (]*\.[^(]*?) ?\([^)]*\)(?:\+0x[0-9a-f]+)?(?: [\[<]0x[^\]>]*[\]>])?(?: in (.+):(?:line )?([0-9]+))?(?:<---)*$"
    );
    const RUNTIME: [&str; 5] = ["System.", "Microsoft.", "Interop.", "Internal.", "Serilog."];
    let found = FRAME.captures(text.trim())?;
    let location = match (found.get(2), found.get(3)) {
        (Some(file), Some(line)) if !file.as_str().starts_with('<') => format!("{}:{}", file.as_str(), line.as_str()),
        _ => String::new(),
    };
    let function = source_name(&found[1]);
    let is_runtime = RUNTIME.iter().any(|namespace| function.starts_with(namespace));
    Some(Frame { function, location, owner: if is_runtime { Owner::Runtime } else { Owner::Program } })
}

/// The method as it was written. The compiler numbers lambdas and state machines, so their names change between builds.
fn source_name(method: &str) -> String {
    static GENERICS: LazyLock<Regex> = static_regex!(r"`[0-9]+|\[+[^\[\]]*(?:\],\[[^\[\]]*)*\]+");
    static GENERATED: LazyLock<Regex> = static_regex!(r"^([^<]*)[.+]<.*?<*([A-Za-z_][A-Za-z0-9_]*)>");
    let method = GENERICS.replace_all(method, "");
    match GENERATED.captures(&method) {
        Some(found) => format!("{}.{}", &found[1], &found[2]),
        None => method.trim_end_matches("..ctor").trim_end_matches("..cctor").to_owned(),
    }
}
