//! The Triage tab, where the dashboard opens. The lower panes follow the selection.
//!
//! ```text
//! ─ Findings ──────────────      ─ Findings ──
//! ─ Pods ──────── │ Why ───      ─ Why ───────
//! ─ Log ───────────────────      ─ Pods ──────
//!          wide                      narrow
//! ```

mod findings;
mod symptoms;
mod why;

use ratatui::{
    buffer::Buffer,
    layout::{
        Constraint::{Fill, Length},
        Layout, Position, Rect,
    },
    text::Line,
};

use self::findings::Findings;
use super::{
    logs::{self, LogSource},
    pods::PodsPane,
    tab::Tab,
};
use crate::{
    diagnosis::{Finding, Subject},
    model::{ContainerRef, ObjectRef},
    session::Session,
    ui::{
        input::{Action, Handled, KeyContext, TabNames},
        pane::{Pane, PaneOutput, PromptKind, View},
        widgets::cells,
    },
};

pub static TAB: Tab = Tab {
    names: TabNames {
        title: "Triage",
        action: "tab-triage",
        action_help: "Go to the findings",
        commands: &["triage", "findings"],
        command_help: "Go to the findings",
    },
    create: || Box::<TriageTab>::default(),
    badge: None,
};

/// Longer lines of prose are harder to read.
const WHY_WIDTH: u16 = 62;
const WIDE_FROM: u16 = 110;
/// A narrow screen shows the log only if this much is left for it and the pods.
const ROOM_FOR_LOG: u16 = 14;

#[derive(Default)]
pub struct TriageTab {
    findings: Findings,
    pods: PodsPane,
    /// The user moved the focus to the pods.
    pods_are_chosen: bool,
}

impl TriageTab {
    /// The finding that the lower panes explain.
    fn explained<'t>(&self, session: &'t Session) -> Option<&'t Finding> {
        if !self.pods.is_focused() {
            return self.findings.selected(session);
        }
        let pod = self.pods.selected()?;
        session
            .diagnosis()
            .findings
            .iter()
            .find(|finding| finding.severity.is_loud() && finding.affected().any(|subject| subject.object == pod.id))
    }

    fn focus_pods(&mut self, on_pods: bool) {
        self.pods.set_focused(on_pods);
        self.findings.table.is_focused = !on_pods;
    }

    fn log_source(&self, session: &Session) -> Option<LogSource> {
        LogSource::evidence(&self.subject(session)?, session)
    }
}

impl Pane for TriageTab {
    fn context(&self) -> KeyContext {
        KeyContext::List
    }

    fn hints(&self) -> Vec<Action> {
        use Action::{
            Brief, Close, Command, Copy, Describe, Events, Faults, History, Logs, Mute, Note, Open, Previous, Record,
            Related, Report, Search, SearchAll, SwitchPane, Yaml,
        };
        let own = if self.pods.is_focused() { Faults } else { Mute };
        vec![
            Open, Logs, Previous, Related, Yaml, Brief, Command, History, SearchAll, Copy, Report, Note, Search,
            SwitchPane, Events, Describe, own, Record, Close,
        ]
    }

    fn refresh(&mut self, view: View<'_>, out: &mut PaneOutput) {
        self.findings.refresh(view);
        self.pods.refresh(view, out);
        let finding = self.findings.selected(view.session);
        // With no finding to select, the pods get the focus, unless it is a filter that hides the findings.
        self.focus_pods(self.pods_are_chosen || finding.is_none() && self.findings.table.filter().is_empty());
        if !self.pods.is_focused() {
            let pod = finding.and_then(|finding| finding.affected().find(|subject| subject.object.is_pod()));
            self.pods.select(pod.map(|subject| subject.object.clone()));
        }
    }

