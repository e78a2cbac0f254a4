//! A list of managed clusters, with the selected one's add-ons below it.

use std::cmp::Reverse;

use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Margin, Position, Rect},
    text::{Line, Span},
};

use super::{
    heat_map,
    snapshot::{FleetSnapshot, GroupKey, group_key, is_new},
};
use crate::{
    diagnosis::{Group, ManagedClusterRow, Subject},
    kinds::{self, acm},
    model::{ObjectRef, Resource},
    session::Session,
    ui::{
        effect::{Connect, Task},
        input::{Action, Handled, KeyContext},
        pages::{ObjectPage, Page},
        pane::{Pane, PaneOutput, PromptKind, Revision, View},
        widgets::{
            EmptyState, Title, cells, labels,
            table::{Cell, Column, Columns, Row, Table},
            title,
        },
    },
};

#[derive(Default)]
pub struct ClustersPane {
    /// `None` for the whole fleet.
    group: Option<GroupKey>,
    snapshot: FleetSnapshot,
    /// Indexes into the fleet's clusters.
    table: Table<usize, ObjectRef>,
    /// The clusters in the group, shown or not.
    total: usize,
}

impl ClustersPane {
    pub fn boxed(group: Option<GroupKey>) -> Box<dyn Pane> {
        Box::new(Self { group, ..Self::default() })
    }

    fn group(&self) -> Option<&Group> {
        self.snapshot.fleet.groups.iter().find(|group| Some(group_key(group)) == self.group)
    }

    fn selected(&self) -> Option<&ManagedClusterRow> {
        self.snapshot.fleet.members.get(*self.table.selected()?)
    }

    /// The add-ons or views that put the cluster in the group.
    fn group_objects<'m>(&'m self, row: &'m ManagedClusterRow) -> impl Iterator<Item = &'m Resource> {
        let objects = self.group().into_iter().flat_map(|group| &group.objects).map(|object| &**object);
        objects
            .filter(|object| object.id.namespace == row.cluster.id.name && object.id.cluster == row.cluster.id.cluster)
    }

    fn rebuild(&mut self, view: View<'_>, revision: Revision) {
        let clusters = &self.snapshot.fleet.members;
        let mut rows = match &self.group {
            Some(_) => self.group().map(|group| group.members.clone()).unwrap_or_default(),
            None => (0..clusters.len()).filter(|&index| is_new(view, &clusters[index])).collect(),
        };
        self.total = rows.len();
        rows.retain(|&index| {
            let ManagedClusterRow { cluster, health, reason, .. } = &clusters[index];
            self.table.filter().matches(&[
                &cluster.id.name,
                health.word(),
                reason,
                cluster.current.as_deref().unwrap_or_default(),
            ])
        });
        rows.sort_by_key(|&index| Reverse(clusters[index].health));
        self.table.set_rows(revision, rows, |&index, id| clusters[index].cluster.id == *id);
    }

    fn draw_detail(&self, buffer: &mut Buffer, area: Rect, view: View<'_>, row: &ManagedClusterRow) {
        let area =
            title::draw(buffer, area, view, &Title { name: row.cluster.id.name.to_string(), ..Title::default() })
                .inner(Margin::new(1, 0));
        let views = self.group_objects(row).filter(|object| object.id.kind == acm::VIEW);
        let all = std::iter::once(&*row.cluster).chain(views).chain(row.add_ons.iter().map(|add_on| &**add_on));
        let lines = all.flat_map(|resource| {
            resource.conditions.iter().map(move |condition| {
                let is_failing = (kinds::behaviour(&resource.id.kind).health)(resource, condition).is_some();
                let style = if is_failing { view.theme.warning } else { view.theme.dim };
                Line::from(vec![
                    Span::raw(format!("{}  ", cells::fit(&resource.id.name, 28))),
                    Span::styled(condition.to_string(), style),
                ])
            })
        });
        cells::paint(buffer, area, lines);
    }
}

