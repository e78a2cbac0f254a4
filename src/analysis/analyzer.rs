//! Analyses one log stream, a batch of lines at a time.

use std::sync::Arc;

use super::{
    call,
    crash::{Crash, DetectedCrash, Detector, TracePart},
    format::{self, Level},
    message, pattern,
    signature::{Catalogue, Hit, Origin, Query},
};
use crate::{
    model::{Line, Lines, Name, Time},
    text,
};

/// How many characters of a line are kept as evidence.
const QUOTE_LIMIT: usize = 2000;

pub struct Analyzer {
    catalogue: Arc<Catalogue>,
    origin: Origin,
    crashes: Detector,
    /// The last match of each signature that another one names in `after`.
    earlier: Vec<Hit>,
    record: Option<CurrentRecord>,
}

/// The record that the last line belonged to.
struct CurrentRecord {
    level: Option<Level>,
    has_header: bool,
    /// The signature that it matched last, so that an error repeated on several of its lines counts once.
    matched: Option<Name>,
}

/// What a batch of lines held.
#[derive(Debug, Default)]
pub struct Analysis {
    /// One for each line.
    pub tags: Vec<Tag>,
    pub matches: Vec<LogMatch>,
    /// Crashes whose trace may continue in the next batch. `None` means that the previous list still stands.
    pub unsettled: Option<Vec<LogMatch>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tag {
    /// The level of the record that the line belongs to.
    pub level: Option<Level>,
    pub starts_record: bool,
    pub highlight: Highlight,
}

/// Why a line is highlighted, from least to most important.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Highlight {
    #[default]
    None,
    Noise,
    /// A line that ktriage added, such as a restart marker.
    Marker,
    Signature,
    Crash,
}

#[derive(Clone, Debug)]
pub struct LogMatch {
    pub cause: Cause,
    pub time: Option<Time>,
    pub line: String,
    /// A failed call that the program did not log as an error.
    pub is_minor: bool,
}

impl LogMatch {
    fn new(cause: Cause, time: Option<Time>, line: &str) -> Self {
        Self { cause, time, line: text::shorten(line, QUOTE_LIMIT), is_minor: false }
    }
}

#[derive(Clone, Debug)]
pub enum Cause {
    /// With the signatures that its message or frames match.
    Crash(Arc<Crash>, Option<Hit>),
    Signature(Hit),
    /// An error that no signature knows, with its variable parts masked.
    Pattern(String),
}

impl Analyzer {
    pub fn new(catalogue: Arc<Catalogue>, origin: Origin) -> Self {
        Self { catalogue, origin, crashes: Detector::default(), earlier: Vec::new(), record: None }
    }

    pub fn feed(&mut self, lines: &Lines) -> Analysis {
        let mut analysis = Analysis { tags: Vec::with_capacity(lines.len()), ..Analysis::default() };
        for (line, literals) in lines.iter().zip(self.catalogue.literals_in_each(lines)) {
            let tag = self.analyse_line(line, &literals, &mut analysis.matches);
            analysis.tags.push(tag);
        }
        let settled = self.crashes.take_settled();
        analysis.matches.extend(settled.into_iter().map(|detected| self.match_crash(detected)));
        analysis.unsettled =
            self.crashes.unsettled().map(|all| all.into_iter().map(|detected| self.match_crash(detected)).collect());
        analysis
    }

    fn analyse_line(&mut self, line: Line<'_>, literals: &[usize], matches: &mut Vec<LogMatch>) -> Tag {
        let header = format::header(line.text);
        let level = header.and_then(|header| header.level);
        let part = self.crashes.feed(line, header);
        let starts_record = match (part, &self.record) {
            (TracePart::Head { .. }, _) | (_, None) => true,
            (TracePart::Body { .. }, _) => false,
            (TracePart::Other, Some(above)) => header.is_some() || !format::continues(line.text, above.has_header),
        };
        if starts_record {
            let level = if level.is_none() && part.proves_crash() { Some(Level::Fatal) } else { level };
            self.record = Some(CurrentRecord { level, has_header: header.is_some(), matched: None });
        }

        let mut highlight = if part.proves_crash() { Highlight::Crash } else { Highlight::None };
        let query = Query { origin: &self.origin, earlier: &self.earlier, ..Query::text(line.text) };
        let is_debug = level == Some(Level::Debug);
        let hit = if is_debug { None } else { self.catalogue.find_with(&query, literals) };
        if let Some(hit) = hit {
            highlight = highlight.max(if hit.is_noise() { Highlight::Noise } else { Highlight::Signature });
            self.remember(&hit);
            if let Some(record) = &mut self.record
                && record.matched.as_ref() != Some(&hit.primary().id)
            {
                record.matched = Some(hit.primary().id.clone());
                matches.push(LogMatch::new(Cause::Signature(hit), line.time, line.text));
            }
        } else if highlight == Highlight::None {
            let is_error = level >= Some(Level::Error);
            let is_failed_call = || self.catalogue.has_call_phrase(literals) && !call::addresses(line.text).is_empty();
            if is_error || !is_debug && is_failed_call() {
                let pattern = pattern::mask(&message::message_of(line.text));
                matches.push(LogMatch {
                    is_minor: !is_error,
                    ..LogMatch::new(Cause::Pattern(pattern), line.time, line.text)
                });
            }
        }
        Tag { level: self.record.as_ref().and_then(|record| record.level), starts_record, highlight }
    }

    fn remember(&mut self, hit: &Hit) {
        if self.catalogue.is_prerequisite(hit) {
            self.earlier.retain(|earlier| earlier.primary().id != hit.primary().id);
            self.earlier.push(hit.clone());
        }
    }

    fn match_crash(&self, detected: DetectedCrash) -> LogMatch {
        let query = Query {
            origin: &self.origin,
            earlier: &self.earlier,
            crash: Some(&detected.crash),
            ..Query::text(&detected.crash.message)
        };
        let hit = self.catalogue.find(&query);
        LogMatch::new(Cause::Crash(Arc::new(detected.crash), hit), detected.time, &detected.headline)
    }
}
