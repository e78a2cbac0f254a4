//! What the dashboard leaves behind: saved text, reports, a recording and notes.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
    sync::Arc,
};

use super::Dashboard;
use crate::{
    cli::warn,
    model::{Anchor, Note},
    private_file, text,
    ui::{Recording, SaveTask},
};

impl Dashboard<'_> {
    /// Returns what to tell the user.
    pub(super) fn keep(&mut self, keep: SaveTask) -> String {
        let redaction = self.args.settings.redaction();
        match keep {
            SaveTask::Text { path, text, remark } => match save(&in_home(&path), &redaction.text(&text)) {
                Ok(()) => format!("Saved {} to {path}{remark}", text::counted(text.lines().count(), "line")),
                Err(error) => format!("Not saved: {}", text::reason(&error)),
            },
            SaveTask::Report { name, text } => match anywhere(&name, |path| save(path, &text)) {
                Ok(path) => format!("Wrote the report to {}", path.display()),
                Err(error) => format!("No report was written: {}", text::reason(&error)),
            },
            SaveTask::Record(path) => self.record(&path),
            SaveTask::StopRecording => match self.intake.recorder.take() {
                Some(recorder) => format!("Closed the recording {}", recorder.path.display()),
                None => "Nothing is being recorded.".to_owned(),
            },
            SaveTask::Note { about, text } => {
                let about = Anchor { quote: text::shorten(&redaction.text(&about.quote), 300), ..about };
                let note = Arc::new(Note {
                    time: self.intake.triage.now(),
                    author: self.author.clone(),
                    text: redaction.text(&text),
                    about,
                });
                let (is_saved, notice) = match self.intake.add_note(&note, redaction) {
                    Ok(true) => (true, "Noted. It is on the timeline.".to_owned()),
                    Ok(false) => {
                        (false, "Noted. It is on the timeline, and goes into a report or a recording.".to_owned())
                    }
                    Err(error) => (
                        false,
                        format!("Noted, but only here: the notes file cannot be written: {}", text::reason(&error)),
                    ),
                };
                self.unsaved.extend((!is_saved).then_some(note));
                notice
            }
            SaveTask::Author(name) => {
                if !name.is_empty() {
                    self.author = name;
                }
                format!("Notes are signed {}.", self.author)
            }
        }
    }

    /// With no path, it makes one up.
    fn record(&mut self, path: &str) -> String {
        if self.intake.triage.coverage().playback.is_some() {
            return "This is a recording already.".to_owned();
        }
        if let Some(recorder) = self.intake.recorder.as_ref().filter(|recorder| recorder.stopped().is_none()) {
            return format!("It is being recorded to {}. To end that: :stop", recorder.path.display());
        }
        let (settings, name) =
            (self.config.recording(self.args), self.intake.triage.now().format("incident-%H%M%S.ktr").to_string());
        let mut start = |path: &Path| self.intake.start_recording(path, settings);
        match if path.is_empty() { anywhere(&name, start) } else { start(&in_home(path)).map(|()| in_home(path)) } {
            Ok(path) => {
                self.unsaved.clear();
                let path = std::path::absolute(&path).unwrap_or(path).display().to_string();
                format!("Recording. To follow it: ktriage {} --follow", shlex::try_quote(&path).unwrap_or_default())
            }
            Err(error) => format!("Not recording: {}", text::reason(&error)),
        }
    }

    /// Looks at the recording and at the notes beside it. Says whether there is anything new to show.
    pub(super) fn catch_up(&mut self) -> bool {
        let known = self.intake.triage.notes().count();
        let has_notes = self.intake.read_notes();
        if let Some(note) = self.intake.triage.notes().skip(known).last() {
            self.app.notify(&format!("Note from {}: {}", note.author, text::shorten(&note.text, 200)));
        }
        let recording = self.intake.recorder.as_ref().map(|recorder| match recorder.stopped() {
            Some(why) => Recording::Stopped(why.to_owned()),
            None => Recording::Running { size: recorder.size() },
        });
        self.app.set_recording(recording) || has_notes
    }

    /// Once the terminal is the shell's again.
    pub(super) fn say_what_is_left(&mut self) {
        if let Some(recorder) = &mut self.intake.recorder {
            recorder.close();
            let stopped = recorder.stopped().map(|why| format!(", until it stopped: {why}")).unwrap_or_default();
            warn(format_args!("recorded to {}{stopped}", recorder.path.display()));
        }
        for note in &self.unsaved {
            let about = if note.about.quote.is_empty() { "the incident" } else { &note.about.quote };
            warn(format_args!(
                "a note by {} at {}, on {about}:\n{}",
                note.author,
                note.time.format("%F %TZ"),
                note.text
            ));
        }
    }
}

fn save(path: &Path, text: &str) -> io::Result<()> {
    private_file::create(path, private_file::OWNER_ONLY)?.write_all(text.as_bytes())
}

fn in_home(path: &str) -> PathBuf {
    path.strip_prefix("~/").zip(std::env::home_dir()).map_or_else(|| path.into(), |(rest, home)| home.join(rest))
}

/// For a file that was asked for with one key: a free name, in the first folder that takes it.
fn anywhere(name: &str, mut create: impl FnMut(&Path) -> io::Result<()>) -> io::Result<PathBuf> {
    let (stem, ending) = name.rsplit_once('.').unwrap_or((name, ""));
    let mut outcome = Err(io::ErrorKind::AlreadyExists.into());
    for folder in [Some(PathBuf::new()), std::env::home_dir(), Some(std::env::temp_dir())].into_iter().flatten() {
        let mut paths = std::iter::once(folder.join(name))
            .chain((2..1000).map(|number| folder.join(format!("{stem}-{number}.{ending}"))));
        if let Some(path) = paths.find(|path| path.symlink_metadata().is_err()) {
            outcome = create(&path).map(|()| path);
        }
        if outcome.is_ok() {
            break;
        }
    }
    outcome
}
