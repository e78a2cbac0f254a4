//! The rows below the tab bar that appear during a replay, an outage or a failed recording, or with a baseline.

use ratatui::text::{Line, Span};

use crate::{
    diagnosis::Trend,
    model::{ConnectionState, Ending, Motion, Playback, Time},
    time,
    ui::{
        input::Action,
        pane::{Recording, View},
        widgets::labels,
    },
};

pub fn lines(view: View<'_>, width: u16) -> Vec<Line<'static>> {
    let mut lines = Vec::new();
    if let Some(playback) = view.session.store().coverage().playback()
        && playback.motion != Motion::Following
    {
        lines.push(playback_bar(view, playback, width));
    }
    lines.extend(outage(view));
    if let Some(Recording::Stopped(why)) = view.recording {
        lines.push(Line::styled(format!(" The recording has stopped: {why}"), view.theme.warning));
    }
    lines.extend(since_baseline(view));
    lines
}

fn since_baseline(view: View<'_>) -> Option<Line<'static>> {
    let theme = view.theme;
    let comparison =
        view.session.diagnosis().comparison.as_ref().filter(|_| view.session.store().coverage().is_settled())?;
    if let Some(mismatch) = &comparison.mismatch {
        return Some(Line::styled(format!(" Not compared: {mismatch}"), theme.warning));
    }
    let has_regressed = comparison.with(Trend::New).chain(comparison.with(Trend::Worse)).next().is_some();
    let counts = Span::styled(comparison.counts(), if has_regressed { theme.warning } else { theme.text });
    Some(Line::from(vec![
        Span::styled(" Since the baseline: ", theme.dim),
        counts,
        Span::styled("  :baseline", theme.dim),
    ]))
}

/// Why the data on screen is stale, while a cluster is down.
fn outage(view: View<'_>) -> Option<Line<'static>> {
    let now = view.session.store().now();
    view.session.store().coverage().clusters().find_map(|(scope, connection)| {
        let origin = if view.session.store().coverage().has_several() {
            format!(" from {}", scope.cluster)
        } else {
            String::new()
        };
        let ConnectionState::Down { why, retry_at, since, .. } = connection else { return None };
        let retry =
            if *retry_at > now { format!("retry in {}", time::brief(*retry_at - now)) } else { "retrying".to_owned() };
        Some(Line::styled(
            format!(" Data{origin} is {} old, {retry}: {why}", time::brief(now - *since)),
            view.theme.critical,
        ))
    })
}

/// `paused   12:00:00 ━━━━●───── 12:10:00   = play  } next finding`
fn playback_bar(view: View<'_>, playback: Playback, width: u16) -> Line<'static> {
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
        .flat_map(|(action, word)| labels::hint(view, &view.key(action), word))
        .collect();
    let mut spans = vec![Span::styled(format!(" {words:14}"), style)];
    if let Some((from, to)) = playback.span {
        let length = usize::from(width).saturating_sub(hints.iter().map(Span::width).sum::<usize>() + 36);
        let seconds = |time: Time| usize::try_from((time - from).num_seconds()).unwrap_or(0);
        let done =
            (length * seconds(view.session.store().now())).checked_div(seconds(to)).unwrap_or(length).min(length);
        spans.extend([
            Span::styled(from.format("%T ").to_string(), theme.dim),
            Span::styled(format!("{}●", "━".repeat(done)), theme.accent),
            Span::styled("─".repeat(length - done), theme.border),
            Span::styled(to.format(" %T  ").to_string(), theme.dim),
        ]);
    }
    Line::from([spans, hints].concat())
}
