//! Each upgrade as a tree of steps, and below it what the selected one is waiting for.

use std::collections::HashSet;

use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Margin, Position, Rect},
    text::Line,
};

use super::{
    detail, parts,
    row::{self, RowKind, UpgradeKey, UpgradeRow},
};
use crate::{
    diagnosis::{Finding, Progress, Step, Subject, Upgrade, UpgradeState},
    kinds::{acm, olm, openshift},
    model::Kind,
    session::Session,
    ui::{
        input::{Action, Handled, KeyContext},
        pages::{FindingPage, ObjectPage, Page},
        pane::{Pane, PaneOutput, PromptKind, View},
        widgets::{EmptyState, Title, cells, table::Table, title},
    },
};

/// More finished or waiting steps than this under one step are folded into a row.
const IDLE_SHOWN: usize = 5;

#[derive(Default)]
pub struct StepsPane {
    /// A row is selected by its upgrade and its label.
    table: Table<UpgradeRow, (UpgradeKey, String)>,
    /// The upgrades that show every step.
    expanded: HashSet<UpgradeKey>,
}

impl StepsPane {
    fn upgrade_rows(&self, view: View<'_>, upgrade: &Upgrade) -> Vec<UpgradeRow> {
        let filter = self.table.filter();
        let head = UpgradeRow::of_upgrade(upgrade, view);
        let is_expanded = self.expanded.contains(&head.upgrade) || !filter.is_empty();
        let is_active = upgrade.state != UpgradeState::None || head.progress != Progress::Done;
        let mut rows = if is_expanded || is_active {
            self.step_rows(view, upgrade, &upgrade.steps, 1, is_expanded)
        } else {
            Vec::new()
        };
        let agents = self.step_rows(view, upgrade, &upgrade.agents, 2, is_expanded);
        if !agents.is_empty() {
            rows.push(UpgradeRow::agents(upgrade));
            rows.extend(agents);
        }
        if !rows.is_empty() || view.is_new(upgrade.ended) && filter.matches(&[&head.label]) {
            rows.insert(0, head);
        }
        rows
    }

    fn step_rows(
        &self,
        view: View<'_>,
        upgrade: &Upgrade,
        steps: &[Step],
        depth: usize,
        is_expanded: bool,
    ) -> Vec<UpgradeRow> {
        let is_idle = |step: &&Step| step.progress <= Progress::Queued && step.children.is_empty();
        let folds_idle = !is_expanded && depth > 1 && steps.iter().filter(is_idle).count() > IDLE_SHOWN;
        let mut rows = Vec::new();
        for step in steps.iter().filter(|step| !folds_idle || !is_idle(step)) {
            let is_new = step.progress > Progress::Queued || view.is_new(step.until.or(step.since));
            if is_new && self.table.filter().matches(&[&row::step_name(step), &step.status, &step.note]) {
                rows.push(UpgradeRow::of_step(step, upgrade, depth, view));
            }
            rows.extend(self.step_rows(view, upgrade, &step.children, depth + 1, is_expanded));
        }
        if folds_idle {
            for progress in [Progress::Queued, Progress::Done] {
                let count = steps.iter().filter(is_idle).filter(|step| step.progress == progress).count();
                if count > 0 {
                    rows.push(UpgradeRow::folded(count, progress, upgrade, depth));
                }
            }
        }
        rows
    }

    /// Opens the row's finding or its object. A row with neither expands or collapses its upgrade.
    fn open_selected(&mut self, session: &Session, out: &mut PaneOutput) {
        let Some(row) = self.table.selected() else { return };
        let opens_finding = matches!(row.kind, RowKind::Step | RowKind::Upgrade(UpgradeState::Blocked));
        if opens_finding && let Some(finding) = row.finding(session) {
            out.open = Some(Page::boxed(FindingPage::new(finding)));
        } else if let Some(object) = &row.object {
            out.open = Some(Page::boxed(ObjectPage::describe(object.clone(), session)));
        } else {
            if !self.expanded.remove(&row.upgrade) {
                self.expanded.insert(row.upgrade.clone());
            }
            self.table.invalidate();
        }
    }

    fn empty_state(&self, view: View<'_>) -> EmptyState {
        const KINDS: [Kind; 6] =
            [olm::SUBSCRIPTION, olm::CSV, olm::CLUSTER_EXTENSION, acm::HUB, acm::ENGINE, openshift::CLUSTER_VERSION];
        match self.table.filter().text() {
            "" if !view.session.diagnosis().upgrades.is_empty() => EmptyState::nothing_new(view, "upgrades"),
            "" => EmptyState::none_of(view, &KINDS, "Nothing of OLM, ACM or OpenShift", "upgrade to follow"),
            text => EmptyState::no_match(view, "steps", text),
        }
    }
}

