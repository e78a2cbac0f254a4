//! Recognises where a log record starts and how severe it is, whichever logger wrote it.

use std::sync::LazyLock;

use memchr::memmem::Finder;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Debug,
    Info,
    Warning,
    Error,
    Fatal,
}

impl Level {
    pub fn word(self) -> &'static str {
        match self {
            Self::Debug => "debug",
            Self::Info => "info",
            Self::Warning => "warning",
            Self::Error => "error",
            Self::Fatal => "fatal",
        }
    }

    fn from_word(word: &[u8]) -> Option<Self> {
        let mut lower = [0; 8];
        let lower = lower.get_mut(..word.len())?;
        lower.copy_from_slice(word);
        lower.make_ascii_lowercase();
        Some(match &*lower {
            b"info" | b"inf" | b"notice" => Self::Info,
            b"debug" | b"dbg" | b"trace" => Self::Debug,
            b"warn" | b"warning" | b"wrn" => Self::Warning,
            b"error" | b"err" | b"eror" | b"severe" | b"dpanic" | b"emerg" => Self::Error,
            b"fatal" | b"ftl" | b"panic" | b"critical" | b"crit" => Self::Fatal,
            _ => return None,
        })
    }
}

/// The start of a record that a logger wrote.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    pub level: Option<Level>,
    pub style: HeaderStyle,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HeaderStyle {
    /// `E0102 15:04:05.000000 1 file.go:1] message`
    Klog,
    /// JSON or logfmt: the message is one of the fields.
    Fields,
    /// A time or a level, then the message from this offset: zap's console form and most others.
    Columns(usize),
}

pub fn header(line: &str) -> Option<Header> {
    let bytes = line.as_bytes();
    if let Some(level) = klog_level(bytes) {
        return Some(Header { level: Some(level), style: HeaderStyle::Klog });
    }
    match bytes.first()? {
        b' ' | b'\t' => None,
        b'{' if bytes.get(1) == Some(&b'"') => Some(Header { level: field_level(bytes), style: HeaderStyle::Fields }),
        _ if starts_with_key(bytes) => {
            field_level(bytes).map(|level| Header { level: Some(level), style: HeaderStyle::Fields })
        }
        _ => columns(bytes),
    }
}

/// `E, [2024-01-02T15:04:05.000000 #1] ERROR -- : message`, from Ruby's Logger.
///
/// It is apart from [`header`] because the ids of error patterns depend on what that takes for the message.
pub fn ruby_header(line: &str) -> Option<Header> {
    let [letter, b',', b' ', b'[', b'0'..=b'9', ..] = line.as_bytes() else { return None };
    let level = match letter {
        b'D' | b'I' => Level::Info,
        b'W' => Level::Warning,
        // Rails logs every failed request as fatal.
        b'E' | b'F' => Level::Error,
        _ => return None,
    };
    Some(Header { level: Some(level), style: HeaderStyle::Columns(0) })
}

/// Whether a line with no header belongs to the record above it.
pub fn continues(line: &str, above_has_header: bool) -> bool {
    const OPENINGS: [&str; 7] = ["Trace[", "goroutine ", "created by ", "Caused by: ", "Traceback (", "at ", "}"];
    if line.is_empty() || line.starts_with([' ', '\t']) || OPENINGS.iter().any(|opening| line.starts_with(opening)) {
        return true;
    }
    // A frame or an exception's class: one dotted name, alone or before its arguments or message.
    let name = line.split([' ', ':']).next().unwrap_or(line);
    above_has_header
        && name.contains('.')
        && !name.ends_with('.')
        && (!line.contains(' ') || line.ends_with(')') || name.ends_with("Exception"))
}

fn klog_level(bytes: &[u8]) -> Option<Level> {
    let [letter, date @ .., b' ', _, _, b':'] = bytes.first_chunk::<9>()? else { return None };
    let level = match letter {
        b'I' => Level::Info,
        b'W' => Level::Warning,
        b'E' => Level::Error,
        b'F' => Level::Fatal,
        _ => return None,
    };
    date.iter().all(u8::is_ascii_digit).then_some(level)
}

fn starts_with_key(bytes: &[u8]) -> bool {
    bytes.iter().find(|byte| !byte.is_ascii_lowercase()).is_some_and(|&byte| byte == b'=')
}

