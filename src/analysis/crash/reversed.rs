//! Tells when a trace runs from its last line to its first, as log viewers list the newest line first.

use std::sync::LazyLock;

use regex::Regex;

use super::backlog::Backlog;
use crate::{analysis::format, static_regex};

/// How many more lines of a message may stand between a headline and its frames.
const MESSAGE_LINES: usize = 3;

/// Whether the line is a headline, and the lines that belong under it are above it.
pub(super) fn is_headline(line: &str, backlog: &Backlog) -> bool {
    static UNCAUGHT: LazyLock<Regex> = static_regex!(
        r#"^(?:Exception in thread "main"|Unhandled [Ee]xception[.:] |Process terminated\.|Stack overflow\.)"#
    );
    static EXCEPTION: LazyLock<Regex> =
        static_regex!(r"^(?:[A-Za-z0-9_.$]*(?:Error|Exception)(?:[: ]|$)|[^\s]+:[0-9]+:in .*\)$)");
    if !backlog.may_be_reversed() {
        return false;
    }
    let nearest = || backlog.above().take(6).map(str::trim).filter(|above| !above.is_empty());
    let is_go = if format::header(line).is_some() {
        line.contains("panic") || line.starts_with('F')
    } else {
        line.contains("panic: ") || line.starts_with("fatal error: ")
    };
    if is_go && !line.contains("panicked at ") {
        let heading = nearest().find(|above| !above.starts_with("[signal ") && !above.starts_with("panic: "));
        heading
            .is_some_and(|above| above.starts_with("goroutine ") && above.ends_with("]:") || above == "runtime stack:")
    } else if line.contains("Traceback (most recent call last):") {
        backlog.line(1).trim_start().starts_with("File \"")
    } else if line.contains("panicked at ") {
        // Since Rust 1.73 the message stands between them.
        let distance = if line.ends_with(':') { 2 } else { 1 };
        let next = backlog.line(distance).trim();
        let is_first_note = next.starts_with("note: run with `RUST_BACKTRACE=1`")
            && !backlog.above().any(|above| above.contains("panicked at "));
        next == "stack backtrace:" && backlog.line(distance + 1).trim_start().starts_with("0: ") || is_first_note
    } else if line.contains("Fatal error: ") {
        backlog.line(1).trim() == "Stack trace:"
    } else if line.trim() == "Unhandled exception:" {
        nearest().find(|above| above.starts_with('#')).is_some_and(|frame| frame.starts_with("#0 "))
    } else if UNCAUGHT.is_match(line) {
        (0..=MESSAGE_LINES).any(|skipped| has_frames_with_no_exception(backlog, skipped))
    } else {
        EXCEPTION.is_match(line) && has_frames_with_no_exception(backlog, 0)
    }
}

/// Whether the line after a headline shows that the trace runs downwards after all.
pub(super) fn is_disproved_by(line: &str) -> bool {
    const UNDER_HEADLINE: [&str; 4] = ["at ", "File \"", "---> ", "stack backtrace:"];
    UNDER_HEADLINE.iter().any(|start| line.trim_start().starts_with(start))
}

/// In an ordinary log, frames above a headline are the end of an earlier trace, which has an exception at its top.
fn has_frames_with_no_exception(backlog: &Backlog, skipped: usize) -> bool {
    static LOGGED: LazyLock<Regex> = static_regex!(r"(?i-u)exception|error|trace|:in ");
    static EXCEPTION: LazyLock<Regex> = static_regex!("Exception|Error|:in ");
    const PARTS: [&str; 8] = ["at ", "from ", "... ", "---", "Caused by: ", "Emitted ", "Require stack:", "- /"];
    let is_part = |line: &&str| line.starts_with([' ', '\t']) || PARTS.iter().any(|start| line.starts_with(start));
    let is_frame = |line: &str| line.trim_start().starts_with("at ") || line.trim_start().starts_with("from ");
    let above = || backlog.above().skip(skipped);
    if !above().take_while(is_part).any(is_frame) {
        return false;
    }
    let mut others = above().filter(|line| !is_part(line));
    let is_top_clean = others.next().is_none_or(|top| !LOGGED.is_match(top));
    // The top line may be only the end of a long message.
    is_top_clean && !others.take(20).any(|line| EXCEPTION.is_match(line))
}
