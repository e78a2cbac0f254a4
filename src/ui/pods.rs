//! The table of pods, worst first.

use std::{cmp::Reverse, sync::Arc};

use chrono::TimeDelta;
use ratatui::{
    buffer::Buffer,
    layout::{Position, Rect},
    style::Style,
    text::{Line, Span},
};

use super::{
    action::{Action, Context},
    cells,
    chrome::{self, Title},
    containers::Containers,
    cursor::Cursor,
    empty::Message,
    pane::{Filter, Outbox, Pane, Question, View},
};
use crate::{
    model::{ObjectRef, Pod, Time},
    time,
    triage::{Severity, Subject, Triage},
};

/// After the name of the replica that holds a leader lease.
const LEADER: &str = "*";
const NARROW_RESTARTS: &str = "RSTS";
const SPARK_CELLS: usize = 6;
const SPARK_STEP: TimeDelta = TimeDelta::minutes(5);

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Order {
    #[default]
    Worst,
    Name,
    Namespace,
    Status,
    Restarts,
    Age,
    Node,
}

const ORDERS: [(Order, &str); 7] = [
    (Order::Worst, "worst first"),
    (Order::Name, "by name"),
    (Order::Namespace, "by namespace"),
    (Order::Status, "by status"),
    (Order::Restarts, "by restarts"),
    (Order::Age, "by age"),
    (Order::Node, "by node"),
];

#[derive(Default)]
pub struct Pods {
    pub is_focused: bool,
    filter: Filter,
    faults_only: bool,
    /// A position in `ORDERS`.
    order: usize,
    is_reversed: bool,
    cursor: Cursor<ObjectRef>,
    rows: Vec<Row>,
    total: usize,
    /// The widest text in each column, over all rows, so that scrolling does not move them.
    widest: Widths,
    /// The revision that `rows` is from.
    built_from: Option<(u64, Option<Time>)>,
}

struct Row {
    pod: Arc<Pod>,
    severity: Option<Severity>,
    is_deleted: bool,
}

/// Zero hides a column.
#[derive(Clone, Copy, Default)]
struct Widths {
    namespace: usize,
    name: usize,
    status: usize,
    restarts: usize,
    spark: usize,
    age: usize,
    node: usize,
}

impl Pods {
    pub fn focused() -> Self {
        Self { is_focused: true, ..Self::default() }
    }

    pub fn selected(&self) -> Option<&Arc<Pod>> {
        self.rows.get(self.cursor.index).map(|row| &row.pod)
    }

    pub fn select(&mut self, pod: Option<ObjectRef>) {
        self.cursor.choose(pod);
        self.cursor.relocate(&self.rows, |row, id| row.pod.id == *id);
    }

    pub fn height(&self) -> u16 {
        cells::length(self.rows.len() + 2)
    }

