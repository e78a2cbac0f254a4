//! Records, gathered from the stored lines and merged by time. They share the lines and copy none.

use std::{collections::BinaryHeap, ops::Range, sync::Arc};

use regex::Regex;

use crate::{
    analysis::{Highlight, Level},
    model::{Line, LogPage, StreamRef, Time},
    triage::{Chunk, Stream},
};

type Span = (Arc<Chunk>, Range<usize>);

/// A line and those that continue it.
#[derive(Clone)]
pub struct Record {
    pub stream: Arc<StreamRef>,
    pub level: Option<Level>,
    pub highlight: Highlight,
    head: Span,
    /// Where it runs on into later chunks.
    rest: Vec<Span>,
}

/// Stays the same for as long as the record is held anywhere.
pub type RecordId = (usize, usize);

impl Record {
    pub fn id(&self) -> RecordId {
        (Arc::as_ptr(&self.head.0).addr(), self.head.1.start)
    }

    pub fn line_count(&self) -> usize {
        self.spans().map(|(_, range)| range.len()).sum()
    }

    pub fn first(&self) -> Line<'_> {
        self.head.0.lines.get(self.head.1.start)
    }

    pub fn lines(&self) -> impl Iterator<Item = Line<'_>> {
        self.spans().flat_map(|(chunk, range)| range.clone().map(|index| chunk.lines.get(index)))
    }

    /// An error that is not known to be routine, a signature or a crash.
    pub fn is_fault(&self) -> bool {
        self.highlight >= Highlight::Signature || self.highlight == Highlight::None && self.level >= Some(Level::Error)
    }

    fn spans(&self) -> impl Iterator<Item = &Span> {
        std::iter::once(&self.head).chain(&self.rest)
    }
}

#[derive(Default)]
pub struct Sieve {
    pub include: Option<Regex>,
    pub exclude: Option<Regex>,
    pub level: Option<Level>,
    pub since: Option<Time>,
}

impl Sieve {
    fn is_new(&self, record: &Record) -> bool {
        record.first().time.is_none_or(|time| Some(time) >= self.since)
    }

    fn admits(&self, record: &Record) -> bool {
        let matches = |regex: &Regex| record.lines().any(|line| regex.is_match(line.text));
        let is_severe = record.highlight >= Highlight::Marker || record.level.or(Some(Level::Info)) >= self.level;
        is_severe && self.include.as_ref().is_none_or(matches) && !self.exclude.as_ref().is_some_and(matches)
    }

    pub fn describe(&self) -> Vec<String> {
        let level = self.level.map(|level| format!("{} and above", level.word()));
        [
            self.include.as_ref().map(|regex| format!("+/{regex}")),
            self.exclude.as_ref().map(|regex| format!("-/{regex}")),
            level,
        ]
        .into_iter()
        .flatten()
        .collect()
    }
}

/// The lines of some streams as they were at one moment, which stay even if the store drops them.
#[derive(Default)]
pub struct Snapshot(Vec<(Arc<StreamRef>, Vec<Arc<Chunk>>)>);

impl Snapshot {
    pub fn of(streams: &[&Stream]) -> Self {
        Self(streams.iter().map(|stream| (stream.id.clone(), stream.chunks().collect())).collect())
    }

    pub fn of_passage(passage: &LogPage<Arc<Chunk>>) -> Self {
        Self(passage.streams.iter().map(|(id, chunk)| (Arc::new(id.clone()), vec![chunk.clone()])).collect())
    }

    /// The newest `limit` records that pass the sieve, oldest first.
    pub fn records(&self, sieve: &Sieve, limit: usize) -> Vec<Record> {
        merge(
            self.0.iter().map(|(id, chunks)| {
                newest_first(id, chunks.iter().cloned())
                    .take_while(|record| sieve.is_new(record))
                    .filter(|record| sieve.admits(record))
            }),
            limit,
        )
    }
}

/// The newest `limit` records, oldest first, without taking hold of the rest.
pub fn latest(streams: &[&Stream], limit: usize) -> Vec<Record> {
    merge(streams.iter().map(|stream| newest_first(&stream.id, stream.chunks())), limit)
}

fn merge(sources: impl Iterator<Item = impl Iterator<Item = Record>>, limit: usize) -> Vec<Record> {
    let mut sources: Vec<_> = sources.map(Iterator::peekable).collect();
    let mut queue: BinaryHeap<(Option<Time>, usize)> = sources
        .iter_mut()
        .enumerate()
        .filter_map(|(index, source)| Some((source.peek()?.first().time, index)))
        .collect();
    let mut merged = Vec::new();
    while merged.len() < limit
        && let Some((_, index)) = queue.pop()
    {
        merged.extend(sources[index].next());
        queue.extend(sources[index].peek().map(|next| (next.first().time, index)));
    }
    merged.reverse();
    merged
}

fn newest_first(
    stream: &Arc<StreamRef>,
    chunks: impl DoubleEndedIterator<Item = Arc<Chunk>>,
) -> impl Iterator<Item = Record> {
    let mut chunks = chunks.rev();
    // The chunk being read, and how many of its lines are left.
    let mut current: Option<(Arc<Chunk>, usize)> = None;
    std::iter::from_fn(move || {
        let mut rest = Vec::new();
        let head = loop {
            let next = current
                .take()
                .filter(|(_, left)| *left > 0)
                .or_else(|| chunks.find(|chunk| !chunk.tags.is_empty()).map(|chunk| (chunk.clone(), chunk.tags.len())));
            // The first line of the oldest record may have been dropped.
            let Some((chunk, end)) = next else { break rest.pop()? };
            match chunk.tags[..end].iter().rposition(|tag| tag.starts_record) {
                Some(start) => {
                    current = Some((chunk.clone(), start));
                    break (chunk, start..end);
                }
                None => rest.push((chunk, 0..end)),
            }
        };
        rest.reverse();
        let tags = std::iter::once(&head).chain(&rest).flat_map(|(chunk, range): &Span| &chunk.tags[range.clone()]);
        let (level, highlight) = (head.0.tags[head.1.start].level, tags.map(|tag| tag.highlight).max()?);
        Some(Record { stream: stream.clone(), level, highlight, head, rest })
    })
}
