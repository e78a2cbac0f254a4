//! The objects of any one kind, with the columns that kubectl prints and a mark on those that have a finding.

mod columns;
mod order;
mod progress;

use std::sync::Arc;

use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Position, Rect},
    text::{Line, Span},
};

use self::{
    columns::{BrowseRow, Widths, cell_text, is_unexamined},
    order::Order,
    progress::Progress,
};
use crate::{
    diagnosis::{Finding, Inquiry, Marks, Subject, Topic},
    model::{ApiResource, Extent, Kind, Name, ObjectRef, TableColumn, TableRequest, TableRow},
    session::Session,
    store::{KindTable, Lookup, Store},
    ui::{
        input::{Action, Handled, KeyContext},
        pages::{ObjectPage, Page},
        pane::{Pane, PaneOutput, PromptKind, Revision, View},
        widgets::{EmptyState, Title, cells, table::Table, title},
    },
};

pub struct BrowsePane {
    resource: ApiResource,
    /// `shop`, `all namespaces` or `7 namespaces`. Empty for a kind that has no namespace.
    place: String,
    /// One for each cluster.
    requests: Vec<Arc<TableRequest>>,
    table: Table<BrowseRow, ObjectRef>,
    headings: Vec<TableColumn>,
    widths: Widths,
    progress: Progress,
    /// The rows that exist, shown or not.
    total: usize,
    order: Order,
    is_reversed: bool,
    /// How many of the server's columns are scrolled off to the left.
    skipped: usize,
    /// How many of them did not fit in the last frame.
    cut_off: usize,
    marks: Marks,
    /// The revision of the diagnosis that the marks are from.
    marked_at: Option<u64>,
}

impl BrowsePane {
    /// `place` is namespaces with commas between them, `all`, or nothing for the scope. An error is for the prompt.
    pub fn open(kind: &str, place: &str, store: &Store) -> Result<Box<dyn Pane>, String> {
        let resource = store.kind_spelled(kind).ok_or("no such command or kind; tab completes")?;
        if store.coverage().is_offline() {
            return Err("a log file has no objects".to_owned());
        }
        let typed = typed_extent(place)?;
        let request = |cluster: &Name, in_scope: Option<Extent>| {
            let mut served = store.cluster(cluster).into_iter().flat_map(|own| own.coverage.served.iter());
            Arc::new(TableRequest {
                cluster: cluster.clone(),
                resource: served.find(|own| own.kind == resource.kind).unwrap_or(&resource).clone(),
                extent: typed.clone().or(in_scope).unwrap_or(Extent::Cluster),
            })
        };
        let scopes = store.coverage().clusters().map(|(scope, _)| scope).filter(|scope| !scope.cluster.is_empty());
        let requests: Vec<_> =
            scopes.map(|scope| request(&scope.cluster, scope.namespaces.clone().map(Extent::Namespaces))).collect();
        Ok(Box::new(Self {
            place: progress::place(&requests),
            resource,
            requests,
            table: Table::default(),
            headings: Vec::new(),
            widths: Widths::default(),
            progress: Progress::default(),
            total: 0,
            order: Order::default(),
            is_reversed: false,
            skipped: 0,
            cut_off: 0,
            marks: Marks::default(),
            marked_at: None,
        }))
    }

    fn rebuild(&mut self, view: View<'_>, revision: Revision) {
        let store = view.session.store();
        let of_recording: Vec<_>;
        let tables: Vec<_> = if store.coverage().playback().is_some() {
            let held =
                |request: &Arc<TableRequest>| Some(KindTable::of_held(request, store.cluster(&request.cluster)?));
            of_recording = self.requests.iter().filter_map(held).collect();
            of_recording.iter().collect()
        } else {
            let is_own = |table: &&KindTable| self.requests.iter().any(|own| Arc::ptr_eq(own, &table.request));
            store.answers().tables.iter().filter(is_own).collect()
        };
        self.progress = Progress::of(&tables);
        if let Some(table) = tables.iter().find(|table| !table.columns.is_empty()) {
            self.headings.clone_from(&table.columns);
        }
        let mark = |row: &Arc<TableRow>| BrowseRow { mark: self.marks.get(&row.id).cloned(), row: row.clone() };
        let mut rows: Vec<_> = tables.iter().flat_map(|table| table.rows()).map(mark).collect();
        self.total = rows.len();
        self.widths = Widths::of(&self.headings, &rows);
        rows.retain(|row| self.is_shown(view, row));
        self.order.sort(&mut rows);
        if self.is_reversed {
            rows.reverse();
        }
        self.table.set_rows(revision, rows, |own, id| own.row.id == *id);
    }

