//! A file in an archive or a folder, which can be read at any time.

use std::{
    fs::File,
    io::{self, Read},
    path::PathBuf,
};

use rustix::fs::{Mode, OFlags};

use super::spool::{Slot, Spool};
use crate::source::files::{
    input::sniff::{self, ByteStream, InputFormat},
    limits::{self, ByteLimit},
};

/// How many times its size a compressed file may expand to, above [`limits::ALWAYS_ALLOWED`].
const MAX_RATIO: u64 = 50;

#[derive(Clone)]
pub struct StoredFile {
    /// As a gap names it.
    pub name: String,
    pub size: u64,
    pub location: FileLocation,
}

#[derive(Clone)]
pub enum FileLocation {
    OnDisk(PathBuf),
    Spooled(Vec<Slot>),
}

impl StoredFile {
    pub fn open<'a>(&self, spool: &'a Spool) -> io::Result<ByteStream<'a>> {
        Ok(self.limited(sniff::open_known(self.raw(spool)?)?))
    }

    /// For a file whose path does not tell what it is.
    pub fn sniff<'a>(&self, spool: &'a Spool) -> io::Result<(InputFormat, ByteStream<'a>)> {
        let (format, input) = sniff::open(self.raw(spool)?, sniff::HEAD)?;
        Ok((format, self.limited(input)))
    }

    fn raw<'a>(&self, spool: &'a Spool) -> io::Result<ByteStream<'a>> {
        Ok(match &self.location {
            FileLocation::OnDisk(path) => {
                // It was a plain file when the folder was walked, but may have been replaced by a link since.
                let flags = OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
                Box::new(File::from(rustix::fs::open(path, flags, Mode::empty())?))
            }
            FileLocation::Spooled(slots) => Box::new(spool.reader(slots.clone())),
        })
    }

    fn limited<'a>(&self, input: ByteStream<'a>) -> ByteStream<'a> {
        let limit = ByteLimit::new(limits::ALWAYS_ALLOWED.max(self.size.saturating_mul(MAX_RATIO)));
        Box::new(limit.guard(input, "it expands to more than the limit for a compressed file in an archive"))
    }

    /// As much of its first `limit` bytes as can be read.
    pub fn head(&self, spool: &Spool, limit: u64) -> String {
        let mut bytes = Vec::new();
        let _ = self.open(spool).and_then(|input| input.take(limit).read_to_end(&mut bytes));
        String::from_utf8_lossy(&bytes).into_owned()
    }
}
