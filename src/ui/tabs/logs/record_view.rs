//! The records that a view holds, which of them are folded, and how to move among their lines.

use std::collections::HashSet;

use super::record::{Record, RecordId};
use crate::analysis::Highlight;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct LinePosition {
    pub record: usize,
    pub line: usize,
}

#[derive(Default)]
pub struct RecordView {
    pub records: Vec<Record>,
    /// A crash of up to this many lines shows whole at first.
    pub room_for_crash: usize,
    is_unfolded: bool,
    /// The records that the user has folded or unfolded one by one.
    toggled: HashSet<RecordId>,
}

impl RecordView {
    pub fn is_folded(&self, record: usize) -> bool {
        let record = &self.records[record];
        let shows_whole =
            self.is_unfolded || record.highlight == Highlight::Crash && record.line_count() <= self.room_for_crash;
        if self.toggled.contains(&record.id()) { shows_whole } else { !shows_whole }
    }

    pub fn toggle(&mut self, record: usize) {
        let id = self.records[record].id();
        if !self.toggled.remove(&id) {
            self.toggled.insert(id);
        }
    }

    pub fn toggle_all(&mut self) {
        self.is_unfolded = !self.is_unfolded;
        self.toggled.clear();
    }

    fn last_line(&self, record: usize) -> usize {
        if self.is_folded(record) { 0 } else { self.records[record].line_count() - 1 }
    }

    pub fn end(&self) -> Option<LinePosition> {
        let record = self.records.len().checked_sub(1)?;
        Some(LinePosition { record, line: self.last_line(record) })
    }

    /// The nearest position that shows.
    pub fn clamp(&self, position: LinePosition) -> LinePosition {
        match self.end() {
            Some(end) if position.record <= end.record => {
                LinePosition { line: position.line.min(self.last_line(position.record)), ..position }
            }
            end => end.unwrap_or_default(),
        }
    }

    /// Each line that shows, from this one down.
    pub fn forwards(&self, from: LinePosition) -> impl Iterator<Item = LinePosition> {
        std::iter::successors(
            Some(from).filter(|from| from.record < self.records.len()),
            |&LinePosition { record, line }| {
                if line < self.last_line(record) {
                    Some(LinePosition { record, line: line + 1 })
                } else if record + 1 < self.records.len() {
                    Some(LinePosition { record: record + 1, line: 0 })
                } else {
                    None
                }
            },
        )
    }

    pub fn backwards(&self, from: LinePosition) -> impl Iterator<Item = LinePosition> {
        std::iter::successors(
            Some(from).filter(|from| from.record < self.records.len()),
            |&LinePosition { record, line }| match line.checked_sub(1) {
                Some(line) => Some(LinePosition { record, line }),
                None => record.checked_sub(1).map(|record| LinePosition { record, line: self.last_line(record) }),
            },
        )
    }

    /// Replaces the records, and returns where these positions now are, if their records are still there.
    pub fn replace<const N: usize>(
        &mut self,
        records: Vec<Record>,
        positions: [LinePosition; N],
    ) -> [Option<LinePosition>; N] {
        let old = std::mem::replace(&mut self.records, records);
        positions.map(|position| {
            let wanted = old.get(position.record)?;
            // A marker is made afresh each time, so it is known by its stream and its time.
            let is_same = |record: &Record| {
                record.id() == wanted.id()
                    || record.highlight == Highlight::Marker
                        && record.stream == wanted.stream
                        && record.first() == wanted.first()
            };
            Some(LinePosition { record: self.records.iter().rposition(is_same)?, line: position.line })
        })
    }

    /// The next line that `wanted` picks, folded or not. The search wraps around at the end.
    pub fn find(
        &self,
        from: LinePosition,
        is_forwards: bool,
        wanted: impl Fn(&Record) -> Vec<usize>,
    ) -> Option<LinePosition> {
        let count = self.records.len();
        if count == 0 {
            return None;
        }
        // The first record is visited twice: for the lines ahead of `from`, and at the end for the others.
        (0..=count).find_map(|steps| {
            let record = (from.record + if is_forwards { steps } else { count - steps }) % count;
            let mut lines = wanted(&self.records[record])
                .into_iter()
                .filter(|&line| steps > 0 || line != from.line && (line > from.line) == is_forwards);
            Some(LinePosition { record, line: if is_forwards { lines.next()? } else { lines.next_back()? } })
        })
    }
}
