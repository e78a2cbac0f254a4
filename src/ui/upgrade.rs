//! Each upgrade as a tree of steps, and below it what the selected one is waiting for.

use std::collections::HashSet;

use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Margin, Position, Rect},
    style::Style,
    text::{Line, Span},
};
use unicode_width::UnicodeWidthStr;

use super::{
    action::{Action, Context},
    cells,
    chrome::{self, Title},
    cursor::Cursor,
    empty::Message,
    pages::{FindingPage, ObjectPage, Page},
    pane::{Filter, Outbox, Pane, Question, View},
    why,
};
use crate::{
    model::{Kind, Name, ObjectRef},
    time,
    triage::{Finding, Progress, Step, Subject, Triage, Upgrade, UpgradeState},
};

/// More finished or waiting steps than this under one step are folded into a row.
const IDLE_SHOWN: usize = 5;

/// Below this width the names get the room of the status, which the pane below gives too.
const STATUS_FROM: u16 = 100;

type ChainKey = (Name, String);

#[derive(Default)]
pub struct UpgradeTab {
    filter: Filter,
    cursor: Cursor<(ChainKey, String)>,
    rows: Vec<Row>,
    /// The chains that show every step.
    opened: HashSet<ChainKey>,
}

struct Row {
    chain: ChainKey,
    /// With the lines of the tree before it.
    label: String,
    depth: usize,
    progress: Progress,
    versions: String,
    state: &'static str,
    spent: String,
    status: String,
    note: String,
    object: Option<ObjectRef>,
    causes: Vec<String>,
    /// The unfinished steps that lead down from it.
    awaits: Vec<String>,
}

impl Row {
    fn of_chain(chain: &Upgrade, view: View<'_>) -> Self {
        let worst = chain.steps.iter().map(|step| step.progress).max().unwrap_or(Progress::Done);
        let cluster = if view.triage.coverage().has_several() { format!("{}: ", chain.cluster) } else { String::new() };
        let now = view.triage.now_on(&chain.cluster);
        Self {
            chain: (chain.cluster.clone(), chain.name.clone()),
            label: format!("{cluster}{}", chain.name),
            depth: 0,
            progress: if chain.state == UpgradeState::Progressing { Progress::Running } else { worst },
            versions: chain.versions(),
            state: match chain.state {
                UpgradeState::None if worst > Progress::Running => "failing",
                UpgradeState::None => "at rest",
                state => state.word(),
            },
            spent: chain.began.map(|began| time::brief(chain.ended.unwrap_or(now) - began)).unwrap_or_default(),
            status: String::new(),
            note: String::new(),
            object: None,
            causes: chain.steps.iter().flat_map(|step| step.causes.clone()).collect(),
            awaits: trail(&chain.steps),
        }
    }

    fn of_step(step: &Step, chain: &Upgrade, depth: usize, view: View<'_>) -> Self {
        Self {
            chain: (chain.cluster.clone(), chain.name.clone()),
            label: name(step),
            depth,
            progress: step.progress,
            versions: step.versions(),
            state: step.progress.word(),
            spent: step.time_spent(view.triage.now_on(&chain.cluster)).map(time::brief).unwrap_or_default(),
            status: step.status.clone(),
            note: step.note.clone(),
            object: Some(step.object.clone()),
            causes: step.causes.clone(),
            awaits: trail(&step.children),
        }
    }

    fn finding<'t>(&self, triage: &'t Triage) -> Option<&'t Finding> {
        self.causes.iter().find_map(|id| triage.finding(id))
    }
}

fn name(step: &Step) -> String {
    format!("{} {}", chrome::short_kind(&step.object.kind), step.object.name)
}

fn trail(steps: &[Step]) -> Vec<String> {
    let first = |least| steps.iter().find(|step| step.progress >= least);
    first(Progress::Stuck)
        .or(first(Progress::Running))
        .map(|step| [vec![name(step)], trail(&step.children)].concat())
        .unwrap_or_default()
}

impl UpgradeTab {
    fn add_steps(&mut self, steps: &[Step], chain: &Upgrade, depth: usize, is_opened: bool, view: View<'_>) {
        let is_idle = |step: &&Step| step.progress <= Progress::Queued && step.children.is_empty();
        let folds = !is_opened && depth > 1 && steps.iter().filter(is_idle).count() > IDLE_SHOWN;
        for step in steps.iter().filter(|step| !folds || !is_idle(step)) {
            let is_new = step.progress > Progress::Queued || view.is_new(step.until.or(step.since));
            if is_new && self.filter.admits(&[&name(step), &step.status, &step.note]) {
                self.rows.push(Row::of_step(step, chain, depth, view));
            }
            self.add_steps(&step.children, chain, depth + 1, is_opened, view);
        }
        for progress in [Progress::Queued, Progress::Done].into_iter().filter(|_| folds) {
            let count = steps.iter().filter(is_idle).filter(|step| step.progress == progress).count();
            let row = Row {
                label: format!("{count} more"),
                depth,
                progress,
                state: progress.word(),
                ..Row::of_chain(chain, view)
            };
            self.rows.extend((count > 0).then(|| Row {
                versions: String::new(),
                spent: String::new(),
                causes: Vec::new(),
                awaits: Vec::new(),
                ..row
            }));
        }
    }

