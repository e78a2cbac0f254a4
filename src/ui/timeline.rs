//! Events, and the changes that were seen, newest first: of the whole scope, or of one object.

use std::{cmp::Reverse, sync::Arc};

use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Margin, Position, Rect},
    text::{Line, Span},
};

use super::{
    action::{Action, Context},
    cells,
    chrome::{self, Title},
    clips::Clip,
    cursor::Cursor,
    empty::Message,
    histogram,
    pages::{FindingPage, Page},
    pane::{Filter, Outbox, Pane, Question, View},
};
use crate::{
    model::{Change, Event, Note, ObjectRef, Time},
    time,
    triage::{Finding, Severity, Subject, TimelineEntry, Triage},
};

const DETAIL_HEIGHT: u16 = 4;
/// Below this the rows get the room of the histogram.
const HISTOGRAM_FROM: u16 = 16;

#[derive(Default)]
pub struct Timeline {
    about: Option<ObjectRef>,
    filter: Filter,
    warnings_only: bool,
    cursor: Cursor<Row>,
    rows: Vec<Row>,
    total: usize,
    exits: Vec<Time>,
    built_from: Option<(u64, Option<Time>)>,
}

#[derive(Clone)]
enum Row {
    Event(Arc<Event>),
    Seen(Box<TimelineEntry>),
}

impl Row {
    fn time(&self) -> Option<Time> {
        match self {
            Self::Event(event) => event.last_seen,
            Self::Seen(moment) => Some(moment.time),
        }
    }

    fn object(&self) -> &ObjectRef {
        match self {
            Self::Event(event) => &event.about.object,
            Self::Seen(moment) => &moment.subject.object,
        }
    }

    /// Its reason, and its message.
    fn words(&self) -> (&str, &str) {
        match self {
            Self::Event(event) => (&event.reason, &event.message),
            Self::Seen(moment) => (moment.change.word(), &moment.text),
        }
    }

    fn note(&self) -> Option<&Note> {
        if let Self::Seen(moment) = self { moment.note.as_deref() } else { None }
    }

    fn severity(&self) -> Severity {
        match self {
            Self::Event(event) if event.warning => Severity::Warning,
            Self::Event(_) => Severity::Info,
            Self::Seen(moment) => moment.severity,
        }
    }

    fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Event(event), Self::Event(other)) => event.id == other.id,
            (Self::Seen(moment), Self::Seen(other)) => moment == other,
            _ => false,
        }
    }

    /// An event's name ends in the time of its creation, which orders those of one second.
    fn order(&self) -> impl Ord {
        let suffix = if let Self::Event(event) = self { event.id.name.rsplit('.').next() } else { None };
        (Reverse(self.time()), suffix.map(Reverse), self.object(), self.words())
    }
}

impl Timeline {
    pub fn about(object: ObjectRef) -> Self {
        Self { about: Some(object), ..Self::default() }
    }

    fn rebuild(&mut self, view: View<'_>) {
        let triage = view.triage;
        let events: Vec<_> =
            self.about.as_ref().map_or_else(|| triage.events().collect(), |object| triage.events_about(object));
        let moments: Vec<_> = triage
            .moments()
            .filter(|moment| self.about.as_ref().is_none_or(|about| about.by_name() == moment.subject.object.by_name()))
            .collect();
        self.exits =
            moments.iter().filter(|moment| moment.change == Change::Restart).map(|moment| moment.time).collect();
        self.total = events.len() + moments.len();
        let is_shown = |row: &Row| {
            let ((reason, message), object) = (row.words(), row.object());
            (row.severity() > Severity::Info || row.note().is_some() || !self.warnings_only)
                && view.is_new(row.time())
                && self.filter.admits(&[reason, message, &object.name, &object.namespace, &object.cluster])
        };
        let rows = events
            .into_iter()
            .cloned()
            .map(Row::Event)
            .chain(moments.into_iter().map(|moment| Row::Seen(moment.into())));
        self.rows = rows.filter(is_shown).collect();
        self.rows.sort_unstable_by(|a, b| a.order().cmp(&b.order()));
        self.cursor.relocate(&self.rows, Row::is);
    }

