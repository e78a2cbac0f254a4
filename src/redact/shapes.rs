//! Credentials that are recognised by their own format. The start of one is enough, since titles cut text short.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;

use super::named::{is_secret_name, looks_generated};
use crate::static_regex;

/// A pattern whose one group is the secret, and a check that confirms it, given the group and the text after it.
type Shape = (LazyLock<Regex>, fn(&str, &str) -> bool);

static SHAPES: [Shape; 15] = [
    // An OpenShift OAuth token.
    (static_regex!(r"sha256(?:~|%7[Ee])([0-9A-Za-z_-]+)"), |_, _| true),
    // JSON in base64: a JWT or a pull secret.
    (static_regex!(r"(?:^|[^A-Za-z]|\\[nt])(eyJ[0-9A-Za-z_+/-]{8}[0-9A-Za-z_.+/=-]*)"), |_, _| true),
    // PEM in base64, as kubeconfigs hold it, or a whole kubeconfig.
    (static_regex!(r"((?:LS0tLS1CRUdJTi|YXBpVmVyc2lvbj)[0-9A-Za-z+/=]+)"), |_, _| true),
    // A private key on one line.
    (static_regex!(r"PRIVATE KEY(?: BLOCK)?-----((?:\\+[nr]|\s)*[0-9A-Za-z+/-]{9}.*?)(?:-----END|$)"), |body, _| {
        !body.trim_start().starts_with("-----")
    }),
    // One line of a private key, without its BEGIN line.
    (static_regex!(r"(?:^|\s)([0-9A-Za-z+/]{64,76})\s*$"), |word, _| {
        looks_generated(word) && word.matches(char::is_uppercase).count() > 12 && word.contains(char::is_lowercase)
    }),
    // The password in a URL.
    (static_regex!(r#":\\?/\\?/[^\s/:"'\[]*:([^\s"']+)[@…]"#), |password, after| {
        let is_port = password.split_once(['/', ',']).is_some_and(|(port, _)| port.parse::<u16>().is_ok());
        !is_port && !after.starts_with("@sha256:")
    }),
    // The password in a MySQL data source name.
    (static_regex!(r#":([^\s"':]+)@(?:tcp|unix)\("#), |_, _| true),
    // A token as the user in a URL.
    (static_regex!(r"https?://([0-9A-Za-z_-]{8,})@"), |user, _| looks_generated(user)),
    // `oc login -p PASSWORD`.
    (static_regex!(r#"\blogin\b[^|;&]*\s-p[ =]["']?([^\s"']+)"#), |_, _| true),
    // `curl -u USER:PASSWORD`, but not `--user UID:GID`.
    (static_regex!(r#"\s(?:-u|--user|--[a-z-]*creds)[ =]["']?[^\s:"']+:([^\s"']+)"#), |password, _| {
        password.parse::<u32>().is_err()
    }),
    // An XML element.
    (static_regex!(r"(?i-u)<(?:\w*password|\w*secret|\w*token)>(?u:([^<]+))"), |_, after| after.starts_with("</")),
    // A variable whose name comes after its value.
    (static_regex!(r#""value\\*": ?\\*"((?:[^"\\]|\\[^"])+)\\*", ?\\*"name"#), |_, after| {
        after.split('"').nth(4).is_some_and(|name| is_secret_name(name.trim_end_matches('\\')))
    }),
    // The two schemes of an Authorization header.
    (static_regex!(r"(?:[Bb]earer|BEARER)(?: +|%20)([0-9A-Za-z_.~+/=-]{6,})"), |word, _| {
        looks_generated(word)
            || word.len() >= 16
            || word[1..].contains(|c: char| c.is_uppercase() || c == '-' || c == '_')
    }),
    (static_regex!(r"Basic ([0-9A-Za-z+/]{8,}=*)"), |word, _| word[1..].contains(char::is_uppercase)),
    // Tokens of GitHub, GitLab, Slack, Vault and AWS.
    (
        static_regex!(r"((?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|hvs\.)[0-9A-Za-z_-]{16,}|A[KS]IA[0-9A-Z]{16})"),
        |_, _| true,
    ),
];

pub fn find(line: &str) -> Vec<Range<usize>> {
    let mut secrets = Vec::new();
    // `is_match` is much cheaper than `captures_iter`, and most lines match nothing.
    for (pattern, is_secret) in SHAPES.iter().filter(|(pattern, _)| pattern.is_match(line)) {
        for group in pattern.captures_iter(line).filter_map(|captures| captures.get(1)) {
            if is_secret(group.as_str(), &line[group.end()..]) {
                secrets.push(group.range());
            }
        }
    }
    secrets
}

pub fn leaves_key_open(line: &str) -> bool {
    static START: LazyLock<Regex> = static_regex!(r"-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----\s*$");
    START.is_match(line)
}

/// Whether a line inside a private key is still part of it, and not its last.
pub fn continues_key(line: &str) -> bool {
    // An encrypted key has headers and a blank line before its body.
    let is_header = line.trim().is_empty() || line.contains("Proc-Type:") || line.contains("DEK-Info:");
    !line.contains("-----END") && (is_header || last_base64_word(line).is_some())
}

/// Only the last word, since a timestamp or a pod's name may come before it.
pub fn last_base64_word(line: &str) -> Option<Range<usize>> {
    static WORD: LazyLock<Regex> = static_regex!(r"(?:^|\s)([0-9A-Za-z+/]+=*)\s*$");
    let word = WORD.captures(line)?.get(1)?;
    (word.len() % 4 == 0 || word.len() >= 64).then_some(word.range())
}
