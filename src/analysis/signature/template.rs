//! Fills `{name}` in titles and commands. In prose, a part in `[brackets]` is left out if its name has no value.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::static_regex;

/// Splits at the first `{name}`: what is before it, the name, and what is after it.
fn split_at_name(template: &str) -> Option<(&str, &str, &str)> {
    template.match_indices('{').find_map(|(at, _)| {
        let (name, after) = template[at + 1..].split_once('}')?;
        let is_name = !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
        is_name.then_some((&template[..at], name, after))
    })
}

pub(super) fn names(template: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(split_at_name(template), |(_, _, after)| split_at_name(after)).map(|(_, name, _)| name)
}

/// `None` if a name outside brackets has no value.
pub fn fill<'v>(template: &str, value: impl Fn(&str) -> Option<&'v str>) -> Option<String> {
    static OPTIONAL: LazyLock<Regex> = static_regex!(r"\[([^\[\]]*\{[a-z_]+\}[^\[\]]*)\]");
    let chosen = OPTIONAL.replace_all(template, |part: &Captures<'_>| {
        if names(&part[1]).all(|name| value(name).is_some()) { part[1].to_owned() } else { String::new() }
    });
    substitute(&chosen, &value)
}

/// The words of a command. `None` if a name has no value, or if a value would be taken for an option.
pub fn fill_command<'v>(template: &str, value: impl Fn(&str) -> Option<&'v str>) -> Option<Vec<String>> {
    let fill_word = |word: String| {
        if !word.contains('{') {
            return Some(word);
        }
        let filled = substitute(&word, &value)?;
        let became_option = filled.starts_with('-') && !word.starts_with('-');
        if became_option { None } else { Some(filled) }
    };
    shlex::split(template)?.into_iter().map(fill_word).collect()
}

fn substitute<'v>(template: &str, value: &impl Fn(&str) -> Option<&'v str>) -> Option<String> {
    let (mut filled, mut rest) = (String::new(), template);
    while let Some((before, name, after)) = split_at_name(rest) {
        filled.extend([before, value(name)?]);
        rest = after;
    }
    Some(filled + rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn optional_parts_need_their_value() {
        let value = |name: &str| (name == "kind").then_some("{other}");
        assert_eq!(fill("no type[ {kind}][ in {group}] [sic]", value).unwrap(), "no type {other} [sic]");
        assert_eq!(fill("no {group}", value), None);
    }

    #[test]
    fn a_value_stays_one_word_and_never_becomes_an_option() {
        assert_eq!(fill_command("get {kind}", |_| Some("a; rm x")).unwrap(), ["get", "a; rm x"]);
        assert_eq!(fill_command("get {kind}", |_| Some("--server=evil")), None);
    }
}
