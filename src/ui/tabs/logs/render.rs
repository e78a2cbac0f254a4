//! How a log line looks.

use ratatui::{
    layout::Rect,
    style::Style,
    text::{Line, Span},
};
use regex::Regex;

use super::{record::Record, source::LogSource};
use crate::{
    analysis::{Highlight, Level, message},
    diagnosis::Severity,
    model::{self, Anchor, ContainerRef},
    ui::{pane::View, widgets::cells},
};

#[derive(Default)]
pub struct DisplayOptions {
    pub format: LineFormat,
    pub wraps: bool,
    pub shows_times: bool,
    /// Cells scrolled off to the left.
    pub offset: usize,
    /// The width of the column that names each line's container.
    pub label_width: usize,
    pub search: Option<Regex>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum LineFormat {
    AsWritten,
    #[default]
    ReadableJson,
    /// Only the message and its error.
    MessageOnly,
}

impl DisplayOptions {
    pub fn toggle(&mut self, format: LineFormat) {
        self.format = if self.format == format { LineFormat::default() } else { format };
    }

    /// The rows for one line of a record, each one cell narrower than the area, to leave room for the cursor.
    pub fn rows(
        &self,
        view: View<'_>,
        area: Rect,
        record: &Record,
        line: usize,
        is_folded: bool,
    ) -> Vec<Line<'static>> {
        let theme = view.theme;
        let Some(source) = record.lines().nth(line) else { return Vec::new() };
        let mut margin = Vec::new();
        if self.shows_times
            && let Some(time) = source.time
        {
            let time_format = if self.format == LineFormat::MessageOnly { "%H:%M:%S " } else { "%H:%M:%S%.3f " };
            margin.push(Span::styled(time.format(time_format).to_string(), theme.dim));
        }
        if self.label_width > 0 {
            let container = &record.stream.container;
            margin.push(Span::styled(
                format!("{} ", cells::fit_name(&label(view, container), self.label_width)),
                theme.source(&container.pod.name),
            ));
        }
        margin.extend(match record.highlight {
            _ if view.session.notes().any(|note| is_about(&note.about, record, source)) => {
                [Span::styled("»", theme.focus), Span::raw(" ")]
            }
            Highlight::Crash if line == 0 => [theme.badge(Severity::Critical), Span::raw(" ")],
            Highlight::Signature if line == 0 => [theme.badge(Severity::Warning), Span::raw(" ")],
            _ => [Span::raw(" "), Span::raw(" ")],
        });
        let margin_width: usize = margin.iter().map(Span::width).sum();
        let hidden = if is_folded { record.line_count() - 1 } else { 0 };
        let suffix = Span::styled(
            if hidden > 0 { format!(" [+{hidden} line{}]", if hidden == 1 { "" } else { "s" }) } else { String::new() },
            theme.accent,
        );

        let text = match self.format {
            LineFormat::MessageOnly if line == 0 => Some(message::message_of(source.text)),
            LineFormat::ReadableJson => message::readable_json(source.text),
            _ => None,
        };
        let body = Line::styled(text.as_deref().unwrap_or(source.text), style(view, record, line));
        let mut body = cells::highlight(body, self.search.as_ref(), theme.matched);
        let width = usize::from(area.width).saturating_sub(margin_width + 1);
        let mut rows = if self.wraps {
            body.spans.push(suffix);
            cells::wrap(&body, width, 0, area.height.into())
        } else {
            let mut row = cells::window(&body, self.offset, width.saturating_sub(suffix.width()));
            row.spans.push(suffix);
            vec![row]
        };
        for (index, row) in rows.iter_mut().enumerate() {
            if index == 0 {
                row.spans.splice(..0, margin.drain(..));
            } else {
                row.spans.insert(0, Span::raw(" ".repeat(margin_width)));
            }
        }
        rows
    }
}

fn is_about(anchor: &Anchor, record: &Record, line: model::Line<'_>) -> bool {
    // The quote may have been cut short or redacted, so it decides only where there is no time.
    anchor.finding.is_none()
        && anchor.object == record.stream.container.pod
        && anchor.line_time == line.time
        && (line.time.is_some() || anchor.quote == line.text)
}

fn style(view: View<'_>, record: &Record, line: usize) -> Style {
    let theme = view.theme;
    match (record.highlight, record.level) {
        (Highlight::Marker, _) => theme.accent,
        (Highlight::Crash, _) if line == 0 => theme.critical,
        (Highlight::Crash, _) => theme.text,
        (Highlight::Signature, level) if line == 0 => {
            let colour = if level >= Some(Level::Error) { theme.error } else { theme.warning };
            colour.patch(theme.strong)
        }
        (_, Some(Level::Error | Level::Fatal)) if line == 0 && record.highlight != Highlight::Noise => theme.error,
        (Highlight::None, Some(Level::Warning)) if line == 0 => theme.warning,
        (Highlight::Noise, _) | (_, Some(Level::Debug)) => theme.dim,
        _ if line > 0 => theme.dim,
        _ => theme.text,
    }
}

fn label(view: View<'_>, ContainerRef { pod, name }: &ContainerRef) -> String {
    let is_alone = view.session.store().pod(pod).map_or(name.is_empty(), |pod| pod.containers.len() == 1);
    let cluster =
        if view.session.store().coverage().has_several() { format!("{} ", pod.cluster) } else { String::new() };
    if is_alone { format!("{cluster}{}", pod.name) } else { format!("{cluster}{}/{name}", pod.name) }
}

pub fn label_width(source: &LogSource, view: View<'_>, width: u16) -> usize {
    let streams = source.streams(view.session);
    let has_several = source.is_merged() && streams.windows(2).any(|pair| pair[0].id.container != pair[1].id.container);
    if !has_several {
        return 0;
    }
    let widest = streams.iter().take(200).map(|stream| label(view, &stream.id.container).len()).max();
    widest.unwrap_or(0).min(usize::from(width) / 4)
}
