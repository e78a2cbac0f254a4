//! The header and the banners below it, which say what is being read and how far that can be trusted.

use ratatui::{
    buffer::Buffer,
    layout::Rect,
    text::{Line, Span},
};
use unicode_width::UnicodeWidthStr;

use super::{action::Action, cells, chrome, pane::View};
use crate::{
    model::{ConnectionState, Ending, Motion, Playback, Scope},
    text::counted,
    time,
    triage::Severity,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Recording {
    Running { size: u64 },
    Stopped(String),
}

/// `ktriage  hub-1 · 7 namespaces · live          ✖ 2 critical  ▲ 3 warning`
pub fn header(buffer: &mut Buffer, area: Rect, view: View<'_>) {
    let View { triage, theme, .. } = view;
    let mut counts = Vec::new();
    if let Some(Recording::Running { size }) = view.recording {
        let size = if *size < 1 << 20 || area.width < 100 { String::new() } else { format!(" {} MiB", size >> 20) };
        counts.push(Span::styled(format!("● rec{size}  "), theme.accent));
    }
    for severity in [Severity::Critical, Severity::Warning] {
        let count = triage.findings().iter().filter(|finding| finding.severity == severity).count();
        if count > 0 {
            let word = if area.width < 70 { String::new() } else { format!(" {}", severity.word()) };
            counts.extend([theme.badge(severity), Span::styled(format!(" {count}{word}  "), theme.severity(severity))]);
        }
    }
    let muted = triage.findings().iter().filter(|finding| finding.muted).count();
    counts.extend((muted > 0).then(|| Span::styled(format!("{muted} muted  "), theme.dim)));
    counts.extend(view.since.map(|since| Span::styled(since.format("new since %H:%M:%S  ").to_string(), theme.focus)));
    counts.last_mut().map(|last| last.content.to_mut().pop());
    let counts = Line::from(counts);

    let ((name, label), state) = (source(view), state(view));
    // The state of the connection must show, however long the names are.
    let room = usize::from(area.width).saturating_sub(counts.width() + state.width() + 14);
    let label_room = room.saturating_sub(name.width()).max(if room < 28 { 0 } else { room / 2 }).saturating_sub(3);
    let label = if label_room < label.width().min(8) {
        String::new()
    } else {
        cells::fit(&label, label_room).trim_end().to_owned()
    };
    let name = cells::fit_name(&name, room.saturating_sub(if label.is_empty() { 0 } else { label.width() + 3 }))
        .trim_end()
        .to_owned();
    let mut left = vec![Span::styled(" ktriage  ", theme.focus)];
    for part in [Span::styled(name, theme.strong), Span::raw(label)].into_iter().filter(|part| !part.content.is_empty())
    {
        left.extend([part, Span::styled(" · ", theme.dim)]);
    }
    left.push(state);
    chrome::ends(buffer, area, Line::from(left), counts);
}

/// What is being read, and how much of it.
fn source(view: View<'_>) -> (String, String) {
    match view.triage.coverage().clusters().map(|(scope, _)| scope).collect::<Vec<_>>().as_slice() {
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
    let (theme, coverage) = (view.theme, view.triage.coverage());
    let down = coverage.clusters().filter(|(_, link)| matches!(link, ConnectionState::Down { .. })).count();
    let motion = coverage.playback.map(|playback| playback.motion);
    match coverage.clusters().last().map(|(_, link)| link) {
        _ if motion.is_some_and(|motion| motion != Motion::Following) => Span::styled("replay", theme.accent),
        _ if down > 0 && coverage.has_several() => Span::styled(format!("{down} disconnected"), theme.critical),
        Some(ConnectionState::Down { since, .. }) => {
            Span::styled(format!("disconnected {}", time::brief(view.triage.now() - *since)), theme.critical)
        }
        None | Some(ConnectionState::Connecting) => Span::styled("connecting", theme.warning),
        _ if !coverage.is_settled() => Span::styled(
            format!("loading{}", coverage.progress.map(|percent| format!(" {percent}%")).unwrap_or_default()),
            theme.warning,
        ),
        _ if motion.is_some() => Span::styled("following", theme.good),
        Some(ConnectionState::Live) => Span::styled("live", theme.good),
        Some(ConnectionState::Archive { .. }) => {
            Span::styled(view.triage.now().format("as of %F").to_string(), theme.accent)
        }
        Some(ConnectionState::Offline) => Span::styled("read", theme.dim),
    }
}

pub fn banners(view: View<'_>, width: u16) -> Vec<Line<'static>> {
    let stopped = match view.recording {
        Some(Recording::Stopped(why)) => {
            Some(Line::styled(format!(" The recording has stopped: {why}"), view.theme.warning))
        }
        _ => None,
    };
    let playback = view.triage.coverage().playback.filter(|playback| playback.motion != Motion::Following);
    [playback.map(|playback| position(view, playback, width)), outage(view), stopped].into_iter().flatten().collect()
}

/// Says why the data on screen is stale, while it is.
fn outage(view: View<'_>) -> Option<Line<'static>> {
    let now = view.triage.now();
    view.triage.coverage().clusters().find_map(|(scope, link)| {
        let whose =
            if view.triage.coverage().has_several() { format!(" from {}", scope.cluster) } else { String::new() };
        let ConnectionState::Down { why, retry_at, since, .. } = link else { return None };
        let retry =
            if *retry_at > now { format!("retry in {}", time::brief(*retry_at - now)) } else { "retrying".to_owned() };
        Some(Line::styled(
            format!(" Data{whose} is {} old, {retry}: {why}", time::brief(now - *since)),
            view.theme.critical,
        ))
    })
}

/// `paused   12:00:00 ━━━━●───── 12:10:00   = play  } next finding`
fn position(view: View<'_>, playback: Playback, width: u16) -> Line<'static> {
    let theme = view.theme;
    let (words, style) = match playback.motion {
        Motion::Playing => (format!("playing {}×", playback.speed), theme.good),
        Motion::Paused if playback.speed > 1 => (format!("paused, {}×", playback.speed), theme.accent),
        Motion::Paused => ("paused".to_owned(), theme.accent),
        Motion::Seeking | Motion::Following => ("seeking".to_owned(), theme.dim),
        Motion::Stalled => ("writer silent".to_owned(), theme.warning),
        Motion::AtEnd(Ending::Closed) => ("at the end".to_owned(), theme.accent),
        Motion::AtEnd(Ending::Abrupt) => ("ends abruptly".to_owned(), theme.warning),
        Motion::AtEnd(Ending::StillWritten) => ("still growing".to_owned(), theme.accent),
    };
    let play = if playback.motion == Motion::Playing { "pause" } else { "play" };
    let keys = [
        (Action::Play, play),
        (Action::NextFinding, "finding"),
        (Action::SkipForward, "skip"),
        (Action::Faster, "faster"),
    ];
    let hints: Vec<_> = keys
        .into_iter()
        .take(usize::from(width) / 28)
        .flat_map(|(action, word)| chrome::hint(view, &view.key(action), word))
        .collect();
    let mut spans = vec![Span::styled(format!(" {words:14}"), style)];
    if let Some((from, to)) = playback.span {
        let length = usize::from(width).saturating_sub(hints.iter().map(Span::width).sum::<usize>() + 36);
        let seconds = |time: crate::model::Time| usize::try_from((time - from).num_seconds()).unwrap_or(0);
        let done = (length * seconds(view.triage.now())).checked_div(seconds(to)).unwrap_or(length).min(length);
        spans.extend([
            Span::styled(from.format("%T ").to_string(), theme.dim),
            Span::styled(format!("{}●", "━".repeat(done)), theme.accent),
            Span::styled("─".repeat(length - done), theme.border),
            Span::styled(to.format(" %T  ").to_string(), theme.dim),
        ]);
    }
    Line::from([spans, hints].concat())
}
