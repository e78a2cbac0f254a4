//! Fills `{name}` in titles and commands. In prose, a part in `[brackets]` is left out if its name has no value.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::static_regex;

static NAME: LazyLock<Regex> = static_regex!(r"\{([a-z_]+)\}");

pub(super) fn names(template: &str) -> impl Iterator<Item = &str> {
    NAME.captures_iter(template).map(|found| found.extract::<1>().1[0])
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
    let fill_word = |word: &String| {
        let filled = substitute(word, &value)?;
        let became_option = filled.starts_with('-') && !word.starts_with('-');
        if became_option { None } else { Some(filled) }
    };
    shlex::split(template)?.iter().map(fill_word).collect()
}

fn substitute<'v>(template: &str, value: &impl Fn(&str) -> Option<&'v str>) -> Option<String> {
    if names(template).any(|name| value(name).is_none()) {
        return None;
    }
    Some(NAME.replace_all(template, |found: &Captures<'_>| value(&found[1]).unwrap_or_default()).into_owned())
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
