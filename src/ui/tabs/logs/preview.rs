//! The end of a log, for a pane that takes no keys, and what a log with no lines says.

use ratatui::{buffer::Buffer, layout::Rect};

use super::{
    record::Record,
    render::{self, DisplayOptions, LineFormat},
    snapshot,
    source::LogSource,
};
use crate::{
    analysis::Highlight,
    model::State,
    ui::{
        input::Action,
        pane::View,
        widgets::{EmptyState, Title, cells, title},
    },
};

/// Shows only each line's time and message.
pub fn preview(buffer: &mut Buffer, area: Rect, view: View<'_>, source: &LogSource) {
    if area.is_empty() {
        return;
    }
    let title = Title {
        name: "Log".into(),
        detail: source.label(view.session),
        status: source.freshness(view.session),
        is_focused: false,
    };
    let area = title::draw(buffer, area, view, &title);
    let height = usize::from(area.height);
    let records = snapshot::latest(&source.streams(view.session), height + 50);
    if records.is_empty() {
        return empty_state(source, view).draw(buffer, area, view);
    }
    let display = DisplayOptions {
        format: LineFormat::MessageOnly,
        shows_times: true,
        label_width: render::label_width(source, view, area.width),
        ..DisplayOptions::default()
    };
    // In a run that has ended, the last fault matters more than the shutdown after it.
    let is_over =
        matches!(source, LogSource::Run(_)) && records.last().is_some_and(|last| last.highlight == Highlight::Marker);
    let fault = if is_over { records.iter().rposition(Record::is_fault) } else { None };
    let crash = fault.filter(|&fault| records[fault].highlight == Highlight::Crash);
    let mut start = records.len().saturating_sub(height);
    if let Some(fault) = fault {
        start = start.min(fault);
    }
    if let Some(crash) = crash {
        // Two records of context, and the rest of the room for the stack.
        start = start.max(crash.saturating_sub(2));
    }
    let spare = height.saturating_sub(records.len() - start);
    let lines = (start..records.len()).flat_map(|index| {
        let shown = if Some(index) == crash { records[index].line_count().min(spare + 1) } else { 1 };
        (0..shown).map(move |line| (index, line, shown == 1))
    });
    let rows = lines.flat_map(|(index, line, is_folded)| display.rows(view, area, &records[index], line, is_folded));
    cells::paint(buffer, Rect { x: area.x + 1, width: area.width.saturating_sub(1), ..area }, rows);
}

/// Why a source has no lines.
pub fn empty_state(source: &LogSource, view: View<'_>) -> EmptyState {
    let containers = source.containers(view.session);
    let status =
        containers.first().and_then(|container| view.session.store().pod(&container.pod)?.container(&container.name));
    let freshness = source.freshness(view.session);
    match status.map(|container| &container.state) {
        _ if source.streams(view.session).iter().any(|stream| stream.dropped > 0) => EmptyState::plain(
            view,
            format!("Its lines are no longer in memory. {} opens the log.", view.key(Action::Logs)),
        ),
        _ if containers.is_empty() && matches!(source, LogSource::Behind(_)) => source
            .inquiry(view.session)
            .and_then(|inquiry| EmptyState::unanswered(view, &inquiry))
            .unwrap_or_else(|| EmptyState::plain(view, "No pod of it was found, so there is no log.")),
        _ if containers.is_empty() => {
            EmptyState::unseen(view, None).unwrap_or_else(|| EmptyState::plain(view, "No lines have been read."))
        }
        Some(State::Waiting { .. } | State::Unreported) if freshness.is_empty() => {
            EmptyState::plain(view, "The container has not started, so it has no log.")
        }
        _ if !freshness.is_empty() => EmptyState::plain(view, format!("No lines ({freshness}).")),
        _ => EmptyState::plain(view, "No lines in the time that was read."),
    }
}