    fn rebuild(&mut self, view: View<'_>) {
        let triage = view.triage;
        let present = triage.pods().map(|pod| (pod, false));
        let all = present.chain(triage.deleted_pods().map(|pod| (pod, true))).map(|(pod, is_deleted)| Row {
            pod: pod.clone(),
            severity: triage.severity(&pod.id),
            is_deleted,
        });
        let is_shown = |Row { pod, severity, .. }: &Row| {
            (!self.faults_only || severity.is_some() || !pod.is_well())
                && view.is_new(pod.created.max(pod.columns.last_restart))
                && self.filter.admits(&[
                    &pod.id.cluster,
                    &pod.id.name,
                    &pod.id.namespace,
                    &pod.columns.status,
                    pod.node.as_deref().unwrap_or_default(),
                ])
        };
        let mut rows: Vec<_> = all.filter(is_shown).collect();
        let order = ORDERS[self.order].0;
        rows.sort_unstable_by(|a, b| {
            let badness = |row: &Row| {
                (
                    !row.is_deleted && row.severity.is_some(),
                    row.severity,
                    // A crash loop is ready for a moment now and then, and must not change places for that.
                    row.severity == Some(Severity::Critical) || !row.pod.is_well(),
                    row.pod.columns.restarts > 0,
                    !row.pod.has_succeeded(),
                )
            };
            let (x, y) = (&a.pod, &b.pod);
            let first = match order {
                Order::Worst => badness(b).cmp(&badness(a)),
                Order::Name => x.id.name.cmp(&y.id.name),
                Order::Namespace => x.id.namespace.cmp(&y.id.namespace),
                Order::Status => (x.is_well(), &x.columns.status).cmp(&(y.is_well(), &y.columns.status)),
                Order::Restarts => Reverse(x.columns.restarts).cmp(&Reverse(y.columns.restarts)),
                Order::Age => Reverse(x.created).cmp(&Reverse(y.created)),
                Order::Node => x.node.cmp(&y.node),
            };
            first.then_with(|| x.id.cmp(&y.id))
        });
        if self.is_reversed {
            rows.reverse();
        }
        let widest =
            |length: fn(&Pod) -> usize, least: usize| rows.iter().map(|row| length(&row.pod)).fold(least, usize::max);
        self.widest = Widths {
            namespace: widest(|pod| pod.id.namespace.len(), "NAMESPACE".len()),
            name: widest(|pod| pod.id.name.len(), "NAME".len()),
            // A crash loop changes its status every few seconds, and the columns should hold still.
            status: widest(|pod| if pod.is_well() { 0 } else { pod.columns.status.len().max(16) }, "Completed".len())
                .min(28),
            restarts: widest(
                |pod| {
                    if pod.columns.restarts == 0 {
                        0
                    } else {
                        "(9m59s ago)".len() + 2 + pod.columns.restarts.ilog10() as usize
                    }
                },
                "RESTARTS".len(),
            ),
            spark: SPARK_CELLS,
            age: 6,
            node: widest(|pod| pod.node.as_deref().map_or(0, str::len), "<none>".len()).min(44),
        };
        self.total = triage.pods().count();
        self.rows = rows;
        self.cursor.relocate(&self.rows, |row, id| row.pod.id == *id);
    }

    /// Gives the name a fair share, then adds whole columns while they fit.
    fn widths(&self, available: usize) -> Widths {
        let mut widths = Widths {
            name: self.widest.name.min(22).min(available / 3),
            status: self.widest.status.min(available / 3),
            restarts: NARROW_RESTARTS.len(),
            ..Widths::default()
        };
        let mut spare = available.saturating_sub(3 + widths.name + 7 + widths.status + 2 + widths.restarts + 2);
        let mut grow = |width: &mut usize, to: usize, at_least: usize| {
            let gap = if *width == 0 { 2 } else { 0 };
            let granted = to.saturating_sub(*width).min(spare.saturating_sub(gap));
            if granted > 0 && *width + granted >= at_least.min(to) {
                *width += granted;
                spare -= granted + gap;
            }
        };
        if available >= 78 {
            grow(&mut widths.age, self.widest.age, usize::MAX);
            grow(&mut widths.restarts, self.widest.restarts, usize::MAX);
        }
        grow(&mut widths.spark, SPARK_CELLS, usize::MAX);
        grow(&mut widths.name, self.widest.name.min(30), 0);
        grow(&mut widths.node, self.widest.node.min(12), usize::MAX);
        grow(&mut widths.namespace, self.widest.namespace.min(20), 12);
        grow(&mut widths.name, self.widest.name, 0);
        grow(&mut widths.namespace, self.widest.namespace, 12);
        grow(&mut widths.node, self.widest.node, 12);
        widths
    }

