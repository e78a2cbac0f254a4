//! Credentials that are known by their own shape. Each is also known by its start alone, since titles cut text short.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;

use super::looks_generated;
use crate::static_regex;

/// A pattern whose one group is the secret, and a second look at that and at what follows it.
type Shape = (LazyLock<Regex>, fn(&str, &str) -> bool);

static SHAPES: [Shape; 15] = [
    (static_regex!(r"sha256(?:~|%7[Ee])([0-9A-Za-z_-]+)"), |_, _| true),
    // JSON in base64: a JWT or a pull secret.
    (static_regex!(r"(?:^|[^A-Za-z]|\\[nt])(eyJ[0-9A-Za-z_+/-]{8}[0-9A-Za-z_.+/=-]*)"), |_, _| true),
    // PEM in base64, as kubeconfigs hold it, or a whole kubeconfig.
    (static_regex!(r"((?:LS0tLS1CRUdJTi|YXBpVmVyc2lvbj)[0-9A-Za-z+/=]+)"), |_, _| true),
    (static_regex!(r"PRIVATE KEY(?: BLOCK)?-----((?:\\+[nr]|\s)*[0-9A-Za-z+/-]{9}.*?)(?:-----END|$)"), |body, _| {
        !body.trim_start().starts_with("-----")
    }),
    // One line of a key whose start is not in view.
    (static_regex!(r"(?:^|\s)([0-9A-Za-z+/]{64,76})\s*$"), |word, _| {
        looks_generated(word) && word.matches(char::is_uppercase).count() > 12 && word.contains(char::is_lowercase)
    }),
    (static_regex!(r#":\\?/\\?/[^\s/:"'\[]*:([^\s"']+)[@…]"#), |password, after| {
        let is_port = password.split_once(['/', ',']).is_some_and(|(port, _)| port.parse::<u16>().is_ok());
        !is_port && !after.starts_with("@sha256:")
    }),
    (static_regex!(r#":([^\s"':]+)@(?:tcp|unix)\("#), |_, _| true),
    (static_regex!(r"https?://([0-9A-Za-z_-]{8,})@"), |user, _| looks_generated(user)),
    (static_regex!(r#"\blogin\b[^|;&]*\s-p[ =]["']?([^\s"']+)"#), |_, _| true),
    (static_regex!(r#"\s(?:-u|--user|--[a-z-]*creds)[ =]["']?[^\s:"']+:([^\s"']+)"#), |password, _| {
        password.parse::<u32>().is_err()
    }),
    (static_regex!(r"(?i-u)<(?:\w*password|\w*secret|\w*token)>(?u:([^<]+))"), |_, after| after.starts_with("</")),
    // A variable whose name comes after its value.
    (static_regex!(r#""value\\*": ?\\*"((?:[^"\\]|\\[^"])+)\\*", ?\\*"name"#), |_, after| {
        after.split('"').nth(4).is_some_and(|name| super::named::is_secret_name(name.trim_end_matches('\\')))
    }),
    (static_regex!(r"(?:[Bb]earer|BEARER)(?: +|%20)([0-9A-Za-z_.~+/=-]{6,})"), |word, _| {
        looks_generated(word)
            || word.len() >= 16
            || word[1..].contains(|c: char| c.is_uppercase() || c == '-' || c == '_')
    }),
    (static_regex!(r"Basic ([0-9A-Za-z+/]{8,}=*)"), |word, _| word[1..].contains(char::is_uppercase)),
    (
        static_regex!(r"((?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|hvs\.)[0-9A-Za-z_-]{16,}|A[KS]IA[0-9A-Z]{16})"),
        |_, _| true,
    ),
];

pub fn find(line: &str) -> Vec<Range<usize>> {
    let present = SHAPES.iter().filter(|(pattern, _)| pattern.is_match(line));
    let found = present.flat_map(|(pattern, is_secret)| {
        let groups = pattern.captures_iter(line).filter_map(|captures| captures.get(1));
        groups.filter(move |group| is_secret(group.as_str(), &line[group.end()..])).map(|group| group.range())
    });
    found.collect()
}

pub fn leaves_key_open(line: &str) -> bool {
    static START: LazyLock<Regex> = static_regex!(r"-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----\s*$");
    START.is_match(line)
}

/// A time or a pod's name may stand before it.
pub fn last_base64_word(line: &str) -> Option<Range<usize>> {
    static WORD: LazyLock<Regex> = static_regex!(r"(?:^|\s)([0-9A-Za-z+/]+=*)\s*$");
    let word = WORD.captures(line)?.get(1)?;
    (word.len() % 4 == 0 || word.len() >= 64).then(|| word.range())
}
