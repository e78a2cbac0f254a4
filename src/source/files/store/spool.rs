//! A temporary file for what does not fit in memory. It has no name, so it is private and vanishes with the process.

use std::{
    fs::{File, Permissions},
    io::{self, Cursor, Read},
    os::unix::fs::{FileExt, PermissionsExt},
    sync::{
        OnceLock,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use crate::{private_file, source::files::limits, text};

const SIZE_LIMIT: u64 = 32 << 30;
const BLOCK: u64 = 256 << 10;
/// Below 1, zstd trades size for speed.
const LEVEL: i32 = -1;

#[derive(Default)]
pub struct Spool {
    file: OnceLock<Result<File, String>>,
    end: AtomicU64,
}

/// Where one compressed block is.
#[derive(Clone, Copy)]
pub struct Slot {
    offset: u64,
    compressed_size: usize,
    pub size: usize,
}

impl Spool {
    pub fn put(&self, bytes: &[u8]) -> io::Result<Slot> {
        let compressed = zstd::bulk::compress(bytes, LEVEL)?;
        let offset = self.end.fetch_add(compressed.len() as u64, Relaxed);
        if offset > SIZE_LIMIT {
            return Err(limits::exceeded(format!(
                "it needs more than the limit of {} GiB of temporary space",
                SIZE_LIMIT >> 30
            )));
        }
        self.file()?.write_all_at(&compressed, offset).map_err(|error| no_space(&text::reason(&error)))?;
        Ok(Slot { offset, compressed_size: compressed.len(), size: bytes.len() })
    }

    pub fn get(&self, slot: Slot) -> io::Result<Vec<u8>> {
        let mut compressed = vec![0; slot.compressed_size];
        self.file()?.read_exact_at(&mut compressed, slot.offset)?;
        zstd::bulk::decompress(&compressed, slot.size)
    }

    /// Stores as much as can be read. Returns its slots, with any error that cut it short.
    pub fn put_all(&self, input: &mut dyn Read) -> (Vec<Slot>, io::Result<()>) {
        let mut slots = Vec::new();
        let mut block = Vec::new();
        loop {
            block.clear();
            let read = input.take(BLOCK).read_to_end(&mut block);
            let kept = if block.is_empty() { Ok(()) } else { self.put(&block).map(|slot| slots.push(slot)) };
            if read.is_err() || kept.is_err() || (block.len() as u64) < BLOCK {
                return (slots, read.and(kept));
            }
        }
    }

    pub fn reader(&self, slots: Vec<Slot>) -> impl Read + Send {
        SpoolReader { spool: self, slots: slots.into_iter(), block: Cursor::default() }
    }

    fn file(&self) -> io::Result<&File> {
        self.file.get_or_init(|| create().map_err(|error| text::reason(&error))).as_ref().map_err(|why| no_space(why))
    }
}

fn create() -> io::Result<File> {
    // /tmp is often held in memory, so it is only the fallback for TMPDIR or /var/tmp.
    let chosen = std::env::var_os("TMPDIR").filter(|folder| !folder.is_empty());
    let file = tempfile::tempfile_in(chosen.unwrap_or_else(|| "/var/tmp".into()))
        .or_else(|_| tempfile::tempfile_in("/tmp"))?;
    file.set_permissions(Permissions::from_mode(private_file::OWNER_ONLY))?;
    Ok(file)
}

fn no_space(why: &str) -> io::Error {
    io::Error::other(format!("there is no temporary space ({why}); set TMPDIR to a folder with room"))
}

struct SpoolReader<'a> {
    spool: &'a Spool,
    slots: std::vec::IntoIter<Slot>,
    block: Cursor<Vec<u8>>,
}

impl Read for SpoolReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.block.position() == self.block.get_ref().len() as u64
            && let Some(slot) = self.slots.next()
        {
            self.block = Cursor::new(self.spool.get(slot)?);
        }
        self.block.read(buffer)
    }
}
