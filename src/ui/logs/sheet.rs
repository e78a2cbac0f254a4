//! The records that a view holds, which of them are folded, and how to move among their lines.

use std::collections::HashSet;

use super::record::{Record, RecordId};
use crate::analysis::Highlight;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub record: usize,
    pub line: usize,
}

#[derive(Default)]
pub struct Sheet {
    pub records: Vec<Record>,
    /// A crash of up to this many lines shows whole at first.
    pub room_for_crash: usize,
    is_unfolded: bool,
    /// Records that are the opposite of the rest.
    exceptions: HashSet<RecordId>,
}

impl Sheet {
    pub fn is_folded(&self, record: usize) -> bool {
        let record = &self.records[record];
        let shows_whole =
            self.is_unfolded || record.highlight == Highlight::Crash && record.line_count() <= self.room_for_crash;
        shows_whole == self.exceptions.contains(&record.id())
    }

    pub fn toggle(&mut self, record: usize) {
        let id = self.records[record].id();
        if !self.exceptions.remove(&id) {
            self.exceptions.insert(id);
        }
    }

    pub fn toggle_all(&mut self) {
        self.is_unfolded = !self.is_unfolded;
        self.exceptions.clear();
    }

    fn last_line(&self, record: usize) -> usize {
        if self.is_folded(record) { 0 } else { self.records[record].line_count() - 1 }
    }

    pub fn end(&self) -> Option<Position> {
        let record = self.records.len().checked_sub(1)?;
        Some(Position { record, line: self.last_line(record) })
    }

    /// The nearest position that shows.
    pub fn clamp(&self, position: Position) -> Position {
        match self.end() {
            Some(end) if position.record <= end.record => {
                Position { line: position.line.min(self.last_line(position.record)), ..position }
            }
            end => end.unwrap_or_default(),
        }
    }

    /// Each line that shows, from this one down.
    pub fn forwards(&self, from: Position) -> impl Iterator<Item = Position> {
        std::iter::successors(
            Some(from).filter(|from| from.record < self.records.len()),
            |&Position { record, line }| {
                if line < self.last_line(record) {
                    Some(Position { record, line: line + 1 })
                } else {
                    (record + 1 < self.records.len()).then_some(Position { record: record + 1, line: 0 })
                }
            },
        )
    }

    pub fn backwards(&self, from: Position) -> impl Iterator<Item = Position> {
        std::iter::successors(
            Some(from).filter(|from| from.record < self.records.len()),
            |&Position { record, line }| match line.checked_sub(1) {
                Some(line) => Some(Position { record, line }),
                None => record.checked_sub(1).map(|record| Position { record, line: self.last_line(record) }),
            },
        )
    }

    /// Replaces the records, and says where these positions now are, if their records are still there.
    pub fn replace<const N: usize>(&mut self, records: Vec<Record>, positions: [Position; N]) -> [Option<Position>; N] {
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
            Some(Position { record: self.records.iter().rposition(is_same)?, line: position.line })
        })
    }

    /// The next of the lines that `wanted` picks in each record, folded or not, going round at the end.
    pub fn find(&self, from: Position, is_forwards: bool, wanted: impl Fn(&Record) -> Vec<usize>) -> Option<Position> {
        let count = self.records.len();
        (0..=count).filter(|_| count > 0).find_map(|steps| {
            let record = (from.record + if is_forwards { steps } else { count - steps }) % count;
            let mut lines = wanted(&self.records[record])
                .into_iter()
                .filter(|&line| steps > 0 || line != from.line && (line > from.line) == is_forwards);
            Some(Position { record, line: if is_forwards { lines.next()? } else { lines.next_back()? } })
        })
    }
}
