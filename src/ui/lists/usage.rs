//! CPU and memory of nodes and containers, those closest to their memory limit first.

use std::cmp::Ordering;

use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Position, Rect},
    text::{Line, Span},
};

use crate::{
    diagnosis::{Severity, Subject},
    model::Name,
    session::Session,
    store::Store,
    ui::{
        input::{Action, Handled, KeyContext},
        pages::{ObjectPage, Page},
        pane::{Pane, PaneOutput, PromptKind, View},
        widgets::{
            EmptyState, Gauge, Measure, Title, cells, labels,
            table::{Cell, Column, Columns, Row, Table},
            title,
        },
    },
};

const SPARK_CELLS: usize = 6;
const DETAIL_HEIGHT: u16 = 3;

#[derive(Default)]
pub struct UsagePane {
    table: Table<UsageRow, Subject>,
    /// The rows that exist, shown or not.
    total: usize,
    order: Order,
    is_reversed: bool,
}

struct UsageRow {
    subject: Subject,
    cpu: Gauge,
    memory: Gauge,
}

#[derive(Clone, Copy, Default)]
enum Order {
    #[default]
    MemoryLimit,
    Memory,
    Cpu,
    Name,
}

impl Order {
    fn next(self) -> Self {
        match self {
            Self::MemoryLimit => Self::Memory,
            Self::Memory => Self::Cpu,
            Self::Cpu => Self::Name,
            Self::Name => Self::MemoryLimit,
        }
    }

    fn label(self) -> &'static str {
        match self {
            Self::MemoryLimit => "nearest the memory limit first",
            Self::Memory => "by memory",
            Self::Cpu => "by CPU",
            Self::Name => "by name",
        }
    }

    fn compare(self, a: &UsageRow, b: &UsageRow) -> Ordering {
        let amount = |row: &UsageRow| match self {
            Self::MemoryLimit => row.memory.share_of_limit().unwrap_or(0.0),
            Self::Memory => row.memory.used,
            Self::Cpu => row.cpu.used,
            Self::Name => 0.0,
        };
        amount(b).total_cmp(&amount(a)).then_with(|| a.name().cmp(&b.name()))
    }
}

impl UsageRow {
    fn all(store: &Store) -> Vec<Self> {
        let row = |subject, [cpu, memory]: [Option<Gauge>; 2]| Some(Self { subject, cpu: cpu?, memory: memory? });
        let mut rows = Vec::new();
        for node in store.clusters().flat_map(|cluster| cluster.nodes.values()).map(|history| &history.node) {
            rows.extend(row(
                Subject::whole(node.id.clone()),
                Measure::BOTH.map(|measure| Gauge::of_node(store, node, measure)),
            ));
        }
        for pod in store.pods() {
            for container in pod.containers.iter().filter(|container| container.is_running()) {
                let gauges = Measure::BOTH.map(|measure| Gauge::of_container(store, pod, &container.name, measure));
                rows.extend(row(Subject::of(&pod.container_ref(container)), gauges));
            }
        }
        rows
    }

    fn name(&self) -> (&Name, Option<&Name>) {
        (&self.subject.object.name, self.subject.container.as_ref())
    }

    fn label(&self) -> String {
        match self.name() {
            (pod, Some(container)) if pod.starts_with(&**container) => pod.to_string(),
            (pod, Some(container)) => format!("{pod}/{container}"),
            (_, None) => labels::object(&self.subject.object),
        }
    }

    fn render(&self, view: View<'_>, is_selected: bool) -> Row {
        let theme = view.theme;
        let is_tight = self.cpu.is_near_limit() || self.memory.is_near_limit();
        let mut all = vec![
            if is_tight { theme.badge(Severity::Warning) } else { Span::default() }.into(),
            labels::cluster(view, &self.subject.object.cluster).into(),
            Cell::new(self.subject.object.namespace.to_string(), theme.dim),
            Cell::new(self.label(), if is_selected { theme.selection } else { theme.text }),
        ];
        for gauge in [&self.cpu, &self.memory] {
            all.extend([
                Cell::new(gauge.measure.text(gauge.used), gauge.style(view)),
                Cell::new(gauge.percent_of(gauge.request), theme.dim),
                Cell::new(gauge.percent_of(gauge.limit), gauge.style(view)),
                Cell::new(gauge.sparkline(SPARK_CELLS), theme.accent),
            ]);
        }
        Row::new(all)
    }
}