fn render(view: View<'_>, row: &ManagedClusterRow, is_selected: bool) -> Row {
    let View { session, theme, .. } = view;
    let ManagedClusterRow { cluster, health, reason, add_ons } = row;
    let glyph = heat_map::glyph(view, *health);
    let available = add_ons.iter().filter(|add_on| acm::is_available(add_on)).count();
    let attached = if session.store().coverage().scope(&cluster.id.name).is_some() { "(attached) " } else { "" };
    Row::new(vec![
        glyph.clone().into(),
        Cell::new(cluster.id.name.to_string(), if is_selected { theme.selection } else { theme.text }),
        Cell::new(health.word(), glyph.style),
        Span::raw(cluster.current.as_deref().unwrap_or_default().to_owned()).into(),
        Span::raw(format!("{available}/{}", add_ons.len())).into(),
        Cell::new(labels::age(cluster.last_change(), session.store().now_on(&cluster.id.cluster)), theme.dim),
        Cell::new(format!("{attached}{reason}"), theme.dim),
    ])
}

impl Pane for ClustersPane {
    fn context(&self) -> KeyContext {
        KeyContext::List
    }

    fn hints(&self) -> Vec<Action> {
        vec![Action::Open, Action::Search, Action::Yaml, Action::Describe, Action::Events, Action::Back]
    }

    fn refresh(&mut self, view: View<'_>, _: &mut PaneOutput) {
        let revision = self.snapshot.refresh(view);
        if self.table.is_stale(revision) {
            self.rebuild(view, revision);
        }
    }

    fn handle(&mut self, action: Action, view: View<'_>, out: &mut PaneOutput) -> Handled {
        match (action, self.selected().map(|row| row.cluster.id.clone())) {
            (Action::Open, Some(cluster)) if view.can_attach => {
                out.send(Task::Connect(Connect::Attach(cluster.name)));
            }
            (Action::Open, Some(cluster)) => {
                out.open = Some(Page::boxed(ObjectPage::describe(cluster, view.session)));
                out.notice = Some(
                    "To attach a cluster instead, start with --spoke-kubeconfig 'DIR/{cluster}/kubeconfig'.".to_owned(),
                );
            }
            _ => return self.table.handle(action, out, |&index| self.snapshot.fleet.members[index].cluster.id.clone()),
        }
        Handled::Yes
    }

    fn accept_text(&mut self, _: PromptKind, text: &str, _: View<'_>, _: &mut PaneOutput) -> Result<(), String> {
        self.table.set_filter(text)
    }

    fn subject(&self, _: &Session) -> Option<Subject> {
        let row = self.selected()?;
        Some(Subject::whole(self.group_objects(row).next().unwrap_or(&row.cluster).id.clone()))
    }

    fn click(&mut self, at: Position) -> Option<isize> {
        self.table.click(at)
    }

    fn draw(&mut self, buffer: &mut Buffer, area: Rect, view: View<'_>) {
        let group = self.group.as_ref().map(|(_, label)| format!(" · {label}")).unwrap_or_default();
        let detail = format!("{}{group}", self.table.filter().summary(self.table.rows().len(), self.total));
        let area = title::draw(
            buffer,
            area,
            view,
            &Title { name: "Clusters".into(), detail, is_focused: true, ..Title::default() },
        );
        let Some(selected) = self.selected() else {
            let empty = if self.total == 0 {
                EmptyState::plain(view, "No cluster is in this state now.")
            } else {
                EmptyState::no_match(view, "clusters", self.table.filter().text())
            };
            return empty.draw(buffer, area, view);
        };
        let [list, below] =
            Layout::vertical([Constraint::Fill(1), Constraint::Length((area.height / 3).min(9))]).areas(area);
        self.draw_detail(buffer, below, view, selected);
        let clusters = &self.snapshot.fleet.members;
        let widest_name = self.table.rows().iter().map(|&index| clusters[index].cluster.id.name.len()).max();
        let columns = Columns(vec![
            Column::glyph(),
            Column::name("NAME", widest_name.unwrap_or(0).clamp(4, usize::from(area.width / 3))),
            Column::text("STATE", 11),
            Column::text("VERSION", 9),
            Column::text("ADD-ONS", 7),
            Column::number("FOR", 4),
            Column::rest("REASON"),
        ]);
        self.table
            .draw(buffer, list, view, &columns, |&index, state| render(view, &clusters[index], state.is_selected));
    }
}
