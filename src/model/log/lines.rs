//! A batch of log lines in one allocation. Whatever goes in comes out as clean text.

use crate::{text, time::Time};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Lines {
    /// Every line, each followed by a newline.
    text: String,
    ends: Vec<LineEnd>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct LineEnd {
    time: Option<Time>,
    end: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Line<'a> {
    /// The kubelet's stamp, never the time that the program wrote. A bare file has none.
    pub time: Option<Time>,
    pub text: &'a str,
}

impl Lines {
    pub fn with_capacity(bytes: usize) -> Self {
        Self { text: String::with_capacity(bytes), ends: Vec::with_capacity(bytes / 128) }
    }

    pub fn push(&mut self, time: Option<Time>, raw: &[u8]) {
        let raw = raw.strip_suffix(b"\r").unwrap_or(raw);
        match str::from_utf8(raw) {
            Ok(plain) if text::is_plain(raw) => self.text.push_str(plain),
            _ => self.text.push_str(&text::clean(&String::from_utf8_lossy(raw))),
        }
        self.ends.push(LineEnd { time, end: self.text.len() });
        self.text.push('\n');
    }

    pub fn append(&mut self, other: &Self) {
        let offset = self.text.len();
        self.text.push_str(&other.text);
        self.ends.extend(other.ends.iter().map(|line| LineEnd { end: line.end + offset, ..*line }));
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    pub fn get(&self, index: usize) -> Line<'_> {
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before].end + 1);
        let LineEnd { time, end } = self.ends[index];
        Line { time, text: &self.text[start..end] }
    }

    pub fn last(&self) -> Option<Line<'_>> {
        self.iter().next_back()
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Line<'_>> + ExactSizeIterator {
        (0..self.len()).map(|index| self.get(index))
    }

    /// All of the lines, for searching them in one pass.
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn shrink_to_fit(&mut self) {
        self.text.shrink_to_fit();
        self.ends.shrink_to_fit();
    }

    pub fn memory(&self) -> usize {
        self.text.capacity() + self.ends.capacity() * size_of::<LineEnd>()
    }
}

impl<'a> FromIterator<Line<'a>> for Lines {
    fn from_iter<I: IntoIterator<Item = Line<'a>>>(iter: I) -> Self {
        let mut lines = Self::default();
        for line in iter {
            lines.push(line.time, line.text.as_bytes());
        }
        lines
    }
}
