//! Takes out of a message what differs from one try to the next, and the sentences that do not tell of the fault.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::static_regex;

pub fn tidy(message: &str) -> String {
    static FILLER: LazyLock<Regex> = static_regex!(
        r#"(?xi-u) \(combined\ from\ similar\ events\):\ | rpc\ error:\ code\ =\ \w+\ desc\ =\ | connection\ error:\ desc\ =\x20
        | ^\d+:[MSCX]\ \d+\ \w+\ \d+\ [\d:.]+\ [\#*.-]\x20 | ^\[MY-\d+\]\ \[\w+\]\x20
        | \ ?-{10,} | internal\ error\ occurred:\x20 | [,;]\ see\ https?://[!-~]*[\w/] | \b\w+\(\d+\)\ \[[\w\ /.-]+\];\x20
        | [,.]?\ *\(?(?:opc[\ -])?(?:request|correlation|trace|activity)[\ _-]?id"?\ ?[:=]\ ?"?[\w/-]+"?\)?
        | [,.]?\s+(?:http\ )?status\ code:\ \d+\b | :\ unknown$ | [,;]\ (?:requeuing|retrying|reinitializing)(?:\.+|$)"#
    );
    static HASH: LazyLock<Regex> =
        static_regex!(r"(?i-u)\b(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{20,})\b");
    static LONG_URL: LazyLock<Regex> = static_regex!(r#"("https?://[^/" ]+)/[^" ]{21,}""#);
    // The first of `Ready=False (Reason: message), Scheduled=False (...)`.
    static LISTED_CONDITION: LazyLock<Regex> =
        static_regex!(r"(?-u:\w+=(?:False|Unknown) \((\w+: ))(.*?)(?-u: \(x\d+ over [\w.]+\))?\)(?:, (?-u:\w+)=.*)?$");
    static ERROR_SENTENCE: LazyLock<Regex> = static_regex!(r"\. (?:Error|Err|Cause|Last [0-9]+ error messages): ");
    // Python's urllib3 puts the cause in brackets, after the name of a class and the address of an object.
    static POOL_ERROR: LazyLock<Regex> = static_regex!(
        r#"(?-u:\w+)ConnectionPool\(host='([^']+)', port=([0-9]+)\): Max retries .*? \(Caused by (?-u:\w+)\((?:['"]?<[^>]*>[:,] ['"]?)?(.*?)['"]?\)\)$"#
    );

    let message = message.split_whitespace().collect::<Vec<_>>().join(" ");
    let message = message.replace("\\\"", "\"");
    if let Some(denial) = scc_denial(&message) {
        return denial;
    }
    let message = POOL_ERROR.replace(&message, "$1:$2: $3");
    let message = LISTED_CONDITION.replace(&message, "$1$2");
    let message = ERROR_SENTENCE.replace_all(&message, ": ");
    let message = FILLER.replace_all(&message, |found: &Captures<'_>| {
        // `probe failed with status code: 503` has nothing else to say.
        let is_whole_error = found[0].contains("tatus code") && !message.to_lowercase().contains("request");
        if is_whole_error { found[0].to_owned() } else { found[0].strip_suffix('.').map_or("", |_| ".").to_owned() }
    });
    let message = HASH.replace_all(&message, "…");
    let message = LONG_URL.replace_all(&message, "$1/…\"");
    let main = main_sentences(first_report(&message));
    without_unclosed(main)
}

/// OpenShift lists every constraint. Most are only closed to the account, and one says what is wrong with the pod.
fn scc_denial(message: &str) -> Option<String> {
    static INVALID: LazyLock<Regex> = static_regex!(
        r"((?-u:\w+))(?:\[[0-9]+\])?: Invalid value: (?:\[\](?-u:\w+)\{[^}]*\}: )?(.*?)(?:,? provider |,? \.?spec\.|\]$|$)"
    );
    let (_, reasons) = message.split_once("unable to validate against any security context constraint")?;
    Some(match INVALID.captures(reasons) {
        Some(found) => format!(
            "no SCC allows its {} ({})",
            &found[1],
            found[2].replace(": must be in the ranges:", " is not in").replace(": ", " ")
        ),
        None => "its service account may use no SCC".to_owned(),
    })
}

/// A list of errors or a quoted one may have lost its end with the later sentences.
fn without_unclosed(mut text: String) -> String {
    let count = |text: &str, mark: char| text.matches(mark).count();
    if count(&text, '[') > count(&text, ']') {
        text = text.replacen('[', "", 1);
    }
    if count(&text, '"') % 2 == 1 { text.replacen(": \"", ": ", 1) } else { text }
}

/// An OpenShift operator joins the reports of its controllers, each after the name of its condition.
fn first_report(message: &str) -> &str {
    static CONDITION: LazyLock<Regex> =
        static_regex!(r"(?-u)(?:^| )[A-Z]\w+(?:Degraded|Available|Progressing|Upgradeable): ");
    let reports = CONDITION.split(message).filter(|report| !report.trim().is_empty());
    // One that dumps a Go struct is passed over for one in words.
    reports.min_by_key(|report| report.contains("[{")).unwrap_or(message)
}

fn main_sentences(message: &str) -> String {
    static FIELD: LazyLock<Regex> = static_regex!(r#"(?:\bMessage(?:: |=")|"message": ?")([^"]{10,})"#);
    static ADVICE: LazyLock<Regex> =
        static_regex!("^(?:Please|Request an? |See |Try |Check |Contact |If you|For (?:more|details)|Learn more)");
    static AWS_DENIAL: LazyLock<Regex> = static_regex!("is not authorized to perform: ([A-Za-z0-9:-]+)");

    if let Some(denial) = AWS_DENIAL.captures(message) {
        return format!("it is not authorized to perform {}", &denial[1]);
    }
    // A cloud's answer has its words in one field, among codes and times.
    if let Some(field) = FIELD.captures(message) {
        return sentences(&field[1]).next().unwrap_or_default().to_owned();
    }
    let mut sentences = sentences(message);
    let first = sentences.next().unwrap_or_default();
    let ends_in_code = first.rsplit_once(':').is_some_and(|(_, code)| code.trim().chars().all(char::is_alphabetic));
    match sentences.next().filter(|second| !ADVICE.is_match(second)) {
        Some(second) if ends_in_code && second.contains(' ') => second.to_owned(),
        Some(second) if first.len() + second.len() < super::ERROR_ROOM => format!("{first}. {second}"),
        _ => first.to_owned(),
    }
}

fn sentences(text: &str) -> impl Iterator<Item = &str> {
    let is_end = |&at: &usize| text[at + 2..].starts_with(|c: char| c.is_uppercase() || c == '.');
    let ends = text.match_indices(". ").map(|(at, _)| at).filter(is_end).chain([text.len()]);
    let mut start = 0;
    let sentences = ends.map(move |end| text[std::mem::replace(&mut start, end)..end].trim_matches(['.', ' ']));
    sentences.filter(|sentence| !sentence.is_empty())
}
