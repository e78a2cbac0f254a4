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
pub(super) fn may_begin_trace(text: &str, header: Option<Header>, backlog: &Backlog) -> bool {
    static WORDS: LazyLock<Regex> = static_regex!(
        "panic|Panic|PANIC|fatal e|SIG[SABIFT]|goroutine |Traceback |Fatal Python|Exception in thread|overflowed its|\
         pplication (?:run|startup)|to start applic|OutOfMemoryError|FAILED TO START|WORKER TIMEOUT|PHP (?:Fatal|Parse)|\
         :in [`']|\\[BUG\\]|! Unable to|\\(SyntaxError|uncaughtExc|Unhandled exception\\.|Node\\.js v|60,\"time"
    );
    static STARTS: LazyLock<Regex> = static_regex!(
        r"(?-u)^(?:[ \t]*(?:at |\^|Stack (?:trace|overflow)|Unhandled |Process (?:is )?term|Out of memory|(?:Fatal|Parse) error|# Fatal|node\[)|[\w.$]*(?:Error|Exception))"
    );
    if header.is_some_and(|header| header.level == Some(Level::Fatal)) || WORDS.is_match(text.as_bytes()) {
        return true;
    }
    if header.is_some() && !text.starts_with("Error") || !STARTS.is_match(text.as_bytes()) {
        return false;
    }
    // Some logs are mostly frames, and only the first of a run can begin anything.
    let is_frame = |line: &str| line.trim_start().starts_with("at ");
    !is_frame(text) || !is_frame(backlog.line(1))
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

/// A trace that has to begin in an exact way.
pub(super) fn exact(text: &str, backlog: &Backlog, follows_error: bool) -> Option<Box<dyn Trace>> {
    boxed(NodeTrace::begin(text, backlog))
        .or_else(|| boxed(DotnetTrace::begin(text)))
        .or_else(|| boxed(DartTrace::begin(text)))
        .or_else(|| boxed(PhpTrace::begin(text)))
        .or_else(|| boxed(RubyTrace::begin(text, backlog, follows_error)))
        .or_else(|| boxed(SpringReport::begin(text)))
        .or_else(|| boxed(WorkerTimeout::begin(text)))
        .or_else(|| boxed(BareTrace::begin(text, backlog)))
}
