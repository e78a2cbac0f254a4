//! A list of managed clusters, with the selected one's add-ons below it.

use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Margin, Position, Rect},
    text::{Line, Span},
};

use super::{GroupKey, Snapshot, is_new, key, look};
use crate::{
    model::{ObjectRef, Resource},
    triage::{Group, ManagedClusterRow, Subject, Triage},
    ui::{
        action::{Action, Context},
        cells,
        chrome::{self, Title},
        cursor::Cursor,
        effect::{Connect, Task},
        empty::Message,
        pages::{ObjectPage, Page},
        pane::{Filter, Outbox, Pane, Question, View},
        timeline,
    },
};

#[derive(Default)]
pub struct Members {
    /// With none, the whole fleet.
    group: Option<GroupKey>,
    snapshot: Snapshot,
    filter: Filter,
    cursor: Cursor<ObjectRef>,
    /// Positions among the fleet's members.
    rows: Vec<usize>,
    total: usize,
}

impl Members {
    pub fn boxed(group: Option<GroupKey>) -> Box<dyn Pane> {
        Box::new(Self { group, ..Self::default() })
    }

    fn group(&self) -> Option<&Group> {
        self.snapshot.fleet.groups.iter().find(|group| Some(key(group)) == self.group)
    }

    fn selected(&self) -> Option<&ManagedClusterRow> {
        self.snapshot.fleet.members.get(*self.rows.get(self.cursor.index)?)
    }

    /// The add-ons or views that put it in the group.
    fn culprits<'m>(&'m self, member: &'m ManagedClusterRow) -> impl Iterator<Item = &'m Resource> {
        let objects = self.group().into_iter().flat_map(|group| &group.objects).map(|object| &**object);
        objects.filter(|object| {
            object.id.namespace == member.cluster.id.name && object.id.cluster == member.cluster.id.cluster
        })
    }

    fn rebuild(&mut self, view: View<'_>) {
        let members = &self.snapshot.fleet.members;
        let mut rows = match &self.group {
            Some(_) => self.group().map(|group| group.members.clone()).unwrap_or_default(),
            None => (0..members.len()).filter(|&index| is_new(view, &members[index])).collect(),
        };
        self.total = rows.len();
        rows.retain(|&index| {
            let ManagedClusterRow { cluster, health, reason, .. } = &members[index];
            self.filter.admits(&[
                &cluster.id.name,
                health.word(),
                reason,
                cluster.current.as_deref().unwrap_or_default(),
            ])
        });
        rows.sort_by_key(|&index| std::cmp::Reverse(members[index].health));
        self.cursor.relocate(&rows, |&index, id| members[index].cluster.id == *id);
        self.rows = rows;
    }

    fn render(&self, view: View<'_>, row: usize, name_width: usize) -> Line<'static> {
        let (theme, is_selected) = (view.theme, row == self.cursor.index);
        let ManagedClusterRow { cluster, health, reason, add_ons } = &self.snapshot.fleet.members[self.rows[row]];
        let (glyph, style) = look(view, *health);
        let ready = format!("{}/{}", add_ons.iter().filter(|add_on| add_on.is_available()).count(), add_ons.len());
        let since = timeline::age(cluster.last_change(), view.triage.now_on(&cluster.id.cluster));
        let attached = if view.triage.coverage().scope(&cluster.id.name).is_some() { "(attached) " } else { "" };
        Line::from(vec![
            chrome::marker(view, is_selected),
            Span::styled(format!("{glyph} "), style),
            Span::styled(
                cells::fit_name(&cluster.id.name, name_width),
                if is_selected { theme.selection } else { theme.text },
            ),
            Span::styled(format!("  {:11}", health.word()), style),
            Span::raw(format!("  {}  {ready:7}", cells::fit(cluster.current.as_deref().unwrap_or_default(), 9))),
            Span::styled(format!("  {since:>4}  {attached}{reason}"), theme.dim),
        ])
    }

    fn draw_detail(&self, buffer: &mut Buffer, area: Rect, view: View<'_>, member: &ManagedClusterRow) {
        let area =
            chrome::rule(buffer, area, view, &Title { name: member.cluster.id.name.to_string(), ..Title::default() })
                .inner(Margin::new(1, 0));
        let views = self.culprits(member).filter(|object| object.kind == crate::model::Kind::ManagedClusterView);
        let all = std::iter::once(&*member.cluster).chain(views).chain(member.add_ons.iter().map(|add_on| &**add_on));
        let lines = all.flat_map(|resource| {
            resource.conditions.iter().map(move |condition| {
                let style = if resource.weigh(condition).is_some() { view.theme.warning } else { view.theme.dim };
                Line::from(vec![
                    Span::raw(format!("{}  ", cells::fit(&resource.id.name, 28))),
                    Span::styled(condition.to_string(), style),
                ])
            })
        });
        cells::paint(buffer, area, lines);
    }
}

impl Pane for Members {
    fn context(&self) -> Context {
        Context::List
    }

