//! The lines that are kept of one run of a container.

use std::{collections::VecDeque, sync::Arc};

use crate::{
    analysis::{Highlight, Tag},
    model::{Line, Lines, LogEvent, Older, StreamRef, Termination, Time},
    text,
};

pub const STREAM_LIMIT: usize = 1 << 20;
/// For a stream in which the user has asked for older lines.
const WIDENED_LIMIT: usize = 16 << 20;
/// A longer record, such as a goroutine dump, would push its own first lines out of the stream.
const RECORD_LIMIT: usize = STREAM_LIMIT / 2;
const SALVAGED_LINES: usize = 100;
const SALVAGE_LIMIT: usize = 32 << 10;

/// Lines with their tags. It never changes, so a paused view can share it.
#[derive(Debug)]
pub struct Chunk {
    pub lines: Lines,
    pub tags: Vec<Tag>,
    /// Set on the marker of a hole in the log: why lines are missing.
    break_reason: Option<String>,
}

impl Chunk {
    pub fn new(mut lines: Lines, tags: Vec<Tag>) -> Arc<Self> {
        lines.shrink_to_fit();
        Arc::new(Self { lines, tags, break_reason: None })
    }

    fn marker(time: Option<Time>, label: &str, break_reason: Option<&str>) -> Arc<Self> {
        let mut lines = Lines::default();
        lines.push(time, format!("-- {label} --").as_bytes());
        let tags = vec![Tag { level: None, starts_record: true, highlight: Highlight::Marker }];
        Arc::new(Self { lines, tags, break_reason: break_reason.map(str::to_owned) })
    }

    /// Its one line is ktriage's own.
    pub(super) fn is_marker(&self) -> bool {
        self.tags.first().is_some_and(|tag| tag.highlight == Highlight::Marker)
    }

    /// A copy with only the records that are crashes, if it has any.
    fn crashes(&self) -> Option<Arc<Self>> {
        let mut lines = Lines::default();
        let mut tags = Vec::new();
        let mut start = 0;
        for record in self.tags.chunk_by(|_, next| !next.starts_record) {
            if record.iter().any(|tag| tag.highlight == Highlight::Crash) {
                for (offset, tag) in record.iter().enumerate().take(SALVAGED_LINES) {
                    let line = self.lines.get(start + offset);
                    lines.push(line.time, line.text.as_bytes());
                    tags.push(*tag);
                }
            }
            start += record.len();
        }
        if tags.is_empty() { None } else { Some(Self::new(lines, tags)) }
    }

    fn memory(&self) -> usize {
        size_of::<Self>() + 64 + self.lines.memory() + size_of_val(&*self.tags)
    }
}

/// The log of one run of a container.
pub struct Stream {
    pub id: Arc<StreamRef>,
    /// Its place in the order in which streams were first seen.
    pub serial: u64,
    /// How often a request for older lines has been answered.
    pub older_answers: usize,
    /// Lines that were dropped for lack of room.
    pub dropped: usize,
    /// The source has nothing older.
    pub at_start: bool,
    pub end: Option<Termination>,
    chunks: VecDeque<Arc<Chunk>>,
    pub(super) memory: usize,
    limit: usize,
    /// The size of the record that the last chunk ended in.
    open_record: usize,
    has_crash: bool,
    /// The latest of the dropped chunks that hold a crash, for a recording that begins later.
    salvaged: VecDeque<Arc<Chunk>>,
}

impl Stream {
    pub(super) fn new(id: &StreamRef, serial: u64, limit: usize) -> Self {
        Self {
            id: Arc::new(id.clone()),
            serial,
            older_answers: 0,
            dropped: 0,
            at_start: false,
            end: None,
            chunks: VecDeque::new(),
            memory: 0,
            limit,
            open_record: 0,
            has_crash: false,
            salvaged: VecDeque::new(),
        }
    }

    /// Oldest first, ending with a marker if the run has ended.
    pub fn chunks(&self) -> impl DoubleEndedIterator<Item = Arc<Chunk>> {
        let marker = self.end.as_ref().map(|end| {
            let label = format!("{} ended: {}, {}", self.id.container.name, end.summary(), end.meaning());
            // The status has whole seconds, so it can seem to precede the last lines.
            Chunk::marker(end.finished.max(self.last_time()), &label, None)
        });
        self.chunks.iter().cloned().chain(marker)
    }

