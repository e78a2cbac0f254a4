//! Extracts the message and the fields of a structured log line.

use std::{borrow::Cow, fmt::Write};

use serde_json::{Map, Value};

use super::format::{self, HeaderStyle, Level};
use crate::text;

const MESSAGE_KEYS: [&str; 2] = ["msg", "message"];
const ERROR_KEYS: [&str; 2] = ["error", "err"];

/// The message and its error, without the time, level, caller or other fields.
pub fn message_of(line: &str) -> String {
    let any_field = |keys: [&str; 2]| keys.iter().find_map(|key| field(line, key));
    let message = match format::header(line).map(|header| header.style) {
        None => return line.trim().to_owned(),
        Some(HeaderStyle::Fields) => any_field(MESSAGE_KEYS).unwrap_or_else(|| line.to_owned()),
        Some(HeaderStyle::Klog) => {
            let body = without_source_location(body(line));
            field(body, "msg")
                .or_else(|| body.strip_prefix('"').map(until_closing_quote))
                .unwrap_or_else(|| body.to_owned())
        }
        Some(HeaderStyle::Columns(_)) => {
            let body = body(line);
            let words = body.find("{\"").map_or(body, |fields| &body[..fields]);
            words.trim_end().rsplit('\t').next().unwrap_or(words).to_owned()
        }
    };
    let joined = match any_field(ERROR_KEYS) {
        Some(error) if !error.is_empty() && !message.contains(&error) => format!("{}: {error}", message.trim()),
        _ => message,
    };
    text::clean(joined.trim()).into_owned()
}

/// client-go puts the informer's `file.go:12: ` before each of its messages.
fn without_source_location(body: &str) -> &str {
    match body.split_once(": ") {
        Some((location, rest)) if location.contains(".go:") && !location.contains(' ') => rest,
        _ => body,
    }
}

pub fn level(line: &str) -> Option<Level> {
    format::header(line)?.level
}

/// The line without the time and level that the logger put in front.
pub fn body(line: &str) -> &str {
    match format::header(line).map(|header| header.style) {
        Some(HeaderStyle::Klog) => line.split_once("] ").map_or(line, |(_, body)| body).trim_start(),
        Some(HeaderStyle::Columns(offset)) => line.get(offset..).unwrap_or(line).trim_start(),
        _ => line,
    }
}

/// The text of a field, written as `key="v"`, `key=v`, `"key"="v"` or `"key": "v"`.
pub fn field(line: &str, key: &str) -> Option<String> {
    line.match_indices(key).find_map(|(at, _)| {
        let after = &line[at + key.len()..];
        let value = match line[..at].chars().next_back() {
            Some('"') => {
                after.strip_prefix('"')?.trim_start().strip_prefix([':', '='])?.trim_start().strip_prefix('"')?
            }
            None | Some(' ' | '\t') => match after.strip_prefix("=\"") {
                Some(value) => value,
                None => {
                    return after.strip_prefix('=')?.split(' ').next().filter(|bare| *bare != "<").map(str::to_owned);
                }
            },
            Some(_) => return None,
        };
        Some(until_closing_quote(value))
    })
}

/// The text up to the closing quote, unescaped.
fn until_closing_quote(text: &str) -> String {
    let mut escaped = false;
    let end = text.find(|character| {
        let closes = character == '"' && !escaped;
        escaped = character == '\\' && !escaped;
        closes
    });
    unescape(&text[..end.unwrap_or(text.len())]).into_owned()
}

/// Undoes the escapes of Go and JSON strings, however many times they were applied.
pub fn unescape(text: &str) -> Cow<'_, str> {
    const ESCAPES: [(&str, char); 9] = [
        ("n", '\n'),
        ("t", '\t'),
        ("r", ' '),
        ("\"", '"'),
        ("/", '/'),
        ("u003c", '<'),
        ("u003e", '>'),
        ("u0026", '&'),
        ("u0027", '\''),
    ];
    if !text.contains('\\') {
        return Cow::Borrowed(text);
    }
    let mut plain = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('\\') {
        plain.push_str(before);
        rest = after.trim_start_matches('\\');
        let known = ESCAPES.iter().find_map(|(code, character)| Some((*character, rest.strip_prefix(code)?)));
        let (character, remainder) = known.unwrap_or(('\\', rest));
        plain.push(character);
        rest = remainder;
    }
    plain.push_str(rest);
    Cow::Owned(plain)
}

/// A JSON line as `LEVEL message key=value`, or `None` for any other line.
pub fn readable_json(line: &str) -> Option<String> {
    if !line.starts_with('{') {
        return None;
    }
    let mut fields: Map<String, Value> = serde_json::from_str(line).ok()?;
    let mut take = |keys: [&str; 2]| keys.iter().find_map(|key| fields.shift_remove(*key));
    let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let mut readable =
        take(["level", "severity"]).map(|level| format!("{:<5} ", plain(&level).to_uppercase())).unwrap_or_default();
    readable += &take(MESSAGE_KEYS).as_ref().map(plain).unwrap_or_default();
    if let Some(error) = take(ERROR_KEYS).filter(|error| !error.is_null()) {
        let _ = write!(readable, ": {}", plain(&error));
    }
    // The log view has a column for the time.
    take(["ts", "time"]);
    for (key, value) in &fields {
        let _ = write!(readable, "  {key}={}", plain(value));
    }
    Some(text::clean(&readable).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_message_is_joined_with_its_error() {
        for line in [
            r#"E0102 15:04:05.000000 1 a.go:1] "Sync failed" err="no \"x\"" pod="a/b""#,
            r#"E0102 15:04:05.000000 1 a.go:1] Sync failed: no "x""#,
            "2023-09-12T13:00:02Z\tERROR\tlogger\tSync failed\t{\"a\": 1, \"error\": \"no \\\"x\\\"\"}",
            r#"{"level":"error","msg":"Sync failed","error":"no \"x\""}"#,
            r#"time="2026-01-19T02:20:44Z" level=error msg="Sync failed" error="no \"x\"""#,
        ] {
            assert_eq!(message_of(line), r#"Sync failed: no "x""#, "{line}");
        }
    }

    #[test]
    fn escapes_inside_json_cannot_reach_the_terminal() {
        let line = r#"{"level":"info","ts":1,"msg":"hi \u001b[2Jthere","n":{"a":1}}"#;
        assert_eq!(readable_json(line).unwrap(), r#"INFO  hi there  n={"a":1}"#);
    }
}