    /// With no row, the headings.
    fn render(&self, view: View<'_>, index: Option<usize>, widths: [usize; 2], has_status: bool) -> Line<'static> {
        let (theme, [label_width, versions_width]) = (view.theme, widths);
        let Some((row, is_selected)) = index.map(|index| (&self.rows[index], index == self.cursor.index)) else {
            return Line::styled(
                format!(
                    "   {:label_width$}  {:versions_width$}  {:11} TIME{}",
                    "STEP",
                    "VERSION",
                    "STATE",
                    if has_status { "  STATUS" } else { "" }
                ),
                theme.dim,
            );
        };
        let (glyph, style): (_, Style) = match row.progress {
            Progress::Done => ("✓", theme.good),
            Progress::Queued => ("·", theme.dim),
            Progress::Running => ("→", theme.accent),
            Progress::Stuck => ("▲", theme.warning),
            Progress::Failed => ("✖", theme.critical),
        };
        let is_idle = row.progress <= Progress::Queued;
        let plain = if row.depth == 0 {
            theme.strong
        } else if is_idle {
            theme.dim
        } else {
            theme.text
        };
        let indent = (2 * row.depth).min(label_width / 2);
        let note = if row.note.is_empty() || is_idle {
            String::new()
        } else {
            format!("{}{}", if row.status.is_empty() { "" } else { ": " }, row.note)
        };
        Line::from(vec![
            chrome::marker(view, is_selected),
            Span::styled(format!("{:indent$}{glyph} ", ""), style),
            Span::styled(
                cells::fit_name(&row.label, label_width - indent),
                if is_selected { plain.patch(theme.selection) } else { plain },
            ),
            Span::styled(format!("  {}  ", cells::fit(&row.versions, versions_width)), plain),
            Span::styled(format!("{:11}", row.state), if is_idle { theme.dim } else { style }),
            Span::styled(format!("{:>5}", row.spent), theme.dim),
            Span::styled(if has_status { format!("  {}{note}", row.status) } else { String::new() }, theme.dim),
        ])
    }

    fn message(&self, view: View<'_>) -> Message {
        const KINDS: [Kind; 6] = [
            Kind::Subscription,
            Kind::ClusterServiceVersion,
            Kind::ClusterExtension,
            Kind::MultiClusterHub,
            Kind::MultiClusterEngine,
            Kind::ClusterVersion,
        ];
        match self.filter.text.as_str() {
            "" if !view.triage.upgrades().is_empty() => Message::nothing_new(view, "upgrades"),
            "" => Message::none_of(view, &KINDS, "Nothing of OLM, ACM or OpenShift", "upgrade to follow"),
            text => Message::filtered(view, "steps", &format!("/{text}"), Action::Back),
        }
    }
}

fn draw_detail(buffer: &mut Buffer, area: Rect, view: View<'_>, row: &Row) {
    let (theme, finding) = (view.theme, row.finding(view.triage));
    let name = if row.progress > Progress::Queued { "Waiting for" } else { "Step" };
    let detail = row.object.as_ref().map(ToString::to_string).unwrap_or_default();
    let area = chrome::rule(buffer, area, view, &Title { name: name.into(), detail, ..Title::default() })
        .inner(Margin::new(1, 0));
    let width = usize::from(area.width);
    let mut lines = Vec::new();
    if !row.awaits.is_empty() {
        lines.extend(cells::wrap(&Line::styled(row.awaits.join(" → "), theme.accent), width, 2, 2));
    }
    if !row.note.is_empty() && finding.is_none_or(|finding| finding.title != row.note) {
        lines.extend(cells::wrap(
            &Line::raw(&row.note),
            width,
            2,
            if finding.is_some() { 1 } else { area.height.into() },
        ));
    }
    if let Some(finding) = finding {
        lines.extend(cells::wrap(
            &Line::from(vec![theme.badge(finding.severity), Span::styled(format!(" {}", finding.title), theme.strong)]),
            width,
            2,
            2,
        ));
        lines.extend(
            finding
                .remedy
                .iter()
                .flat_map(|remedy| why::labelled(view, "Remedy", remedy.clone(), theme.text, width, 4)),
        );
        lines.extend(
            finding
                .next
                .iter()
                .take(1)
                .flat_map(|next| why::labelled(view, "Next", next.clone(), theme.text, width, 2)),
        );
    }
    cells::paint(buffer, area, lines);
}

impl Pane for UpgradeTab {
    fn context(&self) -> Context {
        Context::List
    }

