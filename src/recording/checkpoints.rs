//! Checkpoints let a replay begin near any time, however long the recording is.
//!
//! Each is some frames of records, followed by a mark that points to them and to the mark before. All are wrapped in
//! frames that zstd skips, so a reader that knows nothing of them reads the same recording.

use std::{fs::File, io, ops::Range, os::unix::fs::FileExt};

use memchr::memmem;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    frame,
    header::{Version, skippable, split_skippable},
};
use crate::{
    model::{Observation, Time},
    redact::Redaction,
};

const PART_MAGIC: [u8; 4] = [0x5c, 0x2a, 0x4d, 0x18];
const MARK_MAGIC: [u8; 4] = [0x5d, 0x2a, 0x4d, 0x18];
const SEARCH_BLOCK: u64 = 1 << 20;
const MARK_LIMIT: u64 = 1 << 20;
const CHECKPOINT_LIMIT: u64 = 256 << 20;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Mark {
    /// Where its records are. The mark itself follows them.
    pub parts: Range<u64>,
    pub(super) previous: Option<u64>,
    /// Where the records that came after the checkpoint begin.
    pub resume: u64,
    /// As in the checkpoint.
    pub settings: u64,
    /// The first tick of the recording, and the latest before the checkpoint.
    pub span: Option<(Time, Time)>,
    /// When each finding opened, since the previous mark.
    pub openings: Vec<Option<Time>>,
}

/// The frames of a checkpoint, and the size of their text.
pub struct Parts {
    pub bytes: Vec<u8>,
    pub text_size: usize,
}

pub fn encode(observations: Vec<Observation>, redaction: Redaction) -> io::Result<Parts> {
    let mut parts = Parts { bytes: Vec::new(), text_size: 0 };
    let mut text = Vec::new();
    let last = observations.len().saturating_sub(1);
    for (index, observation) in observations.into_iter().enumerate() {
        frame::add(&mut text, observation, redaction)?;
        if text.len() >= frame::USUAL_SIZE || index == last {
            parts.bytes.extend(skippable(PART_MAGIC, &frame::pack(&text)?));
            parts.text_size += text.len();
            text.clear();
        }
    }
    Ok(parts)
}

impl Mark {
    pub(super) fn encode(&self) -> io::Result<Vec<u8>> {
        Ok(skippable(MARK_MAGIC, &frame::pack(&serde_json::to_vec(self)?)?))
    }

    /// `None` if any of it is damaged.
    pub(super) fn load(&self, file: &File) -> Option<Vec<Observation>> {
        let bytes =
            read_at(file, self.parts.start, self.parts.end.checked_sub(self.parts.start)?.min(CHECKPOINT_LIMIT))?;
        let (mut parts, mut rest) = (Vec::new(), bytes.as_slice());
        while !rest.is_empty() {
            let part;
            (part, rest) = split_skippable(PART_MAGIC, rest)?;
            parts.push(part);
        }
        let decode = |part: &[u8]| -> Option<Vec<_>> {
            let (_, text) = frame::unpack(part)?;
            frame::lines(&text)
                .filter_map(|line| frame::parse(line, Version::Two).transpose())
                .map(Result::ok)
                .collect()
        };
        let decoded: Option<Vec<_>> = parts.into_par_iter().map(decode).collect();
        Some(decoded?.into_iter().flatten().collect())
    }

    fn read(file: &File, offset: u64) -> Option<Self> {
        let length = u32::from_le_bytes(*read_at(file, offset, 8)?.strip_prefix(&MARK_MAGIC)?.first_chunk()?);
        let (_, text) = frame::unpack(&read_at(file, offset + 8, u64::from(length).min(MARK_LIMIT))?)?;
        let mark: Self = serde_json::from_slice(&text).ok()?;
        let is_in_place = mark.parts.end == offset && mark.resume <= offset && mark.previous < Some(offset);
        is_in_place.then_some(mark)
    }
}

/// Oldest first. None are given if one is damaged, since each counts on those before it.
pub fn marks(file: &File) -> Vec<Mark> {
    let mut marks = Vec::from_iter(last_mark(file));
    while let Some(previous) = marks.last().and_then(|mark| mark.previous) {
        match Mark::read(file, previous) {
            Some(mark) => marks.push(mark),
            None => return Vec::new(),
        }
    }
    marks.reverse();
    marks
}

fn last_mark(file: &File) -> Option<Mark> {
    let length = file.metadata().ok()?.len();
    (0..length.div_ceil(SEARCH_BLOCK)).rev().find_map(|block| {
        let start = block * SEARCH_BLOCK;
        // The magic may lie across two blocks.
        let bytes = read_at(file, start, (length - start).min(SEARCH_BLOCK + 3))?;
        memmem::rfind_iter(&bytes, &MARK_MAGIC).find_map(|at| Mark::read(file, start + at as u64))
    })
}

fn read_at(file: &File, offset: u64, length: u64) -> Option<Vec<u8>> {
    let mut bytes = vec![0; usize::try_from(length).ok()?];
    file.read_exact_at(&mut bytes, offset).ok()?;
    Some(bytes)
}