    /// The events that would rebuild it. `quotes` stand in for signatures whose lines were dropped.
    pub(super) fn to_events(&self, quotes: &[Line<'_>], now: Time) -> Vec<LogEvent> {
        let first = self.chunks.front().and_then(|chunk| chunk.lines.iter().next()?.time);
        let mut events = Vec::new();
        if self.dropped > 0 {
            events.push(LogEvent::Lines(
                quotes.iter().copied().filter(|quote| quote.time < first.or(Some(now))).collect(),
            ));
            events.extend(self.salvaged.iter().map(|chunk| LogEvent::Lines(chunk.lines.clone())));
            let why =
                format!("{} no longer held when the recording began", text::counted(self.dropped, "earlier line"));
            events.push(LogEvent::Break(first.unwrap_or(now), why));
        }
        for chunk in &self.chunks {
            events.push(match &chunk.break_reason {
                Some(why) => {
                    LogEvent::Break(chunk.lines.last().and_then(|marker| marker.time).unwrap_or(now), why.clone())
                }
                None => LogEvent::Lines(chunk.lines.clone()),
            });
        }
        events
    }

    /// The request for what comes before its first line.
    pub fn older(&self) -> Older {
        let times = || self.chunks.iter().flat_map(|chunk| chunk.lines.iter()).map(|line| line.time);
        let first =
            times().next().flatten().map(|first| (first, times().take_while(|&time| time == Some(first)).count()));
        Older { stream: StreamRef::clone(&self.id), held: times().count(), first }
    }

    pub fn last_time(&self) -> Option<Time> {
        self.chunks.back()?.lines.last()?.time
    }

    pub(super) fn append(&mut self, chunk: Arc<Chunk>) {
        self.has_crash |= chunk.tags.iter().any(|tag| tag.highlight == Highlight::Crash);
        let had_room = self.open_record <= RECORD_LIMIT;
        let begins_record = chunk.tags.iter().any(|tag| tag.starts_record);
        self.open_record = if begins_record { 0 } else { self.open_record + chunk.memory() };
        if self.open_record <= RECORD_LIMIT || self.limit > STREAM_LIMIT {
            self.push(chunk);
            return;
        }
        self.dropped += chunk.lines.len();
        if had_room {
            let label = "the rest of this record was analysed, and is too long to keep";
            self.push(Chunk::marker(self.last_time(), label, Some(label)));
        }
    }

    pub(super) fn prepend(&mut self, request: &Older, chunk: Arc<Chunk>) {
        self.older_answers += 1;
        // They fit only in front of the line that was first when they were asked for.
        if self.older().first != request.first {
            return;
        }
        self.limit = self.limit.max(WIDENED_LIMIT);
        self.at_start = chunk.lines.is_empty() || self.memory + chunk.memory() > self.limit;
        if !self.at_start {
            self.dropped = self.dropped.saturating_sub(chunk.lines.len());
            self.memory += chunk.memory();
            self.chunks.push_front(chunk);
        }
    }

    pub(super) fn mark_break(&mut self, time: Time, why: &str) {
        self.push(Chunk::marker(Some(time), &format!("lines may be missing here: {why}"), Some(why)));
    }

    fn push(&mut self, chunk: Arc<Chunk>) {
        self.memory += chunk.memory();
        self.chunks.push_back(chunk);
        self.trim_to(self.limit.max(self.chunks.back().map_or(0, |last| last.memory())));
    }

    pub(super) fn trim_to(&mut self, limit: usize) {
        while self.memory > limit
            && let Some(oldest) = self.chunks.pop_front()
        {
            self.memory -= oldest.memory();
            self.dropped += oldest.lines.len();
            self.at_start = false;
            if self.has_crash {
                self.salvaged.extend(oldest.crashes());
            }
            while self.salvaged.iter().map(|chunk| chunk.memory()).sum::<usize>() > SALVAGE_LIMIT {
                self.salvaged.pop_front();
            }
        }
    }

    pub(super) fn is_evidence(&self) -> bool {
        self.has_crash || self.end.as_ref().is_some_and(Termination::is_failure)
    }
}
