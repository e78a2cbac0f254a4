//! One row of the timeline: a Kubernetes event, or a change that ktriage saw.

use std::{cmp::Reverse, sync::Arc};

use ratatui::text::Span;

use crate::{
    diagnosis::Severity,
    model::{Change, Event, Note, ObjectRef, Time},
    session::TimelineEntry,
    ui::{
        pane::View,
        widgets::{
            labels,
            table::{Cell, Column, Columns, Row},
        },
    },
};

#[derive(Clone)]
pub enum TimelineRow {
    Event(Arc<Event>),
    Entry(Box<TimelineEntry>),
}

impl TimelineRow {
    pub fn time(&self) -> Option<Time> {
        match self {
            Self::Event(event) => event.last_seen,
            Self::Entry(entry) => Some(entry.time),
        }
    }

    pub fn object(&self) -> &ObjectRef {
        match self {
            Self::Event(event) => &event.about.object,
            Self::Entry(entry) => &entry.subject.object,
        }
    }

    pub fn reason(&self) -> &str {
        match self {
            Self::Event(event) => &event.reason,
            Self::Entry(entry) => entry.change.word(),
        }
    }

    pub fn message(&self) -> &str {
        match self {
            Self::Event(event) => &event.message,
            Self::Entry(entry) => &entry.text,
        }
    }

    pub fn note(&self) -> Option<&Note> {
        if let Self::Entry(entry) = self { entry.note.as_deref() } else { None }
    }

    pub fn severity(&self) -> Severity {
        match self {
            Self::Event(event) if event.warning => Severity::Warning,
            Self::Event(_) => Severity::Info,
            Self::Entry(entry) => entry.severity,
        }
    }

    pub fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Event(event), Self::Event(other)) => event.id == other.id,
            (Self::Entry(entry), Self::Entry(other)) => entry == other,
            _ => false,
        }
    }

    /// Newest first. An event's name ends in the time of its creation, which orders those of one second.
    pub fn sort_key(&self) -> impl Ord {
        let suffix = if let Self::Event(event) = self { event.id.name.rsplit('.').next() } else { None };
        (Reverse(self.time()), suffix.map(Reverse), self.object(), self.reason(), self.message())
    }
}

pub fn columns(view: View<'_>, width: usize, shows_object: bool) -> Columns {
    Columns(vec![
        Column::glyph().gap(0),
        Column::number("LAST", 5).gap(1),
        Column::number("COUNT", 5),
        Column::cluster(view, "CLUSTER"),
        Column::text("WHAT", (width / 6).min(24)),
        Column::name("OBJECT", (width / 4).min(48)).shown_if(shows_object),
        Column::rest("MESSAGE"),
    ])
}

pub fn render(view: View<'_>, row: &TimelineRow, is_selected: bool) -> Row {
    let View { session, theme, .. } = view;
    let ObjectRef { name, cluster, .. } = row.object();
    let badge = match row {
        _ if row.severity() > Severity::Info => theme.badge(row.severity()),
        TimelineRow::Entry(entry) if entry.change == Change::Resolved => Span::styled("✓", theme.good),
        _ if row.note().is_some() => Span::styled("»", theme.focus),
        TimelineRow::Entry(_) => Span::styled("·", theme.accent),
        TimelineRow::Event(_) => Span::styled(" ", theme.text),
    };
    let reason_style = if is_selected { badge.style.patch(theme.selection) } else { badge.style };
    let count = if let TimelineRow::Event(event) = row { event.count.to_string() } else { String::new() };
    let object = if name.is_empty() { String::new() } else { labels::object(row.object()) };
    Row::new(vec![
        badge.into(),
        Cell::new(labels::age(row.time(), session.store().now_on(cluster)), theme.dim),
        Cell::new(count, theme.dim),
        labels::cluster(view, cluster).into(),
        Cell::new(row.reason().to_owned(), reason_style),
        Cell::new(object, theme.dim),
        Cell::new(row.message().to_owned(), theme.text),
    ])
}
