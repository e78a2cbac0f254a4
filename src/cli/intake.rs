//! Takes a source's observations into triage, and into the recording if there is one.

use std::{
    io,
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};

use color_eyre::{
    Result,
    eyre::{ensure, eyre},
};

use super::args::Args;
use crate::{
    model::{Note, Observation},
    recording::{self, Notebook, Recorder},
    redact::Redaction,
    source::{Feed, files, replay},
    text,
    triage::Triage,
};

/// How long observations are taken in before the keys get a look.
const BATCH_TIME: Duration = Duration::from_millis(4);
/// The same for files, whose batches of lines are analysed side by side.
const BULK_LINES: usize = 32;
const BULK_OBJECTS: usize = 1024;

pub struct Intake {
    pub triage: Triage,
    pub feed: Feed,
    pub recorder: Option<Recorder>,
    pub notebook: Option<Notebook>,
    has_ended: bool,
    /// Those of the triage when they were last recorded.
    turns: (u64, u64),
}

impl Intake {
    pub fn new(feed: Feed, triage: Triage) -> Self {
        Self { triage, feed, recorder: None, notebook: None, has_ended: false, turns: (0, 0) }
    }

    pub fn of_paths(args: &Args, paths: Vec<PathBuf>, triage: Triage, is_browsed: bool) -> Result<Self> {
        let Some(path) = paths.iter().find(|path| recording::is_recording(path)) else {
            return Ok(Self::new(files::read(paths, args.cluster.file_options(is_browsed)?)?, triage));
        };
        ensure!(paths.len() == 1, "{} is a recording, which can only be opened by itself", path.display());
        ensure!(args.recording.record.is_none(), "{} is a recording already; copy the file instead", path.display());
        let feed = replay::read(path, args.recording.follow)
            .map_err(|error| eyre!("cannot read {}: {}", path.display(), text::reason(&error)))?;
        let mut intake = Self { notebook: Some(Notebook::beside(path)), ..Self::new(feed, triage) };
        intake.read_notes();
        Ok(intake)
    }

    /// `None` once, when the source ends. Safe to cancel.
    pub async fn next(&mut self) -> Option<Observation> {
        if self.has_ended {
            std::future::pending::<()>().await;
        }
        let next = self.feed.next().await;
        self.has_ended = next.is_none();
        next
    }

    /// Takes this in, with some of what is waiting behind it. Says whether any of it is worth a frame.
    pub fn take(&mut self, first: Observation) -> bool {
        let (is_bulk, end) = (self.triage.coverage().is_from_files(), Instant::now() + BATCH_TIME);
        let (mut next, mut is_news, mut bulk, mut lines) = (Some(first), false, Vec::new(), 0);
        while let Some(observation) = next {
            // How a log is being read can wait for the next tick.
            is_news |= !matches!(observation, Observation::LogState(..));
            self.record(&observation);
            let has_room = if is_bulk {
                lines += usize::from(observation.queues_with_lines());
                bulk.push(observation);
                lines < BULK_LINES && bulk.len() < BULK_OBJECTS
            } else {
                self.triage.observe(observation);
                Instant::now() < end
            };
            next = has_room.then(|| self.feed.ready()).flatten();
        }
        self.triage.observe_all(bulk);
        is_news
    }

    pub fn switch_to(&mut self, feed: Feed) {
        (self.feed, self.has_ended) = (feed, false);
        self.record(&Observation::StartOver);
        self.triage.observe(Observation::StartOver);
    }

    /// Fails if the input has been refused.
    pub fn judge(&mut self) -> Result<()> {
        self.triage.judge();
        let (before, now) = (self.turns, self.triage.turns());
        if before != now {
            self.turns = now;
            self.record(&Observation::FindingsChanged(now.0 > before.0));
        }
        self.triage.coverage().refusal.as_ref().map_or(Ok(()), |why| Err(eyre!("{why}")))
    }

    /// It begins with all that is held.
    pub fn start_recording(&mut self, path: &Path, settings: recording::Settings) -> io::Result<()> {
        let (mut recorder, notebook) = Recorder::create(path, settings)?;
        recorder.record(self.triage.recall());
        recorder.record(Vec::from_iter((self.triage.turns().0 > 0).then_some(Observation::FindingsChanged(true))));
        self.triage.notes().try_for_each(|note| notebook.append(note, settings.redaction))?;
        (self.recorder, self.notebook) = (Some(recorder), Some(notebook));
        Ok(())
    }

    /// Says whether it was written to a file. It is kept in memory in any case.
    pub fn add_note(&mut self, note: &Arc<Note>, redaction: Redaction) -> io::Result<bool> {
        self.triage.observe(Observation::Note(note.clone()));
        self.notebook.as_ref().map_or(Ok(false), |notebook| notebook.append(note, redaction).map(|()| true))
    }

    /// Says whether there was anything new.
    pub fn read_notes(&mut self) -> bool {
        let news = self.notebook.as_mut().map(Notebook::news).unwrap_or_default();
        let has_news = !news.is_empty();
        for observation in news {
            self.triage.observe(observation);
        }
        has_news
    }

    fn record(&mut self, observation: &Observation) {
        if let Some(recorder) = self.recorder.as_mut().filter(|recorder| recorder.stopped().is_none()) {
            recorder.record(vec![observation.clone()]);
        }
    }

    /// Starts the recording that `--record` asks for.
    pub fn record_if_asked(&mut self, args: &Args, config: &super::config::Config) -> Result<()> {
        let Some(path) = &args.recording.record else { return Ok(()) };
        self.start_recording(path, config.recording(args))
            .map_err(|error| eyre!("cannot record to {}: {}", path.display(), text::reason(&error)))
    }
}
