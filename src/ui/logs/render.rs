//! How a log line looks.

use ratatui::{
    buffer::Buffer,
    layout::Rect,
    style::Style,
    text::{Line, Span},
};
use regex::Regex;

use super::{
    record::{self, Record},
    source::Source,
};
use crate::{
    analysis::{Highlight, Level, message},
    model::{Anchor, ContainerRef, State},
    triage::Severity,
    ui::{
        action::Action,
        cells,
        chrome::{self, Title},
        empty::Message,
        pane::View,
    },
};

#[derive(Default)]
pub struct Look {
    pub wording: Wording,
    pub wraps: bool,
    pub has_times: bool,
    /// Cells scrolled off to the left.
    pub offset: usize,
    /// The width of the column that says whose line it is.
    pub label_width: usize,
    pub search: Option<Regex>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Wording {
    AsWritten,
    #[default]
    ReadableJson,
    /// Only the message and its error.
    Essence,
}

impl Look {
    pub fn toggle(&mut self, wording: Wording) {
        self.wording = if self.wording == wording { Wording::default() } else { wording };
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
        if let Some(time) = source.time.filter(|_| self.has_times) {
            let format = if self.wording == Wording::Essence { "%H:%M:%S " } else { "%H:%M:%S%.3f " };
            margin.push(Span::styled(time.format(format).to_string(), theme.dim));
        }
        if self.label_width > 0 {
            let container = &record.stream.container;
            margin.push(Span::styled(
                format!("{} ", cells::fit_name(&label(view, container), self.label_width)),
                theme.source(&container.pod.name),
            ));
        }
        margin.extend(match record.highlight {
            _ if view.triage.notes().any(|note| is_about(&note.about, record, source)) => {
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

        let text = match self.wording {
            Wording::Essence if line == 0 => Some(message::message_of(source.text)),
            Wording::ReadableJson => message::readable_json(source.text),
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
        for row in &mut rows {
            row.spans.splice(..0, std::mem::replace(&mut margin, vec![Span::raw(" ".repeat(margin_width))]));
        }
        rows
    }
}

fn is_about(anchor: &Anchor, record: &Record, line: crate::model::Line<'_>) -> bool {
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
            if level >= Some(Level::Error) { theme.error } else { theme.warning }.patch(theme.strong)
        }
        (_, Some(Level::Error | Level::Fatal)) if line == 0 && record.highlight != Highlight::Noise => theme.error,
        (Highlight::None, Some(Level::Warning)) if line == 0 => theme.warning,
        (Highlight::Noise, _) | (_, Some(Level::Debug)) => theme.dim,
        _ if line > 0 => theme.dim,
        _ => theme.text,
    }
}

fn label(view: View<'_>, ContainerRef { pod, name }: &ContainerRef) -> String {
    let is_alone = view.triage.pod(pod).map_or(name.is_empty(), |pod| pod.containers.len() == 1);
    let cluster = if view.triage.coverage().has_several() { format!("{} ", pod.cluster) } else { String::new() };
    if is_alone { format!("{cluster}{}", pod.name) } else { format!("{cluster}{}/{name}", pod.name) }
}

pub fn label_width(source: &Source, view: View<'_>, width: u16) -> usize {
    let streams = source.streams(view.triage);
    let has_several = source.is_merged() && streams.windows(2).any(|pair| pair[0].id.container != pair[1].id.container);
    let widest = streams.iter().take(200).map(|stream| label(view, &stream.id.container).len()).max();
    widest.filter(|_| has_several).unwrap_or(0).min(usize::from(width) / 4)
}

/// Why a source has no lines.
pub fn silence(source: &Source, view: View<'_>) -> Message {
    let containers = source.containers(view.triage);
    let status = containers.first().and_then(|container| view.triage.pod(&container.pod)?.container(&container.name));
    let freshness = source.freshness(view.triage);
    match status.map(|container| &container.state) {
        _ if source.streams(view.triage).iter().any(|stream| stream.dropped > 0) => Message::plain(
            view,
            format!("Its lines are no longer in memory. {} opens the log.", view.key(Action::Logs)),
        ),
        _ if containers.is_empty() => {
            Message::unseen(view, "logs").unwrap_or_else(|| Message::plain(view, "No lines have been read."))
        }
        Some(State::Waiting { .. } | State::Unreported) if freshness.is_empty() => {
            Message::plain(view, "The container has not started, so it has no log.")
        }
        _ if !freshness.is_empty() => Message::plain(view, format!("No lines ({freshness}).")),
        _ => Message::plain(view, "No lines in the time that was read."),
    }
}

/// The end of a log, boiled down, for a pane that takes no keys.
pub fn preview(buffer: &mut Buffer, area: Rect, view: View<'_>, source: &Source) {
    if area.is_empty() {
        return;
    }
    let title = Title {
        name: "Log".into(),
        detail: source.label(view.triage),
        status: source.freshness(view.triage),
        is_focused: false,
    };
    let area = chrome::rule(buffer, area, view, &title);
    let height = usize::from(area.height);
    let records = record::latest(&source.streams(view.triage), height + 50);
    if records.is_empty() {
        return silence(source, view).draw(buffer, area, view);
    }
    let look = Look {
        wording: Wording::Essence,
        has_times: true,
        label_width: label_width(source, view, area.width),
        ..Look::default()
    };
    // In a run that has ended, the last fault matters more than the shutdown after it.
    let is_over =
        matches!(source, Source::Run(_)) && records.last().is_some_and(|last| last.highlight == Highlight::Marker);
    let fault = records.iter().rposition(Record::is_fault).filter(|_| is_over);
    let crash = fault.filter(|&fault| records[fault].highlight == Highlight::Crash);
    let start = records
        .len()
        .saturating_sub(height)
        .min(fault.unwrap_or(usize::MAX))
        .max(crash.map_or(0, |crash| crash.saturating_sub(2)));
    let spare = height.saturating_sub(records.len() - start);
    let lines = (start..records.len()).flat_map(|index| {
        let shown = if Some(index) == crash { records[index].line_count().min(spare + 1) } else { 1 };
        (0..shown).map(move |line| (index, line, shown == 1))
    });
    let rows = lines.flat_map(|(index, line, is_folded)| look.rows(view, area, &records[index], line, is_folded));
    cells::paint(buffer, Rect { x: area.x + 1, width: area.width.saturating_sub(1), ..area }, rows);
}