impl UsagePane {
    fn columns(&self, view: View<'_>, width: usize) -> Columns {
        let widest = |width: fn(&UsageRow) -> usize| self.table.rows().iter().take(1000).map(width).max().unwrap_or(0);
        let (name, namespace) = (widest(|row| row.label().len()), widest(|row| row.subject.object.namespace.len()));
        let mut columns = vec![
            Column::glyph(),
            Column::cluster(view, "CLUSTER"),
            Column::optional("NAMESPACE").grows_partly(3, namespace.max("NAMESPACE".len()), 12),
            Column::name("NAME", name.min(12)).grows_partly(0, name.min(24), 0).grows_partly(2, name, 0),
        ];
        for (heading, priority) in [("CPU", 1), ("MEMORY", 0)] {
            let amounts = [Column::number(heading, 6), Column::number("%REQ", 5), Column::number("%LIM", 4)];
            columns.extend(amounts.map(|column| column.gap(1)));
            columns.push(Column::optional("").gap(1).grows(priority, SPARK_CELLS));
        }
        let mut columns = Columns(columns);
        columns.grow_into(width.saturating_sub(1));
        columns
    }

    fn empty_state(&self, view: View<'_>) -> EmptyState {
        let coverage = view.session.store().coverage();
        if self.total > 0 {
            EmptyState::no_match(view, "nodes or containers", self.table.filter().text())
        } else if coverage.is_from_files() {
            EmptyState::plain(view, "Usage is not read from files.")
        } else if coverage.playback().is_some() {
            EmptyState::plain(view, "No usage was recorded up to here.")
        } else {
            EmptyState::unseen(view, None).unwrap_or_else(|| {
                EmptyState::plain(view, "No usage has been read.")
                    .with_detail("It needs the metrics API, and list on pods and nodes in metrics.k8s.io.")
            })
        }
    }
}

impl Pane for UsagePane {
    fn context(&self) -> KeyContext {
        KeyContext::List
    }

    fn hints(&self) -> Vec<Action> {
        use Action::{Back, Describe, Events, Logs, Related, Search, Sort, Why};
        vec![Describe, Logs, Sort, Search, Related, Why, Events, Back]
    }

    fn refresh(&mut self, view: View<'_>, _: &mut PaneOutput) {
        let store = view.session.store();
        // The time is in it because a sample goes stale with nothing else changing.
        let minutes = store.now().timestamp().unsigned_abs() / 60;
        let revision = view.revision(store.revisions().usage + store.revisions().pods + minutes);
        if !self.table.is_stale(revision) {
            return;
        }
        let mut rows = UsageRow::all(store);
        self.total = rows.len();
        rows.retain(|row| self.table.filter().matches(&[&row.label(), &row.subject.object.namespace]));
        rows.sort_unstable_by(|a, b| self.order.compare(a, b));
        if self.is_reversed {
            rows.reverse();
        }
        self.table.set_rows(revision, rows, |row, subject| row.subject == *subject);
    }

    fn handle(&mut self, action: Action, view: View<'_>, out: &mut PaneOutput) -> Handled {
        match action {
            Action::Open => {
                let describe = |row: &UsageRow| ObjectPage::describe(row.subject.object.clone(), view.session);
                out.open = self.table.selected().map(describe).map(Page::boxed);
            }
            Action::Sort => (self.order, self.is_reversed) = (self.order.next(), false),
            Action::Reverse => self.is_reversed = !self.is_reversed,
            Action::Usage => {}
            _ => return self.table.handle(action, out, |row| row.subject.clone()),
        }
        self.table.invalidate();
        Handled::Yes
    }

    fn accept_text(&mut self, _: PromptKind, text: &str, _: View<'_>, _: &mut PaneOutput) -> Result<(), String> {
        self.table.set_filter(text)
    }

    fn subject(&self, _: &Session) -> Option<Subject> {
        self.table.selected().map(|row| row.subject.clone())
    }

    fn click(&mut self, at: Position) -> Option<isize> {
        self.table.click(at)
    }

    fn draw(&mut self, buffer: &mut Buffer, area: Rect, view: View<'_>) {
        let [_, body] = title::split(area);
        if let Some(row) = self.table.selected() {
            let [list, below] = Layout::vertical([Constraint::Fill(1), Constraint::Length(DETAIL_HEIGHT)]).areas(body);
            let below = title::draw(buffer, below, view, &Title { name: row.subject.to_string(), ..Title::default() });
            let line = |gauge: &Gauge| {
                let label = Span::styled(format!(" {:7}", gauge.measure.name()), view.theme.dim);
                [label].into_iter().chain(gauge.spans(view)).collect::<Line<'_>>()
            };
            cells::paint(buffer, below, [&row.cpu, &row.memory].map(line));
            let columns = self.columns(view, list.width.into());
            self.table.draw(buffer, list, view, &columns, |row, state| row.render(view, state.is_selected));
        } else {
            self.empty_state(view).draw(buffer, body, view);
        }
        let count = self.table.filter().summary(self.table.rows().len(), self.total);
        let detail = format!("{count}, {}{}", self.order.label(), if self.is_reversed { ", reversed" } else { "" });
        let status = self.table.position().unwrap_or_default();
        title::draw(buffer, area, view, &Title { name: "Usage".into(), detail, status, is_focused: true });
    }
}
