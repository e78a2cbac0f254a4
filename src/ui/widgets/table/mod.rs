//! The table that every list is drawn with: filter, selection, scrolling and clicks.
//!
//! A pane owns a [`Table`] of its own row type. To draw, it passes [`Columns`] and a function that turns a row into
//! cells. That function is called only for the rows on screen, so the cost of a frame does not grow with the list.

mod columns;
mod filter;

pub use columns::{Cell, Column, Columns, Row};
pub use filter::RowFilter;

use std::collections::VecDeque;

use ratatui::{
    buffer::Buffer,
    layout::{Position, Rect},
    text::Span,
};

use super::{cells, labels, scroll};
use crate::ui::{
    input::{Action, Handled},
    pane::{PaneOutput, PromptKind, Revision, View},
};

/// Rows of type `R`. The selection is kept as a key of type `K`, so it stays on its object when the rows move.
pub struct Table<R, K> {
    /// Only a table with the focus shows the selection band.
    pub is_focused: bool,
    rows: Vec<R>,
    built_from: Option<Revision>,
    filter: RowFilter,
    /// `None` until the user moves, so that the selection stays on the first row, which is the worst.
    selected_key: Option<K>,
    selected: usize,
    /// The index of the first row on screen.
    top: usize,
    /// The index and the area of each row in the last frame.
    drawn: Vec<(usize, Rect)>,
}

/// Where a row is, for the function that renders it.
#[derive(Clone, Copy)]
pub struct RowState {
    pub is_selected: bool,
    /// It is the first row on screen.
    pub is_top: bool,
}

impl<R, K> Default for Table<R, K> {
    fn default() -> Self {
        Self {
            is_focused: true,
            rows: Vec::new(),
            built_from: None,
            filter: RowFilter::default(),
            selected_key: None,
            selected: 0,
            top: 0,
            drawn: Vec::new(),
        }
    }
}

impl<R, K> Table<R, K> {
    pub fn rows(&self) -> &[R] {
        &self.rows
    }

    pub fn selected(&self) -> Option<&R> {
        self.rows.get(self.selected)
    }

    pub fn selected_index(&self) -> usize {
        self.selected
    }

    /// Whether the selection stays on its object, and not on the first row.
    pub fn is_pinned(&self) -> bool {
        self.selected_key.is_some()
    }

    /// `3 of 200`, if the last frame did not show every row.
    pub fn position(&self) -> Option<String> {
        (self.drawn.len() < self.rows.len()).then(|| format!("{} of {}", self.selected + 1, self.rows.len()))
    }

    /// The rows that the last frame showed.
    pub fn visible_rows(&self) -> impl Iterator<Item = &R> {
        self.drawn.iter().filter_map(|(index, _)| self.rows.get(*index))
    }

    pub fn is_stale(&self, revision: Revision) -> bool {
        self.built_from != Some(revision)
    }

    /// Makes the rows stale, after a change to how they are chosen or ordered.
    pub fn invalidate(&mut self) {
        self.built_from = None;
    }

    /// Replaces the rows, which the caller has passed through [`Self::filter`].
    pub fn set_rows(&mut self, revision: Revision, rows: Vec<R>, has_key: impl Fn(&R, &K) -> bool) {
        self.rows = rows;
        self.built_from = Some(revision);
        self.find_selection(has_key);
    }

    /// Selects the row with this key, or the first row for `None`.
    pub fn select(&mut self, key: Option<K>, has_key: impl Fn(&R, &K) -> bool) {
        self.selected_key = key;
        self.find_selection(has_key);
    }

    /// If the selected object is gone, the selection keeps its index.
    fn find_selection(&mut self, has_key: impl Fn(&R, &K) -> bool) {
        let Some(key) = &self.selected_key else {
            self.selected = 0;
            return;
        };
        if !self.selected().is_some_and(|row| has_key(row, key)) {
            let found = self.rows.iter().position(|row| has_key(row, key));
            self.selected = found.unwrap_or(self.selected).min(self.rows.len().saturating_sub(1));
        }
    }

    pub fn filter(&self) -> &RowFilter {
        &self.filter
    }

    pub fn set_filter(&mut self, text: &str) -> Result<(), String> {
        self.filter = RowFilter::parse(text)?;
        self.invalidate();
        Ok(())
    }

    /// Handles the keys that set and clear the filter, and those that move.
    pub fn handle(&mut self, action: Action, out: &mut PaneOutput, key_of: impl Fn(&R) -> K) -> Handled {
        match action {
            Action::Search => out.prompt = Some((PromptKind::Filter, String::new())),
            Action::Back if !self.filter.is_empty() => {
                self.filter = RowFilter::default();
                self.invalidate();
            }
            _ => return self.navigate(action, key_of),
        }
        Handled::Yes
    }

    /// Handles only the keys that move.
    pub fn navigate(&mut self, action: Action, key_of: impl Fn(&R) -> K) -> Handled {
        let page = self.drawn.len().max(1);
        let Some(index) = scroll::step(action, self.selected, self.rows.len(), page) else { return Handled::No };
        self.selected = index;
        self.selected_key = self.selected().map(key_of);
        Handled::Yes
    }

    /// The distance in rows from the selection to the row at this position, if there is one.
    pub fn click(&self, at: Position) -> Option<isize> {
        let (index, _) = self.drawn.iter().find(|(_, area)| area.contains(at))?;
        index.checked_signed_diff(self.selected)
    }

