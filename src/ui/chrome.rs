//! What surrounds the data: the header, the tabs, the hints, and the rule above each pane.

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
    model::{Link, Scope, text::counted, time},
    triage::{Chain, Severity, UpgradeState},
};

pub const TABS: [Action; 6] =
    [Action::TabTriage, Action::TabPods, Action::TabLogs, Action::TabEvents, Action::TabUpgrade, Action::TabFleet];

/// `ktriage  hub-1 · 7 namespaces · live        ✖ 2 critical  ▲ 3 warning`
pub fn header(buffer: &mut Buffer, area: Rect, view: View<'_>) {
    let View { triage, theme, .. } = view;
    let mut counts = Vec::new();
    for severity in [Severity::Critical, Severity::Warning] {
        let count = triage.findings().iter().filter(|finding| finding.severity == severity).count();
        if count > 0 {
            counts.extend([
                theme.badge(severity),
                Span::styled(format!(" {count} {}  ", severity.word()), theme.severity(severity)),
            ]);
        }
    }
    let muted = triage.findings().iter().filter(|finding| finding.muted).count();
    counts.extend((muted > 0).then(|| Span::styled(format!("{muted} muted  "), theme.dim)));
    counts.extend(view.since.map(|since| Span::styled(since.format("new since %H:%M:%S  ").to_string(), theme.focus)));
    let counts = Line::from(counts);
    let (name, label, state) = source(view);
    // The state of the connection must show, however long the names are.
    let room = usize::from(area.width).saturating_sub(counts.width() + state.width() + 18);
    let label = cells::fit(&label, room.saturating_sub(name.len()).max(room / 2)).trim_end().to_owned();
    let name = cells::fit_name(&name, room.saturating_sub(label.chars().count())).trim_end().to_owned();
    let mut left = vec![Span::styled(" ktriage  ", theme.focus)];
    for part in [Span::styled(name, theme.strong), Span::raw(label)].into_iter().filter(|part| !part.content.is_empty())
    {
        left.extend([part, Span::styled(" · ", theme.dim)]);
    }
    left.push(state);
    ends(buffer, area, Line::from(left), counts);
}

/// What is being read, how much of it, and how that is going.
fn source(view: View<'_>) -> (String, String, Span<'static>) {
    let View { triage, theme, .. } = view;
    let all: Vec<_> = triage.coverage().clusters().collect();
    let down = all.iter().filter(|(_, link)| matches!(link, Link::Down { .. })).count();
    let state = match all.first().map(|(_, link)| link) {
        _ if down > 0 && all.len() > 1 => Span::styled(format!("{down} disconnected"), theme.critical),
        Some(Link::Down { since, .. }) => {
            Span::styled(format!("disconnected {}", time::brief(triage.now() - *since)), theme.critical)
        }
        None | Some(Link::Connecting) => Span::styled("connecting", theme.warning),
        _ if !triage.coverage().is_settled() => Span::styled("loading", theme.warning),
        Some(Link::Live) => Span::styled("live", theme.good),
        Some(Link::Offline) => Span::styled("read", theme.dim),
    };
    match all.as_slice() {
        [] => (String::new(), String::new(), state),
        [(Scope { cluster, label, .. }, _)] => (cluster.to_string(), label.clone(), state),
        several => (
            counted(several.len(), "cluster"),
            several.iter().map(|(scope, _)| &*scope.cluster).collect::<Vec<_>>().join(", "),
            state,
        ),
    }
}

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
    let upgrade = match Chain::headline(triage.upgrades()).map(|chain| chain.state) {
        Some(UpgradeState::Blocked) => Span::styled("✖", theme.critical),
        Some(UpgradeState::Progressing) => Span::styled("→", theme.accent),
        Some(UpgradeState::Complete) => Span::styled("✓", theme.good),
        Some(UpgradeState::None) | None => Span::raw(" "),
    };
    let tab = |(index, action): (usize, &Action)| {
        let style = if index == current { theme.focus.underlined() } else { theme.text };
        [
            Span::styled(format!(" {} ", view.key(*action)), theme.dim),
            Span::styled(action.hint(), style),
            if *action == Action::TabUpgrade { upgrade.clone() } else { Span::raw(" ") },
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

/// Says why the data on screen is stale, while it is.
pub fn outage(view: View<'_>) -> Option<Line<'static>> {
    let now = view.triage.now();
    view.triage.coverage().clusters().find_map(|(scope, link)| {
        let whose =
            if view.triage.coverage().has_several() { format!(" from {}", scope.cluster) } else { String::new() };
        let Link::Down { why, retry_at, since, .. } = link else { return None };
        let retry =
            if *retry_at > now { format!("retry in {}", time::brief(*retry_at - now)) } else { "retrying".to_owned() };
        Some(Line::styled(
            format!(" Data{whose} is {} old, {retry}: {why}", time::brief(now - *since)),
            view.theme.critical,
        ))
    })
}

/// As many whole hints as fit, and help always.
pub fn hints(buffer: &mut Buffer, area: Rect, view: View<'_>, context: Context, actions: &[Action]) {
    let hint = |action: Action| {
        let word = if action == Action::Search && context == Context::List { "filter" } else { action.hint() };
        Some([
            Span::styled(format!(" {}", view.keymap.key(context, action)?), view.theme.accent),
            Span::styled(format!(" {word} "), view.theme.dim),
        ])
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
fn ends(buffer: &mut Buffer, area: Rect, left: Line<'_>, right: Line<'_>) {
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
