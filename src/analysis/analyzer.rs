//! The state of one log stream, fed a batch at a time.

use std::sync::Arc;

use super::{
    crash::{Crash, Detector, Found, Part},
    format::{self, Level},
    message, pattern,
    signature::{Catalogue, Category, Hit, Origin, Query},
};
use crate::{
    model::{Line, Lines, Name, Time},
    text,
};

/// The most of a line that is kept as evidence.
const QUOTE_LIMIT: usize = 2000;

pub struct Analyzer {
    catalogue: Arc<Catalogue>,
    origin: Origin,
    crashes: Detector,
    /// The last match of each signature that another one must come after.
    earlier: Vec<Hit>,
    record: Option<Record>,
}

/// The record that the last line belonged to.
struct Record {
    level: Option<Level>,
    has_header: bool,
    /// A record that repeats its error on several lines counts once.
    matched: Option<Name>,
}

/// What a batch of lines held.
#[derive(Debug, Default)]
pub struct Analysis {
    /// One for each line.
    pub tags: Vec<Tag>,
    pub matches: Vec<LogMatch>,
    /// Crashes whose text may go on in the next batch. If present, it replaces the last such list.
    pub unsettled: Option<Vec<LogMatch>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tag {
    /// The level of the record that the line belongs to.
    pub level: Option<Level>,
    pub starts_record: bool,
    pub highlight: Highlight,
}

/// Why a line deserves attention, least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Highlight {
    None,
    Noise,
    /// Our own words, such as a restart marker.
    Marker,
    Signature,
    Crash,
}

#[derive(Clone, Debug)]
pub struct LogMatch {
    pub cause: Cause,
    pub time: Option<Time>,
    pub line: String,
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
        for (line, may_match) in lines.iter().zip(self.catalogue.sift(lines)) {
            let tag = self.read(line, may_match, &mut analysis.matches);
            analysis.tags.push(tag);
        }
        let settled = self.crashes.take_settled();
        analysis.matches.extend(settled.into_iter().map(|found| self.sight_crash(found)));
        analysis.unsettled =
            self.crashes.unsettled().map(|all| all.into_iter().map(|found| self.sight_crash(found)).collect());
        analysis
    }

    fn read(&mut self, line: Line<'_>, may_match: bool, matches: &mut Vec<LogMatch>) -> Tag {
        let header = format::header(line.text);
        let level = header.and_then(|header| header.level);
        let part = self.crashes.feed(line, header);
        let starts_record = match (part, &self.record) {
            (Part::Head { .. }, _) | (_, None) => true,
            (Part::Body { .. }, _) => false,
            (Part::Other, Some(above)) => header.is_some() || !format::continues(line.text, above.has_header),
        };
        if starts_record {
            let level = level.or(part.proves_crash().then_some(Level::Fatal));
            self.record = Some(Record { level, has_header: header.is_some(), matched: None });
        }

        let mut highlight = if part.proves_crash() { Highlight::Crash } else { Highlight::None };
        let mut sight =
            |cause| matches.push(LogMatch { cause, time: line.time, line: text::shorten(line.text, QUOTE_LIMIT) });
        let is_chatter = level == Some(Level::Debug);
        let probe = Query { origin: &self.origin, earlier: &self.earlier, ..Query::text(line.text) };
        if may_match
            && !is_chatter
            && let Some(hit) = self.catalogue.find(&probe)
        {
            highlight = highlight.max(if hit.primary().kind == Category::Noise {
                Highlight::Noise
            } else {
                Highlight::Signature
            });
            self.remember(&hit);
            let id = Some(hit.primary().id.clone());
            if self.record.as_mut().is_some_and(|record| std::mem::replace(&mut record.matched, id.clone()) != id) {
                sight(Cause::Signature(hit));
            }
        } else if level >= Some(Level::Error) && highlight == Highlight::None {
            sight(Cause::Pattern(pattern::mask(&message::message_of(line.text))));
        }
        Tag { level: self.record.as_ref().and_then(|record| record.level), starts_record, highlight }
    }

    fn remember(&mut self, hit: &Hit) {
        if self.catalogue.is_awaited(hit) {
            self.earlier.retain(|earlier| earlier.primary().id != hit.primary().id);
            self.earlier.push(hit.clone());
        }
    }

    fn sight_crash(&self, found: Found) -> LogMatch {
        let probe = Query {
            origin: &self.origin,
            earlier: &self.earlier,
            crash: Some(&found.crash),
            ..Query::text(&found.crash.message)
        };
        let hit = self.catalogue.find(&probe).filter(|hit| hit.primary().kind != Category::Noise);
        LogMatch {
            cause: Cause::Crash(Arc::new(found.crash), hit),
            time: found.time,
            line: text::shorten(&found.headline, QUOTE_LIMIT),
        }
    }
}
