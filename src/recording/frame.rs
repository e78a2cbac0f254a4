//! Records into zstd frames, and back.

use std::io::{self, Read};

use zstd::zstd_safe::find_frame_compressed_size;

use super::{header::Version, v1, v2};
use crate::{
    model::{LogEvent, Observation},
    redact::Redaction,
};

/// A frame is closed once its text is this long.
pub const USUAL_SIZE: usize = 256 << 10;
/// Compressed or not. Only one huge object makes a frame much larger than usual.
pub const SIZE_LIMIT: usize = 32 << 20;
const LEVEL: i32 = 3;

/// Adds its record to the text of a frame. Log lines must have been redacted already, since that takes their order.
pub fn add(text: &mut Vec<u8>, observation: Observation, redaction: Redaction) -> io::Result<()> {
    let is_lines = matches!(observation, Observation::Log(_, LogEvent::Lines(_)));
    let Some(record) = v2::Record::of(observation) else { return Ok(()) };
    if is_lines || redaction == Redaction::Off {
        serde_json::to_writer(&mut *text, &record)?;
    } else {
        let mut record = serde_json::to_value(record)?;
        redaction.json(&mut record);
        serde_json::to_writer(&mut *text, &record)?;
    }
    text.push(b'\n');
    Ok(())
}

pub fn pack(text: &[u8]) -> io::Result<Vec<u8>> {
    let mut compressor = zstd::bulk::Compressor::new(LEVEL)?;
    compressor.include_checksum(true)?;
    compressor.compress(text)
}

/// The length of the first frame, and its text. A frame that zstd skips has none.
pub fn unpack(bytes: &[u8]) -> Option<(usize, Vec<u8>)> {
    let length = find_frame_compressed_size(bytes).ok()?;
    let mut text = Vec::new();
    zstd::Decoder::with_buffer(&bytes[..length]).ok()?.take(SIZE_LIMIT as u64).read_to_end(&mut text).ok()?;
    Some((length, text))
}

pub fn lines(text: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    text.split(|&byte| byte == b'\n').filter(|line| !line.is_empty())
}

/// `None` for what a later release has added, which is no damage.
pub fn parse(line: &[u8], version: Version) -> serde_json::Result<Option<Observation>> {
    match version {
        Version::One => serde_json::from_slice(line).map(v1::Record::into_observation),
        Version::Two => serde_json::from_slice(line).map(v2::Record::into_observation),
    }
}
