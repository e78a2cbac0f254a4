//! How one pod template differs from another.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::{model::api::Template, redact::Redaction, text};

const VALUE_LIMIT: usize = 80;
const SHARED_START_LIMIT: usize = 24;

/// `containers[web].image: a → b`. Credentials are always redacted, since a report could not tell them in this form.
pub fn difference(old: &Template, new: &Template) -> String {
    let [before, after] = [old, new].map(|template| fields(template, Redaction::Off));
    let [shown_before, shown_after] = [old, new].map(|template| fields(template, Redaction::On));
    let paths: BTreeSet<_> = before.keys().chain(after.keys()).filter(|path| !path.ends_with("-hash")).collect();
    let describe = |path| {
        let [old, new] = [&shown_before, &shown_after].map(|fields| fields.get(path).map_or("none", String::as_str));
        format!("{path}: {}", transition(old, new))
    };
    let changed = paths.into_iter().filter(|path| before.get(*path) != after.get(*path));
    let lines: Vec<_> = changed.map(describe).collect();
    if lines.is_empty() {
        "its template differs in a field that was not compared".to_owned()
    } else {
        text::listed(lines)
    }
}

/// Leaves out a long start that both share, since images and command lines mostly differ near their ends.
fn transition(old: &str, new: &str) -> String {
    let shared = old.char_indices().zip(new.chars()).take_while(|((_, a), b)| a == b);
    let start = shared.filter(|(_, c)| "/:@, ".contains(*c)).last().map_or(0, |((index, _), _)| index);
    let show = |value: &str| {
        let value = if start > SHARED_START_LIMIT { format!("…{}", &value[start..]) } else { value.to_owned() };
        text::shorten(&value, VALUE_LIMIT)
    };
    format!("{} → {}", show(old), show(new))
}

/// Each value that is set, under its path.
fn fields(template: &Template, redaction: Redaction) -> BTreeMap<String, String> {
    let mut json = serde_json::to_value(template).unwrap_or_default();
    redaction.json(&mut json);
    let mut fields = BTreeMap::new();
    for part in ["metadata", "spec"] {
        flatten("", &json[part], &mut fields);
    }
    fields
}

fn flatten(path: &str, value: &Value, fields: &mut BTreeMap<String, String>) {
    match value {
        Value::Object(entries) => {
            let is_named_item = path.ends_with(']');
            for (key, entry) in entries.iter().filter(|(key, _)| !is_named_item || *key != "name") {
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
        Value::String(text) if !text.is_empty() => {
            fields.insert(path.to_owned(), text.clone());
        }
        Value::Number(number) if *value != 0 => {
            fields.insert(path.to_owned(), number.to_string());
        }
        _ => {}
    }
}
