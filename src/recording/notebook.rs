//! The notes beside a recording: one JSON line each, appended by whoever may write to the file.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom, Write},
    os::unix::fs::{FileExt, PermissionsExt},
    path::{Path, PathBuf},
    sync::Arc,
};

use rustix::fs::{Mode, OFlags};
use serde_json::Value;

use super::stored::{Stored, object};
use crate::{
    model::{Gap, Name, Note, Observation},
    private_file, text,
};

const VERSION: u32 = 1;
const SIZE_LIMIT: u64 = 16 << 20;

pub struct Notebook {
    path: PathBuf,
    recording: PathBuf,
    offset: u64,
    lines_read: usize,
    told: Option<String>,
}

impl Notebook {
    pub fn beside(recording: &Path) -> Self {
        Self {
            path: recording.with_added_extension("notes"),
            recording: recording.to_owned(),
            offset: 0,
            lines_read: 0,
            told: None,
        }
    }

    /// Whoever may read the recording may add notes.
    pub(super) fn create(recording: &Path) -> io::Result<Self> {
        let (notebook, is_shared) = (Self::beside(recording), recording.metadata()?.permissions().mode() & 0o040 != 0);
        private_file::create(&notebook.path, if is_shared { 0o660 } else { private_file::OWNER_ONLY })?;
        Ok(notebook)
    }

    pub fn append(&self, note: &Note, redaction: crate::redact::Redaction) -> io::Result<()> {
        if !self.path.exists() {
            Self::create(&self.recording)?;
        }
        let Note { time, author, text, about } = note;
        let mut record = object([
            ("version", VERSION.into()),
            ("time", time.store()),
            ("author", author.store()),
            ("text", text.store()),
            ("about", about.store()),
        ]);
        redaction.json(&mut record);
        let mut file = self.open(OFlags::RDWR | OFlags::APPEND)?;
        let (mut last, size) = ([b'\n'], file.metadata()?.len());
        file.read_at(&mut last, size.saturating_sub(1))?;
        if size >= SIZE_LIMIT {
            return Err(io::Error::other("the notes have reached their limit of 16 MiB"));
        }
        // One write, so that two people's notes cannot mix. A line that was torn must not take this one with it.
        file.write_all(format!("{}{record}\n", if last == [b'\n'] { "" } else { "\n" }).as_bytes())
    }

    /// The notes that were added since the last call, and a gap for whatever cannot be read.
    pub fn news(&mut self) -> Vec<Observation> {
        let (notes, problem) = match self.read_on() {
            Ok(read) => read,
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Vec::new(),
            Err(error) => (Vec::new(), Some(text::reason(&error))),
        };
        let why = problem.filter(|why| self.told.replace(why.clone()).as_ref() != Some(why));
        let gap = why.map(|why| Gap { what: text::clean(&self.path.display().to_string()).into_owned(), why });
        let notes = notes.into_iter().map(|note| Observation::Note(Arc::new(note)));
        notes.chain(gap.map(|gap| Observation::Gap(Name::default(), gap))).collect()
    }

    fn read_on(&mut self) -> io::Result<(Vec<Note>, Option<String>)> {
        let (mut file, mut bytes) = (self.open(OFlags::RDONLY)?, Vec::new());
        file.seek(SeekFrom::Start(self.offset))?;
        file.take((2 * SIZE_LIMIT).saturating_sub(self.offset)).read_to_end(&mut bytes)?;
        let (mut notes, mut problem) = (Vec::new(), None);
        for line in bytes.split_inclusive(|byte| matches!(byte, b'\n' | b'\r')) {
            let text = String::from_utf8_lossy(line);
            let text = text.trim_start_matches('\u{feff}').trim();
            let record = serde_json::from_str::<Value>(text).unwrap_or_default();
            // It may be being written just now.
            if record.is_null() && !matches!(line.last(), Some(b'\n' | b'\r')) {
                break;
            }
            self.offset += line.len() as u64;
            match (record["version"].as_u64(), load(&record)) {
                (Some(newer), _) if newer > VERSION.into() => {
                    problem = Some(format!("it has a note of format version {newer}; use a newer ktriage"));
                }
                (_, Some(note)) => notes.push(note),
                _ if text.is_empty() => {}
                _ => problem = Some(format!("line {} is not a note", self.lines_read + 1)),
            }
            self.lines_read += usize::from(line.ends_with(b"\n"));
        }
        Ok((notes, problem))
    }

    /// In a shared folder, someone could have put a link or a pipe in its place.
    fn open(&self, access: OFlags) -> io::Result<File> {
        Ok(rustix::fs::open(&self.path, access | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty())?
            .into())
    }
}

fn load(record: &Value) -> Option<Note> {
    Some(Note {
        time: Stored::load(&record["time"])?,
        author: Stored::load(&record["author"])?,
        text: text::clean_lines(record["text"].as_str()?),
        about: Stored::load(&record["about"])?,
    })
}