    fn hints(&self) -> Vec<Action> {
        use Action::{Command, Describe, Events, Logs, OnlyNew, Open, Search, Yaml};
        vec![Open, Describe, Yaml, Events, Logs, Search, OnlyNew, Command]
    }

    fn refresh(&mut self, view: View<'_>, _: &mut Outbox) {
        self.rows.clear();
        for chain in view.triage.upgrades() {
            let (head, start) = (Row::of_chain(chain, view), self.rows.len());
            let is_opened = self.opened.contains(&head.chain) || !self.filter.text.is_empty();
            let is_active = chain.state != UpgradeState::None || head.progress != Progress::Done;
            if is_opened || is_active {
                self.add_steps(&chain.steps, chain, 1, is_opened, view);
            }
            if self.rows.len() > start || view.is_new(chain.ended) && self.filter.admits(&[&head.label]) {
                self.rows.insert(start, head);
            }
        }
        self.cursor.relocate(&self.rows, |row, (chain, label)| row.chain == *chain && row.label == *label);
    }

    fn act(&mut self, action: Action, view: View<'_>, out: &mut Outbox) -> bool {
        match (action, self.rows.get(self.cursor.index)) {
            (Action::Open, Some(row)) => {
                match (row.finding(view.triage).filter(|_| row.depth > 0 || row.state == "blocked"), &row.object) {
                    (Some(finding), _) => out.open = Some(Page::boxed(FindingPage::new(finding))),
                    (None, Some(object)) => {
                        out.open = Some(Page::boxed(ObjectPage::describe(object.clone(), view.triage)));
                    }
                    (None, None) if self.opened.remove(&row.chain) => {}
                    (None, None) => _ = self.opened.insert(row.chain.clone()),
                }
            }
            _ => {
                return self.filter.act(action, out)
                    || self.cursor.act(action, &self.rows, |row| (row.chain.clone(), row.label.clone()));
            }
        }
        true
    }

    fn answer(&mut self, _: Question, text: &str, _: View<'_>, _: &mut Outbox) -> Result<(), String> {
        self.filter = Filter::parse(text)?;
        Ok(())
    }

    fn subject(&self, triage: &Triage) -> Option<Subject> {
        let row = self.rows.get(self.cursor.index)?;
        let of_finding = row.finding(triage).and_then(|finding| finding.subjects.first());
        of_finding
            .filter(|subject| row.object.as_ref().is_none_or(|object| *object == subject.object))
            .cloned()
            .or_else(|| row.object.clone().map(Subject::whole))
    }

    fn finding<'a>(&'a self, triage: &'a Triage) -> Option<&'a Finding> {
        self.rows.get(self.cursor.index)?.finding(triage)
    }

    fn click(&mut self, at: Position) -> Option<isize> {
        self.cursor.distance_to(at)
    }

    fn draw(&mut self, buffer: &mut Buffer, area: Rect, view: View<'_>) {
        let headline = Upgrade::headline(view.triage.upgrades());
        let detail = match headline {
            _ if !self.filter.text.is_empty() => format!("/{}", self.filter.text),
            Some(chain) if chain.state != UpgradeState::None => format!("{}, {}", chain.versions(), chain.state.word()),
            Some(_) => "none under way".to_owned(),
            None => String::new(),
        };
        let status = headline
            .and_then(|chain| chain.began)
            .map(|began| began.format("began %H:%M:%SZ").to_string())
            .unwrap_or_default();
        let area =
            chrome::rule(buffer, area, view, &Title { name: "Upgrade".into(), detail, status, is_focused: true });
        if self.rows.is_empty() {
            return self.message(view).draw(buffer, area, view);
        }
        let height = cells::length(self.rows.len() + 2).min(area.height.saturating_sub(8)).max(area.height / 2);
        let [list, below] = Layout::vertical([Constraint::Length(height), Constraint::Fill(1)]).areas(area);
        let has_status = area.width >= STATUS_FROM;
        let widest = |width: fn(&Row) -> usize| self.rows.iter().map(width).max().unwrap_or(0);
        let versions = widest(|row| row.versions.width()).clamp(7, 24).min(usize::from(area.width) / 5);
        let room = if has_status {
            usize::from(area.width) * 9 / 20
        } else {
            usize::from(area.width).saturating_sub(versions + 24)
        };
        let widths = [widest(|row| row.label.width() + 2 * row.depth).min(room).max(8), versions];
        let visible = self.cursor.visible(self.rows.len(), usize::from(list.height).saturating_sub(1));
        self.cursor.place_table(buffer, list, visible.clone(), view.theme.band);
        cells::paint(
            buffer,
            list,
            std::iter::once(None).chain(visible.map(Some)).map(|index| self.render(view, index, widths, has_status)),
        );
        draw_detail(buffer, below, view, &self.rows[self.cursor.index]);
    }
}