    /// With no row, the headings.
    fn render(&self, view: View<'_>, index: Option<usize>, width: usize) -> Line<'static> {
        let View { triage, theme, .. } = view;
        let row = index.map(|index| &self.rows[index]);
        let (reason, message) = row.map_or(("WHAT", "MESSAGE"), Row::words);
        let (age, count, object) = match row {
            None => ("LAST".to_owned(), "COUNT".to_owned(), "OBJECT".to_owned()),
            Some(row) => {
                let ObjectRef { kind, name, cluster, .. } = row.object();
                let count = if let Row::Event(event) = row { event.count.to_string() } else { String::new() };
                (
                    age(row.time(), triage.now_on(cluster)),
                    count,
                    if name.is_empty() {
                        String::new()
                    } else {
                        format!("{}/{name}", chrome::short_kind(kind).to_lowercase())
                    },
                )
            }
        };
        let plain = if row.is_some() { theme.text } else { theme.dim };
        let (badge, style) = match row {
            Some(row) if row.severity() > Severity::Info => {
                (theme.badge(row.severity()), theme.severity(row.severity()))
            }
            Some(Row::Seen(moment)) if moment.change == Change::Resolved => (Span::styled("✓", theme.good), theme.good),
            Some(row) if row.note().is_some() => (Span::styled("»", theme.focus), theme.focus),
            Some(Row::Seen(_)) => (Span::styled("·", theme.accent), theme.accent),
            _ => (Span::raw(" "), plain),
        };
        let is_selected = index == Some(self.cursor.index);
        let object = if self.about.is_some() {
            String::new()
        } else {
            format!("  {}", cells::fit_name(&object, (width / 4).min(48)))
        };
        Line::from(vec![
            chrome::marker(view, is_selected),
            badge,
            Span::styled(format!("{age:>5} {count:>5}  "), theme.dim),
            chrome::cluster_cell(view, row.map_or("CLUSTER", |row| &row.object().cluster)),
            Span::styled(
                cells::fit(reason, (width / 6).min(24)),
                if is_selected { style.patch(theme.selection) } else { style },
            ),
            Span::styled(object, theme.dim),
            Span::styled(format!("  {message}"), plain),
        ])
    }

    fn message(&self, view: View<'_>) -> Message {
        match self.filter.text.as_str() {
            "" if self.warnings_only && self.total > 0 => {
                Message::filtered(view, "events", "\"warnings only\"", Action::Warnings)
            }
            "" if self.total > 0 => Message::nothing_new(view, "events"),
            "" if view.triage.coverage().is_offline() => Message::plain(view, "A log file has no events."),
            "" if view.triage.coverage().is_from_files() && view.triage.coverage().is_settled() => {
                Message::plain(view, "No events were collected.")
            }
            "" => Message::unseen(view, "events").unwrap_or_else(|| {
                Message::plain(view, "There are no events. A cluster keeps them for only an hour or so.")
            }),
            text => Message::filtered(view, "events", &format!("/{text}"), Action::Back),
        }
    }
}

/// A node's clock may be ahead of the API server's, and its events then seem to be from the future.
pub fn age(time: Option<Time>, now: Time) -> String {
    time.map_or_else(|| "?".to_owned(), |time| time::brief(now - time))
}

fn draw_detail(buffer: &mut Buffer, area: Rect, view: View<'_>, row: &Row) {
    let ((reason, message), object) = (row.words(), row.object());
    let now = view.triage.now_on(&object.cluster);
    let status = match (row.time().map(|last| last - now).filter(|ahead| ahead.num_seconds() > 5), row) {
        (Some(ahead), _) => format!("dated {} ahead: clock skew?", time::brief(ahead)),
        (None, Row::Event(event)) => format!("first seen {} ago", age(event.first_seen, now)),
        (None, Row::Seen(moment)) => moment.time.format("%H:%M:%SZ").to_string(),
    };
    let (name, detail, text) = match row.note() {
        Some(note) => (format!("Note by {}", note.author), note.about.quote.clone(), note.text.as_str()),
        None => (
            reason.to_owned(),
            if object.name.is_empty() { object.cluster.to_string() } else { object.to_string() },
            message,
        ),
    };
    let area =
        chrome::rule(buffer, area, view, &Title { name, detail, status, is_focused: false }).inner(Margin::new(1, 0));
    cells::paint(
        buffer,
        area,
        text.lines().flat_map(|line| cells::wrap(&Line::raw(line), area.width.into(), 0, area.height.into())),
    );
}

impl Pane for Timeline {
    fn context(&self) -> Context {
        Context::List
    }

    fn hints(&self) -> Vec<Action> {
        use Action::{Back, Command, Describe, Logs, Mark, OnlyNew, Open, Search, Warnings, Yaml};
        vec![
            Open,
            Warnings,
            Search,
            Mark,
            OnlyNew,
            Logs,
            Yaml,
            Describe,
            if self.about.is_some() { Back } else { Command },
        ]
    }

