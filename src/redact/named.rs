//! Credentials that are known by the name before them: `password=…`, `"token": "…"`, `--api-key …`.
//!
//! Errors are full of such words too, as in `failed to get token: context canceled`, and those must stay readable.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;

use crate::{static_regex, text::REDACTED};

/// Any whole word that might be a secret's name.
static CANDIDATE: LazyLock<Regex> =
    static_regex!(r"(?i-u)[\w.-]*(?:pass|pwd|secret|token|key|auth|credential|dockerc|cookie)[\w.-]*");

pub fn is_secret_name(name: &str) -> bool {
    static ENDING: LazyLock<Regex> = static_regex!(
        r"(?ix-u) (?: pass(?:word|wd|phrase) | secret | token | credentials? | authorization | cookie | dockerc(?:onfigjson|fg)
          | (?:^|[_.-]) (?:pass|pwd|auth)
          | (?:api|access|secret|private|signing|encryption|license|client|account|master|session|shared|tls|ssh) [_.-]? key (?:[_-]?data)?
        ) $"
    );
    static VARIABLE_NAME: LazyLock<Regex> = static_regex!(
        r"^(?:[A-Z0-9]+_)*(?:(?:PASSWORD|PASSWD|SECRET|TOKEN|CREDENTIALS?)(?:_[A-Z0-9]+)+|[A-Z0-9]+_KEY)$"
    );
    static REFERS_TO_SECRET: LazyLock<Regex> = static_regex!(
        r"_(?:NAME|NAMESPACE|FILE|PATH|DIR|URL|REF|TYPE|TTL|SECONDS|IMAGE|ENABLED)$|^(?:OPERAND|RELATED)_IMAGE_"
    );
    (ENDING.is_match(name) || VARIABLE_NAME.is_match(name)) && !REFERS_TO_SECRET.is_match(name)
}

/// A switch, a placeholder, a file's path, a Secret's namespace and name, or an image.
pub fn is_harmless(value: &str) -> bool {
    static HARMLESS: LazyLock<Regex> = static_regex!(
        r"(?x) ^(?: (?i:true|false|null|nil|none|<nil>|<masked>) | \** | [^\w\s] | [|>][+-]? | \$[({].* | &?[{\[]\]?\}? | &?\{.*[:=].*
          | /[a-z.-]+/[a-z0-9_./-]+ | [a-z]+(?:-[a-z0-9]+)*/[a-z]+(?:[.-][a-z0-9]+)* | \S+@sha256:[0-9a-f]{64} )$"
    );
    HARMLESS.is_match(value)
}

/// It mixes letters and digits, unlike an ordinary word or a number.
pub fn looks_generated(word: &str) -> bool {
    word.contains(|c: char| c.is_ascii_digit()) && word.contains(|c: char| c.is_ascii_alphabetic())
}

pub fn find(line: &str) -> impl Iterator<Item = Range<usize>> {
    CANDIDATE
        .find_iter(line)
        .filter(|name| is_secret_name(name.as_str()))
        .filter_map(|name| value_after(line, name.range()))
}

/// Where the next line holds a secret.
pub enum SecretFollows {
    /// After `name: DB_PASSWORD`.
    InValueField,
    /// After `--password` or `password: |`.
    AsWholeLine,
}

