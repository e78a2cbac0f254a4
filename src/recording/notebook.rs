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

use super::v1;
use crate::{
    model::{Gap, Name, Note, Observation},
    private_file, text,
};

const SIZE_LIMIT: u64 = 16 << 20;

pub struct Notebook {
    path: PathBuf,
    recording: PathBuf,
    offset: u64,
    lines_read: usize,
    /// The last problem that was reported, so that it is reported once.
    reported: Option<String>,
}

impl Notebook {
    pub fn beside(recording: &Path) -> Self {
        Self {
            path: recording.with_added_extension("notes"),
            recording: recording.to_owned(),
            offset: 0,
            lines_read: 0,
            reported: None,
        }
    }

    /// Whoever may read the recording may add notes.
    pub(super) fn create(recording: &Path) -> io::Result<Self> {
        let notebook = Self::beside(recording);
        let is_shared = recording.metadata()?.permissions().mode() & 0o040 != 0;
        private_file::create(&notebook.path, if is_shared { 0o660 } else { private_file::OWNER_ONLY })?;
        Ok(notebook)
    }

    pub fn append(&self, note: &Note, redaction: crate::redact::Redaction) -> io::Result<()> {
        if !self.path.exists() {
            Self::create(&self.recording)?;
        }
        let mut record = serde_json::to_value(v1::Note::from(note.clone()))?;
        redaction.json(&mut record);
        let mut file = self.open(OFlags::RDWR | OFlags::APPEND)?;
        let size = file.metadata()?.len();
        let mut last = [b'\n'];
        file.read_at(&mut last, size.saturating_sub(1))?;
        if size >= SIZE_LIMIT {
            return Err(io::Error::other("the notes have reached their limit of 16 MiB"));
        }
        // One write, so that two people's notes cannot mix. After an unfinished line, this one starts a new line.
        file.write_all(format!("{}{record}\n", if last == [b'\n'] { "" } else { "\n" }).as_bytes())
    }

    /// The notes that were added since the last call, and a gap for whatever cannot be read.
    pub fn read_new(&mut self) -> Vec<Observation> {
        let (notes, problem) = match self.read_rest() {
            Ok(read) => read,
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Vec::new(),
            Err(error) => (Vec::new(), Some(text::reason(&error))),
        };
        let mut observations: Vec<_> = notes.into_iter().map(|note| Observation::Note(Arc::new(note))).collect();
        if let Some(why) = problem
            && self.reported.as_ref() != Some(&why)
        {
            let file = text::clean(&self.path.display().to_string()).into_owned();
            observations.push(Observation::Gap(Name::default(), Gap::file(file, why.clone())));
            self.reported = Some(why);
        }
        observations
    }

    fn read_rest(&mut self) -> io::Result<(Vec<Note>, Option<String>)> {
        let mut file = self.open(OFlags::RDONLY)?;
        let mut bytes = Vec::new();
        file.seek(SeekFrom::Start(self.offset))?;
        file.take((2 * SIZE_LIMIT).saturating_sub(self.offset)).read_to_end(&mut bytes)?;
        let mut notes = Vec::new();
        let mut problem = None;
        for line in bytes.split_inclusive(|byte| matches!(byte, b'\n' | b'\r')) {
            let text = String::from_utf8_lossy(line);
            let text = text.trim_start_matches('\u{feff}').trim();
            let record = serde_json::from_str::<Value>(text).unwrap_or_default();
            // It may be being written just now.
            if record.is_null() && !matches!(line.last(), Some(b'\n' | b'\r')) {
                break;
            }
            self.offset += line.len() as u64;
            match (record["version"].as_u64(), serde_json::from_value::<v1::Note>(record)) {
                (Some(newer), _) if newer > v1::Note::VERSION.into() => {
                    problem = Some(format!("it has a note of format version {newer}; use a newer ktriage"));
                }
                (_, Ok(note)) => notes.push(note.into()),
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
