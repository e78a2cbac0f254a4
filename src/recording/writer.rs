//! Appends observations to a recording, on a thread of its own.

use std::{
    collections::HashMap,
    fs::File,
    io::{self, Write},
    path::{Path, PathBuf},
    sync::{
        Arc, OnceLock,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded};

use super::{
    header::{self, END},
    notebook::Notebook,
    v2::Record,
};
use crate::{
    model::{Gap, GapSubject, LogEvent, Name, Observation, StreamRef},
    private_file,
    redact::{Redaction, Redactor},
    text,
};

const FLUSH_INTERVAL: Duration = Duration::from_millis(400);
const FRAME_SIZE: usize = 256 << 10;
/// In observations. It is short, since what waits here is lost if the process is killed.
const BACKLOG: usize = 128;
/// A disk that takes nothing for this long must not hold up the screen.
const DISK_TIMEOUT: Duration = Duration::from_secs(3);
/// Kept free below the size limit, for the record that says why it stopped.
const RESERVE: u64 = 1024;
const LEVEL: i32 = 3;
const GROUP_MAY_READ: u32 = 0o640;

#[derive(Clone, Copy)]
pub struct Settings {
    pub redaction: Redaction,
    /// The group may read it, and add notes.
    pub is_shared: bool,
    pub limit_mib: u64,
}

pub struct Recorder {
    pub path: PathBuf,
    queue: Option<Sender<Vec<Observation>>>,
    state: Arc<WriterStatus>,
    /// Nothing is ever sent. It is disconnected when the thread ends.
    ended: Receiver<()>,
}

#[derive(Default)]
struct WriterStatus {
    size: AtomicU64,
    stopped: OnceLock<String>,
}

impl Recorder {
    /// Fails if the file exists.
    pub fn create(path: &Path, settings: Settings) -> io::Result<(Self, Notebook)> {
        let mut file =
            private_file::create(path, if settings.is_shared { GROUP_MAY_READ } else { private_file::OWNER_ONLY })?;
        // The lock tells followers that there is a writer. Where locks do not work, recording still does.
        let _ = file.lock();
        let header = header::bytes();
        let notebook = match file.write_all(&header).and_then(|()| Notebook::create(path)) {
            Ok(notebook) => notebook,
            Err(error) => {
                let _ = std::fs::remove_file(path);
                return Err(error);
            }
        };

        let (queue, observations) = bounded(BACKLOG);
        let (ending, ended) = bounded(0);
        let state = Arc::new(WriterStatus { size: (header.len() as u64).into(), ..WriterStatus::default() });
        let mut writer = Writer { file, settings, state: state.clone(), frame: Vec::new(), redactors: HashMap::new() };
        std::thread::spawn(move || {
            if let Err(error) = writer.run(&observations) {
                writer.state.stopped.get_or_init(|| text::reason(&error));
            }
            // Followers must see the lock go before anyone is told that it has ended.
            drop(writer);
            drop(ending);
        });
        Ok((Self { path: path.to_owned(), queue: Some(queue), state, ended }, notebook))
    }

    /// It waits while the writer is behind, which slows the source down and loses nothing.
    pub fn record(&mut self, mut observations: Vec<Observation>) {
        while let Some(queue) = &self.queue {
            let size = self.size();
            match queue.send_timeout(observations, DISK_TIMEOUT) {
                Ok(()) => return,
                Err(error) if error.is_timeout() && self.size() > size => observations = error.into_inner(),
                Err(_) => {
                    self.state.stopped.get_or_init(|| "the disk does not answer".to_owned());
                    self.queue = None;
                    return;
                }
            }
        }
    }

    pub fn size(&self) -> u64 {
        self.state.size.load(Relaxed)
    }

    /// Why it stopped by itself, if it has.
    pub fn stopped(&self) -> Option<&str> {
        self.state.stopped.get().map(String::as_str)
    }

    /// Writes what is left, for as long as the disk takes any of it.
    pub fn close(&mut self) {
        self.queue = None;
        let mut size = self.size();
        while self.ended.recv_timeout(DISK_TIMEOUT) == Err(RecvTimeoutError::Timeout) && self.size() > size {
            size = self.size();
        }
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.close();
    }
}

struct Writer {
    file: File,
    settings: Settings,
    state: Arc<WriterStatus>,
    frame: Vec<u8>,
    /// For each log whose last line shows that a secret may follow.
    redactors: HashMap<StreamRef, Redactor>,
}

impl Writer {
    fn run(&mut self, queue: &Receiver<Vec<Observation>>) -> io::Result<()> {
        let mut due = Instant::now() + FLUSH_INTERVAL;
        loop {
            let observations = match queue.recv_deadline(due) {
                Err(RecvTimeoutError::Disconnected) => break,
                received => received.unwrap_or_default(),
            };
            for observation in observations {
                self.add(observation)?;
                if self.frame.len() >= FRAME_SIZE {
                    self.flush()?;
                }
            }
            if Instant::now() >= due {
                self.flush()?;
                due = Instant::now() + FLUSH_INTERVAL;
            }
        }
        self.flush()?;
        self.close()
    }

    fn add(&mut self, observation: Observation) -> io::Result<()> {
        let stream = match &observation {
            Observation::Log(stream, LogEvent::Lines(_)) => Some(stream.clone()),
            _ => None,
        };
        let Some(record) = Record::of(observation) else { return Ok(()) };
        let mut record = serde_json::to_value(record)?;
        if let Some(stream) = stream
            && self.settings.redaction == Redaction::On
        {
            let mut redactor = self.redactors.remove(&stream).unwrap_or_default();
            redactor.json(&mut record["event"]["lines"]["texts"]);
            if redactor != Redactor::Idle {
                self.redactors.insert(stream, redactor);
            }
        } else {
            self.settings.redaction.json(&mut record);
        }
        serde_json::to_writer(&mut self.frame, &record)?;
        self.frame.write_all(b"\n")
    }

    fn flush(&mut self) -> io::Result<()> {
        if self.frame.is_empty() {
            return Ok(());
        }
        let packed = self.pack()?;
        let limit = self.settings.limit_mib;
        if self.state.size.load(Relaxed) + packed.len() as u64 + RESERVE <= limit.saturating_mul(1 << 20) {
            return self.append(&packed);
        }
        let why = format!("it reached its size limit of {limit} MiB");
        self.add(Observation::Gap(Name::default(), Gap::new(GapSubject::AfterRecording, why.clone())))?;
        self.close()?;
        Err(io::Error::other(why))
    }

    fn close(&mut self) -> io::Result<()> {
        writeln!(self.frame, "{END}")?;
        let packed = self.pack()?;
        self.append(&packed)
    }

    fn pack(&mut self) -> io::Result<Vec<u8>> {
        let mut compressor = zstd::bulk::Compressor::new(LEVEL)?;
        compressor.include_checksum(true)?;
        compressor.compress(&std::mem::take(&mut self.frame))
    }

    fn append(&mut self, packed: &[u8]) -> io::Result<()> {
        self.file.write_all(packed)?;
        self.state.size.fetch_add(packed.len() as u64, Relaxed);
        Ok(())
    }
}
