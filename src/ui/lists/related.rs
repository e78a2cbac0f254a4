//! What one object depends on and what depends on it, each with its health.
//!
//! ```text
//!  deploy/web › svc/web
//!  ✖ svc/web                        its selector matches no pods
//!  It depends on
//! ▸✓ deploy/web     selected by it  2/2 ready
//! ```

use ratatui::{
    buffer::Buffer,
    layout::{
        Constraint::{Fill, Length},
        Layout, Position, Rect,
    },
    text::{Line, Span},
};

use crate::{
    diagnosis::{Inquiry, Neighbour, ObjectState, Reply, ReplyBody, Side, Soundness, Subject, Topic},
    model::ObjectRef,
    session::Session,
    text::listed,
    ui::{
        input::{Action, Handled, KeyContext},
        pages::{ObjectPage, Page},
        pane::{Pane, PaneOutput, PromptKind, View},
        widgets::{
            EmptyState, Title, cells, labels,
            table::{Cell, Column, Columns, Row, Table},
            title,
        },
    },
};

const DETAIL_HEIGHT: u16 = 3;
const TIE_WIDTH: usize = 18;

pub struct RelatedPane {
    /// The objects that were walked through to get here, and last the one that is shown.
    trail: Vec<ObjectRef>,
    inquiry: Inquiry,
    table: Table<RelatedRow, RowKey>,
}

/// `None` for the object itself.
type RowKey = Option<(Side, ObjectRef)>;

struct RelatedRow {
    side: Option<Side>,
    object: ObjectRef,
    tie: &'static str,
    state: ObjectState,
    begins_section: bool,
}

impl RelatedRow {
    fn key(&self) -> RowKey {
        Some((self.side?, self.object.by_name()))
    }
}

impl RelatedPane {
    pub fn new(object: ObjectRef) -> Self {
        Self { inquiry: Inquiry::new(Topic::Related, &object), trail: vec![object], table: Table::default() }
    }

    fn rows(&self, reply: &Reply) -> Vec<RelatedRow> {
        let ReplyBody::Related(all) = &reply.body else { return Vec::new() };
        let object = self.inquiry.object.clone();
        let mut rows =
            vec![RelatedRow { side: None, object, tie: "", state: all.state.clone(), begins_section: false }];
        for Neighbour { side, object, tie, mut state } in all.neighbours.iter().cloned() {
            if !object.namespace.is_empty() && !object.is_beside(&self.inquiry.object) {
                state.text = format!("in {}: {}", object.namespace, state.text);
            }
            if self.table.filter().matches(&[&labels::object(&object), &object.namespace, tie, &state.text]) {
                let begins_section = rows.last().is_some_and(|last| last.side != Some(side));
                rows.push(RelatedRow { side: Some(side), object, tie, state, begins_section });
            }
        }
        rows
    }

    /// The earliest steps are left out if they do not fit.
    fn breadcrumb(&self, view: View<'_>, width: usize) -> Line<'static> {
        let steps: Vec<_> = self.trail.iter().map(labels::object).collect();
        let text = |start: usize| format!(" {}{}", if start > 0 { "… › " } else { "" }, steps[start..].join(" › "));
        let fitting = (0..steps.len()).map(text).find(|text| text.chars().count() < width);
        Line::styled(fitting.unwrap_or_else(|| text(steps.len() - 1)), view.theme.accent)
    }

    fn title(&self, reply: Option<&Reply>) -> Title {
        let total = match reply.map(|reply| &reply.body) {
            Some(ReplyBody::Related(all)) => all.neighbours.len() + all.left_out,
            _ => 0,
        };
        let is_reading = reply.is_none_or(|reply| reply.is_reading);
        Title {
            name: "Related".into(),
            detail: self.table.filter().summary(self.table.rows().len().saturating_sub(1), total),
            status: if is_reading { "reading…".to_owned() } else { self.table.position().unwrap_or_default() },
            is_focused: true,
        }
    }

    fn columns(&self, width: usize) -> Columns {
        let name = self.table.rows().iter().map(|row| labels::object(&row.object).len()).max().unwrap_or(0);
        let tie = self.table.rows().iter().map(|row| row.tie.len()).max().unwrap_or(0).min(TIE_WIDTH);
        Columns(vec![
            Column::glyph(),
            Column::name("", name.min(width * 2 / 5)),
            Column::text("", tie),
            Column::rest(""),
        ])
    }
}

fn render(view: View<'_>, row: &RelatedRow, is_selected: bool) -> Row {
    let theme = view.theme;
    let badge = match row.state.soundness {
        Soundness::Faulty(severity) => theme.badge(severity),
        Soundness::Doubtful => Span::styled("▲", theme.warning),
        Soundness::Well => Span::styled("✓", theme.good),
        Soundness::Present => Span::styled("·", theme.text),
        Soundness::Unknown => Span::styled("?", theme.dim),
    };
    let state = Cell::new(row.state.text.clone(), badge.style);
    let name = Cell::new(labels::object(&row.object), if is_selected { theme.selection } else { theme.strong });
    let heading = row.side.filter(|_| row.begins_section).map(|side| match side {
        Side::Needed => Line::styled(" It depends on", theme.focus),
        Side::Dependent => Line::styled(" These depend on it", theme.focus),
    });
    Row { heading, ..Row::new(vec![badge.into(), name, Cell::new(row.tie, theme.dim), state]) }
}

impl Pane for RelatedPane {
    fn context(&self) -> KeyContext {
        KeyContext::List
    }