/// How far it has come, and where there is room when it began.
fn timing(upgrade: &Upgrade, width: u16) -> String {
    let completion = upgrade.completion_so_far();
    let began = upgrade.began.filter(|_| width >= 110 || completion.is_none());
    let parts = [completion.map(|own| own.to_string()), began.map(|began| began.format("began %H:%M:%SZ").to_string())];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn draw_detail(buffer: &mut Buffer, area: Rect, view: View<'_>, row: &UpgradeRow) {
    let theme = view.theme;
    let finding = row.finding(view.session);
    let name = if row.progress > Progress::Queued { "Waiting for" } else { "Step" };
    let object = row.object.as_ref().map(ToString::to_string).unwrap_or_default();
    let area = title::draw(buffer, area, view, &Title { name: name.into(), detail: object, ..Title::default() })
        .inner(Margin::new(1, 0));
    let width = usize::from(area.width);
    let mut lines = Vec::new();
    if !row.waiting_for.is_empty() {
        lines.extend(cells::wrap(&Line::styled(row.waiting_for.join(" → "), theme.accent), width, 2, 2));
    }
    if !row.note.is_empty() && finding.is_none_or(|finding| finding.title != row.note) {
        lines.extend(cells::wrap(
            &Line::raw(&row.note),
            width,
            2,
            if finding.is_some() { 1 } else { area.height.into() },
        ));
    }
    lines.extend(finding.into_iter().flat_map(|finding| detail::of_finding(view, finding, width)));
    cells::paint(buffer, area, lines);
}

impl Pane for StepsPane {
    fn context(&self) -> KeyContext {
        KeyContext::List
    }

    fn hints(&self) -> Vec<Action> {
        use Action::{Command, Describe, Events, Logs, OnlyNew, Open, Search, SwitchPane, Yaml};
        vec![Open, SwitchPane, Describe, Yaml, Events, Logs, Search, OnlyNew, Command]
    }

    fn refresh(&mut self, view: View<'_>, _: &mut PaneOutput) {
        // Upgrades are assessed together with the findings, which includes every tick of the clock.
        let revision = view.revision(view.session.diagnosis_revision());
        if self.table.is_stale(revision) {
            let rows =
                view.session.diagnosis().upgrades.iter().flat_map(|upgrade| self.upgrade_rows(view, upgrade)).collect();
            self.table.set_rows(revision, rows, |row, (upgrade, label)| row.upgrade == *upgrade && row.label == *label);
        }
    }

    fn handle(&mut self, action: Action, view: View<'_>, out: &mut PaneOutput) -> Handled {
        if action == Action::Open {
            self.open_selected(view.session, out);
            return Handled::Yes;
        }
        self.table.handle(action, out, |row| (row.upgrade.clone(), row.label.clone()))
    }

    fn accept_text(&mut self, _: PromptKind, text: &str, _: View<'_>, _: &mut PaneOutput) -> Result<(), String> {
        self.table.set_filter(text)
    }

    fn subject(&self, session: &Session) -> Option<Subject> {
        let row = self.table.selected()?;
        let of_finding = row.finding(session).and_then(|finding| finding.subjects.first());
        of_finding
            .filter(|subject| row.object.as_ref().is_none_or(|object| *object == subject.object))
            .cloned()
            .or_else(|| row.object.clone().map(Subject::whole))
    }

    fn finding<'a>(&'a self, session: &'a Session) -> Option<&'a Finding> {
        self.table.selected()?.finding(session)
    }

    fn click(&mut self, at: Position) -> Option<isize> {
        self.table.click(at)
    }

    fn draw(&mut self, buffer: &mut Buffer, area: Rect, view: View<'_>) {
        let headline = Upgrade::headline(&view.session.diagnosis().upgrades);
        let detail = match headline {
            _ if !self.table.filter().is_empty() => format!("/{}", self.table.filter().text()),
            Some(upgrade) if upgrade.state != UpgradeState::None => {
                format!("{}, {}", upgrade.versions(), upgrade.state.word())
            }
            Some(_) => "none under way".to_owned(),
            None => String::new(),
        };
        let status = headline.map(|upgrade| timing(upgrade, area.width)).unwrap_or_default();
        let area = title::draw(buffer, area, view, &Title { name: "Upgrade".into(), detail, status, is_focused: true });
        let Some(selected) = self.table.selected() else { return self.empty_state(view).draw(buffer, area, view) };
        let area = parts::draw(buffer, area, view, headline.map_or(&[], |upgrade| &upgrade.parts));
        let height = cells::length(self.table.rows().len() + 2).min(area.height.saturating_sub(8)).max(area.height / 2);
        let [list, below] = Layout::vertical([Constraint::Length(height), Constraint::Fill(1)]).areas(area);
        draw_detail(buffer, below, view, selected);
        let columns = row::columns(self.table.rows(), area.width.into());
        self.table.draw(buffer, list, view, &columns, |row, state| row.render(view, &columns, state.is_selected));
    }
}
