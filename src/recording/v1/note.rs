//! A line of the notes file.

use serde::{Deserialize, Serialize};

use super::values::{Object, Text, maybe};
use crate::{
    kinds,
    model::{self, Time},
    text,
};

#[derive(Serialize, Deserialize)]
pub struct Note {
    #[serde(default)]
    version: u32,
    time: Time,
    author: Text,
    /// It may have line breaks, so it is cleaned line by line.
    text: String,
    about: Anchor,
}

impl Note {
    pub const VERSION: u32 = 1;
}

impl From<Note> for model::Note {
    fn from(stored: Note) -> Self {
        Self {
            time: stored.time,
            author: stored.author.into(),
            text: text::clean_lines(&stored.text),
            about: stored.about.into(),
        }
    }
}

impl From<model::Note> for Note {
    fn from(note: model::Note) -> Self {
        let known = kinds::find(&note.about.object.kind);
        let mut about = Anchor::from(note.about);
        // Every release reads this file, and the first knows the table's kinds by their bare names.
        if let Some(spec) = known {
            about.object.kind = Text(spec.kind.name().to_owned());
        }
        Self { version: Self::VERSION, time: note.time, author: note.author.into(), text: note.text, about }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Anchor {
    finding: Option<Text>,
    object: Object,
    container: Option<Text>,
    quote: Text,
    line_time: Option<Time>,
}

impl From<Anchor> for model::Anchor {
    fn from(stored: Anchor) -> Self {
        Self {
            finding: maybe(stored.finding),
            object: stored.object.into(),
            container: maybe(stored.container),
            quote: stored.quote.into(),
            line_time: stored.line_time,
        }
    }
}

impl From<model::Anchor> for Anchor {
    fn from(anchor: model::Anchor) -> Self {
        Self {
            finding: maybe(anchor.finding),
            object: anchor.object.into(),
            container: maybe(anchor.container),
            quote: anchor.quote.into(),
            line_time: anchor.line_time,
        }
    }
}