    fn hints(&self) -> Vec<Action> {
        use Action::{Back, Describe, Events, History, Logs, Open, Search, Why, Yaml};
        vec![Open, Back, Describe, Yaml, Logs, Events, Why, History, Search]
    }

    fn refresh(&mut self, view: View<'_>, _: &mut PaneOutput) {
        let revision = view.revision(view.session.diagnosis_revision());
        if let Some(reply) = view.session.reply_to(&self.inquiry).filter(|_| self.table.is_stale(revision)) {
            self.table.set_rows(revision, self.rows(reply), |row, key| row.key() == *key);
        }
    }

    fn handle(&mut self, action: Action, view: View<'_>, out: &mut PaneOutput) -> Handled {
        match (action, self.table.selected()) {
            (Action::Open | Action::Related, Some(row)) if row.side.is_some() => {
                let trail = self.trail.iter().chain([&row.object]).cloned().collect();
                out.open = Some(Box::new(Self { trail, ..Self::new(row.object.clone()) }));
            }
            (Action::Open, Some(row)) => {
                out.open = Some(Page::boxed(ObjectPage::describe(row.object.clone(), view.session)));
            }
            (Action::Related, _) => {}
            _ => return self.table.handle(action, out, RelatedRow::key),
        }
        Handled::Yes
    }

    fn accept_text(&mut self, _: PromptKind, text: &str, _: View<'_>, _: &mut PaneOutput) -> Result<(), String> {
        self.table.set_filter(text)
    }

    fn subject(&self, _: &Session) -> Option<Subject> {
        Some(Subject::whole(self.table.selected().map_or(&self.inquiry.object, |row| &row.object).clone()))
    }

    fn inquiry(&self, _: &Session) -> Option<Inquiry> {
        Some(self.inquiry.clone())
    }

    fn click(&mut self, at: Position) -> Option<isize> {
        self.table.click(at)
    }

    fn draw(&mut self, buffer: &mut Buffer, area: Rect, view: View<'_>) {
        let reply = view.session.reply_to(&self.inquiry);
        let unread = reply.map_or(&[][..], |reply| &reply.unread);
        let has_caveat = !unread.is_empty() || self.table.rows().len() == 1 && reply.is_some_and(|own| !own.is_reading);
        let heights = [Length(1), Length(1), Fill(1), Length(has_caveat.into()), Length(DETAIL_HEIGHT)];
        let [_, crumbs, list, caveat, detail] = Layout::vertical(heights).areas(area);
        cells::paint(buffer, crumbs, [self.breadcrumb(view, area.width.into())]);
        if let Some(row) = self.table.selected() {
            let own =
                Title { name: row.object.kind.name().to_owned(), detail: place_of(&row.object), ..Title::default() };
            title::draw_with_text(buffer, detail, view, &own, [Line::raw(&row.state.text)]);
            let columns = self.columns(list.width.into());
            self.table.draw(buffer, list, view, &columns, |row, state| render(view, row, state.is_selected));
        } else {
            EmptyState::loading(view).draw(buffer, list, view);
        }
        let line = match unread.first() {
            Some((_, reason)) => Line::styled(
                format!(" ▲ Not read, {reason}: {}", listed(unread.iter().map(|(lead, _)| lead))),
                view.theme.warning,
            ),
            None => Line::styled(" Nothing that was read refers to it or is named by it.", view.theme.dim),
        };
        cells::paint(buffer, caveat, [line]);
        title::draw(buffer, area, view, &self.title(reply));
    }
}

fn place_of(object: &ObjectRef) -> String {
    if object.namespace.is_empty() { object.name.to_string() } else { format!("{}/{}", object.namespace, object.name) }
}
