//! The last lines of a stream. Many traces show what they are only some lines below their headline.

use crate::model::{Line, Time};

/// Only this many bytes of each line are kept.
const LINE_LIMIT: usize = 1000;
/// Enough for a headline and its message. Every container has a backlog, so it is small.
const SHORT_LIMIT: usize = 4 << 10;
/// Enough for a whole trace.
const LONG_LIMIT: usize = 48 << 10;

#[derive(Default)]
pub(super) struct Backlog {
    /// The first line of the last record, and the lines since. Each ends in a newline.
    text: String,
    /// How many records the stream has had.
    records: usize,
    last_time: Option<Time>,
    time_ran_forwards: bool,
    time_ran_backwards: bool,
}

impl Backlog {
    pub fn push(&mut self, line: Line<'_>, starts_record: bool) {
        if let (Some(time), Some(last)) = (line.time, self.last_time) {
            self.time_ran_forwards |= time > last;
            self.time_ran_backwards |= time < last;
        }
        self.last_time = line.time;
        let limit = if self.may_be_reversed() { LONG_LIMIT } else { SHORT_LIMIT };
        if starts_record {
            self.records += 1;
            self.text.clear();
        } else if self.text.len() > 2 * limit {
            let cut = self.text.len() - limit;
            let line_end = memchr::memchr(b'\n', &self.text.as_bytes()[cut..]);
            self.text.drain(..line_end.map_or(0, |end| cut + end + 1));
        }
        self.text.push_str(&line.text[..line.text.floor_char_boundary(LINE_LIMIT)]);
        self.text.push('\n');
    }

    /// The nearest line first.
    pub fn above(&self) -> impl Iterator<Item = &str> {
        self.text.lines().rev()
    }

    /// The line `distance` lines up, or an empty one.
    pub fn line(&self, distance: usize) -> &str {
        self.above().nth(distance - 1).unwrap_or_default()
    }

    pub fn records(&self) -> usize {
        self.records
    }

    /// The kubelet's stamps, where there are any, show the order of the lines.
    pub fn may_be_reversed(&self) -> bool {
        !self.time_ran_forwards || self.time_ran_backwards
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn endless_text_is_not_kept() {
        let mut backlog = Backlog::default();
        for number in 0..50_000 {
            backlog.push(Line { time: None, text: &format!("é {number}") }, false);
        }
        assert!(backlog.text.len() < 2 * LONG_LIMIT + LINE_LIMIT);
        assert_eq!(backlog.line(2), "é 49998");
        assert!(backlog.above().all(|line| line.starts_with('é')));
    }
}
