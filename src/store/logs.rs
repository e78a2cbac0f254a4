//! The lines kept for reading. They have all been analysed, so dropping one loses no finding.

use std::{collections::HashMap, sync::Arc};

use super::stream::{Chunk, STREAM_LIMIT, Stream};
use crate::model::{ObjectRef, Older, StreamRef, Termination, Time};

const TOTAL_LIMIT: usize = 32 << 20;
const STREAMS_PER_CONTAINER: usize = 12;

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
        self.change(id, |stream| stream.append(chunk));
    }

    pub fn prepend(&mut self, request: &Older, chunk: Arc<Chunk>) {
        self.change(&request.stream, |stream| stream.prepend(request, chunk));
    }

    pub fn mark_break(&mut self, id: &StreamRef, time: Time, why: &str) {
        self.change(id, |stream| stream.mark_break(time, why));
    }

    pub fn mark_skipped(&mut self, id: &StreamRef, lines: usize) {
        self.change(id, |stream| stream.dropped += lines);
    }

    pub fn mark_end(&mut self, id: &StreamRef, end: &Termination) {
        self.change(id, |stream| stream.end = Some(end.clone()));
    }

    pub fn forget(&mut self, pod: &ObjectRef) {
        self.memory -= memory_of(&self.pods.remove(pod).unwrap_or_default());
    }

    fn change(&mut self, id: &StreamRef, change: impl FnOnce(&mut Stream)) {
        let streams = self.pods.entry(id.container.pod.clone()).or_default();
        let before = memory_of(streams);
        let index = streams.iter().position(|stream| *stream.id == *id).unwrap_or_else(|| {
            self.serials += 1;
            add_stream(streams, id, self.serials)
        });
        change(&mut streams[index]);
        self.memory = self.memory - before + memory_of(streams);
        if self.memory > TOTAL_LIMIT {
            self.trim();
        }
    }

    /// Shortens the longest logs first, and evidence only when nothing else is left.
    fn trim(&mut self) {
        for is_evidence in [false, true] {
            let mut length = TOTAL_LIMIT;
            while length > 0 && self.memory > TOTAL_LIMIT / 8 * 7 {
                length = length / 4 * 3;
                for stream in self.pods.values_mut().flatten().filter(|stream| stream.is_evidence() == is_evidence) {
                    self.memory -= stream.memory;
                    stream.trim_to(length);
                    self.memory += stream.memory;
                }
            }
        }
    }
}

/// Returns the position of the new stream.
fn add_stream(streams: &mut Vec<Stream>, id: &StreamRef, serial: u64) -> usize {
    let is_sibling = |stream: &Stream| stream.id.container.name == id.container.name;
    if streams.iter().filter(|stream| is_sibling(stream)).count() == STREAMS_PER_CONTAINER
        && let Some(oldest) = streams.iter().position(is_sibling)
    {
        streams.remove(oldest);
    }
    // A log file is most often the only one, and best seen in one piece.
    let limit = if id.container.pod.cluster.is_empty() { TOTAL_LIMIT } else { STREAM_LIMIT };
    streams.reserve_exact(1);
    streams.push(Stream::new(id, serial, limit));
    streams.len() - 1
}

fn memory_of(streams: &[Stream]) -> usize {
    streams.iter().map(|stream| stream.memory).sum()
}
