//! The columns of the pod table, and one pod's cells.

use std::sync::Arc;

use chrono::TimeDelta;

use crate::{
    diagnosis::Severity,
    model::{ObjectRef, Pod},
    session::Session,
    store::PodHistory,
    time,
    ui::{
        pane::View,
        widgets::{
            Gauge, Measure, cells, labels,
            table::{Cell, Column, Columns, Row},
        },
    },
};

/// Follows the name of the replica that holds a leader lease.
pub const LEADER: &str = "*";
const NARROW_RESTARTS: &str = "RSTS";
const NAMESPACE_COLUMN: usize = 2;
const RESTARTS_COLUMN: usize = 7;
/// Below this width, names get the room of the age and of the time of the last restart.
const AGES_FROM: usize = 78;
const RIGHT_MARGIN: usize = 1;
const SPARK_CELLS: usize = 6;
const SPARK_STEP: TimeDelta = TimeDelta::minutes(5);

#[derive(Clone)]
pub struct PodRow {
    pub pod: Arc<Pod>,
    pub severity: Option<Severity>,
    pub is_deleted: bool,
}

/// The widest text of each column over all rows, so that scrolling does not move the columns.
#[derive(Clone, Copy, Default)]
pub struct ContentWidths {
    namespace: usize,
    name: usize,
    status: usize,
    restarts: usize,
    node: usize,
}

impl ContentWidths {
    pub fn of(rows: &[PodRow]) -> Self {
        let widest = |width: fn(&Pod) -> usize, least: &str| {
            rows.iter().map(|row| width(&row.pod)).fold(least.len(), usize::max)
        };
        Self {
            namespace: widest(|pod| pod.id.namespace.len(), "NAMESPACE"),
            name: widest(|pod| pod.id.name.len(), "NAME"),
            status: widest(status_width, "Completed").min(28),
            restarts: widest(restarts_width, "RESTARTS"),
            node: widest(|pod| pod.node.as_deref().map_or(0, str::len), "<none>").min(44),
        }
    }
}

/// A crash loop changes its status every few seconds, so a pod that is not well gets room for any of them.
fn status_width(pod: &Pod) -> usize {
    if pod.is_well() { 0 } else { pod.columns.status.len().max("CrashLoopBackOff".len()) }
}

fn restarts_width(pod: &Pod) -> usize {
    let Some(log) = pod.columns.restarts.checked_ilog10() else { return 0 };
    let digits = log as usize + 1;
    digits + " (9m59s ago)".len()
}

pub struct PodColumns {
    pub columns: Columns,
    namespace_width: usize,
    /// There is room for `3 (2m ago)`, and not only for `3`.
    shows_last_restart: bool,
}

impl PodColumns {
    /// Gives the name and the status a third of the width at most, then adds to the columns by priority.
    pub fn new(view: View<'_>, widest: ContentWidths, width: usize) -> Self {
        let cluster = Column::cluster(view, "CLUSTER");
        let width = width.saturating_sub(RIGHT_MARGIN);
        let available = width.saturating_sub(cluster.outer_width());
        let third = available / 3;
        let mut restarts = Column::name(NARROW_RESTARTS, NARROW_RESTARTS.len());
        let mut age = Column::optional("AGE");
        if available >= AGES_FROM {
            age = age.grows(0, 6);
            restarts = restarts.grows(1, widest.restarts);
        }
        let has_usage = view.session.store().clusters().any(|cluster| !cluster.usage.is_empty());
        let usage_width = if has_usage { "MEMORY".len() } else { 0 };
        let mut columns = Columns(vec![
            Column::glyph(),
            cluster,
            Column::optional("NAMESPACE").grows_partly(5, widest.namespace.min(20), 12).grows_partly(
                7,
                widest.namespace,
                12,
            ),
            Column::name("NAME", widest.name.min(22).min(third))
                .gap(0)
                .grows_partly(3, widest.name.min(30), 0)
                .grows_partly(6, widest.name, 0),
            Column::glyph(),
            Column::name("READY", "READY".len()),
            Column::name("STATUS", widest.status.min(third)),
            restarts,
            Column::optional("30m").grows(2, SPARK_CELLS),
            age,
            Column::optional("CPU").grows(7, usage_width),
            Column::optional("MEMORY").grows(7, usage_width),
            Column::optional("NODE").grows(4, widest.node.min(12)).grows_partly(8, widest.node, 12),
        ]);
        columns.grow_into(width);
        let shows_last_restart = columns.width_of(RESTARTS_COLUMN) == widest.restarts;
        if shows_last_restart {
            columns.set_heading(RESTARTS_COLUMN, "RESTARTS");
        }
        Self { namespace_width: columns.width_of(NAMESPACE_COLUMN), shows_last_restart, columns }
    }

    pub fn render(&self, view: View<'_>, row: &PodRow, is_highlighted: bool) -> Row {
        let View { session, theme, .. } = view;
        let PodRow { pod, severity, is_deleted } = row;
        let now = session.store().now_on(&pod.id.cluster);
        let plain = if *is_deleted || pod.has_succeeded() { theme.dim } else { theme.text };
        let health = if pod.is_well() || *is_deleted {
            plain
        } else {
            severity.map_or(theme.warning, |severity| theme.severity(severity))
        };
        let status = if *is_deleted { "(deleted)" } else { &pod.columns.status };
        let restarts =
            if self.shows_last_restart { pod.columns.restarts_text(now) } else { pod.columns.restarts.to_string() };
        let age = pod.created.map_or_else(|| "<unknown>".to_owned(), |created| time::kubectl_age(now - created));
        Row::new(vec![
            severity.map(|severity| theme.badge(severity)).unwrap_or_default().into(),
            labels::cluster(view, &pod.id.cluster).into(),
            Cell::new(cells::abbreviate(&pod.id.namespace, self.namespace_width), theme.dim),
            Cell::new(pod.id.name.to_string(), if is_highlighted { theme.selection } else { plain }),
            Cell::new(if session.store().is_leader(&pod.id) { LEADER } else { "" }, theme.accent),
            Cell::new(pod.columns.ready_text(), health),
            Cell::new(status.to_owned(), health),
            Cell::new(restarts, plain),
            Cell::new(sparkline(session, &pod.id), theme.warning),
            Cell::new(age, theme.dim),
            Cell::new(Gauge::total(session.store(), pod, Measure::Cpu), plain),
            Cell::new(Gauge::total(session.store(), pod, Measure::Memory), plain),
            Cell::new(pod.node.as_deref().unwrap_or("<none>").to_owned(), theme.dim),
        ])
    }
}

/// Restarts in the last half hour, five minutes to a cell. Blank if there were none.
fn sparkline(session: &Session, pod: &ObjectRef) -> String {
    let mut counts = [0_usize; SPARK_CELLS];
    for time in session.store().pod_history(pod).into_iter().flat_map(PodHistory::restart_times) {
        let steps_ago =
            usize::try_from((session.store().now_on(&pod.cluster) - time).num_seconds() / SPARK_STEP.num_seconds())
                .unwrap_or(0);
        if let Some(count) = counts.iter_mut().rev().nth(steps_ago) {
            *count += 1;
        }
    }
    let bar = |count: &usize| ['▁', '▃', '▅', '▅', '▇'][(*count).min(4)];
    if counts == [0; SPARK_CELLS] { String::new() } else { counts.iter().map(bar).collect() }
}
