//! One row of the upgrade tree: an upgrade, one of its steps, or a count of folded steps.

use chrono::TimeDelta;
use ratatui::text::Span;
use unicode_width::UnicodeWidthStr;

use crate::{
    diagnosis::{Finding, Progress, Step, Upgrade, UpgradeState},
    kinds,
    model::{Kind, Name, ObjectRef},
    session::Session,
    time,
    ui::{
        pane::View,
        widgets::table::{Cell, Column, Columns, Row},
    },
};

/// Below this width the names get the room of the status, which the pane below gives too.
const STATUS_FROM: usize = 100;
const INDENT: usize = 2;
/// The glyph before a label, and its space.
const GLYPH_WIDTH: usize = 2;

/// An upgrade's cluster and name.
pub type UpgradeKey = (Name, String);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RowKind {
    Upgrade(UpgradeState),
    Step,
    Folded,
}

pub struct UpgradeRow {
    pub upgrade: UpgradeKey,
    pub kind: RowKind,
    pub label: String,
    pub progress: Progress,
    pub note: String,
    pub object: Option<ObjectRef>,
    /// The chain of unfinished steps below it.
    pub waiting_for: Vec<String>,
    depth: usize,
    versions: String,
    status: String,
    /// The ids of the findings that hold it up.
    causes: Vec<String>,
    time_spent: Option<TimeDelta>,
}

impl UpgradeRow {
    pub fn of_upgrade(upgrade: &Upgrade, view: View<'_>) -> Self {
        let now = view.session.store().now_on(&upgrade.cluster);
        let worst = upgrade.steps.iter().map(|step| step.progress).max().unwrap_or(Progress::Done);
        let progress = if upgrade.state == UpgradeState::Progressing { Progress::Running } else { worst };
        let cluster = if view.session.store().coverage().has_several() {
            format!("{}: ", upgrade.cluster)
        } else {
            String::new()
        };
        Self {
            versions: upgrade.versions(),
            causes: upgrade.steps.iter().flat_map(|step| step.causes.clone()).collect(),
            waiting_for: unfinished_chain(&upgrade.steps),
            time_spent: upgrade.began.map(|began| upgrade.ended.unwrap_or(now) - began),
            ..Self::new(upgrade, RowKind::Upgrade(upgrade.state), format!("{cluster}{}", upgrade.name), progress, 0)
        }
    }

    pub fn of_step(step: &Step, upgrade: &Upgrade, depth: usize, view: View<'_>) -> Self {
        Self {
            versions: step.versions(),
            status: step.status.clone(),
            note: step.note.clone(),
            object: Some(step.object.clone()),
            causes: step.causes.clone(),
            waiting_for: unfinished_chain(&step.children),
            time_spent: step.time_spent(view.session.store().now_on(&upgrade.cluster)),
            ..Self::new(upgrade, RowKind::Step, step_name(step), step.progress, depth)
        }
    }

    pub fn folded(count: usize, progress: Progress, upgrade: &Upgrade, depth: usize) -> Self {
        Self::new(upgrade, RowKind::Folded, format!("{count} more"), progress, depth)
    }

    /// The heading of the managed clusters whose agents are not ready.
    pub fn agents(upgrade: &Upgrade) -> Self {
        let progress = upgrade.agents.iter().map(|cluster| cluster.progress).max().unwrap_or(Progress::Done);
        let note = "The hub updates them once it is done itself, and does not wait for them.".to_owned();
        Self { note, ..Self::new(upgrade, RowKind::Folded, "Agents across the fleet".to_owned(), progress, 1) }
    }

    fn new(upgrade: &Upgrade, kind: RowKind, label: String, progress: Progress, depth: usize) -> Self {
        Self {
            upgrade: (upgrade.cluster.clone(), upgrade.name.clone()),
            kind,
            label,
            progress,
            note: String::new(),
            object: None,
            waiting_for: Vec::new(),
            depth,
            versions: String::new(),
            status: String::new(),
            causes: Vec::new(),
            time_spent: None,
        }
    }