    fn is_shown(&self, view: View<'_>, BrowseRow { row, mark }: &BrowseRow) -> bool {
        let filter = self.table.filter();
        if filter.is_empty() {
            return true;
        }
        let now = view.session.store().now_on(&row.id.cluster);
        let texts: Vec<_> = row.cells.iter().map(|cell| cell_text(cell, now)).collect();
        let mut fields = vec![&*row.id.cluster, &row.id.namespace, &row.id.name];
        fields.extend(texts.iter().map(AsRef::as_ref).chain(mark.as_ref().map(|mark| mark.title.as_str())));
        filter.matches(&fields)
    }

    fn title(&self, view: View<'_>) -> Title {
        let count = self.table.filter().summary(self.table.rows().len(), self.total);
        let mut detail = vec![if self.place.is_empty() { count } else { format!("{count} in {}", self.place) }];
        detail.extend(self.order.label(&self.headings));
        detail.extend(self.is_reversed.then(|| "reversed".to_owned()));
        let cut_off = (self.cut_off > 0).then(|| format!("{} more: {}", self.cut_off, view.key(Action::Right)));
        let coverage = view.session.store().coverage();
        let origin = if coverage.playback().is_some() { "as recorded" } else { "as collected" };
        let caveat =
            self.progress.caveat().or((!coverage.is_live()).then(|| origin.to_owned())).filter(|_| self.total > 0);
        let status: Vec<_> = [caveat, cut_off, self.table.position()].into_iter().flatten().collect();
        Title {
            name: self.resource.plural.clone(),
            detail: detail.join(", "),
            status: status.join(" · "),
            is_focused: true,
        }
    }

    /// A list in a namespace that does not exist is just empty, so that must be asked apart.
    fn only_namespace(&self) -> Option<ObjectRef> {
        let [request] = &self.requests[..] else { return None };
        let [name] = &request.places()[..] else { return None };
        let id = ObjectRef {
            cluster: request.cluster.clone(),
            kind: Kind::NAMESPACE,
            name: name.clone(),
            ..ObjectRef::default()
        };
        Some(id).filter(|_| !name.is_empty() && self.total == 0 && self.progress.is_complete())
    }

    fn empty_state(&self, view: View<'_>) -> EmptyState {
        if self.total > 0 {
            return EmptyState::no_match(view, &self.resource.plural, self.table.filter().text());
        }
        let is_missing = |id: &ObjectRef| {
            view.session.store().cluster(&id.cluster).is_some_and(|own| own.resource(id) == Lookup::Missing)
        };
        if let Some(namespace) = self.only_namespace().filter(is_missing) {
            return EmptyState::plain(view, format!("There is no namespace {}.", namespace.name));
        }
        let state = self.progress.empty_state(view, &self.resource.plural, &self.place);
        let is_narrowed = self.resource.is_namespaced && self.requests.iter().any(|own| own.extent != Extent::Cluster);
        if is_narrowed && self.progress.is_complete() {
            return state.with_detail(format!(":{} all lists those of every namespace.", self.resource.plural));
        }
        state
    }
}

fn typed_extent(place: &str) -> Result<Option<Extent>, &'static str> {
    let names: Vec<_> = place.split([',', ' ']).filter(|word| !["", "-n"].contains(word)).collect();
    let is_name =
        |name: &&str| name.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-');
    match names[..] {
        [] => Ok(None),
        ["all" | "-A"] => Ok(Some(Extent::Cluster)),
        _ if names.iter().all(is_name) => Ok(Some(Extent::Namespaces(names.into_iter().map(Name::from).collect()))),
        _ => Err("after the kind comes a namespace, or all"),
    }
}

impl Pane for BrowsePane {
    fn context(&self) -> KeyContext {
        KeyContext::List
    }

