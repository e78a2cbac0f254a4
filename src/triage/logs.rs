//! The lines kept for reading. They have all been analysed, so dropping one loses no finding.

use std::{
    collections::{HashMap, VecDeque},
    sync::Arc,
};

use crate::{
    analysis::{Highlight, Tag},
    model::{Line, Lines, LogEvent, ObjectRef, Older, StreamRef, Termination, Time},
    text,
};

const BREAK: &str = "lines may be missing here: ";
const TOTAL_LIMIT: usize = 32 << 20;
const STREAM_LIMIT: usize = 1 << 20;
/// For a stream in which the user has asked for older lines.
const WIDENED_LIMIT: usize = 16 << 20;
/// A dump that went past this would push its own head out of the stream.
const RECORD_LIMIT: usize = STREAM_LIMIT / 2;
const SALVAGED_LINES: usize = 100;
const SALVAGE_LIMIT: usize = 32 << 10;
const STREAMS_PER_CONTAINER: usize = 12;

/// Lines with their tags. It never changes, so a paused view can share it.
#[derive(Debug)]
pub struct Chunk {
    pub lines: Lines,
    pub tags: Vec<Tag>,
}

impl Chunk {
    pub fn new(mut lines: Lines, tags: Vec<Tag>) -> Arc<Self> {
        lines.shrink_to_fit();
        Arc::new(Self { lines, tags })
    }

    fn marker(time: Option<Time>, words: &str) -> Arc<Self> {
        let mut lines = Lines::default();
        lines.push(time, format!("-- {words} --").as_bytes());
        Self::new(lines, vec![Tag { level: None, starts_record: true, highlight: Highlight::Marker }])
    }

    /// Only the records that are crashes.
    fn crashes(&self) -> Option<Arc<Self>> {
        let (mut lines, mut tags, mut start) = (Lines::default(), Vec::new(), 0);
        for record in self.tags.chunk_by(|_, next| !next.starts_record) {
            if record.iter().any(|tag| tag.highlight == Highlight::Crash) {
                for (line, tag) in
                    (start..).zip(record).map(|(index, tag)| (self.lines.get(index), *tag)).take(SALVAGED_LINES)
                {
                    lines.push(line.time, line.text.as_bytes());
                    tags.push(tag);
                }
            }
            start += record.len();
        }
        (!tags.is_empty()).then(|| Self::new(lines, tags))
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
    /// Lines that were let go for lack of room.
    pub dropped: usize,
    /// The source has nothing older.
    pub at_start: bool,
    pub end: Option<Termination>,
    chunks: VecDeque<Arc<Chunk>>,
    memory: usize,
    limit: usize,
    /// The size of the record that the last chunk ended in.
    open_record: usize,
    has_crash: bool,
    /// The latest of the dropped chunks that hold a crash, for a recording that begins later.
    salvaged: VecDeque<Arc<Chunk>>,
}

impl Stream {
    /// Oldest first, ending with a marker if the run has ended.
    pub fn chunks(&self) -> impl DoubleEndedIterator<Item = Arc<Chunk>> {
        let marker = self.end.as_ref().map(|end| {
            let words = format!("{} ended: {}, {}", self.id.container.name, end.summary(), end.meaning());
            // The status has whole seconds, so it can seem to precede the last lines.
            Chunk::marker(end.finished.max(self.last_time()), &words)
        });
        self.chunks.iter().cloned().chain(marker)
    }

