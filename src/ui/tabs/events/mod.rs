//! Events, and the changes that were seen, newest first: of the whole scope, or of one object.

mod histogram;
mod row;

use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Position, Rect},
    text::Line,
};

use self::row::TimelineRow;
use super::tab::Tab;
use crate::{
    diagnosis::{Finding, Inquiry, Severity, Subject, Topic},
    model::{Change, Kind, ObjectRef, Time},
    session::Session,
    time,
    ui::{
        input::{Action, Handled, KeyContext, TabNames},
        pages::{DiffPage, FindingPage, Page},
        pane::{CopyItem, Pane, PaneOutput, PromptKind, Revision, View},
        widgets::{EmptyState, Title, cells, labels, table::Table, title},
    },
};

pub static TAB: Tab = Tab {
    names: TabNames {
        title: "Events",
        action: "tab-events",
        action_help: "Go to the timeline of events and changes",
        commands: &["events", "ev"],
        command_help: "Go to the events",
    },
    create: || Box::<TimelinePane>::default(),
    badge: None,
};

const DETAIL_HEIGHT: u16 = 4;
/// Below this height the rows get the room of the histogram.
const HISTOGRAM_FROM: u16 = 16;

#[derive(Default)]
pub struct TimelinePane {
    /// `None` for the whole scope.
    about: Option<ObjectRef>,
    warnings_only: bool,
    table: Table<TimelineRow, TimelineRow>,
    /// The rows that exist, shown or not.
    total: usize,
    /// When containers exited, for the histogram.
    exits: Vec<Time>,
}

impl TimelinePane {
    pub fn about(object: ObjectRef) -> Self {
        Self { about: Some(object), ..Self::default() }
    }

    fn rebuild(&mut self, view: View<'_>, revision: Revision) {
        let session = view.session;
        let events: Vec<_> = self
            .about
            .as_ref()
            .map_or_else(|| session.store().events().collect(), |object| session.store().events_about(object));
        let entries: Vec<_> = session
            .timeline()
            .filter(|entry| self.about.as_ref().is_none_or(|about| about.by_name() == entry.subject.object.by_name()))
            .collect();
        self.exits = entries.iter().filter(|entry| entry.change == Change::Restart).map(|entry| entry.time).collect();
        self.total = events.len() + entries.len();
        let events = events.into_iter().cloned().map(TimelineRow::Event);
        let changes = entries.into_iter().map(|entry| TimelineRow::Entry(entry.into()));
        let mut rows: Vec<_> = events.chain(changes).filter(|row| self.is_shown(view, row)).collect();
        rows.sort_unstable_by(|a, b| a.sort_key().cmp(&b.sort_key()));
        self.table.set_rows(revision, rows, TimelineRow::is_same);
    }

    fn is_shown(&self, view: View<'_>, row: &TimelineRow) -> bool {
        let object = row.object();
        (!self.warnings_only || row.severity() > Severity::Info || row.note().is_some())
            && view.is_new(row.time())
            && self.table.filter().matches(&[
                row.reason(),
                row.message(),
                &labels::object(object),
                &object.namespace,
                &object.cluster,
            ])
    }

    /// The selected row's diff or finding, or else the events of its object.
    fn open_selected(&self, session: &Session) -> Option<Box<dyn Pane>> {
        if let Some(TimelineRow::Entry(entry)) = self.table.selected()
            && let Some(change) = &entry.spec_change
        {
            return Some(Page::boxed(DiffPage::of_change(change.clone())));
        }
        if let Some(finding) = self.finding(session) {
            return Some(Page::boxed(FindingPage::new(finding)));
        }
        if self.about.is_some() {
            return None;
        }
        Some(Box::new(Self::about(self.subject(session)?.object)))
    }

    fn title(&self, session: &Session) -> Title {
        let summary = self.table.filter().summary(self.table.rows().len(), self.total);
        let mode = if self.warnings_only { ", warnings only" } else { "" };
        let scope = self.about.as_ref().map(|object| format!(" · {object}")).unwrap_or_default();
        let status = match session.store().dropped_events() {
            0 => String::new(),
            count => format!("{count} dropped"),
        };
        Title { name: "Events".into(), detail: format!("{summary}{mode}{scope}"), status, is_focused: true }
    }

    /// A long note gets up to half of the area.
    fn detail_height(&self, area: Rect) -> u16 {
        let Some(note) = self.table.selected().and_then(TimelineRow::note) else { return DETAIL_HEIGHT };
        let width = usize::from(area.width).saturating_sub(2);
        let lines: usize = note.text.lines().map(|line| cells::wrap(&Line::raw(line), width, 0, 50).len()).sum();
        cells::length(lines + 1).min(area.height / 2).max(DETAIL_HEIGHT)
    }

    fn empty_state(&self, view: View<'_>) -> EmptyState {
        match self.table.filter().text() {
            "" if self.warnings_only && self.total > 0 => {
                EmptyState::filtered(view, "events", "\"warnings only\"", Action::Warnings)
            }
            "" if self.total > 0 => EmptyState::nothing_new(view, "events"),
            "" if view.session.store().coverage().is_offline() => EmptyState::plain(view, "A log file has no events."),
            "" if view.session.store().coverage().is_from_files() && view.session.store().coverage().is_settled() => {
                EmptyState::plain(view, "No events were collected.")
            }
            "" => {
                let unseen = match self.inquiry(view.session) {
                    Some(inquiry) => EmptyState::unanswered(view, &inquiry),
                    None => EmptyState::unseen(view, Some(&Kind::EVENT)),
                };
                unseen.unwrap_or_else(|| {
                    EmptyState::plain(view, "There are no events. A cluster keeps them for only an hour or so.")
                })
            }
            text => EmptyState::no_match(view, "events", text),
        }
    }
}

