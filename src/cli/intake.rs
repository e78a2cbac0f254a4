//! Takes a source's observations into the session, and into the recording if there is one.

use std::{
    collections::BTreeMap,
    io,
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};

use color_eyre::{
    Result,
    eyre::{bail, ensure, eyre},
};

use super::{args::Args, config::Config};
use crate::{
    diagnosis::{Diagnosis, Inquiry},
    model::{ConnectionState, Lead, Name, Note, Observation, Request},
    recording::{self, Notebook, Recorder},
    redact::Redaction,
    session::{ChangeCounts, Session},
    source::{
        Feed, files,
        replay::{self, Checkpoints},
    },
    text,
};

/// How long observations are taken in before the keys are served again.
const BATCH_TIME: Duration = Duration::from_millis(4);
/// The same for files, whose batches of lines are analysed side by side.
const BULK_LINES: usize = 32;
const BULK_OBJECTS: usize = 1024;

/// Whether the screen could look different now.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Taken {
    Visible,
    Invisible,
}

/// Where a note was put. It is kept in memory in any case.
pub enum NoteSaved {
    ToFile,
    InMemoryOnly,
}

pub struct Intake {
    pub session: Session,
    pub feed: Feed,
    pub recorder: Option<Recorder>,
    pub notebook: Option<Notebook>,
    has_ended: bool,
    /// The counts of opened and resolved findings when a change of findings was last recorded.
    recorded_counts: ChangeCounts,
    /// The leads that the source was last asked to follow.
    followed: BTreeMap<Name, Vec<Lead>>,
    /// Some of them are new, and the source has not settled since.
    awaits_leads: bool,
    /// Followed whatever the findings point to.
    own_lead: Option<Lead>,
    has_checked_baseline: bool,
}

pub fn refuse_other_cluster(diagnosis: &Diagnosis) -> Result<()> {
    match diagnosis.comparison.as_ref().and_then(|comparison| comparison.mismatch.as_ref()) {
        Some(mismatch) => Err(eyre!("{mismatch}")),
        None => Ok(()),
    }
}

pub fn recording_among(paths: &[PathBuf]) -> Result<Option<&Path>> {
    let Some(path) = paths.iter().find(|path| recording::is_recording(path)) else { return Ok(None) };
    ensure!(paths.len() == 1, "{} is a recording, which can only be opened by itself", path.display());
    Ok(Some(path))
}

pub fn open_recording(args: &Args, path: &Path, checkpoints: Checkpoints) -> Result<Feed> {
    replay::read(path, args.recording.follow, checkpoints)
        .map_err(|error| eyre!("cannot read {}: {}", path.display(), text::reason(&error)))
}

impl Intake {
    /// For one cluster of a sweep. The baseline need only fit one of them.
    #[must_use]
    pub fn among_others(self) -> Self {
        Self { has_checked_baseline: true, ..self }
    }

    pub fn new(feed: Feed, session: Session) -> Self {
        Self {
            session,
            feed,
            recorder: None,
            notebook: None,
            has_ended: false,
            recorded_counts: ChangeCounts::default(),
            followed: BTreeMap::new(),
            awaits_leads: false,
            own_lead: None,
            has_checked_baseline: false,
        }
    }

