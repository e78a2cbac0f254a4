//! Values as labelled lines.

use ratatui::{style::Style, text::Span};
use serde_json::Value;

use crate::{
    text,
    ui::{pages::content::PageWriter, pane::View, widgets::Gauge},
};

pub const LABEL_WIDTH: usize = 16;

pub fn write_gauge(page: &mut PageWriter<'_>, view: View<'_>, gauge: &Gauge) {
    let label = Span::styled(format!("  {:LABEL_WIDTH$} ", format!("Uses {}", gauge.measure.name())), view.theme.dim);
    page.line([label].into_iter().chain(gauge.spans(view)).collect(), LABEL_WIDTH + 3);
}

pub fn fields(page: &mut PageWriter<'_>, style: Style, fields: &[(&str, &Value)]) {
    for (label, value) in
        fields.iter().filter(|(_, value)| !value.is_null() && value.as_array().is_none_or(|items| !items.is_empty()))
    {
        page.field(label, LABEL_WIDTH, one_line(value), style);
    }
}

pub fn list(page: &mut PageWriter<'_>, style: Style, label: &str, entries: impl Iterator<Item = String>) {
    for (index, entry) in entries.enumerate() {
        page.field(if index == 0 { label } else { "" }, LABEL_WIDTH, entry, style);
    }
}

/// Any value on one line: `httpGet=(path=/healthz port=80) periodSeconds=10`.
pub fn one_line(value: &Value) -> String {
    let nested = |value: &Value| if value.is_object() { format!("({})", one_line(value)) } else { one_line(value) };
    match value {
        Value::Null => String::new(),
        Value::String(text) => text::clean(text).into_owned(),
        Value::Array(items) => items.iter().map(nested).collect::<Vec<_>>().join(" "),
        Value::Object(entries) => entries
            .iter()
            .map(|(key, value)| format!("{}={}", text::clean(key), nested(value)))
            .collect::<Vec<_>>()
            .join(" "),
        other => other.to_string(),
    }
}
