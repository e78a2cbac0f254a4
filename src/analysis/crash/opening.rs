//! Which parser, if any, a line begins.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{
    backlog::Backlog,
    bare::BareTrace,
    dart::DartTrace,
    dotnet::DotnetTrace,
    gunicorn::WorkerTimeout,
    java::JavaTrace,
    node::NodeTrace,
    php::PhpTrace,
    python::PythonTrace,
    ruby::RubyTrace,
    rust::RustTrace,
    spring::SpringReport,
    trace::{Trace, boxed},
};
use crate::{
    analysis::format::{Header, Level},
    static_regex,
};

/// Every line is asked this, so it is one search for fixed words, and a look at how a line with no header starts.
pub(super) fn may_begin_trace(text: &str, header: Option<Header>) -> bool {
    static WORDS: LazyLock<Regex> = static_regex!(
        "panic|Panic|PANIC|fatal e|SIG[SABIFT]|goroutine |Traceback |Fatal Python|Exception in thread|overflowed its|\
         pplication (?:run|startup)|to start applic|OutOfMemoryError|FAILED TO START|WORKER TIMEOUT|PHP (?:Fatal|Parse)|\
         :in [`']|\\[BUG\\]|! Unable to|\\(SyntaxError|uncaughtExc|Unhandled exception\\.|Node\\.js v|60,\"time"
    );
    static STARTS: LazyLock<Regex> = static_regex!(
        r"(?-u)^(?:[ \t]*(?:at |\^|Stack (?:trace|overflow)|Unhandled |Process (?:is )?term|Out of memory|(?:Fatal|Parse) error|# Fatal)|[\w.$]*(?:Error|Exception))"
    );
    match header {
        Some(header) if header.level == Some(Level::Fatal) => true,
        Some(_) if !text.starts_with("Error") => WORDS.is_match(text.as_bytes()),
        _ => STARTS.is_match(text.as_bytes()) || WORDS.is_match(text.as_bytes()),
    }
}

/// A trace of Rust, Python or Java. Their headlines may stand anywhere in a line.
pub(super) fn loose(
    text: &str,
    header: Option<Header>,
    backlog: &Backlog,
    follows_error: bool,
) -> Option<Box<dyn Trace>> {
    boxed(RustTrace::begin(text))
        .or_else(|| boxed(PythonTrace::begin(text, backlog, header.is_some() || follows_error)))
        .or_else(|| boxed(JavaTrace::begin(text, header)))
}

/// A trace that has to begin in an exact way, with the line that says best what happened.
pub(super) fn exact<'t>(text: &'t str, backlog: &'t Backlog, follows_error: bool) -> Option<(Box<dyn Trace>, &'t str)> {
    if let Some(trace) = NodeTrace::begin(text, backlog) {
        let is_caret = text.trim_start().starts_with('^');
        return Some((Box::new(trace), if is_caret { backlog.line(2) } else { text }));
    }
    let announced = boxed(DotnetTrace::begin(text))
        .or_else(|| boxed(DartTrace::begin(text)))
        .or_else(|| boxed(PhpTrace::begin(text)))
        .or_else(|| boxed(RubyTrace::begin(text, backlog, follows_error)))
        .or_else(|| boxed(SpringReport::begin(text)))
        .or_else(|| boxed(WorkerTimeout::begin(text)));
    if let Some(trace) = announced {
        return Some((trace, text));
    }
    let (trace, exception) = BareTrace::begin(text, backlog)?;
    Some((Box::new(trace), exception))
}