    /// The events that would bring what is held again. `quotes` stand in for signatures whose lines were dropped.
    pub(super) fn recall(&self, quotes: &[Line<'_>], now: Time) -> Vec<LogEvent> {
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
        events.extend(self.chunks.iter().map(|chunk| match (chunk.tags.first(), chunk.lines.last()) {
            (Some(Tag { highlight: Highlight::Marker, .. }), Some(marker)) => LogEvent::Break(
                marker.time.unwrap_or(now),
                marker.text.trim_matches(['-', ' ']).trim_start_matches(BREAK).to_owned(),
            ),
            _ => LogEvent::Lines(chunk.lines.clone()),
        }));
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

    fn push(&mut self, chunk: Arc<Chunk>) {
        self.memory += chunk.memory();
        self.chunks.push_back(chunk);
        self.trim_to(self.limit.max(self.chunks.back().map_or(0, |last| last.memory())));
    }

    fn trim_to(&mut self, limit: usize) {
        while self.memory > limit
            && let Some(oldest) = self.chunks.pop_front()
        {
            self.memory -= oldest.memory();
            self.dropped += oldest.lines.len();
            self.at_start = false;
            self.salvaged.extend(self.has_crash.then(|| oldest.crashes()).flatten());
            while self.salvaged.iter().map(|chunk| chunk.memory()).sum::<usize>() > SALVAGE_LIMIT {
                self.salvaged.pop_front();
            }
        }
    }

    fn is_evidence(&self) -> bool {
        self.has_crash || self.end.as_ref().is_some_and(Termination::is_failure)
    }
}

#[derive(Default)]
pub struct Logs {
    /// Each pod's streams, oldest first within a container.
    pods: HashMap<ObjectRef, Vec<Stream>>,
    serials: u64,
    memory: usize,
}

impl Logs {
    pub fn all(&self) -> impl Iterator<Item = &Stream> {
        self.pods.values().flatten()
    }

    pub fn of(&self, pod: &ObjectRef) -> &[Stream] {
        self.pods.get(pod).map_or(&[], Vec::as_slice)
    }

    pub fn append(&mut self, id: &StreamRef, chunk: Arc<Chunk>) {
        self.change(id, |stream| {
            stream.has_crash |= chunk.tags.iter().any(|tag| tag.highlight == Highlight::Crash);
            let had_room = stream.open_record <= RECORD_LIMIT;
            let begins_record = chunk.tags.iter().any(|tag| tag.starts_record);
            stream.open_record = if begins_record { 0 } else { stream.open_record + chunk.memory() };
            if stream.open_record <= RECORD_LIMIT || stream.limit > STREAM_LIMIT {
                return stream.push(chunk);
            }
            stream.dropped += chunk.lines.len();
            if had_room {
                stream.push(Chunk::marker(
                    stream.last_time(),
                    "the rest of this record was analysed, and is too long to keep",
                ));
            }
        });
    }

    pub fn prepend(&mut self, request: &Older, chunk: Arc<Chunk>) {
        self.change(&request.stream, |stream| {
            stream.older_answers += 1;
            // They fit only in front of the line that was first when they were asked for.
            if stream.older().first != request.first {
                return;
            }
            stream.limit = stream.limit.max(WIDENED_LIMIT);
            stream.at_start = chunk.lines.is_empty() || stream.memory + chunk.memory() > stream.limit;
            if !stream.at_start {
                stream.dropped = stream.dropped.saturating_sub(chunk.lines.len());
                stream.memory += chunk.memory();
                stream.chunks.push_front(chunk);
            }
        });
    }

    pub fn mark_break(&mut self, id: &StreamRef, time: Time, why: &str) {
        self.change(id, |stream| stream.push(Chunk::marker(Some(time), &format!("{BREAK}{why}"))));
    }

    pub fn mark_end(&mut self, id: &StreamRef, end: &Termination) {
        self.change(id, |stream| stream.end = Some(end.clone()));
    }

    pub fn forget(&mut self, pod: &ObjectRef) {
        self.memory -= self.pods.remove(pod).iter().flatten().map(|stream| stream.memory).sum::<usize>();
    }

    fn change(&mut self, id: &StreamRef, change: impl FnOnce(&mut Stream)) {
        let streams = self.pods.entry(id.container.pod.clone()).or_default();
        let before: usize = streams.iter().map(|stream| stream.memory).sum();
        let index = streams.iter().position(|stream| *stream.id == *id).unwrap_or_else(|| {
            let sibling = |stream: &Stream| stream.id.container.name == id.container.name;
            if streams.iter().filter(|stream| sibling(stream)).count() == STREAMS_PER_CONTAINER
                && let Some(oldest) = streams.iter().position(sibling)
            {
                streams.remove(oldest);
            }
            self.serials += 1;
            streams.reserve_exact(1);
            streams.push(Stream {
                id: Arc::new(id.clone()),
                serial: self.serials,
                older_answers: 0,
                dropped: 0,
                at_start: false,
                end: None,
                chunks: VecDeque::new(),
                memory: 0,
                // A log file is most often the only one, and best seen in one piece.
                limit: if id.container.pod.cluster.is_empty() { TOTAL_LIMIT } else { STREAM_LIMIT },
                open_record: 0,
                has_crash: false,
                salvaged: VecDeque::new(),
            });
            streams.len() - 1
        });
        change(&mut streams[index]);
        self.memory = self.memory - before + streams.iter().map(|stream| stream.memory).sum::<usize>();
        if self.memory > TOTAL_LIMIT {
            self.make_room();
        }
    }

    /// Shortens the longest logs first, and evidence only when nothing else is left.
    fn make_room(&mut self) {
        let lengths = || std::iter::successors(Some(TOTAL_LIMIT), |&length| (length > 0).then_some(length / 4 * 3));
        for (evidence, length) in lengths().map(|length| (false, length)).chain(lengths().map(|length| (true, length)))
        {
            for stream in self
                .pods
                .values_mut()
                .flatten()
                .filter(|stream| stream.memory > length && stream.is_evidence() == evidence)
            {
                self.memory -= stream.memory;
                stream.trim_to(length);
                self.memory += stream.memory;
            }
            if self.memory <= TOTAL_LIMIT / 8 * 7 {
                return;
            }
        }
    }
}
