//! Every line that was read, kept in the spool so that any part of any log can be shown and searched.

use std::{collections::HashMap, io, sync::Mutex};

use regex::bytes::Regex;

use super::{
    lock,
    spool::{Slot, Spool},
};
use crate::{
    model::{Lines, LogPage, LogPageRequest, LogPageResult, StreamRef, Time},
    text,
};

/// How much text is on hand at a time.
const PART_SIZE: usize = 4 << 20;
const NO_TIME: i64 = i64::MIN;

#[derive(Default)]
pub struct Pages {
    streams: Mutex<HashMap<StreamRef, Vec<Page>>>,
    /// Why some could not be kept.
    problem: Mutex<Option<String>>,
}

/// Each line's time in eight bytes, and then the text of them all.
#[derive(Clone, Copy)]
struct Page {
    slot: Slot,
    lines: usize,
    /// Never before that of the page before it, so that sorting keeps a log in order.
    time: Option<Time>,
}

impl Pages {
    pub fn keep(&self, spool: &Spool, stream: &StreamRef, lines: &Lines) {
        let nanoseconds =
            lines.iter().map(|line| line.time.and_then(|time| time.timestamp_nanos_opt()).unwrap_or(NO_TIME));
        let mut bytes: Vec<u8> = nanoseconds.flat_map(i64::to_le_bytes).collect();
        bytes.extend(lines.text().as_bytes());
        match spool.put(&bytes) {
            Ok(slot) => {
                let mut streams = lock(&self.streams);
                let pages = streams.entry(stream.clone()).or_default();
                let time = lines.iter().next().and_then(|line| line.time).max(pages.last().and_then(|page| page.time));
                pages.push(Page { slot, lines: lines.len(), time });
            }
            Err(error) => *lock(&self.problem) = Some(text::reason(&error)),
        }
    }

    pub fn find(&self, spool: &Spool, seek: &LogPageRequest) -> LogPageResult {
        if let Some(problem) = lock(&self.problem).clone() {
            return Err(problem);
        }
        let pattern = seek.pattern.as_deref().map(Regex::new).transpose().map_err(|error| text::reason(&error))?;
        let parts = self.parts(&seek.streams);
        let mut order: Vec<_> = (0..parts.len()).collect();
        if !seek.is_forwards {
            order.reverse();
        }
        let passed = order.iter().position(|&part| Some(part) == seek.from).map_or(0, |at| at + 1);
        order.rotate_left(passed);
        order.truncate(if seek.goes_round { parts.len() } else { parts.len() - passed });
        for part in order {
            let loaded = parts[part].iter().map(|(stream, page)| Ok((*stream, page.lines, spool.get(page.slot)?)));
            let loaded: Vec<_> = loaded.collect::<io::Result<_>>().map_err(|error| text::reason(&error))?;
            if pattern
                .as_ref()
                .is_none_or(|pattern| loaded.iter().any(|(_, lines, bytes)| pattern.is_match(&bytes[8 * lines..])))
            {
                let mut streams: Vec<_> =
                    seek.streams.iter().map(|stream| (stream.clone(), Lines::default())).collect();
                for (stream, lines, bytes) in loaded {
                    unpack(&bytes, lines, &mut streams[stream].1);
                }
                streams.retain(|(_, lines)| !lines.is_empty());
                return Ok(Some(LogPage { part, parts: parts.len(), streams }));
            }
        }
        Ok(None)
    }

    /// Each page comes with the position of its stream. The last part, which is seen first, is never a short one.
    fn parts(&self, wanted: &[StreamRef]) -> Vec<Vec<(usize, Page)>> {
        let streams = lock(&self.streams);
        let own = |(index, stream)| streams.get(stream).into_iter().flatten().map(move |page| (index, *page));
        let mut pages: Vec<_> = wanted.iter().enumerate().flat_map(own).collect();
        pages.sort_by_key(|(_, page)| page.time);
        let (mut parts, mut size) = (vec![Vec::new()], 0);
        let mut left: usize = pages.iter().map(|(_, page)| page.slot.size).sum();
        for (stream, page) in pages {
            if size >= PART_SIZE && left >= PART_SIZE / 4 {
                parts.push(Vec::new());
                size = 0;
            }
            (size, left) = (size + page.slot.size, left - page.slot.size);
            parts.last_mut().into_iter().for_each(|part| part.push((stream, page)));
        }
        parts
    }
}

fn unpack(bytes: &[u8], count: usize, lines: &mut Lines) {
    let (times, text) = bytes.split_at(8 * count);
    for (time, line) in times.as_chunks().0.iter().zip(text.split(|&byte| byte == b'\n')) {
        lines.push(
            Some(i64::from_le_bytes(*time)).filter(|&time| time != NO_TIME).map(Time::from_timestamp_nanos),
            line,
        );
    }
}