fn field_level(bytes: &[u8]) -> Option<Level> {
    static KEYS: LazyLock<[Finder<'static>; 4]> =
        LazyLock::new(|| ["level", "severity", "lvl", "levelname"].map(Finder::new));
    KEYS.iter().find_map(|key| {
        key.find_iter(bytes).find_map(|at| {
            let after = &bytes[at + key.needle().len()..];
            let punctuation = after.iter().take_while(|byte| b"\":= ".contains(byte)).count();
            let word = after[punctuation..].split(|byte| !byte.is_ascii_alphabetic()).next()?;
            let is_assignment = after[..punctuation].iter().any(|byte| b":=".contains(byte));
            if is_assignment { Level::from_word(word) } else { None }
        })
    })
}

fn columns(bytes: &[u8]) -> Option<Header> {
    let has_time = starts_with_time(bytes);
    // After a time, a thread or a logger's name may stand before the level.
    let word_limit = if has_time { 5 } else { 1 + usize::from(starts_with_program(bytes)) };
    let mut offset = 0;
    let mut after_time = 0;
    let mut words_seen = 0;
    for word in bytes.split(|byte| matches!(byte, b' ' | b'\t')) {
        offset = bytes.len().min(offset + word.len() + 1);
        if matches!(word, b"" | b"-" | b"|") {
            continue;
        }
        if word.iter().take(2).any(u8::is_ascii_digit) {
            // A timestamp is one word, or a date and a time.
            if words_seen < 2 {
                after_time = offset;
            }
        } else if let Some(level) = column_level(word, has_time && after_time + word.len() + 1 >= offset) {
            return Some(Header { level: Some(level), style: HeaderStyle::Columns(offset) });
        }
        words_seen += 1;
        if words_seen == word_limit {
            break;
        }
    }
    if has_time { Some(Header { level: None, style: HeaderStyle::Columns(after_time) }) } else { None }
}

/// A word counts as a level if it is in capitals, in brackets, before a colon, or straight after the time.
fn column_level(word: &[u8], follows_time: bool) -> Option<Level> {
    let name = word.strip_prefix(b"[").unwrap_or(word);
    let length = name.iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
    let (name, rest) = name.split_at(length);
    let is_upper_case = name.iter().all(u8::is_ascii_uppercase);
    // logrus writes "INFO[0000]", whereas "Trace[7]:" continues a klog record.
    let is_marked = matches!(rest.first(), Some(b']' | b':')) || is_upper_case && rest.starts_with(b"[");
    // A lower-case "panic:" is the Go runtime's headline, not a log level.
    let is_level = name != b"panic" && (is_marked || (rest.is_empty() && (is_upper_case || follows_time)));
    if is_level { Level::from_word(name) } else { None }
}

/// `initdb: error: ` and `nginx: [emerg] `. The Go runtime's `panic: ` is no program.
fn starts_with_program(bytes: &[u8]) -> bool {
    let length = bytes.iter().take_while(|byte| byte.is_ascii_lowercase() || b"_-".contains(byte)).count();
    length > 0 && bytes[length..].starts_with(b": ") && !bytes.starts_with(b"panic")
}

fn starts_with_time(bytes: &[u8]) -> bool {
    let bytes = bytes.strip_prefix(b"[").unwrap_or(bytes);
    let digits = bytes.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let digit_follows = bytes.get(digits + 1).is_some_and(u8::is_ascii_digit);
    digit_follows
        && match (digits, bytes.get(digits)) {
            (4, Some(b'-' | b'/')) | (2, Some(b':')) | (10, Some(b'.')) => true,
            (1, Some(b'.')) => bytes.windows(4).take(22).any(|window| window == b"e+09"),
            _ => false,
        }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn levels_are_read_from_each_logger() {
        use Level::{Error, Fatal, Info, Warning};
        for (line, expected) in [
            ("W0102 15:04:05.000000       1 a.go:1] error ahead", Some(Warning)),
            ("1.6716791708978999e+09\tERROR\tsetup\tproblem", Some(Error)),
            ("2023-09-12T13:00:02Z\tinfo\terror is only a word here", Some(Info)),
            (r#"{"ts":1,"level":"fatal","msg":"x"}"#, Some(Fatal)),
            (r#"{"severity": "ERROR", "message": "x"}"#, Some(Error)),
            (r#"time="2026-01-19T02:20:44Z" level=warning msg="x""#, Some(Warning)),
            ("2022-04-21 18:22:25 [main] ERROR Operator:247 - failed", Some(Error)),
            ("[2022-04-21 18:22:25,123] kopf.objects [INFO    ] done", Some(Info)),
            ("ERROR:root:failed", Some(Error)),
            ("Error: unknown flag", Some(Error)),
            ("2020/06/04 03:24:07 an error is not a level", None),
            ("error budget is fine", None),
            ("panic: boom", None),
            ("INFO[0000] started", Some(Info)),
            ("Trace[877137556]: [1m8s] END", None),
        ] {
            assert_eq!(header(line).and_then(|header| header.level), expected, "{line}");
        }
    }

    #[test]
    fn frames_continue_a_record_and_bare_text_does_not() {
        assert!(continues("main.main", true));
        assert!(continues("\t/src/main.go:12", false));
        assert!(continues("java.lang.NumberFormatException: null", true));
        assert!(!continues("Starting the server.", true));
        assert!(!continues("example.com", false));
    }
}
