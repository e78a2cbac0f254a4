//! The table of pods, worst first. It is a tab, and a part of the Triage tab.

mod containers;
mod order;
mod row;

use std::sync::Arc;

use ratatui::{
    buffer::Buffer,
    layout::{Position, Rect},
};

use self::{
    containers::ContainersPane,
    order::Order,
    row::{ContentWidths, LEADER, PodColumns, PodRow},
};
use super::tab::Tab;
use crate::{
    diagnosis::Subject,
    model::{Kind, ObjectRef, Pod},
    session::Session,
    ui::{
        input::{Action, Handled, KeyContext, TabNames},
        pane::{Pane, PaneOutput, PromptKind, View},
        widgets::{EmptyState, Title, cells, table::Table, title},
    },
};

pub static TAB: Tab = Tab {
    names: TabNames {
        title: "Pods",
        action: "tab-pods",
        action_help: "Go to the pods",
        commands: &["pods", "pod", "po"],
        command_help: "Go to the pods",
    },
    create: || Box::<PodsPane>::default(),
    badge: None,
};

#[derive(Default)]
pub struct PodsPane {
    table: Table<PodRow, ObjectRef>,
    faults_only: bool,
    order: Order,
    is_reversed: bool,
    /// Shown or not, in order of their ids, and the revision of the pods that they are from.
    all: Vec<PodRow>,
    listed_at: Option<u64>,
    /// How many of those exist.
    total: usize,
    widest: ContentWidths,
}

impl PodsPane {
    pub fn is_focused(&self) -> bool {
        self.table.is_focused
    }

    pub fn set_focused(&mut self, is_focused: bool) {
        self.table.is_focused = is_focused;
    }

    pub fn selected(&self) -> Option<&Arc<Pod>> {
        self.table.selected().map(|row| &row.pod)
    }

    pub fn select(&mut self, pod: Option<ObjectRef>) {
        self.table.select(pod, |row, id| row.pod.id == *id);
    }

    /// The height that would show every row, with the title and the headings.
    pub fn height(&self) -> u16 {
        cells::length(self.table.rows().len() + 2)
    }

    fn list_all(&mut self, session: &Session) {
        let row =
            |pod: &Arc<Pod>, is_deleted| PodRow { pod: pod.clone(), severity: session.severity(&pod.id), is_deleted };
        // A pod outside the scope is listed only while it is part of a finding.
        let is_listed = |row: &PodRow| row.severity.is_some() || session.store().is_in_scope(&row.pod.id);
        self.all = session.store().pods().map(|pod| row(pod, false)).filter(is_listed).collect();
        self.total = self.all.len();
        self.all.extend(session.store().deleted_pods().map(|pod| row(pod, true)));
        self.all.sort_unstable_by(|a, b| a.pod.id.cmp(&b.pod.id));
    }

    fn build_rows(&self, view: View<'_>) -> Vec<PodRow> {
        let mut rows: Vec<_> = self.all.iter().filter(|row| self.is_shown(view, row)).cloned().collect();
        self.order.sort(&mut rows);
        if self.is_reversed {
            rows.reverse();
        }
        rows
    }

    fn is_shown(&self, view: View<'_>, PodRow { pod, severity, .. }: &PodRow) -> bool {
        let node = pod.node.as_deref().unwrap_or_default();
        (!self.faults_only || severity.is_some() || !pod.is_well())
            && view.is_new(pod.created.max(pod.columns.last_restart))
            && self.table.filter().matches(&[
                &pod.id.cluster,
                &pod.id.name,
                &pod.id.namespace,
                &pod.columns.status,
                node,
            ])
    }

    fn title(&self, view: View<'_>, height: u16) -> Title {
        let rows = self.table.rows();
        let shown = rows.iter().filter(|row| !row.is_deleted).count();
        let mut detail = format!("{}, {}", self.table.filter().summary(shown, self.total), self.order.label());
        if self.is_reversed {
            detail.push_str(", reversed");
        }
        if self.faults_only {
            detail.push_str(", faults only");
        }
        let mut status = Vec::new();
        if self.table.visible_rows().any(|row| view.session.store().is_leader(&row.pod.id)) {
            status.push(format!("{LEADER} leader"));
        }
        if self.height() > height {
            status.push(format!("{} of {}", self.table.selected_index() + 1, rows.len()));
        }
        Title { name: "Pods".into(), detail, status: status.join(" · "), is_focused: self.is_focused() }
    }

