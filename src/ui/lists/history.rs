//! The changes to one object that were seen, and then its revisions, both newest first. Each opens as a diff.

use std::sync::Arc;

use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Position, Rect},
    text::Line,
};

use crate::{
    diagnosis::{Inquiry, ReplyBody, Subject, Topic, WorkloadRevision},
    model::{ObjectRef, SpecChange, Time},
    session::Session,
    ui::{
        input::{Action, Handled, KeyContext},
        pages::{DiffPage, Page},
        pane::{Pane, PaneOutput, PromptKind, View},
        widgets::{
            EmptyState, Title, labels,
            table::{Cell, Column, Columns, Row, Table},
            title,
        },
    },
};

const DETAIL_HEIGHT: u16 = 5;

pub struct HistoryPane {
    inquiry: Inquiry,
    table: Table<Entry, Entry>,
    /// Oldest first.
    revisions: Vec<WorkloadRevision>,
    /// The revision that the user chose to compare from.
    base: Option<WorkloadRevision>,
}

#[derive(Clone, PartialEq)]
enum Entry {
    Revision(Box<WorkloadRevision>),
    Seen(Arc<SpecChange>),
}

impl Entry {
    fn time(&self) -> Option<Time> {
        match self {
            Self::Revision(revision) => revision.created,
            Self::Seen(change) => Some(change.time),
        }
    }

    fn label(&self) -> String {
        match self {
            Self::Revision(revision) => format!("revision {}", revision.number),
            Self::Seen(change) => {
                change.by.as_ref().map_or_else(|| "changed".to_owned(), |manager| format!("by {manager}"))
            }
        }
    }

    fn summary(&self) -> &str {
        match self {
            Self::Revision(revision) => &revision.summary,
            Self::Seen(change) => &change.summary,
        }
    }
}

impl HistoryPane {
    pub fn new(object: &ObjectRef) -> Self {
        Self {
            inquiry: Inquiry::new(Topic::Revisions, object),
            table: Table::default(),
            revisions: Vec::new(),
            base: None,
        }
    }

    fn open_selected(&mut self, action: Action, view: View<'_>, out: &mut PaneOutput) {
        let mut revision = match self.table.selected() {
            Some(Entry::Revision(revision)) => WorkloadRevision::clone(revision),
            Some(Entry::Seen(change)) => return out.open = Some(Page::boxed(DiffPage::of_change(change.clone()))),
            None => return,
        };
        let other = match self.base.take() {
            Some(base) if base.object == revision.object => return,
            // The older one is always the one that is changed from.
            Some(base) if base.number > revision.number => Some(std::mem::replace(&mut revision, base)),
            Some(base) => Some(base),
            None if action == Action::Compare => {
                out.notice =
                    Some(format!("Now select the revision to compare it with, and press {}.", view.key(action)));
                return self.base = Some(revision);
            }
            None => self.revisions.iter().rfind(|earlier| earlier.number < revision.number).cloned(),
        };
        out.open = Some(Page::boxed(DiffPage::of_revisions(&self.inquiry.object, other, revision)));
    }

    fn empty_state(&self, view: View<'_>) -> EmptyState {
        let coverage = view.session.store().coverage();
        match self.table.filter().text() {
            "" => EmptyState::unanswered(view, &self.inquiry).unwrap_or_else(|| {
                if coverage.is_from_files() {
                    return EmptyState::plain(view, "No revision of it was collected.");
                }
                EmptyState::plain(view, "No change to it was seen, and no revision was found.")
                    .with_detail("A change is seen only if the object was being watched at the time.")
            }),
            text => EmptyState::no_match(view, "changes", text),
        }
    }
}

impl Pane for HistoryPane {
    fn context(&self) -> KeyContext {
        KeyContext::List
    }

    fn hints(&self) -> Vec<Action> {
        vec![Action::Open, Action::Compare, Action::Yaml, Action::Related, Action::Events, Action::Search, Action::Back]
    }