    pub fn of_paths(
        args: &Args,
        paths: Vec<PathBuf>,
        session: Session,
        options: impl FnOnce() -> Result<files::Options>,
    ) -> Result<Self> {
        let Some(path) = recording_among(&paths)? else {
            return Ok(Self::new(files::read(paths, options()?)?, session));
        };
        ensure!(args.recording.record.is_none(), "{} is a recording already; copy the file instead", path.display());
        let feed = open_recording(args, path, Checkpoints::MadeWith(session.store().settings()))?;
        let mut intake = Self { notebook: Some(Notebook::beside(path)), ..Self::new(feed, session) };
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

    /// Takes this in, with some of what is waiting behind it.
    pub fn take(&mut self, first: Observation) -> Taken {
        let taken = if self.session.store().coverage().is_from_files() {
            self.take_bulk(first);
            Taken::Visible
        } else {
            self.take_in_order(first)
        };
        if let Some(recorder) = &mut self.recorder {
            recorder.offer_checkpoint(|| self.session.to_checkpoint());
        }
        taken
    }

    fn take_in_order(&mut self, first: Observation) -> Taken {
        let deadline = Instant::now() + BATCH_TIME;
        let mut taken = Taken::Invisible;
        let mut next = Some(first);
        while let Some(observation) = next {
            // How a log is being read can wait for the next tick.
            if !matches!(observation, Observation::LogState(..)) {
                taken = Taken::Visible;
            }
            self.awaits_leads &= !matches!(observation, Observation::Settled(_));
            self.record(&observation);
            self.session.observe(observation);
            next = if Instant::now() < deadline { self.feed.ready() } else { None };
        }
        taken
    }

    fn take_bulk(&mut self, first: Observation) {
        let mut bulk = Vec::new();
        let mut lines = 0;
        let mut next = Some(first);
        while let Some(observation) = next {
            self.record(&observation);
            lines += usize::from(observation.queues_with_lines());
            bulk.push(observation);
            next = if lines < BULK_LINES && bulk.len() < BULK_OBJECTS { self.feed.ready() } else { None };
        }
        self.session.observe_all(bulk);
    }

    pub fn switch_to(&mut self, feed: Feed) {
        self.feed = feed;
        self.has_ended = false;
        self.followed.clear();
        self.record(&Observation::StartOver);
        self.session.observe(Observation::StartOver);
    }

    /// Fails if the input has been refused.
    pub fn diagnose(&mut self) -> Result<()> {
        self.session.diagnose();
        self.fail_if_refused()?;
        self.act_on_diagnosis()
    }

    pub fn fail_if_refused(&self) -> Result<()> {
        match self.session.store().coverage().refusal() {
            Some(why) => bail!("{why}"),
            None => Ok(()),
        }
    }

    /// Follows its leads and records its changes. Fails if the baseline is of another cluster.
    pub fn act_on_diagnosis(&mut self) -> Result<()> {
        self.follow_leads();
        let counts = self.session.change_counts();
        if counts != self.recorded_counts {
            self.record(&Observation::FindingsChanged { opened: counts.opened > self.recorded_counts.opened });
            self.recorded_counts = counts;
        }
        let coverage = self.session.store().coverage();
        // Later the user may switch to another cluster, and the screen then says that the baseline does not fit.
        if coverage.is_read() && !std::mem::replace(&mut self.has_checked_baseline, true) {
            refuse_other_cluster(self.session.diagnosis())?;
        }
        Ok(())
    }

    pub fn request(&mut self, request: &Request) {
        self.session.prepare_for(request);
        self.feed.request(request);
    }

    /// The next diagnosis answers it.
    pub fn inquire(&mut self, inquiry: Option<Inquiry>) {
        let cluster = inquiry.as_ref().map(|inquiry| inquiry.object.cluster.clone());
        if self.session.set_inquiry(inquiry)
            && let Some(cluster) = cluster
        {
            self.feed.request(&Request::Hurry(cluster));
        }
    }

    pub fn also_follow(&mut self, lead: Lead) {
        self.own_lead = Some(lead);
    }

    /// For a single pass, which settles again once it has read them.
    pub fn awaits_leads(&self) -> bool {
        self.awaits_leads && !self.has_ended
    }

    /// Tells each live cluster whose leads have changed.
    fn follow_leads(&mut self) {
        if self.session.store().coverage().playback().is_some() {
            return;
        }
        for cluster in
            self.session.store().clusters().filter(|cluster| cluster.coverage.connection == ConnectionState::Live)
        {
            let of_findings = self.session.diagnosis().leads.get(&cluster.name).into_iter().flatten();
            let wanted: Vec<_> = self.own_lead.iter().chain(of_findings).cloned().collect();
            let followed = self.followed.entry(cluster.name.clone()).or_default();
            if wanted != *followed {
                self.awaits_leads |= wanted.iter().any(|lead| !followed.contains(lead));
                followed.clone_from(&wanted);
                self.feed.request(&Request::Follow(cluster.name.clone(), wanted));
            }
        }
    }

    /// It begins with all that is held.
    pub fn start_recording(&mut self, path: &Path, settings: recording::Settings) -> io::Result<()> {
        let (mut recorder, notebook) = Recorder::create(path, settings)?;
        recorder.record(self.session.to_observations());
        if self.session.change_counts().opened > 0 {
            recorder.record(vec![Observation::FindingsChanged { opened: true }]);
        }
        self.session.notes().try_for_each(|note| notebook.append(note, settings.redaction))?;
        self.recorder = Some(recorder);
        self.notebook = Some(notebook);
        Ok(())
    }

    pub fn add_note(&mut self, note: &Arc<Note>, redaction: Redaction) -> io::Result<NoteSaved> {
        self.session.observe(Observation::Note(note.clone()));
        let Some(notebook) = &self.notebook else { return Ok(NoteSaved::InMemoryOnly) };
        notebook.append(note, redaction)?;
        Ok(NoteSaved::ToFile)
    }

    pub fn read_notes(&mut self) -> Taken {
        let mut taken = Taken::Invisible;
        for observation in self.notebook.as_mut().map(Notebook::read_new).unwrap_or_default() {
            self.session.observe(observation);
            taken = Taken::Visible;
        }
        taken
    }

    fn record(&mut self, observation: &Observation) {
        if let Some(recorder) = self.recorder.as_mut().filter(|recorder| recorder.stopped().is_none()) {
            recorder.record(vec![observation.clone()]);
        }
    }

    /// Starts the recording that `--record` asks for.
    pub fn record_if_asked(&mut self, args: &Args, config: &Config) -> Result<()> {
        let Some(path) = &args.recording.record else { return Ok(()) };
        self.start_recording(path, config.recording(args))
            .map_err(|error| eyre!("cannot record to {}: {}", path.display(), text::reason(&error)))
    }
}