    fn handle(&mut self, action: Action, view: View<'_>, out: &mut PaneOutput) -> Handled {
        match action {
            Action::SwitchPane => {
                self.pods_are_chosen = !self.pods.is_focused() && self.pods.selected().is_some();
                Handled::Yes
            }
            Action::Info => self.findings.handle(action, view.session, out),
            Action::Faults | Action::Sort | Action::Reverse => self.pods.handle(action, view, out),
            _ if self.pods.is_focused() => self.pods.handle(action, view, out),
            _ => self.findings.handle(action, view.session, out),
        }
    }

    fn accept_text(
        &mut self,
        kind: PromptKind,
        text: &str,
        view: View<'_>,
        out: &mut PaneOutput,
    ) -> Result<(), String> {
        if self.pods.is_focused() {
            return self.pods.accept_text(kind, text, view, out);
        }
        self.findings.table.set_filter(text)
    }

    fn subject(&self, session: &Session) -> Option<Subject> {
        let subjects = self.explained(session).map_or(&[][..], |finding| &finding.subjects);
        if !self.pods.is_focused() {
            return subjects.first().cloned();
        }
        let whole = self.pods.subject(session)?;
        Some(subjects.iter().find(|subject| subject.object == whole.object).cloned().unwrap_or(whole))
    }

    fn object(&self, session: &Session) -> Option<ObjectRef> {
        if self.pods.is_focused() {
            self.pods.object(session)
        } else {
            Some(self.findings.selected(session)?.root.clone())
        }
    }

    fn finding<'a>(&'a self, session: &'a Session) -> Option<&'a Finding> {
        self.explained(session)
    }

    fn click(&mut self, at: Position) -> Option<isize> {
        let on_pods = self.pods.click(at);
        let distance = on_pods.or(self.findings.table.click(at))?;
        let moves_focus = on_pods.is_some() != self.pods.is_focused();
        self.pods_are_chosen = on_pods.is_some();
        self.focus_pods(self.pods_are_chosen);
        // A click on the selected row of the other pane moves the focus, and does not open the row.
        if moves_focus && distance == 0 { None } else { Some(distance) }
    }

    fn watching(&self, session: &Session) -> Vec<ContainerRef> {
        self.log_source(session).map(|source| source.containers(session)).unwrap_or_default()
    }

    fn draw(&mut self, buffer: &mut Buffer, area: Rect, view: View<'_>) {
        let session = view.session;
        let wanted =
            self.findings.height(view, area.width).min((area.height / 2).max(area.height.saturating_sub(8).min(15)));
        let [findings, rest] = Layout::vertical([Length(wanted), Fill(1)]).areas(area);
        let is_offline = session.store().coverage().is_offline();
        let [pods, why, log] = if area.width >= WIDE_FROM && !is_offline {
            let [middle, log] =
                Layout::vertical([Length(self.pods.height().max(13).min(rest.height * 3 / 5)), Fill(1)]).areas(rest);
            let [pods, border, why] =
                Layout::horizontal([Fill(1), Length(1), Length((area.width / 8 * 3).min(WHY_WIDTH))]).areas(middle);
            let glyphs = std::iter::once("┬").chain(std::iter::repeat("│"));
            cells::paint(buffer, border, glyphs.map(|glyph| Line::styled(glyph, view.theme.border)));
            [pods, why, log]
        } else {
            let [why, rest] = Layout::vertical([Length(6.min(rest.height * 2 / 3)), Fill(1)]).areas(rest);
            let shares = if is_offline {
                [Length(0), Fill(1)]
            } else if rest.height >= ROOM_FOR_LOG {
                [Fill(1), Fill(1)]
            } else {
                [Fill(1), Length(0)]
            };
            let [pods, log] = Layout::vertical(shares).areas(rest);
            [pods, why, log]
        };

        self.findings.draw(buffer, findings, view);
        self.pods.draw(buffer, pods, view);
        let subject = self.subject(session);
        why::draw(
            buffer,
            why,
            view,
            self.finding(session),
            subject.and_then(|subject| session.store().pod(&subject.object)).map(|pod| &**pod),
        );
        logs::preview(buffer, log, view, &self.log_source(session).unwrap_or(LogSource::Scope));
    }
}
