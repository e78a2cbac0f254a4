//! A selection that stays on its object when the rows move.

use std::ops::Range;

use ratatui::{
    buffer::Buffer,
    layout::{Position, Rect},
    style::Style,
};

use super::{action::Action, cells};

pub struct Cursor<K> {
    /// `None` until the user moves, so that the selection stays on whatever is first, which is the worst.
    chosen: Option<K>,
    pub index: usize,
    top: usize,
    page: usize,
    /// Where each row was last drawn.
    places: Vec<(usize, Rect)>,
}

impl<K> Default for Cursor<K> {
    fn default() -> Self {
        Self { chosen: None, index: 0, top: 0, page: 10, places: Vec::new() }
    }
}

impl<K> Cursor<K> {
    /// Finds its object among new rows. If that is gone, it stays at the same height.
    pub fn relocate<R>(&mut self, rows: &[R], is: impl Fn(&R, &K) -> bool) {
        let Some(chosen) = &self.chosen else { return self.index = 0 };
        let found = rows
            .get(self.index)
            .is_some_and(|row| is(row, chosen))
            .then_some(self.index)
            .or_else(|| rows.iter().position(|row| is(row, chosen)));
        self.index = found.unwrap_or(self.index).min(rows.len().saturating_sub(1));
    }

    pub fn choose(&mut self, key: Option<K>) {
        self.chosen = key;
    }

    /// Says whether the action was a movement.
    pub fn act<R>(&mut self, action: Action, rows: &[R], key: impl Fn(&R) -> K) -> bool {
        let Some(index) = step(action, self.index, rows.len(), self.page) else { return false };
        (self.index, self.chosen) = (index, rows.get(index).map(key));
        true
    }

    /// Notes where rows of these heights are, from the top of the area, and lays the band on the selected one.
    pub fn place(&mut self, buffer: &mut Buffer, area: Rect, rows: impl Iterator<Item = (usize, usize)>, band: Style) {
        let mut y = area.y;
        self.places.clear();
        for (index, height) in rows {
            let place = Rect { y, height: cells::length(height), ..area }.intersection(area);
            buffer.set_style(place, if index == self.index { band } else { Style::new() });
            self.places.push((index, place));
            y = place.bottom();
        }
    }

    /// For a table with one line of headings, and one line to a row.
    pub fn place_table(&mut self, buffer: &mut Buffer, area: Rect, rows: Range<usize>, band: Style) {
        self.place(
            buffer,
            Rect { y: area.y + 1, height: area.height.saturating_sub(1), ..area },
            rows.map(|row| (row, 1)),
            band,
        );
    }

    pub fn distance_to(&self, at: Position) -> Option<isize> {
        self.places.iter().find(|(_, place)| place.contains(at))?.0.checked_signed_diff(self.index)
    }

    /// The rows to draw, scrolled no further than it takes to show the selection.
    pub fn visible(&mut self, count: usize, height: usize) -> Range<usize> {
        self.page = height.max(1);
        self.top =
            self.top.clamp((self.index + 1).saturating_sub(self.page), self.index).min(count.saturating_sub(self.page));
        self.top..count.min(self.top + height)
    }
}

/// Where a movement leads among `count` places.
pub fn step(action: Action, index: usize, count: usize, page: usize) -> Option<usize> {
    let target = match action {
        Action::Up => index.saturating_sub(1),
        Action::Down => index + 1,
        Action::PageUp => index.saturating_sub(page),
        Action::PageDown => index + page,
        Action::Top => 0,
        Action::Bottom => usize::MAX,
        _ => return None,
    };
    Some(target.min(count.saturating_sub(1)))
}
