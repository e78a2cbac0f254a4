//! Appends records and checkpoints to a recording.

use std::{
    fs::File,
    io::{self, Write},
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
    thread::JoinHandle,
    time::{Duration, Instant},
};

use crossbeam_channel::{Receiver, RecvTimeoutError};

use super::{
    checkpoints::{self, Mark, Parts},
    frame,
    header::END,
    tails::Tails,
};
use crate::{
    model::{Checkpoint, Gap, GapSubject, Name, Observation},
    redact::Redaction,
};

const FLUSH_INTERVAL: Duration = Duration::from_millis(400);
/// Kept free below the size limit, for the record that says why it stopped.
const RESERVE: u64 = 1024;
/// The most text between two checkpoints, unless a checkpoint is itself larger. A seek reads no more than this.
const CHECKPOINT_INTERVAL: usize = 8 << 20;
/// A replay diagnoses wherever the findings changed, which takes about as long as reading this much.
const WORK_OF_A_DIAGNOSIS: usize = 256 << 10;

#[derive(Clone, Copy)]
pub struct Settings {
    pub redaction: Redaction,
    /// The group may read it, and add notes.
    pub is_shared: bool,
    pub limit_mib: u64,
}

pub enum Work {
    Record(Vec<Observation>),
    Checkpoint(Checkpoint),
}

#[derive(Default)]
pub struct WriterStatus {
    pub size: AtomicU64,
    pub stopped: OnceLock<String>,
    pub wants_checkpoint: AtomicBool,
}

pub struct Writer {
    file: File,
    settings: Settings,
    pub status: Arc<WriterStatus>,
    frame: Vec<u8>,
    tails: Tails,
    /// What the next mark will say.
    mark: Mark,
    /// What a replay has to get through since the last checkpoint, in bytes of text.
    replay_work: usize,
    checkpoint: CheckpointState,
}

enum CheckpointState {
    /// After this much work.
    Due(usize),
    Asked,
    /// That takes seconds for a large cluster, so it has a thread of its own.
    Encoding(Mark, JoinHandle<io::Result<Parts>>),
}

impl Writer {
    pub fn new(file: File, settings: Settings, status: Arc<WriterStatus>) -> Self {
        let (frame, tails, mark, replay_work) = Default::default();
        Self {
            file,
            settings,
            status,
            frame,
            tails,
            mark,
            replay_work,
            checkpoint: CheckpointState::Due(CHECKPOINT_INTERVAL),
        }
    }

    pub fn run(&mut self, queue: &Receiver<Work>) -> io::Result<()> {
        let mut due = Instant::now() + FLUSH_INTERVAL;
        loop {
            match queue.recv_deadline(due) {
                Ok(Work::Record(observations)) => observations.into_iter().try_for_each(|own| self.add(own))?,
                Ok(Work::Checkpoint(checkpoint)) => self.begin_checkpoint(checkpoint)?,
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
            match &self.checkpoint {
                CheckpointState::Due(interval) if self.replay_work >= *interval => {
                    self.status.wants_checkpoint.store(true, Relaxed);
                    self.checkpoint = CheckpointState::Asked;
                }
                CheckpointState::Encoding(_, thread) if thread.is_finished() => self.finish_checkpoint()?,
                _ => {}
            }
            if Instant::now() >= due {
                self.flush()?;
                due = Instant::now() + FLUSH_INTERVAL;
            }
        }
        self.flush()?;
        self.finish_checkpoint()?;
        self.close()
    }

    fn add(&mut self, mut observation: Observation) -> io::Result<()> {
        match observation {
            Observation::Tick(_, time) => {
                self.mark.span = Some(self.mark.span.map_or((time, time), |(from, to)| (from, to.max(time))));
            }
            Observation::FindingsChanged { opened } => {
                self.replay_work += WORK_OF_A_DIAGNOSIS;
                if opened {
                    self.mark.openings.push(self.mark.span.map(|(_, to)| to));
                }
            }
            Observation::Log(stream, event) => {
                let event = self.tails.observe(&stream, event, self.settings.redaction);
                observation = Observation::Log(stream, event);
            }
            _ => {}
        }
        frame::add(&mut self.frame, observation, self.settings.redaction)?;
        if self.frame.len() >= frame::USUAL_SIZE {
            self.flush()?;
        }
        Ok(())
    }

    fn begin_checkpoint(&mut self, Checkpoint { settings, before_lines, after_lines }: Checkpoint) -> io::Result<()> {
        self.flush()?;
        self.replay_work = 0;
        let with_logs = after_lines.iter().filter_map(|observation| match observation {
            Observation::Tally(container, _) => Some(&container.as_ref()?.pod),
            _ => None,
        });
        let lines = self.tails.of(&with_logs.collect());
        let all = before_lines.into_iter().chain(lines).chain(after_lines).collect();
        let openings = std::mem::take(&mut self.mark.openings);
        let mark = Mark { resume: self.size(), settings, openings, ..self.mark.clone() };
        let redaction = self.settings.redaction;
        self.checkpoint =
            CheckpointState::Encoding(mark, std::thread::spawn(move || checkpoints::encode(all, redaction)));
        Ok(())
    }

    fn finish_checkpoint(&mut self) -> io::Result<()> {
        let CheckpointState::Encoding(mut mark, thread) =
            std::mem::replace(&mut self.checkpoint, CheckpointState::Asked)
        else {
            return Ok(());
        };
        let Parts { mut bytes, text_size } = thread.join().map_err(|_| io::Error::other("a checkpoint failed"))??;
        mark.parts = self.size()..self.size() + bytes.len() as u64;
        bytes.extend(mark.encode()?);
        // The last of the room is better spent on records.
        if self.has_room_for(&bytes) {
            self.append(&bytes)?;
            self.mark.previous = Some(mark.parts.end);
            self.checkpoint = CheckpointState::Due(text_size.max(CHECKPOINT_INTERVAL));
        }
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        if self.frame.is_empty() {
            return Ok(());
        }
        self.replay_work += self.frame.len();
        let packed = frame::pack(&std::mem::take(&mut self.frame))?;
        if self.has_room_for(&packed) {
            return self.append(&packed);
        }
        let why = format!("it reached its size limit of {} MiB", self.settings.limit_mib);
        self.add(Observation::Gap(Name::default(), Gap::new(GapSubject::AfterRecording, why.clone())))?;
        self.close()?;
        Err(io::Error::other(why))
    }

    fn close(&mut self) -> io::Result<()> {
        writeln!(self.frame, "{END}")?;
        let packed = frame::pack(&self.frame)?;
        self.append(&packed)
    }

    fn size(&self) -> u64 {
        self.status.size.load(Relaxed)
    }

    fn has_room_for(&self, bytes: &[u8]) -> bool {
        self.size() + bytes.len() as u64 + RESERVE <= self.settings.limit_mib.saturating_mul(1 << 20)
    }

    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.file.write_all(bytes)?;
        self.status.size.fetch_add(bytes.len() as u64, Relaxed);
        Ok(())
    }
}
