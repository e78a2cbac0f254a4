//! The top row: what is being read, the state of the connection, and the counts of findings.

use ratatui::{
    buffer::Buffer,
    layout::Rect,
    text::{Line, Span},
};
use unicode_width::UnicodeWidthStr;

use crate::{
    diagnosis::{Severity, Upgrade, UpgradeState},
    model::{ConnectionState, Motion, Scope},
    text::counted,
    time,
    ui::{
        pane::{Recording, View},
        widgets::cells,
    },
};

/// `ktriage  hub-1 · 7 namespaces · live          ✖ 2 critical  ▲ 3 warning`
pub fn draw(buffer: &mut Buffer, area: Rect, view: View<'_>) {
    let theme = view.theme;
    let counts = counts(view, area.width);
    let state = state(view);
    // The state of the connection must show, however long the names are.
    let room = usize::from(area.width).saturating_sub(counts.width() + state.width() + 14);
    let (name, label) = source(view);
    let (name, label) = fit_source(&name, &label, room);

    let mut left = vec![Span::styled(" ktriage  ", theme.focus)];
    for part in [Span::styled(name, theme.strong), Span::raw(label)] {
        if !part.content.is_empty() {
            left.extend([part, Span::styled(" · ", theme.dim)]);
        }
    }
    left.push(state);
    cells::paint_ends(buffer, area, Line::from(left), counts);
}

fn counts(view: View<'_>, width: u16) -> Line<'static> {
    let View { session, theme, .. } = view;
    let mut counts = Vec::new();
    if let Some(Recording::Running { size }) = view.recording {
        let size = if *size < 1 << 20 || width < 100 { String::new() } else { format!(" {} MiB", size >> 20) };
        counts.push(Span::styled(format!("● rec{size}  "), theme.accent));
    }
    counts.extend(upgrade(view, width));
    for severity in [Severity::Critical, Severity::Warning] {
        let count = session.diagnosis().findings.iter().filter(|finding| finding.severity == severity).count();
        if count > 0 {
            let word = if width < 70 { String::new() } else { format!(" {}", severity.word()) };
            counts.extend([theme.badge(severity), Span::styled(format!(" {count}{word}  "), theme.severity(severity))]);
        }
    }
    let muted = session.diagnosis().findings.iter().filter(|finding| finding.muted).count();
    if muted > 0 {
        counts.push(Span::styled(format!("{muted} muted  "), theme.dim));
    }
    if let Some(since) = view.since {
        counts.push(Span::styled(since.format("new since %H:%M:%S  ").to_string(), theme.focus));
    }
    // Two spaces separate the counts, and one is left before the edge.
    if let Some(last) = counts.last_mut() {
        last.content.to_mut().pop();
    }
    Line::from(counts)
}

/// `control plane 91%, about 25m left`, or on a narrower screen `control plane 91% ~25m`.
fn upgrade(view: View<'_>, width: u16) -> Option<Span<'static>> {
    let upgrade = Upgrade::headline(&view.session.diagnosis().upgrades).filter(|upgrade| upgrade.has_begun())?;
    let completion = upgrade.completion?;
    let estimate = completion.remaining.map(|remaining| format!(" ~{}", time::brief(remaining))).unwrap_or_default();
    let stage = completion.stage.map(|stage| format!("{stage} ")).unwrap_or_default();
    let text = match width {
        ..80 => format!("→ {}%  ", completion.percent),
        80..110 => format!("→ {stage}{}%{estimate}  ", completion.percent),
        _ => format!("upgrade: {completion}  "),
    };
    Some(Span::styled(
        text,
        if upgrade.state == UpgradeState::Blocked { view.theme.warning } else { view.theme.accent },
    ))
}

/// Cuts the name and the label to share `room`. The label is left out if too little of it would show.
fn fit_source(name: &str, label: &str, room: usize) -> (String, String) {
    const SEPARATOR: usize = 3;
    let guaranteed = if room < 28 { 0 } else { room / 2 };
    let label_room = room.saturating_sub(name.width()).max(guaranteed).saturating_sub(SEPARATOR);
    let label = if label_room < label.width().min(8) {
        String::new()
    } else {
        cells::fit(label, label_room).trim_end().to_owned()
    };
    let name_room = if label.is_empty() { room } else { room.saturating_sub(label.width() + SEPARATOR) };
    (cells::fit_name(name, name_room).trim_end().to_owned(), label)
}

/// The cluster's name and its scope, or a count of clusters and their names.
fn source(view: View<'_>) -> (String, String) {
    match view.session.store().coverage().clusters().map(|(scope, _)| scope).collect::<Vec<_>>().as_slice() {
        [] => Default::default(),
        [Scope { cluster, label, .. }] => (cluster.to_string(), label.clone()),
        several => {
            let names =
                several.iter().map(|scope| if scope.cluster.is_empty() { &*scope.label } else { &*scope.cluster });
            (counted(several.len(), "cluster"), names.collect::<Vec<_>>().join(", "))
        }
    }
}

fn state(view: View<'_>) -> Span<'static> {
    let theme = view.theme;
    let coverage = view.session.store().coverage();
    let down = coverage.clusters().filter(|(_, connection)| matches!(connection, ConnectionState::Down { .. })).count();
    let motion = coverage.playback().map(|playback| playback.motion);
    match coverage.clusters().last().map(|(_, connection)| connection) {
        _ if motion.is_some_and(|motion| motion != Motion::Following) => Span::styled("replay", theme.accent),
        _ if down > 0 && coverage.has_several() => Span::styled(format!("{down} disconnected"), theme.critical),
        Some(ConnectionState::Down { since, .. }) => {
            Span::styled(format!("disconnected {}", time::brief(view.session.store().now() - *since)), theme.critical)
        }
        None | Some(ConnectionState::Connecting) => Span::styled("connecting", theme.warning),
        _ if !coverage.is_settled() => Span::styled(
            format!("loading{}", coverage.progress().map(|percent| format!(" {percent}%")).unwrap_or_default()),
            theme.warning,
        ),
        _ if motion.is_some() => Span::styled("following", theme.good),
        Some(ConnectionState::Live) => Span::styled("live", theme.good),
        Some(ConnectionState::Archive { .. }) if !crate::time::is_dated(&view.session.store().now()) => {
            Span::styled("undated", theme.dim)
        }
        Some(ConnectionState::Archive { .. }) => {
            Span::styled(view.session.store().now().format("as of %F").to_string(), theme.accent)
        }
        Some(ConnectionState::Offline) => Span::styled("read", theme.dim),
    }
}
