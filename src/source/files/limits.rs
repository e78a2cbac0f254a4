//! The limits past which an input is refused. They are far above any real must-gather.

use std::{
    io::{self, Read},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use crate::text::grouped;

const MAX_ENTRIES: usize = 2_000_000;
const MAX_EXPANDED: u64 = 128 << 30;
/// Any archive, or compressed file inside one, may expand to this size whatever its ratio.
pub const ALWAYS_ALLOWED: u64 = 8 << 30;
const MAX_RATIO: u64 = 200;

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct LimitExceeded(String);

pub fn exceeded(what: impl Into<String>) -> io::Error {
    io::Error::other(LimitExceeded(what.into()))
}

pub fn is_exceeded(error: &io::Error) -> bool {
    matches!(error.get_ref(), Some(cause) if cause.is::<LimitExceeded>())
}

/// Counts the entries and sizes that an archive declares, before any of them is expanded.
pub struct ArchiveLimits {
    entries: usize,
    expanded: u64,
    allowed: u64,
}

impl ArchiveLimits {
    /// A folder or a pipe has no size to go by.
    pub fn new(size: Option<u64>) -> Self {
        let allowed =
            size.map_or(MAX_EXPANDED, |size| size.saturating_mul(MAX_RATIO).clamp(ALWAYS_ALLOWED, MAX_EXPANDED));
        Self { entries: 0, expanded: 0, allowed }
    }

    pub fn count(&mut self, entries: usize, bytes: u64) -> io::Result<()> {
        self.entries = self.entries.saturating_add(entries);
        self.expanded = self.expanded.saturating_add(bytes);
        if self.entries > MAX_ENTRIES {
            return Err(exceeded(format!("it has more than the limit of {} entries", grouped(MAX_ENTRIES))));
        }
        if self.expanded > self.allowed {
            return Err(exceeded(format!(
                "it expands to more than the limit of {} GiB for its size",
                self.allowed >> 30
            )));
        }
        Ok(())
    }
}

/// How much more may be read. Clones share the count, so it can be reset while a parser owns the reader.
#[derive(Clone)]
pub struct ByteLimit(Arc<AtomicU64>);

impl ByteLimit {
    pub fn new(bytes: u64) -> Self {
        Self(Arc::new(bytes.into()))
    }

    pub fn reset(&self, bytes: u64) {
        self.0.store(bytes, Relaxed);
    }

    pub fn left(&self) -> u64 {
        self.0.load(Relaxed)
    }

    pub fn guard<R: Read>(&self, input: R, message: &'static str) -> LimitedReader<R> {
        LimitedReader { input, limit: self.clone(), message }
    }
}

pub struct LimitedReader<R> {
    input: R,
    limit: ByteLimit,
    message: &'static str,
}

impl<R: Read> Read for LimitedReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.input.read(buffer)?;
        let left = self.limit.left().checked_sub(length as u64).ok_or_else(|| exceeded(self.message))?;
        self.limit.reset(left);
        Ok(length)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_archive_passes_and_one_with_too_many_bytes_or_entries_does_not() {
        assert!(ArchiveLimits::new(Some(1 << 30)).count(500_000, 40 << 30).is_ok());
        for (size, entries, bytes) in [(1 << 20, 1, 9 << 30), (1 << 40, 1, 129 << 30), (1 << 20, MAX_ENTRIES + 1, 0)] {
            assert!(ArchiveLimits::new(Some(size)).count(entries, bytes).is_err_and(|error| is_exceeded(&error)));
        }
    }
}
