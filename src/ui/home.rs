//! The home screen. The lower panes follow the selection.
//!
//! ```text
//! ─ Findings ──────────────      ─ Findings ──
//! ─ Pods ──────── │ Why ───      ─ Why ───────
//! ─ Log ───────────────────      ─ Pods ──────
//!          wide                      narrow
//! ```

use ratatui::{
    buffer::Buffer,
    layout::{
        Constraint::{Fill, Length},
        Layout, Position, Rect,
    },
    text::Line,
};

use super::{
    action::{Action, Context},
    cells,
    findings::Findings,
    logs::{self, Source},
    pane::{Filter, Outbox, Pane, Question, View},
    pods::Pods,
    why,
};
use crate::{
    model::ContainerRef,
    triage::{Finding, Severity, Subject, Triage},
};

/// Prose reads no better for being wider.
const WHY_WIDTH: u16 = 62;
const WIDE_FROM: u16 = 110;
/// A narrow screen shows the log only if this much is left for it and the pods.
const ROOM_FOR_LOG: u16 = 14;

#[derive(Default)]
pub struct Home {
    findings: Findings,
    pods: Pods,
    pods_are_chosen: bool,
}

impl Home {
    /// The finding that the lower panes explain.
    fn explained<'t>(&self, triage: &'t Triage) -> Option<&'t Finding> {
        if !self.pods.is_focused {
            return self.findings.selected(triage);
        }
        let pod = self.pods.selected()?;
        triage.findings().iter().find(|finding| {
            finding.severity > Severity::Info && finding.subjects.iter().any(|subject| subject.object == pod.id)
        })
    }

    fn log_source(&self, triage: &Triage) -> Option<Source> {
        Source::evidence(&self.subject(triage)?, triage)
    }
}

impl Pane for Home {
    fn context(&self) -> Context {
        Context::List
    }

    fn hints(&self) -> Vec<Action> {
        use Action::{
            Close, Command, Copy, Describe, Events, Faults, Logs, Mute, Note, Open, Previous, Record, Report, Search,
            SwitchPane, Yaml,
        };
        let own = if self.pods.is_focused { Faults } else { Mute };
        vec![
            Open, Logs, Previous, Yaml, Copy, Report, Note, Search, SwitchPane, Command, Events, Describe, own, Record,
            Close,
        ]
    }

    fn refresh(&mut self, view: View<'_>, out: &mut Outbox) {
        self.findings.refresh(view);
        self.pods.refresh(view, out);
        let finding = self.findings.selected(view.triage);
        // With no finding to move among, the keys go to the pods. A filter keeps them until it is cleared.
        self.pods.is_focused = self.pods_are_chosen || finding.is_none() && self.findings.filter.text.is_empty();
        if !self.pods.is_focused {
            let pod = finding.and_then(|finding| finding.subjects.iter().find(|subject| subject.object.is_pod()));
            self.pods.select(pod.map(|subject| subject.object.clone()));
        }
    }

    fn act(&mut self, action: Action, view: View<'_>, out: &mut Outbox) -> bool {
        match action {
            Action::SwitchPane => {
                self.pods_are_chosen = !self.pods.is_focused && self.pods.selected().is_some();
                true
            }
            Action::Info => self.findings.act(action, view.triage, out),
            Action::Faults | Action::Sort | Action::Reverse => self.pods.act(action, view, out),
            _ if self.pods.is_focused => self.pods.act(action, view, out),
            _ => self.findings.act(action, view.triage, out),
        }
    }

    fn answer(&mut self, question: Question, text: &str, view: View<'_>, out: &mut Outbox) -> Result<(), String> {
        if self.pods.is_focused {
            return self.pods.answer(question, text, view, out);
        }
        self.findings.filter = Filter::parse(text)?;
        Ok(())
    }

    fn subject(&self, triage: &Triage) -> Option<Subject> {
        let subjects = self.explained(triage).map_or(&[][..], |finding| &finding.subjects);
        if !self.pods.is_focused {
            return subjects.first().cloned();
        }
        let whole = self.pods.subject(triage)?;
        Some(subjects.iter().find(|subject| subject.object == whole.object).cloned().unwrap_or(whole))
    }

    fn finding<'a>(&'a self, triage: &'a Triage) -> Option<&'a Finding> {
        self.explained(triage)
    }

    fn click(&mut self, at: Position) -> Option<isize> {
        let (on_pods, was_on_pods) = (self.pods.click(at), self.pods.is_focused);
        let distance = on_pods.or(self.findings.cursor.distance_to(at))?;
        (self.pods_are_chosen, self.pods.is_focused) = (on_pods.is_some(), on_pods.is_some());
        // The first click on the other pane only goes there.
        (distance != 0 || was_on_pods == on_pods.is_some()).then_some(distance)
    }

    fn watching(&self, triage: &Triage) -> Vec<ContainerRef> {
        self.log_source(triage).map(|source| source.containers(triage)).unwrap_or_default()
    }

    fn draw(&mut self, buffer: &mut Buffer, area: Rect, view: View<'_>) {
        let triage = view.triage;
        let wanted =
            self.findings.height(view, area.width).min((area.height / 2).max(area.height.saturating_sub(8).min(15)));
        let [findings, rest] = Layout::vertical([Length(wanted), Fill(1)]).areas(area);
        let is_offline = triage.coverage().is_offline();
        let [pods, why, log] = if area.width >= WIDE_FROM && !is_offline {
            let [middle, log] =
                Layout::vertical([Length(self.pods.height().max(13).min(rest.height * 3 / 5)), Fill(1)]).areas(rest);
            let [pods, border, why] =
                Layout::horizontal([Fill(1), Length(1), Length((area.width / 8 * 3).min(WHY_WIDTH))]).areas(middle);
            cells::paint(
                buffer,
                border,
                border
                    .rows()
                    .enumerate()
                    .map(|(row, _)| Line::styled(if row == 0 { "┬" } else { "│" }, view.theme.border)),
            );
            [pods, why, log]
        } else {
            let [why, rest] = Layout::vertical([Length(6.min(rest.height / 2)), Fill(1)]).areas(rest);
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

        self.findings.draw(buffer, findings, view, !self.pods.is_focused);
        self.pods.draw(buffer, pods, view);
        let subject = self.subject(triage);
        why::draw(
            buffer,
            why,
            view,
            self.finding(triage),
            subject.and_then(|subject| triage.pod(&subject.object)).map(|pod| &**pod),
        );
        logs::preview(buffer, log, view, &self.log_source(triage).unwrap_or(Source::Scope));
    }
}