fn draw_detail(buffer: &mut Buffer, area: Rect, view: View<'_>, row: &TimelineRow) {
    let object = row.object();
    let now = view.session.store().now_on(&object.cluster);
    let status = match (row.time().map(|last| last - now).filter(|ahead| ahead.num_seconds() > 5), row) {
        (Some(ahead), _) => format!("dated {} ahead: clock skew?", time::brief(ahead)),
        (None, TimelineRow::Event(event)) => format!("first seen {} ago", labels::age(event.first_seen, now)),
        (None, TimelineRow::Entry(entry)) => entry.time.format("%H:%M:%SZ").to_string(),
    };
    let (name, detail, text) = match row.note() {
        Some(note) => (format!("Note by {}", note.author), note.about.quote.clone(), note.text.as_str()),
        None => (
            row.reason().to_owned(),
            if object.name.is_empty() { object.cluster.to_string() } else { object.to_string() },
            row.message(),
        ),
    };
    let own = Title { name, detail, status, is_focused: false };
    title::draw_with_text(buffer, area, view, &own, text.lines().map(Line::raw));
}

impl Pane for TimelinePane {
    fn context(&self) -> KeyContext {
        KeyContext::List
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

    fn refresh(&mut self, view: View<'_>, _: &mut PaneOutput) {
        let revision = view.revision(view.session.timeline_revision());
        if self.table.is_stale(revision) {
            self.rebuild(view, revision);
        }
    }

    fn handle(&mut self, action: Action, view: View<'_>, out: &mut PaneOutput) -> Handled {
        match action {
            Action::Warnings => {
                self.warnings_only = !self.warnings_only;
                self.table.invalidate();
            }
            Action::Open => out.open = self.open_selected(view.session),
            _ => return self.table.handle(action, out, TimelineRow::clone),
        }
        Handled::Yes
    }

    fn accept_text(&mut self, _: PromptKind, text: &str, _: View<'_>, _: &mut PaneOutput) -> Result<(), String> {
        self.table.set_filter(text)
    }

    fn subject(&self, _: &Session) -> Option<Subject> {
        let own = self.table.selected().map(|row| match row {
            TimelineRow::Event(event) => {
                Subject { container: event.container.clone(), ..Subject::whole(event.about.object.clone()) }
            }
            TimelineRow::Entry(entry) => entry.subject.clone(),
        });
        match (self.about.clone(), own) {
            (Some(object), Some(own)) => Some(Subject { object, ..own }),
            (Some(object), None) => Some(Subject::whole(object)),
            (None, own) => own.filter(|own| !own.object.name.is_empty()),
        }
    }

    fn inquiry(&self, session: &Session) -> Option<Inquiry> {
        let object = self.about.as_ref().filter(|object| !session.store().is_in_scope(object))?;
        Some(Inquiry::new(Topic::Events, object))
    }

    fn finding<'a>(&'a self, session: &'a Session) -> Option<&'a Finding> {
        let TimelineRow::Entry(entry) = self.table.selected()? else { return None };
        session.diagnosis().finding(entry.finding.as_ref()?)
    }

    fn copy_items(&self, _: View<'_>) -> Vec<CopyItem> {
        let Some(row) = self.table.selected() else { return Vec::new() };
        let text = row.note().map_or(row.message(), |note| &note.text);
        vec![CopyItem::new("the message", "txt", text.to_owned())]
    }

    fn click(&mut self, at: Position) -> Option<isize> {
        self.table.click(at)
    }

    fn draw(&mut self, buffer: &mut Buffer, area: Rect, view: View<'_>) {
        let has_chart = self.about.is_none() && area.height >= HISTOGRAM_FROM && self.total > 0;
        let area = title::draw(buffer, area, view, &self.title(view.session));
        let heights = [
            Constraint::Length(if has_chart { histogram::HEIGHT } else { 0 }),
            Constraint::Fill(1),
            Constraint::Length(self.detail_height(area)),
        ];
        let [chart, list, below] = Layout::vertical(heights).areas(area);
        histogram::draw(buffer, chart, view, &self.exits);
        let Some(selected) = self.table.selected() else {
            return self.empty_state(view).draw(buffer, list.union(below), view);
        };
        draw_detail(buffer, below, view, selected);
        let columns = row::columns(view, list.width.into(), self.about.is_none());
        self.table.draw(buffer, list, view, &columns, |row, state| row::render(view, row, state.is_selected));
    }
}

#[cfg(test)]
mod tests {
    use crate::ui::tests::harness::Screen;

    #[test]
    fn an_event_from_the_future_has_a_sane_age() {
        let mut screen = Screen::with_log(&[]);
        screen.cluster.event("Pod/web-0", "BackOff", "again", 41, 600);
        let drawn = screen.press("4");
        assert!(drawn.contains("0s    41  BackOff") && drawn.contains("dated 10m ahead: clock skew?"), "{drawn}");
    }

    #[test]
    fn wide_characters_keep_their_columns_in_line() {
        let mut screen = Screen::with_log(&[]);
        screen.cluster.event("Pod/web-0", "失敗しましたのでもう一度", "wide", 1, 0).event(
            "Pod/web-0",
            "Failed",
            "narrow",
            1,
            0,
        );
        // A wide character is followed by an empty cell, so characters count cells here.
        let columns: Vec<_> =
            screen.press("4").lines().filter_map(|row| Some(row.split_once("pod/web-0")?.0.chars().count())).collect();
        assert!(columns.len() == 2 && columns[0] == columns[1], "{columns:?}");
    }
}
