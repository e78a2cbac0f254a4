//! Errors and exits over time, above the timeline.

use chrono::TimeDelta;
use ratatui::{
    buffer::Buffer,
    layout::Rect,
    style::Style,
    text::{Line, Span},
};

use crate::{
    model::Time,
    text::grouped,
    time,
    ui::{pane::View, widgets::cells},
};

pub const HEIGHT: u16 = 3;
const LABEL_WIDTH: usize = 9;
const TOTAL_WIDTH: usize = 9;
const HOUR: i64 = 3600;
/// The seconds that a cell may stand for.
const STEPS: [i64; 8] = [10, 30, 60, 120, 300, 600, 1800, HOUR];
const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

/// Maps times to the cells of a row, with now in the last.
struct TimeScale {
    now: Time,
    width: usize,
    seconds_per_cell: i64,
}

impl TimeScale {
    /// The finest scale that reaches back this many seconds.
    fn covering(seconds: i64, now: Time, width: usize) -> Self {
        let cell_count = i64::try_from(width).unwrap_or(1);
        let seconds_per_cell = STEPS.into_iter().find(|step| step * cell_count > seconds).unwrap_or(HOUR);
        Self { now, width, seconds_per_cell }
    }

    fn duration(&self) -> TimeDelta {
        TimeDelta::seconds(self.seconds_per_cell * i64::try_from(self.width).unwrap_or(1))
    }

    fn cell_of(&self, time: Time) -> Option<usize> {
        let cells_ago = self.now.timestamp() / self.seconds_per_cell - time.timestamp() / self.seconds_per_cell;
        (self.width - 1).checked_sub(usize::try_from(cells_ago).unwrap_or(0))
    }
}

pub fn draw(buffer: &mut Buffer, area: Rect, view: View<'_>, exits: &[Time]) {
    let View { session, theme, .. } = view;
    let width = usize::from(area.width).saturating_sub(LABEL_WIDTH + TOTAL_WIDTH).max(1);
    let mark = view.mark.time(session);
    let seconds_since = |time: Option<Time>| time.map_or(0, |time| (session.store().now() - time).num_seconds());
    let oldest = session.store().errors().take(1).map(|(time, _)| time).chain(exits.iter().copied()).min();
    // It reaches back to the mark, or to the oldest point within the hour of logs that is read at first.
    let seconds = seconds_since(oldest).min(HOUR).max(seconds_since(mark));
    let scale = TimeScale::covering(seconds, session.store().now(), width);
    let rows = [
        bars(view, &scale, "errors", session.store().errors(), theme.error),
        bars(view, &scale, "exits", exits.iter().map(|&time| (time, 1)), theme.warning),
        Line::styled(format!("{:LABEL_WIDTH$}{}", "", axis(&scale, mark)), theme.dim),
    ];
    cells::paint(buffer, area, rows);
}

fn bars(
    view: View<'_>,
    scale: &TimeScale,
    label: &str,
    points: impl Iterator<Item = (Time, u32)>,
    style: Style,
) -> Line<'static> {
    let mut counts = vec![0_usize; scale.width];
    for (time, count) in points {
        if let Some(cell) = scale.cell_of(time) {
            counts[cell] += count as usize;
        }
    }
    let highest = counts.iter().copied().max().unwrap_or(0).max(4);
    let bar = |count: &usize| if *count == 0 { ' ' } else { BARS[(count * BARS.len()).div_ceil(highest) - 1] };
    Line::from(vec![
        Span::styled(format!("  {label:<0$}", LABEL_WIDTH - 2), view.theme.dim),
        Span::styled(counts.iter().map(bar).collect::<String>(), style),
        Span::styled(format!("{:>1$} ", grouped(counts.iter().sum()), TOTAL_WIDTH - 1), view.theme.dim),
    ])
}

/// `-10m ··········mark ▲···· now`
fn axis(scale: &TimeScale, mark: Option<Time>) -> String {
    let mut axis = vec!['·'; scale.width];
    let mut write = |at: usize, text: &str| {
        for (cell, letter) in axis.iter_mut().skip(at).zip(text.chars()) {
            *cell = letter;
        }
    };
    write(0, &format!("-{} ", time::brief(scale.duration())));
    let mark = mark.and_then(|time| scale.cell_of(time));
    if mark.is_none_or(|cell| cell + 4 < scale.width) {
        write(scale.width.saturating_sub(4), " now");
    }
    match mark {
        Some(cell) if cell >= 12 => write(cell - 5, "mark ▲"),
        Some(cell) => write(cell, "▲ mark"),
        None => {}
    }
    String::from_iter(axis)
}
