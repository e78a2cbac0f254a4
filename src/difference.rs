//! How one version of an object differs from another, in a line.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::{redact::Redaction, text};

const VALUE_LIMIT: usize = 80;
const SHARED_START_LIMIT: usize = 24;

/// Each value that is set, under its path.
type Fields = BTreeMap<String, String>;

/// `containers[web].image: a → b`, or `None` if no field differs. `tidy` shortens a field's path, or leaves the field
/// out. Credentials are always redacted, since a report could not tell them in this form.
pub fn summary(old: &Value, new: &Value, tidy: impl for<'p> Fn(&'p str, &str) -> Option<&'p str>) -> Option<String> {
    let read = |value: &Value, redaction: Redaction| -> Fields {
        let mut value = value.clone();
        redaction.json(&mut value);
        let mut fields = Fields::new();
        flatten("", &value, &mut fields);
        fields.into_iter().filter_map(|(path, value)| Some((tidy(&path, &value)?.to_owned(), value))).collect()
    };
    let [before, after] = [old, new].map(|value| read(value, Redaction::Off));
    let [shown_before, shown_after] = [old, new].map(|value| read(value, Redaction::On));
    let paths: BTreeSet<_> = before.keys().chain(after.keys()).collect();
    let describe = |path| {
        let [old, new] = [&shown_before, &shown_after].map(|fields| fields.get(path).map_or("none", String::as_str));
        text::clean(&format!("{path}: {}", transition(old, new))).into_owned()
    };
    let lines: Vec<_> = paths.into_iter().filter(|path| before.get(*path) != after.get(*path)).map(describe).collect();
    if lines.is_empty() { None } else { Some(text::listed(lines)) }
}

/// Leaves out a long start that both share, since images and command lines mostly differ near their ends.
fn transition(old: &str, new: &str) -> String {
    let (old, new) = first_changed_lines(old, new);
    let shared = old.char_indices().zip(new.chars()).take_while(|((_, a), b)| a == b);
    let start = shared.filter(|(_, c)| "/:@, ".contains(*c)).last().map_or(0, |((index, _), _)| index);
    let show = |value: &str| {
        let value = if start > SHARED_START_LIMIT { format!("…{}", &value[start..]) } else { value.to_owned() };
        text::shorten(&value, VALUE_LIMIT)
    };
    format!("{} → {}", show(old), show(new))
}

/// Of a file in a ConfigMap, the first line that only the old one has, and the first that only the new one has.
fn first_changed_lines<'a>(old: &'a str, new: &'a str) -> (&'a str, &'a str) {
    if !old.contains('\n') && !new.contains('\n') {
        return (old, new);
    }
    let only_in = |own: &'a str, other: &'a str| {
        let others: BTreeSet<_> = other.lines().collect();
        own.lines().find(|line| !others.contains(line)).map_or("…", str::trim)
    };
    (only_in(old, new), only_in(new, old))
}

fn flatten(path: &str, value: &Value, fields: &mut Fields) {
    match value {
        Value::Object(entries) => {
            // The name of an item is in its path already, unless it has nothing else.
            let skips_name = path.ends_with(']') && entries.len() > 1;
            for (key, entry) in entries.iter().filter(|(key, _)| !skips_name || *key != "name") {
                flatten(format!("{path}.{key}").trim_start_matches('.'), entry, fields);
            }
        }
        Value::Array(items) if items.iter().all(Value::is_string) => {
            let words: Vec<_> = items.iter().filter_map(Value::as_str).collect();
            flatten(path, &words.join(" ").into(), fields);
        }
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                let name = item["name"].as_str().filter(|name| !name.is_empty());
                flatten(&format!("{path}[{}]", name.map_or(index.to_string(), str::to_owned)), item, fields);
            }
        }
        Value::String(text) if text.is_empty() => {}
        Value::String(text) => {
            fields.insert(path.to_owned(), text.clone());
        }
        Value::Number(_) | Value::Bool(_) => {
            fields.insert(path.to_owned(), value.to_string());
        }
        Value::Null => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::summary;

    #[test]
    fn names_what_differs_and_hides_credentials() {
        for (old, new, expected) in [
            (
                json!({"replicas": 1, "paused": false}),
                json!({"replicas": 0, "paused": true}),
                "paused: false → true, replicas: 1 → 0",
            ),
            (
                json!({"password": "hunter2-old"}),
                json!({"password": "hunter2-new"}),
                "password: [REDACTED] → [REDACTED]",
            ),
            (
                json!({"app.yaml": "a: 1\n  b: 2\nc: 3"}),
                json!({"app.yaml": "a: 1\n  b: two\nc: 3"}),
                "app.yaml: b: 2 → b: two",
            ),
            (json!({}), json!({"key\u{1b}[2J": "x"}), "key: none → x"),
        ] {
            assert_eq!(summary(&old, &new, |path, _| Some(path)).as_deref(), Some(expected));
        }
    }
}
