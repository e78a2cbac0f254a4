//! An object as coloured YAML.

use std::sync::LazyLock;

use ratatui::text::Span;
use regex::Regex;
use serde_json::Value;

use super::content::PageWriter;
use crate::{static_regex, text, ui::pane::View};

pub fn text(value: &Value) -> String {
    serde_saphyr::to_string(value).unwrap_or_else(|error| format!("cannot be shown as YAML: {error}"))
}

pub fn write(page: &mut PageWriter<'_>, view: View<'_>, value: &Value, indent: usize) {
    static ENTRY: LazyLock<Regex> =
        static_regex!(r#"^( *(?:- )*)(?:("(?:[^"\\]|\\.)*"|'[^']*'|[^ "'{\[](?:[^:]|:[^ ])*?)(:(?: |$)))?(.*)$"#);
    let theme = view.theme;
    let yaml = text(value);
    // Inside a block scalar, the column of its key. Its lines are text, however much they look like YAML.
    let mut block: Option<usize> = None;
    for line in yaml.lines().map(text::clean) {
        let depth = line.len() - line.trim_start().len();
        let margin = Span::raw(" ".repeat(indent));
        block = block.filter(|&column| depth > column || line.trim().is_empty());
        let entry = if block.is_some() { None } else { ENTRY.captures(&line) };
        let Some(entry) = entry else {
            page.line(vec![margin, Span::styled(line.to_string(), theme.string)], indent + depth);
            continue;
        };
        let part = |group| entry.get(group).map_or("", |part| part.as_str()).to_owned();
        let [lead, key, colon, value] = [1, 2, 3, 4].map(part);
        if value.starts_with(['|', '>']) {
            block = Some(if key.is_empty() { depth } else { lead.len() });
        }
        let is_text =
            !matches!(value.as_str(), "true" | "false" | "null" | "{}" | "[]") && value.parse::<f64>().is_err();
        let hang = indent + lead.len() + 2;
        page.line(
            vec![
                margin,
                Span::styled(lead, theme.dim),
                Span::styled(key, theme.key),
                Span::styled(colon, theme.dim),
                Span::styled(value, if is_text { theme.text } else { theme.number }),
            ],
            hang,
        );
    }
}
