//! What single lines show of the text that they are in.

use std::sync::LazyLock;

use regex::Regex;

use super::text::{Prompt, is_noise, starts_part};
use crate::static_regex;

/// Whether the first bytes of a file have a table, a description or an object before any line of a log. A program may
/// log such things too, and its log is to stay a log.
pub fn begins_like_paste(head: &[u8]) -> bool {
    static OBJECT: LazyLock<Regex> = static_regex!(
        r#"^[>\s-]*"?(?:apiVersion|containerStatuses|containers|creationTimestamp|involvedObject|lastTransitionTime)"?\s*:|^\s*\{\s*"(?:(?:spec|status|metadata)":\s*\{|apiVersion")"#
    );
    let text = crate::text::clean_lines(&String::from_utf8_lossy(head));
    let lines: Vec<_> = text.lines().map(|line| line.strip_prefix("> ").unwrap_or(line)).collect();
    for (index, line) in lines.iter().enumerate() {
        if starts_part(&lines[index..]) || OBJECT.is_match(line) {
            return !line.contains("audit.k8s.io/");
        }
        if is_log_line(line) && !is_noise(line) && Prompt::parse(line).is_none() {
            return false;
        }
    }
    false
}

pub fn has_log_lines(text: &str) -> bool {
    static CRASH: LazyLock<Regex> = static_regex!(
        r"panic: |panicked at|fatal error: |goroutine \d+ \[|Traceback \(|Exception in thread|\w(?:Exception|Error): |^(?i:error|fatal|warning): "
    );
    text.lines().any(|line| is_log_line(line) || CRASH.is_match(line))
}

/// Whether the text around the parts of a paste is more than a few remarks. Errors have colons, or begin in lower case.
pub fn may_be_log(text: &str) -> bool {
    let is_remark = |line: &str| line.starts_with(char::is_uppercase) && !line.contains(": ");
    has_log_lines(text) || !text.lines().map(str::trim).all(|line| line.is_empty() || is_remark(line))
}

/// It has a time of day near its start, a level, or a logger's fields.
fn is_log_line(line: &str) -> bool {
    static LOGGED: LazyLock<Regex> = static_regex!(
        r#"(?x) ^(?:[^\s"]+\s+){0,4} [^\s"]* \d\d:\d\d:\d\d | ^\d\.\d+e\+09 | ^\[\s*\d+\.\d+\]
        | \b(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL)\b | \[(?:debug|info|notice|warn|error)\] | \b(?:level|msg)=
        | ^\{.*"(?:level|severity|msg|message|log|ts|time|@?timestamp)"\s*:.*\}\s*$"#
    );
    // `lastTimestamp: 2024-03-01T12:00:00Z` is a field, and no line of a log.
    static FIELD: LazyLock<Regex> = static_regex!(r"^(?:- )?[A-Za-z][\w ]*:\s");
    // An object on one line has a `message` in each condition.
    let is_object = line.contains("\"lastTransitionTime\"") && !line.contains("\"level\"");
    LOGGED.is_match(line) && !FIELD.is_match(line) && !is_object
}
