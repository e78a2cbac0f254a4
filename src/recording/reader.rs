//! Reads a recording frame by frame, even while it grows, and past any damage.

use std::{
    collections::VecDeque,
    fs::{File, TryLockError},
    io::{self, Read, Seek, SeekFrom},
    path::Path,
};

use memchr::memmem;
use zstd::zstd_safe::{MAGICNUMBER, find_frame_compressed_size};

use super::{END, HEADER_MAGIC, HEADER_TEXT, VERSION, stored::Stored};
use crate::model::{Ending, Observation};

const READ_SIZE: u64 = 256 << 10;
/// Packed or not. The writer's are near 256 KiB, or the size of one object.
const FRAME_LIMIT: usize = 32 << 20;

pub enum Entry {
    Observation(Observation),
    /// Some records near this offset could not be read.
    Damage(u64),
}

pub struct Reader {
    file: File,
    first_frame: u64,
    /// Read from the file, and no whole frame yet.
    unread: Vec<u8>,
    offset: u64,
    entries: VecDeque<Entry>,
    is_closed: bool,
}

pub fn is_recording(path: &Path) -> bool {
    // Looking into a pipe would take its first bytes away.
    path.is_file() && File::open(path).is_ok_and(|file| header(&file).is_some())
}

/// The version, and the length of the header.
fn header(file: &File) -> Option<(String, u64)> {
    let mut start = Vec::new();
    file.take(128).read_to_end(&mut start).ok()?;
    let (length, rest) = start.strip_prefix(&HEADER_MAGIC)?.split_first_chunk()?;
    let version = rest.strip_prefix(HEADER_TEXT.as_bytes())?.iter().take_while(|byte| byte.is_ascii_graphic());
    Some((version.map(|&byte| char::from(byte)).collect(), 8 + u64::from(u32::from_le_bytes(*length))))
}

impl Reader {
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let (version, first_frame) = header(&file).ok_or_else(|| io::Error::other("it is not a recording"))?;
        if version.parse() != Ok(VERSION) {
            let problem = format!(
                "it is a recording of format version {version}, and this ktriage reads up to version {VERSION}; use a newer one"
            );
            return Err(io::Error::other(problem));
        }
        let mut reader =
            Self { file, first_frame, unread: Vec::new(), offset: 0, entries: VecDeque::new(), is_closed: false };
        reader.rewind()?;
        Ok(reader)
    }

    pub fn rewind(&mut self) -> io::Result<()> {
        self.offset = self.file.seek(SeekFrom::Start(self.first_frame))?;
        (self.unread, self.entries, self.is_closed) = (Vec::new(), VecDeque::new(), false);
        Ok(())
    }

    /// `None` at the end, which may move on later.
    pub fn next(&mut self) -> io::Result<Option<Entry>> {
        while self.entries.is_empty() {
            if let Some((length, text)) = unpack(&self.unread) {
                self.take_records(&text);
                self.skip(length);
            } else if self.unread.len() > FRAME_LIMIT
                || (&self.file).take(READ_SIZE).read_to_end(&mut self.unread)? == 0
            {
                // A frame that is only torn has no good one behind it.
                let mut later = memmem::find_iter(&self.unread, &MAGICNUMBER.to_le_bytes()).into_owned().take(1000);
                let resumes = later.find(|&start| unpack(&self.unread[start..]).is_some());
                let is_whole = find_frame_compressed_size(&self.unread).is_ok();
                let Some(start) =
                    resumes.or((is_whole || self.unread.len() > FRAME_LIMIT).then_some(self.unread.len()))
                else {
                    return Ok(None);
                };
                self.entries.push_back(Entry::Damage(self.offset));
                self.skip(start);
            }
        }
        Ok(self.entries.pop_front())
    }

    /// Meaningful at the end.
    pub fn ending(&self) -> Ending {
        match self.file.try_lock_shared().and_then(|()| self.file.unlock().map_err(TryLockError::Error)) {
            _ if self.is_closed => Ending::Closed,
            Err(TryLockError::WouldBlock) => Ending::StillWritten,
            _ => Ending::Abrupt,
        }
    }

    fn skip(&mut self, length: usize) {
        self.unread.drain(..length);
        self.offset += length as u64;
    }

    fn take_records(&mut self, text: &[u8]) {
        for line in text.split(|&byte| byte == b'\n').filter(|line| !line.is_empty()) {
            self.is_closed = line == END.as_bytes();
            if !self.is_closed {
                let observation = serde_json::from_slice(line).ok().and_then(|record| Observation::load(&record));
                self.entries.push_back(
                    observation.map_or(Entry::Damage(self.offset), |found| Entry::Observation(vetted(found))),
                );
            }
        }
    }
}

/// The length of the first frame, and its text.
fn unpack(bytes: &[u8]) -> Option<(usize, Vec<u8>)> {
    let length = find_frame_compressed_size(bytes).ok()?;
    let mut text = Vec::new();
    zstd::Decoder::with_buffer(&bytes[..length]).ok()?.take(FRAME_LIMIT as u64).read_to_end(&mut text).ok()?;
    Some((length, text))
}

/// Suggested commands begin with the scope's, so a file must not be able to make that any other program.
fn vetted(mut observation: Observation) -> Observation {
    if let Observation::Scope(scope) = &mut observation {
        let mut words = scope.command.iter().map(String::as_str).filter(|word| *word != "--insecure-skip-tls-verify");
        let is_client = matches!(words.next(), Some("oc" | "kubectl"));
        if !is_client || !words.step_by(2).all(|flag| matches!(flag, "--kubeconfig" | "--context" | "--as")) {
            scope.command.clear();
        }
    }
    observation
}