    /// How many lines the first `count` rows take.
    pub fn lines_needed(&self, count: usize, columns: &Columns, render: impl Fn(&R, RowState) -> Row) -> usize {
        let state = RowState { is_selected: false, is_top: false };
        self.rows.iter().take(count).map(|row| columns.lay_out(Span::default(), render(row, state)).len()).sum()
    }

    pub fn draw(
        &mut self,
        buffer: &mut Buffer,
        mut area: Rect,
        view: View<'_>,
        columns: &Columns,
        render: impl Fn(&R, RowState) -> Row,
    ) {
        self.drawn.clear();
        if let Some(headings) = columns.headings(view.theme.dim) {
            cells::paint(buffer, take_top(&mut area, 1), [headings]);
        }
        if self.rows.is_empty() || area.is_empty() {
            return;
        }
        // The band of the selected row leaves out its heading.
        let has_heading = std::cell::Cell::new(false);
        let lines_of = |index: usize, is_top: bool| {
            let is_selected = index == self.selected;
            let row = render(&self.rows[index], RowState { is_selected, is_top });
            if is_selected {
                has_heading.set(row.heading.is_some());
            }
            columns.lay_out(labels::marker(view, is_selected), row)
        };
        let (top, mut rows) = self.scroll_to_selection(area.height.into(), |index| lines_of(index, false));
        // Which row is at the top is known only after scrolling.
        rows[0] = lines_of(top, true);

        self.top = top;
        for (lines, index) in rows.into_iter().zip(top..) {
            let row_area = take_top(&mut area, lines.len());
            if index == self.selected {
                let mut band = row_area;
                take_top(&mut band, has_heading.get().into());
                buffer.set_style(band, view.band_if(self.is_focused));
            }
            cells::paint(buffer, row_area, lines);
            self.drawn.push((index, row_area));
        }
    }

    /// The index of the top row and the lines of each row on screen, after scrolling no further than it takes to show
    /// the whole selected row. A row that is taller than the table is shown from its first line.
    fn scroll_to_selection<L>(&self, height: usize, lines_of: impl Fn(usize) -> Vec<L>) -> (usize, VecDeque<Vec<L>>) {
        let mut rows = VecDeque::from([lines_of(self.selected)]);
        let mut used = rows[0].len();
        let mut top = self.selected;
        let mut next = self.selected + 1;
        let mut has_room_above = true;
        while used < height {
            let is_at_end = next == self.rows.len();
            // Rows above come first, as far as the last frame's top. At the end of the list they fill what is left.
            if has_room_above && top > 0 && (top > self.top || is_at_end) {
                let lines = lines_of(top - 1);
                has_room_above = used + lines.len() <= height;
                if has_room_above {
                    top -= 1;
                    used += lines.len();
                    rows.push_front(lines);
                }
            } else if is_at_end {
                break;
            } else {
                let lines = lines_of(next);
                next += 1;
                used += lines.len();
                rows.push_back(lines);
            }
        }
        (top, rows)
    }
}

/// Splits at most `lines` lines off the top of the area.
fn take_top(area: &mut Rect, lines: usize) -> Rect {
    let top = Rect { height: cells::length(lines).min(area.height), ..*area };
    area.y += top.height;
    area.height -= top.height;
    top
}

#[cfg(test)]
mod tests {
    use ratatui::text::Line;

    use super::*;
    use crate::ui::tests::harness::{text_of, with_view};

    /// Each row is a number, with this many extra lines. Returns the screen, and how many rows were rendered.
    fn draw(table: &mut Table<usize, usize>, extra_lines: usize) -> (String, usize) {
        let rendered = std::cell::Cell::new(0);
        let mut buffer = Buffer::empty(Rect::new(0, 0, 10, 5));
        let area = buffer.area;
        with_view(|view| {
            table.draw(&mut buffer, area, view, &Columns(vec![Column::rest("")]), |row, _| {
                rendered.set(rendered.get() + 1);
                let cells = vec![Cell::new(row.to_string(), view.theme.text)];
                Row { extra_lines: vec![Line::raw(" -"); extra_lines], ..Row::new(cells) }
            });
        });
        (text_of(&buffer).replace('\n', "|"), rendered.get())
    }

    fn numbers(count: usize) -> Table<usize, usize> {
        Table { rows: (0..count).collect(), ..Table::default() }
    }

    #[test]
    fn only_the_rows_on_screen_are_rendered() {
        let mut table = numbers(10_000);
        table.navigate(Action::Bottom, |row| *row);
        assert_eq!(draw(&mut table, 0), (" 9995| 9996| 9997| 9998|▸9999".to_owned(), 6));
    }

    #[test]
    fn scrolling_keeps_every_line_of_the_selected_row_in_view() {
        let mut table = numbers(4);
        let mut after = |action, extra_lines| {
            table.navigate(action, |row| *row);
            draw(&mut table, extra_lines).0
        };
        assert_eq!(after(Action::Down, 1), " 0| -|▸1| -| 2");
        assert_eq!(after(Action::Down, 1), " 1| -|▸2| -| 3");
        assert_eq!(after(Action::Up, 1), "▸1| -| 2| -| 3");
        assert_eq!(after(Action::Bottom, 1), " 2| -|▸3| -|");
        assert_eq!(after(Action::Up, 9), "▸2| -| -| -| -", "a row that is taller than the table");
    }

    #[test]
    fn a_click_on_an_extra_line_counts_for_its_row() {
        let mut table = numbers(2);
        draw(&mut table, 1);
        assert_eq!([1, 3, 4].map(|y| table.click(Position::new(0, y))), [Some(0), Some(1), None]);
    }
}