    fn empty_state(&self, view: View<'_>) -> EmptyState {
        match self.table.filter().text() {
            "" if self.faults_only && self.total > 0 => {
                EmptyState::filtered(view, "pods", "\"faults only\"", Action::Faults)
            }
            "" if self.total > 0 => EmptyState::nothing_new(view, "pods"),
            "" if view.session.store().coverage().is_offline() => {
                EmptyState::plain(view, "A log file has no pod status.")
            }
            "" => EmptyState::unseen(view, Some(&Kind::POD))
                .unwrap_or_else(|| EmptyState::plain(view, "There are no pods in scope.")),
            text => EmptyState::no_match(view, "pods", text),
        }
    }
}

impl Pane for PodsPane {
    fn context(&self) -> KeyContext {
        KeyContext::List
    }

    fn hints(&self) -> Vec<Action> {
        use Action::{
            Command, Describe, Events, Faults, Logs, Open, Previous, Related, Search, Sort, Usage, Why, Yaml,
        };
        vec![Open, Logs, Previous, Events, Yaml, Describe, Why, Related, Search, Faults, Sort, Usage, Command]
    }

    fn refresh(&mut self, view: View<'_>, _: &mut PaneOutput) {
        let pods = view.session.store().revisions().pods;
        if self.listed_at.replace(pods) != Some(pods) {
            self.list_all(view.session);
        }
        let revision = view.revision(pods);
        if self.table.is_stale(revision) {
            let rows = self.build_rows(view);
            self.widest = ContentWidths::of(&rows);
            self.table.set_rows(revision, rows, |row, id| row.pod.id == *id);
        }
    }

    fn handle(&mut self, action: Action, _: View<'_>, out: &mut PaneOutput) -> Handled {
        match action {
            Action::Faults => self.faults_only = !self.faults_only,
            Action::Sort => {
                self.order = self.order.next();
                self.is_reversed = false;
            }
            Action::Reverse => self.is_reversed = !self.is_reversed,
            Action::Open => {
                out.open = self.selected().map(|pod| ContainersPane::boxed(pod));
                return Handled::Yes;
            }
            _ => return self.table.handle(action, out, |row| row.pod.id.clone()),
        }
        self.table.invalidate();
        Handled::Yes
    }

    fn accept_text(&mut self, _: PromptKind, text: &str, _: View<'_>, _: &mut PaneOutput) -> Result<(), String> {
        self.table.set_filter(text)
    }

    fn subject(&self, _: &Session) -> Option<Subject> {
        self.selected().map(|pod| Subject::whole(pod.id.clone()))
    }

    fn click(&mut self, at: Position) -> Option<isize> {
        self.table.click(at)
    }

    fn draw(&mut self, buffer: &mut Buffer, area: Rect, view: View<'_>) {
        let [_, body] = title::split(area);
        if self.table.rows().is_empty() {
            self.empty_state(view).draw(buffer, body, view);
        } else {
            let layout = PodColumns::new(view, self.widest, body.width.into());
            let is_focused = self.is_focused();
            self.table.draw(buffer, body, view, &layout.columns, |row, state| {
                layout.render(view, row, state.is_selected && is_focused)
            });
        }
        // The title comes last, since its legend depends on which rows are on screen.
        title::draw(buffer, area, view, &self.title(view, area.height));
    }
}

#[cfg(test)]
mod tests {
    use crate::{
        testing::{pod, restarted, running},
        ui::tests::harness::{Screen, body},
    };

    #[test]
    fn the_selection_stays_on_its_pod_when_rows_move() {
        let mut screen = Screen::with_log(&[]);
        screen.cluster.pod(&pod("web-1", running("run", 0))).pod(&pod("web-2", running("run", 0)));
        let selected = |screen: &str| body(screen).iter().position(|row| row.starts_with('▸') && row.contains("web-1"));
        assert_eq!(selected(&screen.press("2j")), Some(2));
        screen.cluster.pod(&pod("web-2", restarted(5, 1, 0, 0)));
        assert_eq!(selected(&screen.press("")), Some(3));
        assert!(screen.press("f").contains("Pods 1 / 3, worst first, faults only"));
        assert_eq!(
            body(&screen.press("fsS/!web-0\r"))[1..].iter().map(|row| row.contains("web-2")).collect::<Vec<_>>(),
            [true, false]
        );
    }
}
