//! Records, read from the stored chunks. They point into the chunks and copy no lines.

use std::{ops::Range, sync::Arc};

use crate::{
    analysis::{Highlight, Level},
    model::{Line, StreamRef},
    store::Chunk,
};

/// Some lines of one chunk.
type ChunkLines = (Arc<Chunk>, Range<usize>);

/// A line and those that continue it.
#[derive(Clone)]
pub struct Record {
    pub stream: Arc<StreamRef>,
    pub level: Option<Level>,
    pub highlight: Highlight,
    head: ChunkLines,
    /// Its lines in later chunks.
    rest: Vec<ChunkLines>,
}

/// The address of the first chunk, and a line in it. It stays the same for as long as the record is held.
pub type RecordId = (usize, usize);

impl Record {
    pub fn id(&self) -> RecordId {
        (Arc::as_ptr(&self.head.0).addr(), self.head.1.start)
    }

    pub fn line_count(&self) -> usize {
        self.parts().map(|(_, range)| range.len()).sum()
    }

    pub fn first(&self) -> Line<'_> {
        self.head.0.lines.get(self.head.1.start)
    }

    pub fn lines(&self) -> impl Iterator<Item = Line<'_>> {
        self.parts().flat_map(|(chunk, range)| range.clone().map(|index| chunk.lines.get(index)))
    }

    /// An error that is not known to be routine, a signature or a crash.
    pub fn is_fault(&self) -> bool {
        self.highlight >= Highlight::Signature || self.highlight == Highlight::None && self.level >= Some(Level::Error)
    }

    fn parts(&self) -> impl Iterator<Item = &ChunkLines> {
        std::iter::once(&self.head).chain(&self.rest)
    }
}

pub fn newest_first(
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
        let tags =
            std::iter::once(&head).chain(&rest).flat_map(|(chunk, range): &ChunkLines| &chunk.tags[range.clone()]);
        let highlight = tags.map(|tag| tag.highlight).max()?;
        let level = head.0.tags[head.1.start].level;
        Some(Record { stream: stream.clone(), level, highlight, head, rest })
    })
}