    fn render(&self, view: View<'_>, widths: Widths, index: usize) -> Line<'static> {
        let View { triage, theme, .. } = view;
        let Row { pod, severity, is_deleted } = &self.rows[index];
        let is_selected = index == self.cursor.index;
        let now = triage.now_on(&pod.id.cluster);
        let plain = if *is_deleted || pod.has_succeeded() { theme.dim } else { theme.text };
        let trouble = if pod.is_well() || *is_deleted {
            plain
        } else {
            severity.map_or(theme.warning, |severity| theme.severity(severity))
        };
        let restarts = if widths.restarts == self.widest.restarts {
            pod.columns.restarts_text(now)
        } else {
            pod.columns.restarts.to_string()
        };
        let age = pod.created.map_or_else(|| "<unknown>".to_owned(), |created| time::kubectl_age(now - created));
        let cells = [
            (&*cells::abbreviate(&pod.id.namespace, widths.namespace), theme.dim),
            (&pod.id.name, if is_selected && self.is_focused { theme.selection } else { plain }),
            (&pod.columns.ready_text(), trouble),
            (if *is_deleted { "(deleted)" } else { &pod.columns.status }, trouble),
            (&restarts, plain),
            (&sparkline(triage, &pod.id), theme.warning),
            (&age, theme.dim),
            (pod.node.as_deref().unwrap_or("<none>"), theme.dim),
        ];
        let badge = severity.map_or(Span::raw(" "), |severity| theme.badge(severity));
        let leader = Span::styled(if triage.is_leader(&pod.id) { LEADER } else { " " }, theme.accent);
        row(
            [chrome::marker(view, is_selected), badge, Span::raw(" "), chrome::cluster_cell(view, &pod.id.cluster)],
            &leader,
            widths,
            cells,
        )
    }

    fn message(&self, view: View<'_>) -> Message {
        match self.filter.text.as_str() {
            "" if self.faults_only && self.total > 0 => {
                Message::filtered(view, "pods", "\"faults only\"", Action::Faults)
            }
            "" if self.total > 0 => Message::nothing_new(view, "pods"),
            "" if view.triage.coverage().is_offline() => Message::plain(view, "A log file has no pod status."),
            "" => Message::unseen(view, "pods").unwrap_or_else(|| Message::plain(view, "There are no pods in scope.")),
            text => Message::filtered(view, "pods", &format!("/{text}"), Action::Back),
        }
    }
}

fn row(
    margin: [Span<'static>; 4],
    after_name: &Span<'static>,
    widths: Widths,
    cells: [(&str, Style); 8],
) -> Line<'static> {
    let widths = [
        widths.namespace,
        widths.name,
        "READY".len(),
        widths.status,
        widths.restarts,
        widths.spark,
        widths.age,
        widths.node,
    ];
    let shown = widths.into_iter().zip(cells).enumerate().filter(|(_, (width, _))| *width > 0);
    let spans = shown.flat_map(|(column, (width, (text, style)))| {
        [
            Span::styled(cells::fit_name(text, width), style),
            if column == 1 { after_name.clone() } else { Span::raw(" ") },
            Span::raw(" "),
        ]
    });
    let mut line: Line<'_> = margin.into_iter().chain(spans).collect();
    line.spans.truncate(line.spans.len() - 2);
    line
}

/// Restarts in the last half hour, five minutes to a cell. Blank if there were none.
fn sparkline(triage: &Triage, pod: &ObjectRef) -> String {
    let mut counts = [0_usize; SPARK_CELLS];
    for time in triage.restart_times(pod) {
        let steps_ago =
            usize::try_from((triage.now_on(&pod.cluster) - time).num_seconds() / SPARK_STEP.num_seconds()).unwrap_or(0);
        if let Some(count) = counts.iter_mut().rev().nth(steps_ago) {
            *count += 1;
        }
    }
    let bar = |count: &usize| ['▁', '▃', '▅', '▅', '▇'][(*count).min(4)];
    if counts == [0; SPARK_CELLS] { String::new() } else { counts.iter().map(bar).collect() }
}

impl Pane for Pods {
    fn context(&self) -> Context {
        Context::List
    }