    fn hints(&self) -> Vec<Action> {
        use Action::{Back, Command, Describe, Events, History, Logs, Related, Search, Sort, Why, Yaml};
        vec![Describe, Yaml, Related, Why, Events, Search, Sort, History, Logs, Command, Back]
    }

    fn refresh(&mut self, view: View<'_>, _: &mut PaneOutput) {
        let session = view.session;
        if self.marked_at.replace(session.diagnosis_revision()) != Some(session.diagnosis_revision()) {
            let marks = Marks::of(&session.diagnosis().findings, session.store());
            if marks != self.marks {
                self.marks = marks;
                self.table.invalidate();
            }
        }
        let revisions = session.store().revisions();
        let is_recording = session.store().coverage().playback().is_some();
        let revision = view.revision(if is_recording { revisions.objects + revisions.pods } else { revisions.answers });
        if self.table.is_stale(revision) {
            self.rebuild(view, revision);
        }
    }

    fn handle(&mut self, action: Action, view: View<'_>, out: &mut PaneOutput) -> Handled {
        match action {
            Action::Open => {
                let describe = |own: &BrowseRow| ObjectPage::describe(own.row.id.clone(), view.session);
                out.open = self.table.selected().map(describe).map(Page::boxed);
            }
            Action::Sort => {
                self.order = self.order.next(self.headings.len());
                self.is_reversed = false;
                self.table.invalidate();
            }
            Action::Reverse => {
                self.is_reversed = !self.is_reversed;
                self.table.invalidate();
            }
            Action::Left => self.skipped = self.skipped.saturating_sub(1),
            Action::Right => self.skipped = (self.skipped + 1).min(self.headings.len().saturating_sub(1)),
            _ => return self.table.handle(action, out, |own| own.row.id.clone()),
        }
        Handled::Yes
    }

    fn accept_text(&mut self, _: PromptKind, text: &str, _: View<'_>, _: &mut PaneOutput) -> Result<(), String> {
        self.table.set_filter(text)
    }

    fn subject(&self, _: &Session) -> Option<Subject> {
        self.table.selected().map(|own| Subject::whole(own.row.id.clone()))
    }

    fn inquiry(&self, _: &Session) -> Option<Inquiry> {
        self.only_namespace().map(|namespace| Inquiry::new(Topic::Events, &namespace))
    }

    fn table(&self) -> Option<&[Arc<TableRequest>]> {
        Some(&self.requests)
    }

    fn finding<'a>(&'a self, session: &'a Session) -> Option<&'a Finding> {
        session.diagnosis().finding(&self.table.selected()?.mark.as_ref()?.row)
    }

    fn click(&mut self, at: Position) -> Option<isize> {
        self.table.click(at)
    }

    fn draw(&mut self, buffer: &mut Buffer, area: Rect, view: View<'_>) {
        let [_, body] = title::split(area);
        if let Some(selected) = self.table.selected() {
            let [list, footer] = Layout::vertical([Constraint::Fill(1), Constraint::Length(1)]).areas(body);
            cells::paint(buffer, footer, [describe_selection(view, selected)]);
            let layout = self.widths.lay_out(view, &self.headings, self.skipped, list.width.into());
            self.cut_off = layout.cut_off;
            self.table
                .draw(buffer, list, view, &layout.columns, |row, state| layout.render(view, row, state.is_selected));
        } else {
            self.empty_state(view).draw(buffer, body, view);
        }
        title::draw(buffer, area, view, &self.title(view));
    }
}

/// Its finding, or else its name, which the table may have cut.
fn describe_selection(view: View<'_>, BrowseRow { row, mark }: &BrowseRow) -> Line<'static> {
    let Some(mark) = mark else {
        let remark = if is_unexamined(view, &row.id) {
            format!("Outside the scope, so not examined ({} does): ", view.key(Action::Why))
        } else {
            String::new()
        };
        return Line::styled(format!(" {remark}{}", row.id), view.theme.dim);
    };
    let role = if mark.is_cause { "cause" } else { "symptom" };
    Line::from(vec![Span::raw(" "), view.theme.badge(mark.severity), Span::raw(format!(" {role}: {}", mark.title))])
}
