//! Sanitises untrusted text, and has small helpers for wording.

use std::borrow::Cow;

/// What replaces a credential.
pub const REDACTED: &str = "[REDACTED]";
const ESCAPE: char = '\x1b';

/// One line of text with no escape sequences, control characters or direction marks. Tabs stay.
pub fn clean(text: &str) -> Cow<'_, str> {
    if is_plain(text.as_bytes()) {
        return Cow::Borrowed(text);
    }
    let mut cleaned = String::with_capacity(text.len());
    let mut rest = text;
    loop {
        let plain = rest.bytes().take_while(|byte| matches!(byte, b' '..=b'~')).count();
        cleaned.push_str(&rest[..plain]);
        let Some(next) = rest[plain..].chars().next() else { break };
        rest = &rest[plain + next.len_utf8()..];
        match next {
            ESCAPE => rest = skip_escape_sequence(rest),
            '\t' => cleaned.push('\t'),
            '\n' | '\r' | '\u{a0}' | '\u{2028}' | '\u{2029}' => cleaned.push(' '),
            _ if next.is_control() || is_invisible(next) => {}
            _ => cleaned.push(next),
        }
    }
    Cow::Owned(cleaned)
}

/// As [`clean`], keeping its line breaks.
pub fn clean_lines(text: &str) -> String {
    text.replace("\r\n", "\n").split(['\n', '\r']).map(clean).collect::<Vec<_>>().join("\n")
}

/// An error as a part of a sentence: `no such file or directory`.
pub fn reason(error: &dyn std::fmt::Display) -> String {
    let message = error.to_string();
    let message = shorten(clean(message.split(" (os error").next().unwrap_or_default()).trim(), 300);
    match message.as_bytes() {
        [first @ b'A'..=b'Z', b'a'..=b'z', ..] => {
            format!("{}{}", char::from(first.to_ascii_lowercase()), &message[1..])
        }
        _ => message,
    }
}

/// The last line of the message. The others repeat the pattern.
pub fn regex_problem(error: &regex::Error) -> String {
    error.to_string().lines().last().unwrap_or_default().trim_start_matches("error: ").to_owned()
}

/// Whether it is all printable ASCII or tabs. It has no early exit, so that it compiles to vector instructions.
pub fn is_plain(bytes: &[u8]) -> bool {
    bytes.iter().fold(true, |plain, &byte| plain & matches!(byte, b' '..=b'~' | b'\t'))
}

fn is_invisible(character: char) -> bool {
    matches!(
        character,
        '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}'
    )
}

/// Skips the body of an escape sequence. If the sequence is unterminated, its text is kept.
fn skip_escape_sequence(text: &str) -> &str {
    if let Some(body) = text.strip_prefix('[') {
        let end = body.trim_start_matches(|c| matches!(c, '0'..='?'));
        // A sequence cut short must not swallow the first letter of "panic" or "fatal".
        return end.strip_prefix(|c| matches!(c, '@'..='~') && !matches!(c, 'p' | 'f')).unwrap_or(end);
    }
    if let Some(body) = text.strip_prefix([']', 'P', '_', '^']) {
        return match body.find(['\x07', ESCAPE]) {
            Some(end) => body[end..].strip_prefix("\x1b\\").unwrap_or(&body[end..]),
            None => body,
        };
    }
    text.strip_prefix("(B").unwrap_or(text)
}

/// At most `limit` characters, ending in an ellipsis if any were cut.
pub fn shorten(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        None => text.to_owned(),
        Some(_) => text.chars().take(limit.saturating_sub(1)).chain(['…']).collect(),
    }
}

/// `1 pod`, `3,500 pods`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

/// `3,500`.
pub fn grouped(count: usize) -> String {
    if count < 1000 { count.to_string() } else { format!("{},{:03}", grouped(count / 1000), count % 1000) }
}

/// FNV-1a. Finding ids are made from it, so it must never change.
pub fn stable_hash<'a>(parts: impl IntoIterator<Item = &'a str>) -> u64 {
    let bytes = parts.into_iter().flat_map(|part| part.bytes().chain([0]));
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3))
}

/// `a, b, c and 2 more`.
pub fn listed<T: std::fmt::Display>(items: impl IntoIterator<Item = T>) -> String {
    const SHOWN: usize = 3;
    let mut items = items.into_iter();
    let shown: Vec<_> = items.by_ref().take(SHOWN).map(|item| item.to_string()).collect();
    match items.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// `a`, or `a +3`.
pub fn first_of<T: std::fmt::Display>(items: &[T]) -> String {
    match items {
        [] => String::new(),
        [only] => only.to_string(),
        [first, others @ ..] => format!("{first} +{}", others.len()),
    }
}

/// Whether `text` has this name, and not only as a part of a longer one.
pub fn has_name(text: &str, name: &str) -> bool {
    let is_part = |c: char| c.is_alphanumeric() || c == '-' || c == '_';
    let stands_alone = |(at, _)| !text[..at].ends_with(is_part) && !text[at + name.len()..].starts_with(is_part);
    !name.is_empty() && text.match_indices(name).any(stands_alone)
}

/// Whether one could be a slip for the other: a typing error, or a word too many at the end.
pub fn is_near(a: &str, b: &str) -> bool {
    let extends =
        |long: &str, short: &str| long.strip_prefix(short).is_some_and(|rest| rest.starts_with(['-', '_', '.']));
    strsim::damerau_levenshtein(a, b) <= (a.len().min(b.len()) / 4).min(2) || extends(a, b) || extends(b, a)
}

/// Whether two names are of one series: `build-7` and `build-8`, or `ci-x7k2p-test` and `ci-9qcg6-test`.
pub fn differ_in_one_part(a: &str, b: &str) -> bool {
    let (a, b): (Vec<_>, Vec<_>) = (a.split('-').collect(), b.split('-').collect());
    let is_counter =
        |part: &str| part.len() == 5 && !part.contains(['a', 'e', 'i', 'o', 'u']) || part.parse::<u64>().is_ok();
    let mut differing = a.iter().zip(&b).filter(|(a, b)| a != b);
    a.len() == b.len()
        && differing.next().is_some_and(|(a, b)| is_counter(a) && is_counter(b))
        && differing.next().is_none()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whole_sequences_go_and_text_stays() {
        for (raw, expected) in [
            ("\x1b[1;31merror\x1b[0m\tné", "error\tné"),
            ("a\x1b]52;c;ZXZpbA==\x07b", "ab"),
            ("a\x1b]0;title\x1b\\b", "ab"),
            ("\x1b]0;panic: never ended", "0;panic: never ended"),
            ("\x1b[3panic: cut short", "panic: cut short"),
            ("a\0b\u{9b}c\u{202e}d\ne", "abcd e"),
        ] {
            assert_eq!(clean(raw), expected);
        }
    }

    #[test]
    fn the_hash_is_pinned() {
        assert_eq!(stable_hash(["a"]), 0x089b_e207_b544_f1e4);
        assert_ne!(stable_hash(["ab", "c"]), stable_hash(["a", "bc"]));
    }
}
