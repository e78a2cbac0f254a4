//! What surrounds the data: the tabs, the hints, and the rule above each pane.

use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Rect},
    text::{Line, Span},
};

use super::{
    action::{Action, Context},
    cells,
    pane::View,
};
use crate::{
    text::counted,
    triage::{Upgrade, UpgradeState},
};

pub const TABS: [Action; 6] =
    [Action::TabTriage, Action::TabPods, Action::TabLogs, Action::TabEvents, Action::TabUpgrade, Action::TabFleet];

/// The column that says whose a row is. It is there only among several clusters.
pub fn cluster_cell(view: View<'_>, cluster: &str) -> Span<'static> {
    let coverage = view.triage.coverage();
    let widest = coverage.clusters().map(|(scope, _)| scope.cluster.len()).max().filter(|_| coverage.has_several());
    let style = if coverage.scope(cluster).is_some() { view.theme.source(cluster) } else { view.theme.dim };
    Span::styled(widest.map(|widest| cells::fit_name(cluster, widest.clamp(10, 16)) + "  ").unwrap_or_default(), style)
}

/// A kind as people say it.
pub fn short_kind(kind: &str) -> &str {
    match kind {
        "ClusterServiceVersion" => "CSV",
        "PodDisruptionBudget" => "PDB",
        kind => kind,
    }
}

/// `1 Triage  2 Pods  3 Logs  4 Events          2 gaps  logs 15/15  12:04:31Z`
pub fn tabs(buffer: &mut Buffer, area: Rect, view: View<'_>, current: usize) {
    let View { triage, theme, .. } = view;

    let tab = |(index, action): (usize, &Action)| {
        let name = tab_name(*action, index == current, area.width);
        let style = if index == current { theme.focus.underlined() } else { theme.text };
        [
            Span::styled(format!(" {} ", view.key(*action)), theme.dim),
            Span::styled(name, style),
            after_tab(view, *action),
        ]
    };
    let (gaps, logs) = (triage.coverage().gaps().len(), triage.coverage().log_counts());
    let mut right = Vec::new();
    right.extend(
        (gaps > 0).then(|| {
            Span::styled(format!("{} ({})  ", counted(gaps, "gap"), view.key(Action::Coverage)), theme.warning)
        }),
    );
    if !triage.coverage().is_offline() {
        let parts =
            [format!("logs {}/{}  ", logs.read(), logs.total()), triage.now().format("%H:%M:%SZ  ").to_string()];
        right.extend(parts.map(|part| Span::styled(part, theme.dim)));
    }
    let left: Line<'_> = TABS.iter().enumerate().flat_map(tab).collect();
    while right.len() > usize::from(gaps > 0)
        && left.width() + right.iter().map(Span::width).sum::<usize>() > area.width.into()
    {
        right.pop();
    }
    ends(buffer, area, left, Line::from(right));
}

/// How an upgrade is going shows from every tab.
fn after_tab(View { triage, theme, .. }: View<'_>, tab: Action) -> Span<'static> {
    match Upgrade::headline(triage.upgrades()).filter(|_| tab == Action::TabUpgrade).map(|chain| chain.state) {
        Some(UpgradeState::Blocked) => Span::styled(" ✖ ", theme.critical),
        Some(UpgradeState::Progressing) => Span::styled(" → ", theme.accent),
        Some(UpgradeState::Complete) => Span::styled(" ✓ ", theme.good),
        Some(UpgradeState::None) | None => Span::raw(" "),
    }
}

/// A narrow window has room for the name of the current tab only.
fn tab_name(tab: Action, is_current: bool, width: u16) -> &'static str {
    if is_current || width >= 70 { tab.hint() } else { "" }
}

pub fn tab_at(view: View<'_>, column: u16, current: usize, width: u16) -> Option<Action> {
    let mut end = 0;
    TABS.into_iter().find(|&tab| {
        end +=
            view.key(tab).len() + tab_name(tab, tab == TABS[current], width).len() + after_tab(view, tab).width() + 2;
        usize::from(column) < end
    })
}

pub fn hint(view: View<'_>, key: &dyn std::fmt::Display, word: &str) -> [Span<'static>; 2] {
    [Span::styled(format!(" {key}"), view.theme.accent), Span::styled(format!(" {word} "), view.theme.dim)]
}

/// As many whole hints as fit, and help always.
pub fn hints(buffer: &mut Buffer, area: Rect, view: View<'_>, context: Context, actions: &[Action]) {
    let hint = |action: Action| {
        let word = if action == Action::Search && context == Context::List { "filter" } else { action.hint() };
        Some(hint(view, &view.keymap.key(context, action)?, word))
    };
    let help: Vec<_> = hint(Action::Help).into_iter().flatten().collect();
    let mut used: usize = help.iter().map(Span::width).sum();
    let fits = |pair: &[Span<'_>; 2]| {
        used += pair.iter().map(Span::width).sum::<usize>();
        used <= area.width.into()
    };
    let spans: Vec<_> = actions.iter().filter_map(|&action| hint(action)).take_while(fits).flatten().collect();
    cells::paint(buffer, area, [Line::from([spans, help].concat())]);
}

#[derive(Default)]
pub struct Title {
    pub name: String,
    pub detail: String,
    /// At the right-hand end.
    pub status: String,
    pub is_focused: bool,
}

/// Draws `─ Name detail ───── status ─`, and returns the area below it.
pub fn rule(buffer: &mut Buffer, area: Rect, view: View<'_>, title: &Title) -> Rect {
    let theme = view.theme;
    let [top, below] = Layout::vertical([Constraint::Length(1), Constraint::Fill(1)]).areas(area);
    cells::paint(buffer, top, [Line::styled("─".repeat(top.width.into()), theme.border)]);
    let spaced = |text: &str| if text.is_empty() { String::new() } else { format!("{text} ") };
    let left = vec![
        Span::styled("─ ", theme.border),
        Span::styled(spaced(&title.name), if title.is_focused { theme.focus } else { theme.strong }),
        Span::raw(spaced(&title.detail)),
    ];
    let right = if title.status.is_empty() {
        Vec::new()
    } else {
        vec![Span::styled(format!(" {} ", title.status), theme.dim), Span::styled("─", theme.border)]
    };
    ends(buffer, top, Line::from(left), Line::from(right));
    below
}

/// One line at each end of a row. The left one gives way.
pub fn ends(buffer: &mut Buffer, area: Rect, left: Line<'_>, right: Line<'_>) {
    let [left_area, right_area] =
        Layout::horizontal([Constraint::Fill(1), Constraint::Length(cells::length(right.width()))]).areas(area);
    for (area, line) in [(left_area, left), (right_area, right)] {
        // Styles add up in a cell, so those of a rule underneath are cleared first.
        buffer.set_style(
            Rect { width: area.width.min(cells::length(line.width())), ..area },
            ratatui::style::Style::reset(),
        );
        cells::paint(buffer, area, [line]);
    }
}

/// The column that shows which row is selected.
pub fn marker(view: View<'_>, is_selected: bool) -> Span<'static> {
    Span::styled(if is_selected { "▸" } else { " " }, view.theme.accent)
}
