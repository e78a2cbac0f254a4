//! The limits past which an input is refused. They are far above any real gather.

use std::{
    io::{self, Read},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use crate::text::grouped;

const ENTRIES: usize = 2_000_000;
const EXPANDED: u64 = 128 << 30;
/// Above this size, an archive may expand only `RATIO` times. It is also the most for a compressed file inside one.
pub const ALWAYS_ALLOWED: u64 = 8 << 30;
const RATIO: u64 = 200;

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct PastLimit(String);

pub fn exceeded(what: impl Into<String>) -> io::Error {
    io::Error::other(PastLimit(what.into()))
}

pub fn is_exceeded(error: &io::Error) -> bool {
    matches!(error.get_ref(), Some(cause) if cause.is::<PastLimit>())
}

/// Counts what an archive says that it holds, before any of that is expanded.
pub struct Meter {
    entries: usize,
    expanded: u64,
    allowed: u64,
}

impl Meter {
    /// A folder or a pipe has no size to go by.
    pub fn new(size: Option<u64>) -> Self {
        let allowed = size.map_or(EXPANDED, |size| size.saturating_mul(RATIO).clamp(ALWAYS_ALLOWED, EXPANDED));
        Self { entries: 0, expanded: 0, allowed }
    }

    pub fn count(&mut self, entries: usize, bytes: u64) -> io::Result<()> {
        (self.entries, self.expanded) = (self.entries.saturating_add(entries), self.expanded.saturating_add(bytes));
        if self.entries > ENTRIES {
            return Err(exceeded(format!("it has more than the limit of {} entries", grouped(ENTRIES))));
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

/// How much more may be read. It can be renewed while a parser owns the reader.
#[derive(Clone)]
pub struct Allowance(Arc<AtomicU64>);

impl Allowance {
    pub fn new(bytes: u64) -> Self {
        Self(Arc::new(bytes.into()))
    }

    pub fn renew(&self, bytes: u64) {
        self.0.store(bytes, Relaxed);
    }

    pub fn left(&self) -> u64 {
        self.0.load(Relaxed)
    }

    pub fn guard<R: Read>(&self, input: R, complaint: &'static str) -> Guarded<R> {
        Guarded { input, allowance: self.clone(), complaint }
    }
}

pub struct Guarded<R> {
    input: R,
    allowance: Allowance,
    complaint: &'static str,
}

impl<R: Read> Read for Guarded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.input.read(buffer)?;
        self.allowance.renew(self.allowance.left().checked_sub(length as u64).ok_or_else(|| exceeded(self.complaint))?);
        Ok(length)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_gather_passes_and_a_bomb_or_a_swarm_does_not() {
        assert!(Meter::new(Some(1 << 30)).count(500_000, 40 << 30).is_ok());
        for (size, entries, bytes) in [(1 << 20, 1, 9 << 30), (1 << 40, 1, 129 << 30), (1 << 20, ENTRIES + 1, 0)] {
            assert!(Meter::new(Some(size)).count(entries, bytes).is_err_and(|error| is_exceeded(&error)));
        }
    }
}
