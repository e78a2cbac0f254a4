//! One pod's containers, with the selected one's log below them.

use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Position, Rect},
    style::Style,
    text::{Line, Span},
};

use super::{
    action::{Action, Context},
    cells,
    chrome::{self, Title},
    cursor::Cursor,
    empty::Message,
    logs::{self, Logs, Source},
    pane::{Outbox, Pane, View},
};
use crate::{
    model::{Container, ContainerRef, Name, ObjectRef, Role, State, Termination, Time},
    text::counted,
    time,
    triage::{Subject, Triage},
};

const ROWS_EACH: usize = 4;

pub struct Containers {
    pod: ObjectRef,
    cursor: Cursor<Name>,
    is_new: bool,
}

impl Containers {
    pub fn new(pod: ObjectRef) -> Self {
        Self { pod, cursor: Cursor::default(), is_new: true }
    }

    fn all<'t>(&self, triage: &'t Triage) -> &'t [Container] {
        triage.pod(&self.pod).map_or(&[], |pod| &pod.containers)
    }

    fn selected(&self, triage: &Triage) -> Option<ContainerRef> {
        self.all(triage)
            .get(self.cursor.index)
            .map(|container| ContainerRef { pod: self.pod.clone(), name: container.name.clone() })
    }
}

/// Its state in a few words, and the style for them.
pub fn state(view: View<'_>, container: &Container) -> (String, Style) {
    let (theme, now) = (view.theme, view.triage.now());
    match &container.state {
        State::Unreported => ("no status yet".to_owned(), theme.dim),
        State::Waiting { reason, message } => {
            let style = if matches!(reason.as_str(), "PodInitializing" | "ContainerCreating") {
                theme.dim
            } else {
                theme.error
            };
            (format!("waiting: {reason}{}{message}", if message.is_empty() { "" } else { ", " }), style)
        }
        State::Running { started, .. } => {
            let is_expected = container.ready || matches!(container.role, Role::Init | Role::Ephemeral);
            let lasted = started.map(|started| format!(" for {}", time::brief(now - started))).unwrap_or_default();
            (
                format!("running{lasted}{}", if is_expected { "" } else { ", not ready" }),
                if is_expected { theme.good } else { theme.warning },
            )
        }
        State::Terminated(end) => {
            (format!("ended: {}", ending(end, now)), if end.is_failure() { theme.error } else { theme.dim })
        }
    }
}

/// `exit 137 after 2m (killed for lack of memory), OOMKilled, 5m ago`
pub fn ending(end: &Termination, now: Time) -> String {
    let parts = [
        format!("{} ({})", end.summary(), end.meaning()),
        end.reason.clone(),
        end.finished.map(|finished| format!("{} ago", time::brief(now - finished))).unwrap_or_default(),
        end.message.clone(),
    ];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(", ")
}

fn render(view: View<'_>, container: &Container, is_selected: bool) -> [Line<'static>; ROWS_EACH] {
    let theme = view.theme;
    let field = |label: &str, text: String, style| {
        Line::from(vec![Span::styled(format!("     {label:<7}"), theme.dim), Span::styled(text, style)])
    };
    let (state, style) = state(view, container);
    let limit = container.memory_limit.as_ref().map(|limit| format!(", memory limit {limit}")).unwrap_or_default();
    let heading = vec![
        chrome::marker(view, is_selected),
        Span::raw(" "),
        Span::styled(
            container.name.to_string(),
            if is_selected { theme.selection.patch(theme.strong) } else { theme.strong },
        ),
        Span::styled(
            format!("  {}, {}{limit}", container.role.word(), counted(container.restarts as usize, "restart")),
            theme.dim,
        ),
    ];
    [
        Line::from(heading),
        field("state", state, style),
        container.last.as_ref().map_or_else(
            || field("last", "none".to_owned(), theme.dim),
            |last| field("last", ending(last, view.triage.now()), theme.text),
        ),
        field("image", container.image.to_string(), theme.text),
    ]
}

impl Pane for Containers {
    fn context(&self) -> Context {
        Context::List
    }

    fn hints(&self) -> Vec<Action> {
        vec![Action::Logs, Action::Previous, Action::Events, Action::Yaml, Action::Describe, Action::Back]
    }

    fn refresh(&mut self, view: View<'_>, _: &mut Outbox) {
        if std::mem::take(&mut self.is_new) {
            self.cursor.choose(
                view.triage.pod(&self.pod).and_then(|pod| pod.main_container()).map(|container| container.name.clone()),
            );
        }
        self.cursor.relocate(self.all(view.triage), |container, name| container.name == *name);
    }

    fn act(&mut self, action: Action, view: View<'_>, out: &mut Outbox) -> bool {
        if action == Action::Open {
            out.open = self.selected(view.triage).map(|container| Logs::boxed(Source::Container(container)));
            return true;
        }
        self.cursor.act(action, self.all(view.triage), |container| container.name.clone())
    }

    fn subject(&self, triage: &Triage) -> Option<Subject> {
        Some(Subject {
            container: self.selected(triage).map(|container| container.name),
            ..Subject::whole(self.pod.clone())
        })
    }

    fn click(&mut self, at: Position) -> Option<isize> {
        self.cursor.distance_to(at)
    }

    fn watching(&self, triage: &Triage) -> Vec<ContainerRef> {
        self.selected(triage).into_iter().collect()
    }

    fn draw(&mut self, buffer: &mut Buffer, area: Rect, view: View<'_>) {
        let containers = self.all(view.triage);
        let height = cells::length(containers.len().max(1) * ROWS_EACH + 1).min(area.height.saturating_sub(4));
        let [list, log] = Layout::vertical([Constraint::Length(height), Constraint::Fill(1)]).areas(area);
        let status = match view.triage.pod(&self.pod) {
            Some(pod) if !view.triage.is_deleted(&self.pod) => format!(
                "{} {} on {}",
                pod.columns.ready_text(),
                pod.columns.status,
                pod.node.as_deref().unwrap_or("no node")
            ),
            _ => "deleted".to_owned(),
        };
        let detail = format!("{} · {}/{}", containers.len(), self.pod.namespace, self.pod.name);
        let list =
            chrome::rule(buffer, list, view, &Title { name: "Containers".into(), detail, status, is_focused: true });
        let Some(selected) = self.selected(view.triage) else {
            return Message::plain(view, "This pod is no longer known.").draw(buffer, list, view);
        };
        let visible = self.cursor.visible(containers.len(), usize::from(list.height) / ROWS_EACH);
        self.cursor.place(buffer, list, visible.clone().map(|index| (index, ROWS_EACH)), view.theme.band);
        cells::paint(
            buffer,
            list,
            visible.flat_map(|index| render(view, &containers[index], index == self.cursor.index)),
        );
        logs::preview(buffer, log, view, &Source::Container(selected));
    }
}
