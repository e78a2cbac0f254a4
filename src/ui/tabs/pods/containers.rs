//! One pod's containers, with the selected one's log below them.

use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Position, Rect},
    text::{Line, Span},
};

use crate::{
    diagnosis::Subject,
    model::{Container, ContainerRef, Name, ObjectRef, Pod},
    session::Session,
    text::counted,
    ui::{
        input::{Action, Handled, KeyContext},
        pane::{Pane, PaneOutput, View},
        tabs::logs::{self, LogPane, LogSource},
        widgets::{
            EmptyState, Gauge, Title, cells, labels,
            table::{Cell, Column, Columns, Row, Table},
            title,
        },
    },
};

const LINES_EACH: usize = 4;

pub struct ContainersPane {
    pod: ObjectRef,
    /// Indexes into the pod's containers.
    table: Table<usize, Name>,
}

impl ContainersPane {
    pub fn boxed(pod: &Pod) -> Box<dyn Pane> {
        let mut table = Table::default();
        let main = pod.main_container().map(|container| container.name.clone());
        table.select(main, |&index: &usize, name| pod.containers[index].name == *name);
        Box::new(Self { pod: pod.id.clone(), table })
    }

    fn all<'t>(&self, session: &'t Session) -> &'t [Container] {
        session.store().pod(&self.pod).map_or(&[], |pod| &pod.containers)
    }

    fn selected(&self, session: &Session) -> Option<ContainerRef> {
        self.all(session)
            .get(*self.table.selected()?)
            .map(|container| ContainerRef { pod: self.pod.clone(), name: container.name.clone() })
    }
}

fn render(view: View<'_>, pod: &Pod, container: &Container, is_selected: bool) -> Row {
    let theme = view.theme;
    let field = |label: &str, text: String, style| {
        Line::from(vec![Span::styled(format!("     {label:<7}"), theme.dim), Span::styled(text, style)])
    };
    let (state, style) = labels::container_state(view, container);
    let limit = container.memory_limit.as_ref().map(|limit| format!(", memory limit {limit}")).unwrap_or_default();
    let name_style = if is_selected { theme.selection.patch(theme.strong) } else { theme.strong };
    let summary = format!("  {}, {}{limit}", container.role.word(), counted(container.restarts as usize, "restart"));
    let heading = Cell::new(summary, theme.dim).with_prefix(Span::styled(container.name.to_string(), name_style));
    let mut extra_lines = vec![
        field("state", state, style),
        container.last.as_ref().map_or_else(
            || field("last", "none".to_owned(), theme.dim),
            |last| field("last", labels::termination(last, view.session.store().now()), theme.text),
        ),
        field("image", container.image.to_string(), theme.text),
    ];
    for gauge in Gauge::all_of(view.session.store(), pod, container) {
        let label = Span::styled(format!("     {:<7}", gauge.measure.name()), theme.dim);
        extra_lines.push([label].into_iter().chain(gauge.spans(view)).collect());
    }
    Row { extra_lines, ..Row::new(vec![Span::raw("").into(), heading]) }
}

impl Pane for ContainersPane {
    fn context(&self) -> KeyContext {
        KeyContext::List
    }

    fn hints(&self) -> Vec<Action> {
        vec![
            Action::Logs,
            Action::Previous,
            Action::Events,
            Action::Yaml,
            Action::Describe,
            Action::Related,
            Action::Back,
        ]
    }

    fn refresh(&mut self, view: View<'_>, _: &mut PaneOutput) {
        let containers = self.all(view.session);
        let revision = view.revision(view.session.store().revisions().pods);
        self.table.set_rows(revision, (0..containers.len()).collect(), |&index, name| containers[index].name == *name);
    }

    fn handle(&mut self, action: Action, view: View<'_>, out: &mut PaneOutput) -> Handled {
        if action == Action::Open {
            out.open = self.selected(view.session).map(|container| LogPane::boxed(LogSource::Container(container)));
            return Handled::Yes;
        }
        let containers = self.all(view.session);
        self.table.navigate(action, |&index| containers[index].name.clone())
    }

    fn subject(&self, session: &Session) -> Option<Subject> {
        Some(Subject {
            container: self.selected(session).map(|container| container.name),
            ..Subject::whole(self.pod.clone())
        })
    }

    fn click(&mut self, at: Position) -> Option<isize> {
        self.table.click(at)
    }

    fn watching(&self, session: &Session) -> Vec<ContainerRef> {
        self.selected(session).into_iter().collect()
    }

    fn draw(&mut self, buffer: &mut Buffer, area: Rect, view: View<'_>) {
        let containers = self.all(view.session);
        let pod = view.session.store().pod(&self.pod);
        let of_usage: usize = pod
            .iter()
            .flat_map(|pod| containers.iter().map(|own| Gauge::all_of(view.session.store(), pod, own).len()))
            .sum();
        let wanted = cells::length(containers.len().max(1) * LINES_EACH + of_usage + 1);
        let height = wanted.min(area.height.saturating_sub(4));
        let [list, log] = Layout::vertical([Constraint::Length(height), Constraint::Fill(1)]).areas(area);
        let status = match pod {
            Some(pod) if !view.session.store().is_deleted(&self.pod) => format!(
                "{} {} on {}",
                pod.columns.ready_text(),
                pod.columns.status,
                pod.node.as_deref().unwrap_or("no node")
            ),
            _ => "deleted".to_owned(),
        };
        let detail = format!("{} · {}/{}", containers.len(), self.pod.namespace, self.pod.name);
        let list =
            title::draw(buffer, list, view, &Title { name: "Containers".into(), detail, status, is_focused: true });
        let Some((pod, selected)) = pod.zip(self.selected(view.session)) else {
            return EmptyState::plain(view, "This pod is no longer known.").draw(buffer, list, view);
        };
        let columns = Columns(vec![Column::text("", 0).gap(1), Column::rest("")]);
        self.table.draw(buffer, list, view, &columns, |&index, state| {
            render(view, pod, &containers[index], state.is_selected)
        });
        logs::preview(buffer, log, view, &LogSource::Container(selected));
    }
}
