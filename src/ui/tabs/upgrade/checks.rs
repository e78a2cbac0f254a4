//! The checks before an upgrade: each hazard, and then what passed and what could not be checked.

use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Margin, Position, Rect},
    text::{Line, Span},
};

use super::detail;
use crate::{
    diagnosis::{self, CheckResult, Finding, Outcome, Severity, Subject},
    report,
    session::Session,
    ui::{
        effect::Task,
        input::{Action, Handled, KeyContext},
        pages::{FindingPage, Page},
        pane::{Pane, PaneOutput, PromptKind, View},
        widgets::{
            EmptyState, Title, cells,
            table::{Cell, Column, Columns, Row, Table},
            title,
        },
    },
};

const DETAIL_HEIGHT: u16 = 7;

#[derive(Default)]
pub struct ChecksPane {
    table: Table<CheckRow, String>,
}

struct CheckRow {
    /// The id of its hazard, or else of its check.
    key: String,
    check: &'static str,
    summary: &'static str,
    outcome: Outcome,
    /// Set for a hazard.
    severity: Option<Severity>,
    text: String,
}

impl CheckRow {
    fn all(session: &Session) -> Vec<Self> {
        let Some(preflight) = &session.diagnosis().preflight else { return Vec::new() };
        let of_result = |result: &CheckResult| Self {
            key: format!("{} {}", result.id.0, result.outcome.word()),
            check: result.name,
            summary: diagnosis::rule_summary(result.id),
            outcome: result.outcome,
            severity: None,
            text: report::check_detail(result, session.diagnosis().clusters.len()),
        };
        let of_hazard = |hazard: &Finding| {
            let check = of_result(preflight.results.iter().find(|result| result.id == hazard.rule)?);
            Some(Self { key: hazard.id.clone(), severity: Some(hazard.severity), text: hazard.marked_title(), ..check })
        };
        let others = preflight.results.iter().filter(|result| result.outcome != Outcome::Failed);
        preflight.hazards.iter().filter_map(of_hazard).chain(others.map(of_result)).collect()
    }

    fn render(&self, view: View<'_>, is_selected: bool) -> Row {
        let theme = view.theme;
        let (glyph, style, label) = match (self.severity, self.outcome) {
            (Some(severity), _) => (theme.badge(severity), theme.text, ""),
            (None, Outcome::Passed) => (Span::styled("✓", theme.good), theme.dim, ""),
            (None, Outcome::Skipped) => (Span::styled("·", theme.dim), theme.dim, "skipped: "),
            (None, _) => (Span::styled("?", theme.warning), theme.text, "not checked: "),
        };
        let name_style = if is_selected { theme.selection } else { style };
        Row::new(vec![
            glyph.into(),
            Cell::new(self.check, name_style),
            Cell::new(format!("{label}{}", self.text), style),
        ])
    }
}

impl Pane for ChecksPane {
    fn context(&self) -> KeyContext {
        KeyContext::List
    }

    fn hints(&self) -> Vec<Action> {
        use Action::{Command, Describe, Mute, Open, Report, Search, SwitchPane, Yaml};
        vec![Open, SwitchPane, Describe, Yaml, Report, Mute, Search, Command]
    }

    fn refresh(&mut self, view: View<'_>, _: &mut PaneOutput) {
        let revision = view.revision(view.session.diagnosis_revision());
        if self.table.is_stale(revision) {
            let mut rows = CheckRow::all(view.session);
            rows.retain(|row| self.table.filter().matches(&[row.check, &row.text]));
            self.table.set_rows(revision, rows, |row, key| row.key == *key);
        }
    }

    fn handle(&mut self, action: Action, view: View<'_>, out: &mut PaneOutput) -> Handled {
        match (action, self.finding(view.session)) {
            (Action::Open, Some(hazard)) => out.open = Some(Page::boxed(FindingPage::new(hazard))),
            (Action::Mute, Some(hazard)) => out.send(Task::ToggleMute(hazard.id.clone())),
            _ => return self.table.handle(action, out, |row| row.key.clone()),
        }
        Handled::Yes
    }

    fn accept_text(&mut self, _: PromptKind, text: &str, _: View<'_>, _: &mut PaneOutput) -> Result<(), String> {
        self.table.set_filter(text)
    }

    fn subject(&self, session: &Session) -> Option<Subject> {
        self.finding(session)?.subjects.first().cloned()
    }

    fn finding<'a>(&'a self, session: &'a Session) -> Option<&'a Finding> {
        session.diagnosis().finding(&self.table.selected()?.key)
    }

    fn click(&mut self, at: Position) -> Option<isize> {
        self.table.click(at)
    }

    fn draw(&mut self, buffer: &mut Buffer, area: Rect, view: View<'_>) {
        let filter = self.table.filter().text();
        let counts = view.session.diagnosis().preflight.as_ref().map(report::check_counts).unwrap_or_default();
        let detail = if filter.is_empty() { counts } else { format!("/{filter}") };
        let status = format!("steps ({})", view.key(Action::SwitchPane));
        let area = title::draw(
            buffer,
            area,
            view,
            &Title { name: "Before an upgrade".into(), detail, status, is_focused: true },
        );
        let Some(selected) = self.table.selected() else {
            let empty = EmptyState::unseen(view, None).unwrap_or_else(|| EmptyState::no_match(view, "checks", filter));
            return empty.draw(buffer, area, view);
        };
        let below = if selected.severity.is_some() { DETAIL_HEIGHT } else { 3 }.min(area.height / 2);
        let [list, below] = Layout::vertical([Constraint::Fill(1), Constraint::Length(below)]).areas(area);
        let heading = Title { name: "Check".into(), detail: selected.check.into(), ..Title::default() };
        let below = title::draw(buffer, below, view, &heading).inner(Margin::new(1, 0));
        let width = usize::from(below.width);
        let lines = match self.finding(view.session) {
            Some(hazard) => {
                [cells::wrap(&Line::raw(&hazard.explanation), width, 0, 3), detail::advice(view, hazard, width)]
                    .concat()
            }
            None => cells::wrap(
                &Line::styled(format!("It looks for: {}.", selected.summary.replace('`', "")), view.theme.dim),
                width,
                0,
                2,
            ),
        };
        cells::paint(buffer, below, lines);
        let (glyph, name) = (Column::glyph(), Column::text("", 19));
        let room = usize::from(area.width).saturating_sub(2 + glyph.outer_width() + name.outer_width());
        let columns = Columns(vec![glyph, name, Column::wrapped("", room, 2).gap(0)]);
        self.table.draw(buffer, list, view, &columns, |row, state| row.render(view, state.is_selected));
    }
}