    fn hints(&self) -> Vec<Action> {
        use Action::{Command, Describe, Events, Faults, Logs, Open, Previous, Search, Sort, Yaml};
        vec![Open, Logs, Previous, Events, Yaml, Describe, Search, Faults, Sort, Command]
    }

    fn refresh(&mut self, view: View<'_>, _: &mut Outbox) {
        let revision = Some((view.triage.revisions().pods, view.since));
        if std::mem::replace(&mut self.built_from, revision) != revision {
            self.rebuild(view);
        }
    }

    fn act(&mut self, action: Action, _: View<'_>, out: &mut Outbox) -> bool {
        match action {
            Action::Faults => self.faults_only = !self.faults_only,
            Action::Sort => (self.order, self.is_reversed) = ((self.order + 1) % ORDERS.len(), false),
            Action::Reverse => self.is_reversed = !self.is_reversed,
            Action::Open => {
                out.open = self.selected().map(|pod| Box::new(Containers::new(pod.id.clone())) as Box<dyn Pane>);
                return true;
            }
            _ if self.filter.act(action, out) => {}
            _ => return self.cursor.act(action, &self.rows, |row| row.pod.id.clone()),
        }
        self.built_from = None;
        true
    }

    fn answer(&mut self, _: Question, text: &str, _: View<'_>, _: &mut Outbox) -> Result<(), String> {
        (self.filter, self.built_from) = (Filter::parse(text)?, None);
        Ok(())
    }

    fn subject(&self, _: &Triage) -> Option<Subject> {
        self.selected().map(|pod| Subject::whole(pod.id.clone()))
    }

    fn click(&mut self, at: Position) -> Option<isize> {
        self.cursor.distance_to(at)
    }

    fn draw(&mut self, buffer: &mut Buffer, area: Rect, view: View<'_>) {
        let shown = self.rows.iter().filter(|row| !row.is_deleted).count();
        let order = [
            Some(ORDERS[self.order].1),
            self.is_reversed.then_some("reversed"),
            self.faults_only.then_some("faults only"),
        ];
        let detail = format!(
            "{}, {}",
            self.filter.tally(shown, self.total),
            order.into_iter().flatten().collect::<Vec<_>>().join(", ")
        );
        let position =
            (self.height() > area.height).then(|| format!("{} of {}", self.cursor.index + 1, self.rows.len()));
        let visible = self.cursor.visible(self.rows.len(), usize::from(area.height).saturating_sub(2));
        let legend = self.rows[visible.clone()]
            .iter()
            .any(|row| view.triage.is_leader(&row.pod.id))
            .then(|| format!("{LEADER} leader"));
        let status = legend.into_iter().chain(position).collect::<Vec<_>>().join(" · ");
        let area = chrome::rule(
            buffer,
            area,
            view,
            &Title { name: "Pods".into(), detail, status, is_focused: self.is_focused },
        );
        if self.rows.is_empty() {
            return self.message(view).draw(buffer, area, view);
        }
        let cluster = chrome::cluster_cell(view, "CLUSTER");
        let widths = self.widths(usize::from(area.width).saturating_sub(cluster.width() + 1));
        let restarts = if widths.restarts == self.widest.restarts { "RESTARTS" } else { NARROW_RESTARTS };
        let headings = ["NAMESPACE", "NAME", "READY", "STATUS", restarts, "30m", "AGE", "NODE"]
            .map(|heading| (heading, view.theme.dim));

        self.cursor.place_table(buffer, area, visible.clone(), view.band_if(self.is_focused));
        let rows = visible.map(|index| self.render(view, widths, index));
        cells::paint(
            buffer,
            area,
            std::iter::once(row(
                [Span::raw(" "), Span::raw(" "), Span::raw(" "), cluster],
                &Span::raw(" "),
                widths,
                headings,
            ))
            .chain(rows),
        );
    }
}
