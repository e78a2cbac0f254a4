//! Credentials that are recognised by the form of what they stand in. The start of one is enough, since titles cut
//! text short.

use std::{ops::Range, sync::LazyLock};

use aho_corasick::AhoCorasick;
use regex::Regex;

use super::names::{self, looks_generated};
use crate::static_regex;

struct Shape {
    /// The pattern is compiled and tried only for a line that has one of these.
    hints: &'static [&'static str],
    /// Its first group that matches is the secret.
    pattern: LazyLock<Regex>,
    /// Confirms it, given the group and the text after it.
    is_secret: fn(&str, &str) -> bool,
}

macro_rules! shape {
    ($hints:expr, $pattern:expr) => {
        shape!($hints, $pattern, |_, _| true)
    };
    ($hints:expr, $pattern:expr, $is_secret:expr) => {
        Shape { hints: &$hints, pattern: static_regex!($pattern), is_secret: $is_secret }
    };
}

static ENCODED: [Shape; 10] = [
    // An OpenShift OAuth token.
    shape!(["sha256~", "sha256%"], r"sha256(?:~|%7[Ee])([0-9A-Za-z_-]+)"),
    // JSON in base64: a JWT or a pull secret.
    shape!(["eyJ"], r"(?:^|[^A-Za-z]|\\[nt]|%3D)(eyJ[0-9A-Za-z_+/-]{8}[0-9A-Za-z_.+/=-]*)"),
    // PEM in base64, as kubeconfigs hold it, or a whole kubeconfig.
    shape!(["LS0tLS1", "YXBpVmV"], r"((?:LS0tLS1CRUdJTi|YXBpVmVyc2lvbj)[0-9A-Za-z+/=]+)"),
    // A private key on one line.
    shape!(
        ["PRIVATE KEY"],
        r"BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----((?:\\+[nr]|\s)*[0-9A-Za-z+/-]{9}.*?)(?:-----END|$)",
        |body, _| { !body.trim_start().starts_with("-----") }
    ),
    // The end of one whose start was cut off.
    shape!(["-----END"], r"((?:[0-9A-Za-z+/=]{4,}(?:\\+[nr]|\s)+)+)-----END [A-Z0-9 ]*PRIVATE KEY", |body, _| body
        .len()
        > 64
        || body.contains('=')),
    // The two schemes of an Authorization header.
    shape!(["earer", "BEARER"], r"(?:[Bb]earer|BEARER)(?:[ \t]+|%20)([0-9A-Za-z_.~+/=-]{6,})", |word, _| {
        looks_generated(word)
            || word.len() >= 16
            || word[1..].contains(|c: char| c.is_uppercase() || c == '-' || c == '_')
    }),
    shape!(["Basic "], r"Basic ([0-9A-Za-z+/]{8,}=*)", |word, _| word[1..].contains(char::is_uppercase)),
    // A password's hash.
    shape!(["$2", "$6$", "$5$", "$apr1", "$argon2"], r"(\$(?:2[aby]|[56]|apr1|argon2\w*)\$[0-9A-Za-z./$=,+]{20,})"),
    // Text as Go prints a slice of bytes, which is how it prints a Secret's data.
    shape!(["["], r"\[((?:\d{2,3} ){7,}\d{2,3})", |bytes, _| bytes
        .split(' ')
        .all(|byte| matches!(byte.parse(), Ok(10 | 32..=126_u8)))),
    shape!(["{0x"], r"\{((?:0x[2-7][0-9a-f], ){7,}0x[0-9a-f]{1,2})"),
];

