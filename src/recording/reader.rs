//! Reads a recording frame by frame, even while it grows, and past any damage.

use std::{
    collections::VecDeque,
    fs::{File, TryLockError},
    io::{self, Read, Seek, SeekFrom},
    path::Path,
};

use memchr::memmem;
use zstd::zstd_safe::{MAGICNUMBER, find_frame_compressed_size};

use super::{
    checkpoints::{self, Mark},
    frame::{self, unpack},
    header::{self, END, Version},
};
use crate::model::{Ending, Observation};

const READ_SIZE: u64 = 256 << 10;

pub enum Entry {
    Observation(Observation),
    /// Some records near this offset could not be read.
    Damage(u64),
}

pub struct Reader {
    file: File,
    version: Version,
    first_frame: u64,
    /// Bytes that have been read from the file, and are not a whole frame yet.
    unread: Vec<u8>,
    offset: u64,
    entries: VecDeque<Entry>,
    is_closed: bool,
}

impl Reader {
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let (version, first_frame) = header::read(&file)?;
        let mut reader = Self {
            file,
            version,
            first_frame,
            unread: Vec::new(),
            offset: 0,
            entries: VecDeque::new(),
            is_closed: false,
        };
        reader.rewind()?;
        Ok(reader)
    }

    pub fn rewind(&mut self) -> io::Result<()> {
        self.go_to(self.first_frame)
    }

    /// Those that have been written so far, oldest first.
    pub fn marks(&self) -> Vec<Mark> {
        match self.version {
            Version::One => Vec::new(),
            Version::Two => checkpoints::marks(&self.file),
        }
    }

    /// Returns the checkpoint, and goes on from there. If it is damaged, nothing changes.
    pub fn jump_to(&mut self, mark: &Mark) -> io::Result<Option<Vec<Observation>>> {
        let checkpoint = mark.load(&self.file);
        if checkpoint.is_some() {
            self.go_to(mark.resume)?;
        }
        Ok(checkpoint)
    }

    /// How far the file has been read.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    fn go_to(&mut self, offset: u64) -> io::Result<()> {
        self.offset = self.file.seek(SeekFrom::Start(offset))?;
        self.unread.clear();
        self.entries.clear();
        self.is_closed = false;
        Ok(())
    }

    /// `None` at the end, which may move on later.
    pub fn next(&mut self) -> io::Result<Option<Entry>> {
        while self.entries.is_empty() {
            if let Some((length, text)) = unpack(&self.unread) {
                self.take_records(&text);
                self.skip(length);
            } else if self.unread.len() > frame::SIZE_LIMIT
                || (&self.file).take(READ_SIZE).read_to_end(&mut self.unread)? == 0
            {
                let Some(length) = self.damaged_length() else { return Ok(None) };
                self.entries.push_back(Entry::Damage(self.offset));
                self.skip(length);
            }
        }
        Ok(self.entries.pop_front())
    }

    /// Only meaningful once `next` has returned `None`.
    pub fn ending(&self) -> Ending {
        if self.is_closed {
            return Ending::Closed;
        }
        match self.file.try_lock_shared().and_then(|()| self.file.unlock().map_err(TryLockError::Error)) {
            Err(TryLockError::WouldBlock) => Ending::StillWritten,
            _ => Ending::Abrupt,
        }
    }

    /// How many bytes to skip. `None` if the frame is merely unfinished: it is cut short, and no good frame follows.
    fn damaged_length(&self) -> Option<usize> {
        let mut starts = memmem::find_iter(&self.unread, &MAGICNUMBER.to_le_bytes()).into_owned().take(1000);
        if let Some(next_good) = starts.find(|&start| unpack(&self.unread[start..]).is_some()) {
            return Some(next_good);
        }
        let is_whole = find_frame_compressed_size(&self.unread).is_ok();
        if is_whole || self.unread.len() > frame::SIZE_LIMIT { Some(self.unread.len()) } else { None }
    }

    fn skip(&mut self, length: usize) {
        self.unread.drain(..length);
        self.offset += length as u64;
    }

    fn take_records(&mut self, text: &[u8]) {
        for line in frame::lines(text) {
            self.is_closed = line == END.as_bytes();
            match frame::parse(line, self.version) {
                Ok(Some(observation)) => self.entries.push_back(Entry::Observation(observation)),
                Ok(None) => {}
                Err(_) => self.entries.push_back(Entry::Damage(self.offset)),
            }
        }
    }
}
