//! Where a run of YAML or JSON ends, in text that goes on after it.

use std::sync::LazyLock;

use regex::Regex;

use super::shell::is_noise;
use crate::static_regex;

/// How many of the lines belong to the block that begins at the first. 0 if none begins there.
pub fn length(lines: &[&str]) -> usize {
    static JSON: LazyLock<Regex> = static_regex!(r#"^\s*(?:\[\s*)?\{\s*(?:"|$)|^\s*\[\s*$"#);
    match lines.first() {
        Some(first) if JSON.is_match(first) => json_length(lines),
        Some(first) if is_yaml(first) => yaml_length(lines),
        _ => 0,
    }
}

pub fn holds_objects(block: &str) -> bool {
    static TYPE: LazyLock<Regex> = static_regex!(r#"\b(?:apiVersion|kind|creationTimestamp)"?\s*:"#);
    static CONTENT: LazyLock<Regex> = static_regex!(r#"\b(?:metadata|items)"?\s*:"#);
    TYPE.is_match(block) && CONTENT.is_match(block) && !block.contains("\"audit.k8s.io/")
}

pub fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// The keys at the top of an object begin with a small letter, and a sentence does not.
fn is_yaml(line: &str) -> bool {
    static KEY: LazyLock<Regex> = static_regex!(r#"^\s*(?:- )?["']?[a-z][\w./-]*["']?\s*:(?:\s|$)"#);
    KEY.is_match(line) && !line.trim_start().starts_with("panic:") && !line.trim_start().starts_with("error:")
}

fn yaml_length(lines: &[&str]) -> usize {
    let margin = indent(lines[0]);
    let is_inside = |line: &str| indent(line) > margin && !line.trim().is_empty();
    let mut length = 1;
    for (index, line) in lines.iter().enumerate().skip(1) {
        let is_close = !lines[index - 1].trim().is_empty();
        // A terminal may have wrapped a long line. It is for the parser to report that, rather than to lose the rest.
        let is_wrapped = is_close && lines.get(index + 1).is_some_and(|next| is_inside(next));
        let is_item = line.trim_start().starts_with('-') && (is_close || line.trim() == "---");
        if line.trim_start().starts_with("```") && !is_inside(line) || line.starts_with("$ ") {
            break;
        } else if is_inside(line) || is_yaml(line) || is_item {
            length = index + 1;
        } else if !is_noise(line) && !is_wrapped {
            break;
        }
    }
    length
}

/// Up to the bracket that closes the first, or else up to the end of its code fence.
fn json_length(lines: &[&str]) -> usize {
    static TOKEN: LazyLock<Regex> = static_regex!(r#""(?:[^"\\]|\\.)*"|[\[\]{}]"#);
    let mut depth = 0_i64;
    for (index, line) in lines.iter().enumerate() {
        if line.starts_with("```") {
            return index;
        }
        for token in TOKEN.find_iter(line) {
            depth += match token.as_str() {
                "{" | "[" => 1,
                "}" | "]" => -1,
                _ => 0,
            };
        }
        if depth <= 0 {
            return index + 1;
        }
    }
    lines.len()
}