pub fn secret_follows(line: &str) -> Option<SecretFollows> {
    static VARIABLE: LazyLock<Regex> = static_regex!(r#"(?-u)\bname"?: "?([\w.-]+)"?,?\s*$"#);
    static OPENING: LazyLock<Regex> = static_regex!(r"(?-u)(?:^\s*(?:- )?(--[\w-]+)|([\w.-]+): [|>][+-]?)\s*$");
    let names_secret = |pattern: &Regex| {
        pattern
            .captures(line)
            .is_some_and(|found| found.iter().skip(1).flatten().any(|name| is_secret_name(name.as_str())))
    };
    if names_secret(&VARIABLE) {
        Some(SecretFollows::InValueField)
    } else if names_secret(&OPENING) {
        Some(SecretFollows::AsWholeLine)
    } else {
        None
    }
}

/// `value: |` or `value: >`, whose text is on the next line.
pub fn opens_block(line: &str) -> bool {
    line.trim_end().trim_end_matches(['+', '-']).trim_end_matches(['|', '>']).ends_with("value: ")
}

/// The value in `value: …`.
pub fn value_field(line: &str) -> Option<Range<usize>> {
    static FIELD: LazyLock<Regex> = static_regex!(r#"\bvalue"?: ["']?(.*?)["']?,?\s*$"#);
    FIELD.captures(line)?.get(1).filter(|value| !is_harmless(value.as_str())).map(|value| value.range())
}

/// The whole of a line, unless it is the next option.
pub fn bare_value(line: &str) -> Option<Range<usize>> {
    let value = line.trim_start().trim_start_matches("- ");
    if value.starts_with("--") || is_harmless(value) {
        return None;
    }
    Some(line.len() - value.len()..line.len())
}

fn value_after(line: &str, name: Range<usize>) -> Option<Range<usize>> {
    // The first group is for a variable on one line: `"name":"DB_PASSWORD","value":"…"`.
    static SEPARATOR: LazyLock<Regex> = static_regex!(
        r#"(?x) ^(?<field>\\*["']?,?\s*\\*["']?[Vv]alue)? (?<close>\\*["'])? (?<sign>\s*(?:=>|:=|[:=,])\s*|\s+)
          (?:\[\]string\{|\[)? (?<open>\\*["'])? (?<scheme>(?:Bearer|Basic|bearer|token)\s+)?"#
    );
    let before = &line[..name.start];
    let key = line[name.clone()].to_ascii_lowercase();
    let separator = SEPARATOR.captures(&line[name.end..])?;
    let sign = &separator["sign"];
    let quote = separator.name("open").map(|quote| quote.as_str());
    let start = name.end + separator[0].len();
    let rest = &line[start..];
    if rest.trim_start_matches(['\\', '[']).starts_with(REDACTED.trim_matches(['[', ']'])) {
        return None;
    }
    let is_password = key.contains("pass");
    let is_entry = is_whole_line_entry(before, &line[name.clone()], sign, rest)
        || is_password && sign == ": " && before.ends_with(": ");
    let value = match quote {
        Some(quote) => quoted(rest, quote),
        None if is_entry => rest.trim_end(),
        None => unquoted(rest, before.ends_with(['?', '&'])),
    };
    // In `volume "pull-secret" : object not registered`, the quotes belong to a sentence, not to a key.
    let is_explicit =
        is_entry || separator.name("field").is_some() || separator.name("close").is_some() && !sign.starts_with(' ');
    let is_secret = match sign.trim() {
        // The quote before such a "value" was a closing one.
        _ if value.starts_with([' ', ',', '}', ':']) || is_harmless(value) => false,
        "," => key.starts_with("--") && quote.is_some() && !value.starts_with('-'),
        "" if key.starts_with("--") => !value.starts_with('-'),
        "" => {
            (is_password || key.ends_with("token"))
                && value.len() >= 12
                && looks_generated(value)
                && is_single_token(value)
        }
        // An image's tag, or a part of a user's name.
        ":" if sign == ":" && !is_explicit => !before.ends_with(['/', ':']) && !value.contains('('),
        ":" if !is_explicit && quote.is_none() => {
            let is_last_word =
                rest.split_whitespace().nth(1).is_none_or(|next| next.ends_with(':') || next.contains('='));
            let names_an_object = key.ends_with("secret") && !is_single_token(value) && !is_last_word;
            let is_wrapped_error = rest[value.len()..].starts_with(':');
            !is_wrapped_error
                && !names_an_object
                && (value.len() >= 6 && looks_generated(value) || is_last_word && (is_password || value.len() >= 16))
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
        && match sign {
            ": " => !EXCEPTION.is_match(name),
            "=" => !rest.split(' ').skip(1).any(|word| word.starts_with('-') || word.contains('=')),
            _ => false,
        }
}

/// Whether it is one unbroken token, unlike an object's name, a UID or a path.
fn is_single_token(value: &str) -> bool {
    value.matches(['-', '/']).count() < 2 || value.contains(char::is_uppercase)
}

/// Up to the closing quote, or to the end of a line that was cut short.
fn quoted<'a>(text: &'a str, quote: &str) -> &'a str {
    let end = text
        .match_indices(quote)
        .map(|(at, _)| at)
        .find(|&at| !text[..at].ends_with('\\') || text[..at].ends_with("\\\\") && quote.len() == 1);
    &text[..end.unwrap_or(text.len())]
}

fn unquoted(text: &str, is_in_query: bool) -> &str {
    let is_end = |c: char| c.is_whitespace() || matches!(c, '"' | '\x1b') || is_in_query && c == '&';
    let word = text.split(is_end).next().unwrap_or_default();
    word.trim_end_matches([',', ';', ':', ')', '}', ']', '\\', '\''])
}
