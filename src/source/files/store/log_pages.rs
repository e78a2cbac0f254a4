//! Every line that was read, kept in the spool so that any part of any log can be shown and searched.

use std::{collections::HashMap, io, sync::Mutex};

use regex::bytes::Regex;

use super::spool::{Slot, Spool};
use crate::{
    model::{Lines, LogPage, LogPageRequest, LogPageResult, StreamRef, Time},
    source::files::lock::lock,
    text,
};

/// How much text the log view is given at a time.
const PART_SIZE: usize = 4 << 20;
const TIME_SIZE: usize = size_of::<i64>();
const NO_TIME: i64 = i64::MIN;

#[derive(Default)]
pub struct LogPages {
    streams: Mutex<HashMap<StreamRef, Vec<StoredBatch>>>,
    /// Why some lines could not be stored.
    problem: Mutex<Option<String>>,
}

/// One batch of lines. Its slot holds each line's time in nanoseconds, and then the text of them all.
#[derive(Clone, Copy)]
struct StoredBatch {
    slot: Slot,
    lines: usize,
    /// Never earlier than that of the previous batch, so that sorting keeps a log in order.
    time: Option<Time>,
}

impl LogPages {
    pub fn append(&self, spool: &Spool, stream: &StreamRef, lines: &Lines) {
        let nanoseconds =
            lines.iter().map(|line| line.time.and_then(|time| time.timestamp_nanos_opt()).unwrap_or(NO_TIME));
        let mut bytes: Vec<u8> = nanoseconds.flat_map(i64::to_le_bytes).collect();
        bytes.extend(lines.text().as_bytes());
        match spool.put(&bytes) {
            Ok(slot) => {
                let mut streams = lock(&self.streams);
                let batches = streams.entry(stream.clone()).or_default();
                let time =
                    lines.iter().next().and_then(|line| line.time).max(batches.last().and_then(|batch| batch.time));
                batches.push(StoredBatch { slot, lines: lines.len(), time });
            }
            Err(error) => *lock(&self.problem) = Some(text::reason(&error)),
        }
    }

    pub fn find(&self, spool: &Spool, request: &LogPageRequest) -> LogPageResult {
        if let Some(problem) = lock(&self.problem).clone() {
            return Err(problem);
        }
        let pattern = request.pattern.as_deref().map(Regex::new).transpose().map_err(|error| text::reason(&error))?;
        let parts = self.parts(&request.streams);
        for part in search_order(parts.len(), request) {
            let loaded = parts[part].iter().map(|(stream, batch)| Ok((*stream, batch.lines, spool.get(batch.slot)?)));
            let loaded: Vec<_> = loaded.collect::<io::Result<_>>().map_err(|error| text::reason(&error))?;
            if let Some(pattern) = &pattern
                && !loaded.iter().any(|(_, lines, bytes)| pattern.is_match(&bytes[TIME_SIZE * lines..]))
            {
                continue;
            }
            let mut streams: Vec<_> = request.streams.iter().map(|stream| (stream.clone(), Lines::default())).collect();
            for (stream, lines, bytes) in loaded {
                unpack(&bytes, lines, &mut streams[stream].1);
            }
            streams.retain(|(_, lines)| !lines.is_empty());
            return Ok(Some(LogPage { part, parts: parts.len(), streams }));
        }
        Ok(None)
    }

    /// In order.
    pub fn streams(&self) -> Vec<StreamRef> {
        let mut streams: Vec<_> = lock(&self.streams).keys().cloned().collect();
        streams.sort_by(|a, b| (&a.container, &a.instance).cmp(&(&b.container, &b.instance)));
        streams
    }

    /// The whole of one log, or why a part of it was not kept.
    pub fn batches(&self, spool: &Spool, stream: &StreamRef) -> impl Iterator<Item = Result<Lines, String>> {
        let stored = lock(&self.streams).get(stream).cloned().unwrap_or_default();
        let batches = stored.into_iter().map(|batch| {
            let mut lines = Lines::with_capacity(batch.slot.size);
            unpack(&spool.get(batch.slot).map_err(|error| text::reason(&error))?, batch.lines, &mut lines);
            Ok(lines)
        });
        batches.chain(lock(&self.problem).clone().map(Err))
    }

    /// Groups the batches into parts, each batch with the index of its stream in `wanted`.
    fn parts(&self, wanted: &[StreamRef]) -> Vec<Vec<(usize, StoredBatch)>> {
        let streams = lock(&self.streams);
        let batches_of = |(index, stream)| streams.get(stream).into_iter().flatten().map(move |batch| (index, *batch));
        let mut batches: Vec<_> = wanted.iter().enumerate().flat_map(batches_of).collect();
        batches.sort_by_key(|(_, batch)| batch.time);
        let mut parts = Vec::new();
        let mut part = Vec::new();
        let mut size = 0;
        let mut left: usize = batches.iter().map(|(_, batch)| batch.slot.size).sum();
        for (stream, batch) in batches {
            // The last part is shown first, so a small remainder joins the part before it.
            if size >= PART_SIZE && left >= PART_SIZE / 4 {
                parts.push(std::mem::take(&mut part));
                size = 0;
            }
            size += batch.slot.size;
            left -= batch.slot.size;
            part.push((stream, batch));
        }
        parts.push(part);
        parts
    }
}

/// The parts to look at, beginning after the one that the request starts from.
fn search_order(parts: usize, request: &LogPageRequest) -> Vec<usize> {
    let mut order: Vec<_> = (0..parts).collect();
    if !request.is_forwards {
        order.reverse();
    }
    let passed = order.iter().position(|&part| Some(part) == request.from).map_or(0, |at| at + 1);
    order.rotate_left(passed);
    if !request.wraps_around {
        order.truncate(parts - passed);
    }
    order
}

fn unpack(bytes: &[u8], count: usize, lines: &mut Lines) {
    let (times, text) = bytes.split_at(TIME_SIZE * count);
    for (time, line) in times.as_chunks().0.iter().zip(text.split(|&byte| byte == b'\n')) {
        let time = match i64::from_le_bytes(*time) {
            NO_TIME => None,
            nanoseconds => Some(Time::from_timestamp_nanos(nanoseconds)),
        };
        lines.push(time, line);
    }
}