    fn refresh(&mut self, view: View<'_>, _: &mut PaneOutput) {
        let session = view.session;
        let revision = view.revision(session.diagnosis_revision() + session.timeline_revision());
        if !self.table.is_stale(revision) {
            return;
        }
        if let Some(ReplyBody::Revisions(revisions)) = session.reply_to(&self.inquiry).map(|reply| &reply.body) {
            self.revisions.clone_from(revisions);
        }
        let object = &self.inquiry.object;
        let seen = session.store().cluster(&object.cluster).into_iter().flat_map(|own| own.spec_changes.of(object));
        let revisions = self.revisions.iter().map(|revision| Entry::Revision(revision.clone().into()));
        let mut rows: Vec<_> = revisions.chain(seen.cloned().map(Entry::Seen)).collect();
        rows.retain(|row| self.table.filter().matches(&[&row.label(), row.summary()]));
        rows.reverse();
        self.table.set_rows(revision, rows, Entry::eq);
    }

    fn handle(&mut self, action: Action, view: View<'_>, out: &mut PaneOutput) -> Handled {
        match action {
            Action::Open | Action::Compare => self.open_selected(action, view, out),
            Action::Back if self.base.is_some() => self.base = None,
            Action::History => {}
            _ => return self.table.handle(action, out, Entry::clone),
        }
        Handled::Yes
    }

    fn accept_text(&mut self, _: PromptKind, text: &str, _: View<'_>, _: &mut PaneOutput) -> Result<(), String> {
        self.table.set_filter(text)
    }

    fn subject(&self, _: &Session) -> Option<Subject> {
        Some(Subject::whole(match self.table.selected() {
            Some(Entry::Revision(revision)) => revision.object.clone(),
            _ => self.inquiry.object.clone(),
        }))
    }

    fn object(&self, _: &Session) -> Option<ObjectRef> {
        Some(self.inquiry.object.clone())
    }

    fn inquiry(&self, _: &Session) -> Option<Inquiry> {
        Some(self.inquiry.clone())
    }

    fn click(&mut self, at: Position) -> Option<isize> {
        self.table.click(at)
    }

    fn draw(&mut self, buffer: &mut Buffer, area: Rect, view: View<'_>) {
        let theme = view.theme;
        let status = self.base.as_ref().map(|base| format!("comparing from {}", base.number)).unwrap_or_default();
        let own = Title { name: "History".into(), detail: self.inquiry.object.to_string(), status, is_focused: true };
        let area = title::draw(buffer, area, view, &own);
        let Some(selected) = self.table.selected() else { return self.empty_state(view).draw(buffer, area, view) };
        let [list, below] = Layout::vertical([Constraint::Fill(1), Constraint::Length(DETAIL_HEIGHT)]).areas(area);
        let status = selected.time().map(|time| time.format("%F %TZ").to_string()).unwrap_or_default();
        let own = Title { name: selected.label(), status, ..Title::default() };
        title::draw_with_text(buffer, below, view, &own, [Line::raw(selected.summary())]);

        let now = view.session.store().now_on(&self.inquiry.object.cluster);
        let label_width = self.table.rows().iter().map(|row| row.label().len()).max().unwrap_or(0).min(28);
        let columns = Columns(vec![
            Column::glyph(),
            Column::number("AGE", 4),
            Column::text("WHAT", label_width),
            Column::rest("CHANGE"),
        ]);
        self.table.draw(buffer, list, view, &columns, |row, state| {
            let is_base = matches!(row, Entry::Revision(own) if self.base.as_ref() == Some(own));
            Row::new(vec![
                Cell::new(if is_base { "●" } else { "" }, theme.accent),
                Cell::new(labels::age(row.time(), now), theme.dim),
                Cell::new(row.label(), if state.is_selected { theme.selection } else { theme.strong }),
                Cell::new(row.summary().to_owned(), theme.text),
            ])
        });
    }
}
