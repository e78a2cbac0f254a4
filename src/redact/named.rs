//! Credentials that are known by the name before them: `password=…`, `"token": "…"`, `--api-key …`.
//!
//! Errors are full of such words too, as in `failed to get token: context canceled`, and those must stay readable.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;

use super::names::{self, is_harmless, is_single_token, looks_generated};
use crate::{static_regex, text::REDACTED};

/// Any whole word that might be a secret's name.
static CANDIDATE: LazyLock<Regex> =
    static_regex!(r"(?i-u)[\w.-]*(?:pass|pw|secret|token|key|auth|cred|dockerc|cookie|psk|jwt|signature)[\w.-]*");

pub fn find(line: &str) -> impl Iterator<Item = Range<usize>> {
    CANDIDATE
        .find_iter(line)
        .filter(|name| names::is_secret(name.as_str()))
        .filter_map(|name| value_after(line, name.range()))
}

fn value_after(line: &str, name: Range<usize>) -> Option<Range<usize>> {
    static SEPARATOR: LazyLock<Regex> = static_regex!(
        r#"(?x-u) ^
          # A variable on one line: `"name":"DB_PASSWORD","value":"…"`.
          (?<field> \\*["']?,?\s*\\*["']?[Vv]alue )?
          (?<close> \\*["']\]? | \] | &quot; )?
          (?<sign> \s*(?:=>|:=|[:=,]|%3[dDaA]|\\u003d)\s* | (?:\\+t|\s)*\\+t | \s+(?:is|was|set\ to|changed\ to):?\s+ | \s+ )
          # YAML whose lines have been joined.
          (?<block> [|>][+-]?\s+ )?
          # What dumps of structs put before a string.
          (?: (?: \[\]string\{ | \[ | (?:Some\(|Secret\w*\()+ | [bu] | string\(\d+\)\s | (?:\((?:\*?string|len=\d+|0x\w+)\)\s?)+\(? )?
            (?<open> \\*["'] | &quot; ) | \[ )?
          (?<scheme> (?:Bearer|Basic|bearer|[Tt]oken|ApiKey|Splunk|GenieKey)\s+ )?"#
    );
    let before = &line[..name.start];
    let key = line[name.clone()].to_ascii_lowercase();
    let separator = SEPARATOR.captures(&line[name.end..])?;
    let sign = &separator["sign"];
    // In `["tls.key"]: "localhost"` it only ends a list, unlike in `[password] => …`.
    if separator.name("close").is_some_and(|close| close.as_str().ends_with(']')) && !sign.contains('=') {
        return None;
    }
    let quote = separator.name("open").map(|quote| quote.as_str());
    let start = name.end + separator[0].len();
    let rest = &line[start..];
    if rest.trim_start_matches(['\\', '[']).starts_with(REDACTED.trim_matches(['[', ']'])) {
        return None;
    }
    let is_password = key.contains("pass") || key.ends_with("pw") || key.ends_with("pwd");
    let is_block = separator.name("block").is_some();
    let is_entry = is_whole_line_entry(before, &line[name.clone()], sign, rest)
        || is_password && sign == ": " && before.ends_with(": ")
        || key.ends_with("cookie") && sign.starts_with(':') && rest.contains('=');
    let value = match quote {
        Some(quote) => quoted(rest, quote),
        None if is_block => until_next_key(rest),
        None if is_entry => rest.trim_end(),
        // As in ODBC.
        None if sign == "=" && rest.starts_with('{') => rest.split_inclusive('}').next().unwrap_or_default(),
        None => unquoted(rest, End::of(before)),
    };
    // In `volume "pull-secret" : object not registered`, the quotes belong to a sentence, not to a key.
    let is_explicit = is_entry
        || is_block
        || separator.name("field").is_some()
        || separator.name("close").is_some() && !sign.starts_with(' ');
    let is_option = key.starts_with("--") || key.starts_with('-') && is_password;
    let is_secret = match sign.trim() {
        // The quote before such a "value" was a closing one.
        _ if value.starts_with([' ', ',', '}', ':']) || is_harmless(value) => false,
        "," => quote.is_some() && (is_option && !value.starts_with('-') || is_password && looks_generated(value)),
        "" if is_option => !value.starts_with('-'),
        // Columns.
        _ if sign.contains(['\t', '\\']) && !sign.contains([':', '=', 'u']) => {
            is_password || value.len() >= 8 && looks_generated(value) && is_single_token(value)
        }
        // A sentence, or a line of a file such as .netrc.
        words if words.is_empty() || words.starts_with(char::is_alphabetic) => {
            let least = if is_password || key.contains('_') { 8 } else { 12 };
            let is_kind = is_password || key.ends_with("token") || key.ends_with("key") || key.contains('_');
            is_kind && value.len() >= least && looks_generated(value) && is_single_token(value)
        }
        // An image's tag, or a part of a user's name.
        ":" if sign == ":" && !is_explicit => !before.ends_with(['/', ':']) && !value.contains('('),
        ":" if !is_explicit && quote.is_none() => {
            let is_last_word =
                rest.split_whitespace().nth(1).is_none_or(|next| next.ends_with(':') || next.contains('='));
            let names_an_object = key.ends_with("secret") && !is_single_token(value) && !is_last_word;
            let is_wrapped_error = rest[value.len()..].starts_with(':');
            let ends_field = rest[value.len()..].starts_with([',', '}']);
            !is_wrapped_error
                && !names_an_object
                && (value.len() >= 6 && looks_generated(value)
                    || is_last_word && value.len() >= 16
                    || is_password && (is_last_word || ends_field))
        }
        // A call in a line of source, as Python's frames quote them.
        _ => quote.is_some() || sign.len() == 1 || is_entry || !value.contains(['(', '[']),
    };
    is_secret.then_some(start..start + value.len())
}

/// Whether the name begins the line and all the rest is its value, spaces included.
fn is_whole_line_entry(before: &str, name: &str, sign: &str, rest: &str) -> bool {
    static EXCEPTION: LazyLock<Regex> = static_regex!(r"(?:^|\.)(?:[A-Z][a-z]+){2,}$");
    before.trim_start().trim_start_matches("- ").is_empty()
        && match sign.trim_end() {
            ":" if sign != ":" => !EXCEPTION.is_match(name),
            "=" if sign == "=" => !rest.split(' ').skip(1).any(|word| word.starts_with('-') || word.contains('=')),
            _ => false,
        }
}

fn until_next_key(text: &str) -> &str {
    let words = text.split_inclusive(' ').take_while(|word| !word.trim_end().ends_with(':'));
    text[..words.map(str::len).sum()].trim_end()
}

/// Up to the closing quote, or to the end of a line that was cut short.
fn quoted<'a>(text: &'a str, quote: &str) -> &'a str {
    let end = text
        .match_indices(quote)
        .map(|(at, _)| at)
        .find(|&at| !text[..at].ends_with('\\') || text[..at].ends_with("\\\\") && quote.len() == 1);
    &text[..end.unwrap_or(text.len())]
}

/// What ends a value besides a space. In a list of settings, the others are worth keeping.
#[derive(Clone, Copy)]
enum End {
    Ampersand,
    NextSetting,
    Space,
}

impl End {
    fn of(before: &str) -> Self {
        match before.chars().next_back() {
            Some('?' | '&') => Self::Ampersand,
            Some(';') => Self::NextSetting,
            _ => Self::Space,
        }
    }
}

fn unquoted(text: &str, end: End) -> &str {
    static NEXT_SETTING: LazyLock<Regex> = static_regex!(r";[A-Za-z ]{3,}=");
    let word = text.split(|c: char| c.is_whitespace() || c == '"').next().unwrap_or_default();
    let word = word.split(r"\n").next().unwrap_or_default();
    let word = match end {
        End::Ampersand => word.split('&').next(),
        End::NextSetting => NEXT_SETTING.split(word).next(),
        End::Space => Some(word),
    };
    word.unwrap_or_default().trim_end_matches([',', ';', ':', ')', '}', ']', '\\', '\''])
}
