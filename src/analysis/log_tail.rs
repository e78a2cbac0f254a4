//! The kubelet can put the end of a log into a container's status, which we hold as one line.

use std::sync::LazyLock;

use regex::Regex;

use super::{Level, message};
use crate::static_regex;

/// The panic, or else the last error, or else the last record. `None` if there is only a part of a Go stack trace.
pub fn last_words(tail: &str) -> Option<&str> {
    static RECORD_START: LazyLock<Regex> = static_regex!(
        r#"(?x-u) (?:^|\ )( [IWEF]\d{4}\ \d\d:\d\d:\d\d | (?:level=\w+\ )?(?:ts|time)="?\d{4}- | \{"(?:level|ts|time)":
        | \d{4}[-/]\d\d[-/]\d\d[T\ ]\d\d:\d\d:\d\d[.\dZ]*[\t\ ]+\[?(?i:info|warn|error|fatal) | (?:panic|fatal\ error):\x20 )"#
    );
    static TRACE_START: LazyLock<Regex> = static_regex!(r"(?-u) (?:goroutine \d+ \[|\[signal |\tat )");
    static GO_FRAME: LazyLock<Regex> = static_regex!(r"(?-u)\.go:\d+ \+0x");

    let starts: Vec<_> = RECORD_START.captures_iter(tail).filter_map(|found| Some(found.get(1)?.start())).collect();
    if starts.is_empty() {
        return if GO_FRAME.is_match(tail) { None } else { Some(tail) };
    }
    let ends = starts.iter().skip(1).copied().chain([tail.len()]);
    let records = starts.iter().zip(ends).filter_map(|(&start, end)| TRACE_START.split(&tail[start..end]).next());
    let weight = |record: &&str| {
        let is_panic = record.starts_with("panic: ") || record.starts_with("fatal error: ");
        (is_panic, matches!(message::level(record), Some(Level::Error | Level::Fatal)))
    };
    records.max_by_key(weight).map(str::trim)
}

#[cfg(test)]
mod tests {
    use super::last_words;

    #[test]
    fn the_error_is_found_among_other_records_and_stack_frames() {
        let frames = "goroutine 1 [running]: main.run(0x0) \t/src/main.go:12 +0x1d";
        let fatal = "F0102 15:04:05.000000 1 a.go:1] the ledger has no schema";
        let info = "I0102 15:04:05.000000 1 a.go:1] bye";
        let fields = r#"level=error ts=2024-01-02T15:04:05Z msg="no config""#;
        for (tail, expected) in [
            ("the licence has expired".to_owned(), Some("the licence has expired")),
            (format!("ing {info} {fatal} {frames}"), Some(fatal)),
            (format!("{fields} {info}"), Some(fields)),
            (format!("{fatal} panic: boom  {frames}"), Some("panic: boom")),
            (info.to_owned(), Some(info)),
            (format!("385 [select]: main.wait() \t/src/main.go:20 +0x405  {frames}"), None),
        ] {
            assert_eq!(last_words(&tail), expected, "{tail}");
        }
    }
}