    fn hints(&self) -> Vec<Action> {
        vec![Action::Open, Action::Search, Action::Yaml, Action::Describe, Action::Events, Action::Back]
    }

    fn refresh(&mut self, view: View<'_>, _: &mut Outbox) {
        if self.snapshot.refresh(view) {
            self.rebuild(view);
        }
    }

    fn act(&mut self, action: Action, view: View<'_>, out: &mut Outbox) -> bool {
        match (action, self.selected().map(|member| member.cluster.id.clone())) {
            (Action::Open, Some(cluster)) if view.can_attach => {
                out.send(Task::Connect(Connect::Attach(cluster.name)));
            }
            (Action::Open, Some(cluster)) => {
                out.open = Some(Page::boxed(ObjectPage::describe(cluster, view.triage)));
                out.notice = Some(
                    "To attach a cluster instead, start with --spoke-kubeconfig 'DIR/{cluster}/kubeconfig'.".to_owned(),
                );
            }
            _ if self.filter.act(action, out) => self.rebuild(view),
            _ => {
                return self
                    .cursor
                    .act(action, &self.rows, |&index| self.snapshot.fleet.members[index].cluster.id.clone());
            }
        }
        true
    }

    fn answer(&mut self, _: Question, text: &str, view: View<'_>, _: &mut Outbox) -> Result<(), String> {
        self.filter = Filter::parse(text)?;
        self.rebuild(view);
        Ok(())
    }

    fn subject(&self, _: &Triage) -> Option<Subject> {
        let member = self.selected()?;
        Some(Subject::whole(self.culprits(member).next().unwrap_or(&member.cluster).id.clone()))
    }

    fn click(&mut self, at: Position) -> Option<isize> {
        self.cursor.distance_to(at)
    }

    fn draw(&mut self, buffer: &mut Buffer, area: Rect, view: View<'_>) {
        let group = self.group.as_ref().map(|(_, label)| format!(" · {label}")).unwrap_or_default();
        let detail = format!("{}{group}", self.filter.tally(self.rows.len(), self.total));
        let area = chrome::rule(
            buffer,
            area,
            view,
            &Title { name: "Clusters".into(), detail, is_focused: true, ..Title::default() },
        );
        if self.rows.is_empty() {
            let filtered = || Message::filtered(view, "clusters", &format!("/{}", self.filter.text), Action::Back);
            return if self.total == 0 { Message::plain(view, "No cluster is in this state now.") } else { filtered() }
                .draw(buffer, area, view);
        }
        let [list, below] =
            Layout::vertical([Constraint::Fill(1), Constraint::Length((area.height / 3).min(9))]).areas(area);
        let members = &self.snapshot.fleet.members;
        let name_width = self
            .rows
            .iter()
            .map(|&index| members[index].cluster.id.name.len())
            .max()
            .unwrap_or(0)
            .clamp(4, usize::from(area.width / 3));
        let heading = Line::styled(
            format!("   {:name_width$}  {:11}  {:9}  ADD-ONS   FOR  REASON", "NAME", "STATE", "VERSION"),
            view.theme.dim,
        );
        let visible = self.cursor.visible(self.rows.len(), usize::from(list.height).saturating_sub(1));
        self.cursor.place_table(buffer, list, visible.clone(), view.theme.band);
        cells::paint(
            buffer,
            list,
            std::iter::once(heading).chain(visible.map(|row| self.render(view, row, name_width))),
        );
        self.selected().inspect(|member| self.draw_detail(buffer, below, view, member));
    }
}
