//! The Fleet tab: a heat map, and the managed clusters rolled up. Each row opens into a list of its clusters.

mod clusters;
mod heat_map;
mod snapshot;

use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Margin, Position, Rect},
    text::Span,
};

use self::{
    clusters::ClustersPane,
    snapshot::{FleetSnapshot, GroupKey, group_key},
};
use super::tab::Tab;
use crate::{
    diagnosis::{Facet, Fleet, Group, Subject},
    kinds::acm,
    model::Listing,
    session::Session,
    text::{counted, grouped},
    ui::{
        input::{Action, Handled, KeyContext, TabNames},
        pane::{Pane, PaneOutput, View},
        widgets::{
            EmptyState, Title, cells,
            table::{Cell, Column, Columns, Row, RowState, Table},
            title,
        },
    },
};

pub static TAB: Tab = Tab {
    names: TabNames {
        title: "Fleet",
        action: "tab-fleet",
        action_help: "Go to the managed clusters",
        commands: &["fleet", "clusters"],
        command_help: "Go to the fleet",
    },
    create: || Box::<FleetTab>::default(),
    badge: None,
};

#[derive(Default)]
pub struct FleetTab {
    snapshot: FleetSnapshot,
    /// Indexes into the fleet's groups.
    table: Table<usize, GroupKey>,
}

fn render(view: View<'_>, groups: &[Group], index: usize, state: RowState) -> Row {
    let theme = view.theme;
    let group = &groups[index];
    let facet = match group.facet {
        _ if !state.is_top && index > 0 && groups[index - 1].facet == group.facet => "",
        Facet::State => "Clusters",
        Facet::View => "Views",
        Facet::AddOn => "Add-ons",
        Facet::Version => "Versions",
    };
    let count = if group.facet == Facet::View { group.objects.len() } else { group.members.len() };
    Row::new(vec![
        Cell::new(facet, theme.strong),
        Span::raw(grouped(count)).into(),
        group.health.map(|health| heat_map::glyph(view, health)).unwrap_or_default().into(),
        Cell::new(group.label.clone(), if state.is_selected { theme.selection } else { theme.text }),
    ])
}

/// The first of the fleet's kinds that is still loading, was refused or was not recorded, for the title.
fn unread_kind(session: &Session) -> Option<String> {
    let kinds = [(acm::MANAGED_CLUSTER, "clusters"), (acm::ADD_ON, "add-ons"), (acm::VIEW, "views")];
    for (kind, noun) in kinds {
        for listing in session.store().coverage().listings(&kind) {
            match listing {
                Listing::Pending => return Some(format!("loading {noun}")),
                Listing::Refused => return Some(format!("{noun} not read")),
                Listing::NotRecorded => return Some(format!("{noun} not recorded")),
                Listing::Known | Listing::Absent => {}
            }
        }
    }
    None
}

impl Pane for FleetTab {
    fn context(&self) -> KeyContext {
        KeyContext::List
    }

    fn hints(&self) -> Vec<Action> {
        vec![Action::Open, Action::Search, Action::Yaml, Action::Describe, Action::OnlyNew, Action::Command]
    }

    fn refresh(&mut self, view: View<'_>, _: &mut PaneOutput) {
        let revision = self.snapshot.refresh(view);
        if self.table.is_stale(revision) {
            let groups = &self.snapshot.fleet.groups;
            self.table.set_rows(revision, (0..groups.len()).collect(), |&index, key| group_key(&groups[index]) == *key);
        }
    }

    fn handle(&mut self, action: Action, view: View<'_>, out: &mut PaneOutput) -> Handled {
        let groups = &self.snapshot.fleet.groups;
        match action {
            Action::Open => {
                out.open = self.table.selected().map(|&index| ClustersPane::boxed(Some(group_key(&groups[index]))));
            }
            // The filter applies to clusters, so it opens the list of them all.
            Action::Search => {
                let mut all = ClustersPane::boxed(None);
                all.handle(action, view, out);
                out.open = Some(all);
            }
            _ => return self.table.navigate(action, |&index| group_key(&groups[index])),
        }
        Handled::Yes
    }

    fn subject(&self, _: &Session) -> Option<Subject> {
        let Fleet { members: clusters, groups } = &self.snapshot.fleet;
        let group = &groups[*self.table.selected()?];
        Some(Subject::whole(group.objects.first().unwrap_or(&clusters[*group.members.first()?].cluster).id.clone()))
    }

    fn click(&mut self, at: Position) -> Option<isize> {
        self.table.click(at)
    }

    fn draw(&mut self, buffer: &mut Buffer, area: Rect, view: View<'_>) {
        let Fleet { members: clusters, groups } = &self.snapshot.fleet;
        let mut title = Title { name: "Fleet".into(), is_focused: true, ..Title::default() };
        if !clusters.is_empty() {
            let available = clusters.iter().filter(|row| acm::is_available(&row.cluster)).count();
            title.detail = format!("{} of {} available", grouped(available), counted(clusters.len(), "cluster"));
            title.status = unread_kind(view.session).unwrap_or_default();
        }
        let area = title::draw(buffer, area, view, &title);
        if clusters.is_empty() {
            return EmptyState::none_of(view, &[acm::MANAGED_CLUSTER], "No ManagedCluster API", "fleet")
                .draw(buffer, area, view);
        }
        let map =
            heat_map::rows(view, clusters, usize::from(area.width).saturating_sub(2), usize::from(area.height / 4));
        let [top, list] =
            Layout::vertical([Constraint::Length(cells::length(map.len() + 1)), Constraint::Fill(1)]).areas(area);
        cells::paint(buffer, top.inner(Margin::new(1, 0)), map);
        if groups.is_empty() {
            return EmptyState::nothing_new(view, "clusters").draw(buffer, list, view);
        }
        let columns =
            Columns(vec![Column::text("", 9).gap(0), Column::number("", 7).gap(1), Column::glyph(), Column::rest("")]);
        self.table.draw(buffer, list, view, &columns, |&index, state| render(view, groups, index, state));
    }
}