    fn refresh(&mut self, view: View<'_>, _: &mut Outbox) {
        let state = Some((view.triage.timeline_revision(), view.since));
        if std::mem::replace(&mut self.built_from, state) != state {
            self.rebuild(view);
        }
    }

    fn act(&mut self, action: Action, view: View<'_>, out: &mut Outbox) -> bool {
        match action {
            Action::Warnings => self.warnings_only = !self.warnings_only,
            Action::Open => {
                let finding = self.finding(view.triage);
                let object = self.subject(view.triage).filter(|_| self.about.is_none());
                out.open = finding
                    .map(|finding| Page::boxed(FindingPage::new(finding)))
                    .or_else(|| Some(Box::new(Self::about(object?.object))));
            }
            _ if self.filter.act(action, out) => {}
            _ => return self.cursor.act(action, &self.rows, Row::clone),
        }
        self.built_from = None;
        true
    }

    fn answer(&mut self, _: Question, text: &str, _: View<'_>, _: &mut Outbox) -> Result<(), String> {
        (self.filter, self.built_from) = (Filter::parse(text)?, None);
        Ok(())
    }

    fn subject(&self, _: &Triage) -> Option<Subject> {
        let own = self.rows.get(self.cursor.index).map(|row| match row {
            Row::Event(event) => {
                Subject { container: event.container.clone(), ..Subject::whole(event.about.object.clone()) }
            }
            Row::Seen(moment) => moment.subject.clone(),
        });
        match (self.about.clone(), own) {
            (Some(object), Some(own)) => Some(Subject { object, ..own }),
            (Some(object), None) => Some(Subject::whole(object)),
            (None, own) => own.filter(|own| !own.object.name.is_empty()),
        }
    }

    fn finding<'a>(&'a self, triage: &'a Triage) -> Option<&'a Finding> {
        let Row::Seen(moment) = self.rows.get(self.cursor.index)? else { return None };
        triage.finding(moment.finding.as_ref()?)
    }

    fn clips(&self, _: View<'_>) -> Vec<Clip> {
        let row = self.rows.get(self.cursor.index);
        Vec::from_iter(
            row.map(|row| {
                Clip::new("the message", "txt", row.note().map_or(row.words().1, |note| &note.text).to_owned())
            }),
        )
    }

    fn click(&mut self, at: Position) -> Option<isize> {
        self.cursor.distance_to(at)
    }

    fn draw(&mut self, buffer: &mut Buffer, area: Rect, view: View<'_>) {
        let scope = self.about.as_ref().map(|object| format!(" · {object}")).unwrap_or_default();
        let detail = format!(
            "{}{}{scope}",
            self.filter.tally(self.rows.len(), self.total),
            if self.warnings_only { ", warnings only" } else { "" }
        );
        let status = Some(view.triage.dropped_events())
            .filter(|&count| count > 0)
            .map(|count| format!("{count} older ones dropped"))
            .unwrap_or_default();
        let chart =
            if self.about.is_none() && area.height >= HISTOGRAM_FROM && self.total > 0 { histogram::HEIGHT } else { 0 };
        let area = chrome::rule(buffer, area, view, &Title { name: "Events".into(), detail, status, is_focused: true });
        let note = self.rows.get(self.cursor.index).and_then(Row::note);
        let rows_of =
            |line: &str| cells::wrap(&Line::raw(line), usize::from(area.width).saturating_sub(2), 0, 50).len();
        let wanted = note.map_or(0, |note| cells::length(note.text.lines().map(rows_of).sum::<usize>() + 1));
        let heights = [
            Constraint::Length(chart),
            Constraint::Fill(1),
            Constraint::Length(wanted.min(area.height / 2).max(DETAIL_HEIGHT)),
        ];
        let [chart, list, below] = Layout::vertical(heights).areas(area);
        histogram::draw(buffer, chart, view, &self.exits);
        if self.rows.is_empty() {
            return self.message(view).draw(buffer, list.union(below), view);
        }
        let visible = self.cursor.visible(self.rows.len(), usize::from(list.height).saturating_sub(1));
        self.cursor.place_table(buffer, list, visible.clone(), view.theme.band);
        cells::paint(
            buffer,
            list,
            std::iter::once(None).chain(visible.map(Some)).map(|index| self.render(view, index, list.width.into())),
        );
        draw_detail(buffer, below, view, &self.rows[self.cursor.index]);
    }
}
