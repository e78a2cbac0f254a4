//! Errors and exits over time, above the timeline.

use ratatui::{
    buffer::Buffer,
    layout::Rect,
    style::Style,
    text::{Line, Span},
};

use super::{cells, pane::View};
use crate::{model::Time, text::grouped, time};

pub const HEIGHT: u16 = 3;
const LABEL_WIDTH: usize = 9;
const TOTAL_WIDTH: usize = 9;
/// The seconds that a cell may stand for.
const STEPS: [i64; 8] = [10, 30, 60, 120, 300, 600, 1800, 3600];
const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

pub fn draw(buffer: &mut Buffer, area: Rect, view: View<'_>, exits: &[Time]) {
    let View { triage, theme, .. } = view;
    let width = usize::from(area.width).saturating_sub(LABEL_WIDTH + TOTAL_WIDTH).max(1);
    let (now, mark, cells) = (triage.now(), view.mark.time(triage), i64::try_from(width).unwrap_or(1));
    // It reaches back to the mark, or as far as logs are read at first.
    let oldest = triage.errors().next().map(|(time, _)| time).into_iter().chain(exits.iter().copied()).min();
    let wanted = oldest
        .map_or(0, |oldest| (now - oldest).num_seconds().min(3600))
        .max(mark.map_or(0, |mark| (now - mark).num_seconds()));
    let step = STEPS.into_iter().find(|step| step * cells > wanted).unwrap_or(3600);
    let cell_of =
        |time: Time| usize::try_from(cells - 1 - (now.timestamp() / step - time.timestamp() / step).max(0)).ok();
    let row = |label: &str, points: &mut dyn Iterator<Item = (Time, u32)>, style: Style| {
        let mut counts = vec![0_usize; width];
        points
            .filter_map(|(time, count)| Some((cell_of(time)?, count)))
            .for_each(|(cell, count)| counts[cell] += count as usize);
        let highest = counts.iter().copied().max().unwrap_or(0).max(4);
        let bar = |count: &usize| if *count == 0 { ' ' } else { BARS[(count * BARS.len()).div_ceil(highest) - 1] };
        Line::from(vec![
            Span::styled(format!("  {label:<0$}", LABEL_WIDTH - 2), theme.dim),
            Span::styled(counts.iter().map(bar).collect::<String>(), style),
            Span::styled(format!("{:>1$} ", grouped(counts.iter().sum()), TOTAL_WIDTH - 1), theme.dim),
        ])
    };
    let mut axis = vec!['·'; width];
    let mut write =
        |at: usize, text: &str| axis.iter_mut().skip(at).zip(text.chars()).for_each(|(cell, letter)| *cell = letter);
    write(0, &format!("-{} ", time::brief(chrono::TimeDelta::seconds(step * cells))));
    let mark = mark.and_then(cell_of);
    if mark.is_none_or(|cell| cell + 4 < width) {
        write(width.saturating_sub(4), " now");
    }
    match mark {
        Some(cell) if cell >= 12 => write(cell - 5, "mark ▲"),
        Some(cell) => write(cell, "▲ mark"),
        None => {}
    }
    let axis = Line::styled(format!("{:LABEL_WIDTH$}{}", "", String::from_iter(axis)), theme.dim);
    cells::paint(
        buffer,
        area,
        [
            row("errors", &mut triage.errors(), theme.error),
            row("exits", &mut exits.iter().map(|&time| (time, 1)), theme.warning),
            axis,
        ],
    );
}