    pub fn finding<'t>(&self, session: &'t Session) -> Option<&'t Finding> {
        self.causes.iter().find_map(|id| session.diagnosis().finding(id))
    }

    fn is_node(&self) -> bool {
        self.object.as_ref().is_some_and(|object| object.kind == Kind::NODE)
    }

    fn state_word(&self) -> &str {
        match self.kind {
            // A narrow screen has no column for the status, which for a node is its phase.
            RowKind::Step if self.is_node() => &self.status,
            RowKind::Upgrade(UpgradeState::None) if self.progress > Progress::Running => "failing",
            RowKind::Upgrade(UpgradeState::None) => "at rest",
            RowKind::Upgrade(state) => state.word(),
            RowKind::Step | RowKind::Folded => self.progress.word(),
        }
    }

    pub fn render(&self, view: View<'_>, columns: &Columns, is_selected: bool) -> Row {
        let theme = view.theme;
        let (glyph, style) = match self.progress {
            Progress::Done => ("✓", theme.good),
            Progress::Queued => ("·", theme.dim),
            Progress::Running => ("→", theme.accent),
            Progress::Stuck => ("▲", theme.warning),
            Progress::Failed => ("✖", theme.critical),
        };
        let is_idle = self.progress <= Progress::Queued;
        let plain = match self.kind {
            RowKind::Upgrade(_) => theme.strong,
            _ if is_idle => theme.dim,
            _ => theme.text,
        };
        let indent = (INDENT * self.depth).min((columns.width_of(0) - GLYPH_WIDTH) / 2);
        let label = Cell::new(self.label.clone(), if is_selected { plain.patch(theme.selection) } else { plain });

        let status = match (self.status.as_str(), self.note.as_str()) {
            (_, note) if self.is_node() => note.to_owned(),
            (status, note) if note.is_empty() || is_idle => status.to_owned(),
            ("", note) => note.to_owned(),
            (status, note) => format!("{status}: {note}"),
        };
        Row::new(vec![
            label.with_prefix(Span::styled(format!("{:indent$}{glyph} ", ""), style)),
            Cell::new(self.versions.clone(), plain),
            Cell::new(self.state_word().to_owned(), if is_idle { theme.dim } else { style }),
            Cell::new(self.time_spent.map(time::brief).unwrap_or_default(), theme.dim),
            Cell::new(status, theme.dim),
        ])
    }
}

pub fn columns(rows: &[UpgradeRow], width: usize) -> Columns {
    let has_status = width >= STATUS_FROM;
    let widest = |width: fn(&UpgradeRow) -> usize| rows.iter().map(width).max().unwrap_or(0);
    let versions = widest(|row| row.versions.width()).clamp(7, 24).min(width / 5);
    let label_room = if has_status { width * 9 / 20 } else { width.saturating_sub(versions + 24) };
    let label = widest(|row| INDENT * row.depth + row.label.width()).min(label_room).max(8);
    Columns(vec![
        Column::name("  STEP", GLYPH_WIDTH + label),
        Column::text("VERSION", versions),
        Column::text("STATE", 11).gap(0),
        Column::number("TIME", 5),
        Column::rest("STATUS").shown_if(has_status),
    ])
}

pub fn step_name(step: &Step) -> String {
    format!("{} {}", kinds::short_name(&step.object.kind), step.object.name)
}

/// The first step that is stuck, or else running, then the same among its children, and so on.
fn unfinished_chain(steps: &[Step]) -> Vec<String> {
    let first = |least| steps.iter().find(|step| step.progress >= least);
    let Some(step) = first(Progress::Stuck).or(first(Progress::Running)) else { return Vec::new() };
    [vec![step_name(step)], unfinished_chain(&step.children)].concat()
}