static CONNECTIONS: [Shape; 8] = [
    // The password in a URL.
    shape!([":/", r":\/"], r#":\\?/\\?/[^\s/:"'\[]*:([^\s"']+)[@…]"#, |password, after| {
        let is_port = password.split_once(['/', ',']).is_some_and(|(port, _)| port.parse::<u16>().is_ok());
        !is_port && !after.starts_with("@sha256:")
    }),
    // The same in a URL that is itself a parameter.
    shape!(["%40"], r"(?i)%2F%2F[\w.-]*%3A([^\s&]+?)%40"),
    // A token as the user in a URL.
    shape!(["@"], r"://([0-9A-Za-z_-]{8,})@", |user, after| looks_generated(user) && !after.starts_with("@sha256:")),
    // The data source names of MySQL and Snowflake, which have no scheme.
    shape!(
        ["@"],
        r#":([^\s"':]+)@(?:tcp|unix)\(|(?:^|[\s"'=])[\w.-]+:([^\s"':/@]{4,})@[a-z][\w.-]*(?::\d+\b|/)"#,
        |_, after| { !after.starts_with("@sha256:") }
    ),
    // Oracle's.
    shape!(["oracle:", "sqlplus", "pdp "], r#"(?:oracle:\w+:|(?:sqlplus|[ei][xm]pdp)(?: -\w+)* )\w+/([^\s@]+)"#),
    // A line of .pgpass.
    shape!([":5432:"], r#"[\w.*-]:5432:[\w*-]+:[\w.*-]+:([^\s"']+)"#),
    // What signs a URL.
    shape!(
        ["="],
        r#"(?i-u)(?:[?&]|\\u0026|&amp;)(?:sig|[\w-]*signature|hmac|key|code|x-amz-[\w-]*(?:token|credential))=((?u:[^\s&"'\\<]){12,})"#
    ),
    // A webhook's URL is all that it takes to post to it.
    shape!(
        ["hook", "Hook", "hc-ping", "/bot", "/integration/"],
        r#"(?x)
        (?: hooks\.(?:slack|zapier)\.com/\w+/ | webhook\.office\.com/\w+/ | office\.com/webhook/ | discord(?:app)?\.com/api/webhooks/
          | hc-ping\.com/ | telegram\.org/bot | pagerduty\.com/integration/ ) ([^\s"'<]+[\w=])
        | /webhooks/([\w-]{6,})/(?:generic|github|gitlab|bitbucket)\b
        | /(?:web)?hooks?/([0-9A-Za-z]{20,})"#
    ),
];

static COMMANDS: [Shape; 5] = [
    // `curl -u USER:PASSWORD`, but not `--user UID:GID`.
    shape!(
        ["-u", "-U", "creds"],
        r#"(?:^|[\s"'])(?:-[uU] ?|--(?:proxy-)?user[ =]|--[a-z-]*creds[ =])["']?[^\s:%="']+[:%]([^\s"']+)"#,
        |password, _| { password.parse::<u32>().is_err() && !names::is_harmless(password) }
    ),
    // A password that is an argument by its position.
    shape!(
        ["htpasswd", "rabbitmqctl", "vault "],
        r#"(?:htpasswd(?: -\w+)* -\w*b\w*(?: -\w+)*(?: \S*[/.]\S*)? \w\S*|rabbitmqctl (?:add_user|change_password) \S+|vault (?:login|operator unseal)) ["']?([^\s"'-][^\s"']*)"#,
        |word, _| looks_generated(word)
    ),
    shape!(["-stdin", "chpasswd"], r#"(?:echo|printf)(?: -n)? ["']?([^\s"'$]+)["']? *\|[^|]*(?:-stdin|chpasswd)"#),
    // OpenSSL's `-passin pass:PASSWORD`, and Redis's `AUTH`.
    shape!(["pass:", "AUTH "], r#"-pass\w* pass:(\S+)|\bAUTH (?:[a-z]+ )?([^\s"']{8,})"#, |word, _| looks_generated(
        word
    )),
    // SQL.
    shape!([" BY ", " by ", "PASSWORD"], r#"(?i-u:identified (?:with \w+ )?by|password) \\*["']([^"'\\]+)"#),
];

static STRUCTURES: [Shape; 5] = [
    // An XML element.
    shape!(["</"], r"(?i-u)<(?:\w*password|\w*secret|\w*token|\w*apikey)>(?u:([^<]+))", |_, after| after
        .starts_with("</")),
    // A variable whose name comes after its value.
    shape!(["\"value"], r#""value\\*": ?\\*"((?:[^"\\]|\\[^"])+)\\*", ?\\*"name"#, |_, after| {
        after.split('"').nth(4).is_some_and(|name| names::is_secret(name.trim_end_matches('\\')))
    }),
    // A variable as Go's `%v` prints it.
    shape!(["nil"], r"\{[A-Z_]*(?:PASSWORD|PASS|TOKEN|SECRET|_KEY) (\S+) <?nil>?\}"),
    // The data of a Secret, whatever its keys are.
    shape!(
        ["Secret"],
        r#""(?:data|stringData)\\*": ?\{([^{}]+)\}, ?\\*"kind\\*": ?\\*"Secret\b|"kind\\*": ?\\*"Secret\\*".*?"(?:data|stringData)\\*": ?\{([^{}]+)\}"#
    ),
    // A bootstrap token, and PagerDuty's keys. A routing key of RabbitMQ is no secret.
    shape!(
        ["oken", "_key", "Key"],
        r#"(?i-u:token)\W+([a-z0-9]{6}\.[a-z0-9]{16})\b|(?:routing|service)_?[kK]ey\W+([0-9A-Za-z]{32})\b"#
    ),
];

pub fn find(line: &str) -> Vec<Range<usize>> {
    static HINTED: LazyLock<Vec<&Shape>> =
        LazyLock::new(|| all().flat_map(|shape| std::iter::repeat_n(shape, shape.hints.len())).collect());
    static HINTS: LazyLock<Option<AhoCorasick>> =
        LazyLock::new(|| AhoCorasick::new(all().flat_map(|shape| shape.hints)).ok());

    let mut shapes: Vec<&Shape> = Vec::new();
    for hint in HINTS.iter().flat_map(|hints| hints.find_overlapping_iter(line)) {
        let shape = HINTED[hint.pattern().as_usize()];
        if !shapes.iter().any(|known| std::ptr::eq(*known, shape)) {
            shapes.push(shape);
        }
    }
    let mut secrets = Vec::new();
    // `is_match` is much cheaper than `captures_iter`.
    for Shape { pattern, is_secret, .. } in shapes.into_iter().filter(|shape| shape.pattern.is_match(line)) {
        for group in pattern.captures_iter(line).filter_map(|groups| groups.iter().skip(1).flatten().next()) {
            if is_secret(group.as_str(), &line[group.end()..]) {
                secrets.push(group.range());
            }
        }
    }
    secrets
}

fn all() -> impl Iterator<Item = &'static Shape> {
    ENCODED.iter().chain(&CONNECTIONS).chain(&COMMANDS).chain(&STRUCTURES)
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_pattern_is_valid_and_has_a_group() {
        assert!(super::all().all(|shape| shape.pattern.captures_len() > 1));
    }
}
