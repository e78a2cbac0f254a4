//! The Fleet tab: a heat map, and the managed clusters rolled up. Each row opens into a list of its clusters.

mod heat_map;
mod members;

use members::Members;
use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Margin, Position, Rect},
    style::Style,
    text::{Line, Span},
};

use super::{
    action::{Action, Context},
    cells,
    chrome::{self, Title},
    cursor::Cursor,
    empty::Message,
    pane::{Outbox, Pane, View},
};
use crate::{
    model::{Kind, Listing, Time},
    text::{counted, grouped},
    triage::{Facet, Fleet, Group, Health, ManagedClusterRow, Subject, Triage},
};

type GroupKey = (Facet, String);

#[derive(Default)]
pub struct FleetTab {
    snapshot: Snapshot,
    cursor: Cursor<GroupKey>,
}

#[derive(Default)]
struct Snapshot {
    fleet: Fleet,
    built_from: Option<(u64, Option<Time>)>,
}

impl Snapshot {
    /// Says whether it changed.
    fn refresh(&mut self, view: View<'_>) -> bool {
        let state = Some((view.triage.revisions().fleet, view.since));
        let is_stale = std::mem::replace(&mut self.built_from, state) != state;
        if is_stale {
            self.fleet = view.triage.fleet();
            let Fleet { members, groups } = &mut self.fleet;
            for group in groups.iter_mut().filter(|_| view.since.is_some()) {
                group.members.retain(|&index| is_new(view, &members[index]));
            }
            groups.retain(|group| !group.members.is_empty());
        }
        is_stale
    }
}

fn is_new(view: View<'_>, member: &ManagedClusterRow) -> bool {
    std::iter::once(&member.cluster).chain(&member.add_ons).any(|resource| view.is_new(resource.last_change()))
}

fn key(group: &Group) -> GroupKey {
    (group.facet, group.label.clone())
}

fn look(view: View<'_>, health: Health) -> (&'static str, Style) {
    let theme = view.theme;
    match health {
        Health::Available => ("▪", theme.good),
        Health::Joining => ("·", theme.dim),
        Health::Degraded => ("▲", theme.warning),
        Health::Unknown => ("?", theme.critical),
        Health::Unavailable => ("✖", theme.critical),
    }
}

impl FleetTab {
    fn render(&self, view: View<'_>, index: usize, is_first: bool) -> Line<'static> {
        let (theme, groups) = (view.theme, &self.snapshot.fleet.groups);
        let (group, is_selected) = (&groups[index], index == self.cursor.index);
        let facet = match group.facet {
            _ if !is_first && groups[index - 1].facet == group.facet => "",
            Facet::State => "Clusters",
            Facet::View => "Views",
            Facet::AddOn => "Add-ons",
            Facet::Version => "Versions",
        };
        let (glyph, style) = group.health.map_or((" ", theme.text), |health| look(view, health));
        let count = if group.facet == Facet::View { group.objects.len() } else { group.members.len() };
        Line::from(vec![
            chrome::marker(view, is_selected),
            Span::styled(format!("{facet:9}"), theme.strong),
            Span::raw(format!("{:>7} ", grouped(count))),
            Span::styled(format!("{glyph} "), style),
            Span::styled(group.label.clone(), if is_selected { theme.selection } else { theme.text }),
        ])
    }
}

impl Pane for FleetTab {
    fn context(&self) -> Context {
        Context::List
    }

    fn hints(&self) -> Vec<Action> {
        vec![Action::Open, Action::Search, Action::Yaml, Action::Describe, Action::OnlyNew, Action::Command]
    }

    fn refresh(&mut self, view: View<'_>, _: &mut Outbox) {
        if self.snapshot.refresh(view) {
            self.cursor.relocate(&self.snapshot.fleet.groups, |group, wanted| key(group) == *wanted);
        }
    }

    fn act(&mut self, action: Action, view: View<'_>, out: &mut Outbox) -> bool {
        let groups = &self.snapshot.fleet.groups;
        match action {
            Action::Open => out.open = groups.get(self.cursor.index).map(|group| Members::boxed(Some(key(group)))),
            Action::Search => {
                let mut all = Members::boxed(None);
                all.act(action, view, out);
                out.open = Some(all);
            }
            _ => return self.cursor.act(action, groups, key),
        }
        true
    }

    fn subject(&self, _: &Triage) -> Option<Subject> {
        let Fleet { members, groups } = &self.snapshot.fleet;
        let group = groups.get(self.cursor.index)?;
        Some(Subject::whole(group.objects.first().unwrap_or(&members[*group.members.first()?].cluster).id.clone()))
    }

    fn click(&mut self, at: Position) -> Option<isize> {
        self.cursor.distance_to(at)
    }

    fn draw(&mut self, buffer: &mut Buffer, area: Rect, view: View<'_>) {
        let Fleet { members, groups } = &self.snapshot.fleet;
        let available = members.iter().filter(|member| member.cluster.is_available()).count();
        let detail = if members.is_empty() {
            String::new()
        } else {
            format!("{} of {} available", grouped(available), counted(members.len(), "cluster"))
        };
        let unread = [
            (Kind::ManagedCluster, "clusters"),
            (Kind::ManagedClusterAddOn, "add-ons"),
            (Kind::ManagedClusterView, "views"),
        ]
        .into_iter()
        .find_map(|(kind, noun)| {
            view.triage.coverage().listings(kind).find_map(|listing| match listing {
                Listing::Pending => Some(format!("loading {noun}")),
                Listing::Refused => Some(format!("{noun} not read")),
                Listing::Known | Listing::Absent => None,
            })
        });
        let status = unread.filter(|_| !members.is_empty()).unwrap_or_default();
        let area = chrome::rule(buffer, area, view, &Title { name: "Fleet".into(), detail, status, is_focused: true });
        if members.is_empty() {
            return Message::none_of(view, &[Kind::ManagedCluster], "No ManagedCluster API", "fleet")
                .draw(buffer, area, view);
        }
        let map =
            heat_map::rows(view, members, usize::from(area.width).saturating_sub(2), usize::from(area.height / 4));
        let [top, list] =
            Layout::vertical([Constraint::Length(cells::length(map.len() + 1)), Constraint::Fill(1)]).areas(area);
        cells::paint(buffer, top.inner(Margin::new(1, 0)), map);
        if groups.is_empty() {
            return Message::nothing_new(view, "clusters").draw(buffer, list, view);
        }
        let visible = self.cursor.visible(groups.len(), list.height.into());
        self.cursor.place(buffer, list, visible.clone().map(|row| (row, 1)), view.theme.band);
        cells::paint(buffer, list, visible.clone().map(|index| self.render(view, index, index == visible.start)));
    }
}
