//! Writes the dashboard's files: saved text, reports, a recording and notes.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
    sync::Arc,
};

use crate::{
    cli::{
        intake::{Intake, NoteSaved},
        stderr::warn,
    },
    model::{Anchor, Note},
    private_file, recording, text,
    ui::SaveTask,
};

pub struct Saver {
    settings: recording::Settings,
    author: String,
    /// Notes that are in no file.
    unsaved_notes: Vec<Arc<Note>>,
}

impl Saver {
    pub fn new(settings: recording::Settings, author: String) -> Self {
        Self { settings, author, unsaved_notes: Vec::new() }
    }

    /// Returns a notice for the user.
    pub fn run(&mut self, task: SaveTask, intake: &mut Intake) -> String {
        let redaction = self.settings.redaction;
        match task {
            SaveTask::Text { path, text, remark } => match save(&expand_tilde(&path), &redaction.text(&text)) {
                Ok(()) => format!("Saved {} to {path}{remark}", text::counted(text.lines().count(), "line")),
                Err(error) => format!("Not saved: {}", text::reason(&error)),
            },
            SaveTask::Report { name, text } => match create_in_any_folder(&name, |path| save(path, &text)) {
                Ok(path) => format!("Wrote the report to {}", path.display()),
                Err(error) => format!("No report was written: {}", text::reason(&error)),
            },
            SaveTask::Record(path) => self.start_recording(&path, intake),
            SaveTask::StopRecording => match intake.recorder.take() {
                Some(recorder) => format!("Closed the recording {}", recorder.path.display()),
                None => "Nothing is being recorded.".to_owned(),
            },
            SaveTask::Note { about, text } => self.add_note(about, &text, intake),
            SaveTask::Author(name) => {
                if !name.is_empty() {
                    self.author = name;
                }
                format!("Notes are signed {}.", self.author)
            }
        }
    }

    fn add_note(&mut self, about: Anchor, text: &str, intake: &mut Intake) -> String {
        let redaction = self.settings.redaction;
        let note = Arc::new(Note {
            time: intake.session.store().now(),
            author: self.author.clone(),
            text: redaction.text(text),
            about: Anchor { quote: text::shorten(&redaction.text(&about.quote), 300), ..about },
        });
        match intake.add_note(&note, redaction) {
            Ok(NoteSaved::ToFile) => "Noted. It is on the timeline.".to_owned(),
            Ok(NoteSaved::InMemoryOnly) => {
                self.unsaved_notes.push(note);
                "Noted. It is on the timeline, and goes into a report or a recording.".to_owned()
            }
            Err(error) => {
                self.unsaved_notes.push(note);
                format!("Noted, but only here: the notes file cannot be written: {}", text::reason(&error))
            }
        }
    }

    /// If the path is empty, the file is named after the time.
    fn start_recording(&mut self, path: &str, intake: &mut Intake) -> String {
        if intake.session.store().coverage().playback().is_some() {
            return "This is a recording already.".to_owned();
        }
        if let Some(recorder) = intake.recorder.as_ref().filter(|recorder| recorder.stopped().is_none()) {
            return format!("It is being recorded to {}. To end that: :stop", recorder.path.display());
        }
        let started = if path.is_empty() {
            let name = intake.session.store().now().format("incident-%H%M%S.ktr").to_string();
            create_in_any_folder(&name, |path| intake.start_recording(path, self.settings))
        } else {
            let path = expand_tilde(path);
            intake.start_recording(&path, self.settings).map(|()| path)
        };
        match started {
            Ok(path) => {
                self.unsaved_notes.clear();
                let path = std::path::absolute(&path).unwrap_or(path).display().to_string();
                format!("Recording. To follow it: ktriage {} --follow", shlex::try_quote(&path).unwrap_or_default())
            }
            Err(error) => format!("Not recording: {}", text::reason(&error)),
        }
    }

    /// Closes the recording, and prints the notes that would otherwise be lost. The terminal must be restored first.
    pub fn finish(&self, intake: &mut Intake) {
        if let Some(recorder) = &mut intake.recorder {
            recorder.close();
            let stopped = recorder.stopped().map(|why| format!(", until it stopped: {why}")).unwrap_or_default();
            warn(format_args!("recorded to {}{stopped}", recorder.path.display()));
        }
        for note in &self.unsaved_notes {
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

fn expand_tilde(path: &str) -> PathBuf {
    match (path.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => path.into(),
    }
}

/// Tries the current, home and temporary folders in turn, and numbers the name if it is taken.
fn create_in_any_folder(name: &str, mut create: impl FnMut(&Path) -> io::Result<()>) -> io::Result<PathBuf> {
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    let mut outcome = Err(io::ErrorKind::AlreadyExists.into());
    for folder in [Some(PathBuf::new()), std::env::home_dir(), Some(std::env::temp_dir())].into_iter().flatten() {
        let mut paths = std::iter::once(folder.join(name))
            .chain((2..1000).map(|number| folder.join(format!("{stem}-{number}.{extension}"))));
        if let Some(path) = paths.find(|path| path.symlink_metadata().is_err()) {
            outcome = create(&path).map(|()| path);
        }
        if outcome.is_ok() {
            break;
        }
    }
    outcome
}
