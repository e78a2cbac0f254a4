//! Follows a stream from one trace to the next, whatever the language.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{Crash, go::GoTrace, java::JavaTrace, python::PythonTrace, rust::RustTrace};
use crate::{
    analysis::format::{Header, Level},
    model::{Line, Time},
    static_regex,
};

/// A second trace this close to the first can be the same fault told again.
const RETELLING_DISTANCE: usize = 50;
/// This many records after a trace show that the process went on.
const SIGNS_OF_LIFE: usize = 3;

/// The text of what may be a crash.
pub(super) trait Trace: Send {
    /// Takes the line if it is part of this trace.
    fn take(&mut self, line: &str, header: Option<Header>) -> bool;
    /// How many lines of other output in a row it outlasts.
    fn patience(&self) -> usize;
    /// Whether the text so far proves a crash.
    fn is_crash(&self, went_on: bool) -> bool;
    fn crash(&self, went_on: bool) -> Crash;
    /// How it was printed, which decides whether it retells the trace before it.
    fn telling(&self) -> Telling {
        Telling::Final
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Telling {
    /// By a handler, which may raise the panic again or return it as an error.
    Logged,
    /// As the error that a handler turned it into.
    Returned,
    /// By the runtime, on the way out.
    Final,
}

#[derive(Default)]
pub struct Detector {
    open: Option<Reading>,
    /// The last crash, kept back in case the next trace retells it.
    held: Option<Reading>,
    settled: Vec<Found>,
    changed: bool,
    after_error_record: bool,
}

#[derive(Debug)]
pub struct Found {
    pub crash: Crash,
    pub time: Option<Time>,
    pub headline: String,
}

/// A line's place in a trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Head { proves_crash: bool },
    Body { proves_crash: bool },
    Other,
}

impl Part {
    pub fn proves_crash(self) -> bool {
        matches!(self, Self::Head { proves_crash: true } | Self::Body { proves_crash: true })
    }
}

struct Reading {
    trace: Box<dyn Trace>,
    time: Option<Time>,
    headline: String,
    proven: bool,
    lines_since: usize,
    records_since: usize,
    /// It began close enough to the held crash to be a retelling.
    follows_closely: bool,
    /// A later line showed that the process handled it.
    handled: bool,
}

impl Reading {
    fn found(&self) -> Option<Found> {
        let went_on = self.records_since >= SIGNS_OF_LIFE;
        self.trace.is_crash(went_on).then(|| {
            let mut crash = self.trace.crash(went_on);
            crash.recovered |= self.handled;
            Found { crash, time: self.time, headline: self.headline.clone() }
        })
    }

    fn retells(&self, earlier: &Self) -> bool {
        self.follows_closely
            && earlier.trace.telling() == Telling::Logged
            && !earlier.handled
            && self.trace.telling() != Telling::Logged
            && self.trace.crash(false).has_message_of(&earlier.trace.crash(false))
    }

    /// Counts a line that is not its own, and says whether that changed the verdict.
    fn pass(&mut self, header: Option<Header>) -> bool {
        self.lines_since += 1;
        self.records_since += usize::from(header.is_some());
        self.proven && header.is_some() && self.records_since == SIGNS_OF_LIFE
    }
}

impl Detector {
    pub fn feed(&mut self, line: Line<'_>, header: Option<Header>) -> Part {
        let part = self.continue_trace(line.text, header).or_else(|| self.begin_trace(line, header));
        if part.is_none() {
            for reading in [&mut self.open, &mut self.held].into_iter().flatten() {
                self.changed |= reading.pass(header);
            }
            if self.open.as_ref().is_some_and(|open| open.lines_since > open.trace.patience()) {
                self.close();
            }
        }
        self.after_error_record = header.is_some_and(|header| header.level >= Some(Level::Warning));
        part.unwrap_or(Part::Other)
    }

    /// Crashes that no later line can change.
    pub fn take_settled(&mut self) -> Vec<Found> {
        std::mem::take(&mut self.settled)
    }

    /// The latest crashes as they stand now, if that differs from the last call.
    pub fn unsettled(&mut self) -> Option<Vec<Found>> {
        if !std::mem::take(&mut self.changed) {
            return None;
        }
        let open = self.open.as_ref().filter(|open| open.proven);
        Some(match (&self.held, open) {
            (Some(held), Some(open)) if open.retells(held) => {
                let mut found = if Self::tells_more(open) { open } else { held }.found();
                if let Some(found) = &mut found {
                    found.crash.recovered = open.trace.telling() == Telling::Returned;
                }
                found.into_iter().collect()
            }
            (held, open) => held.iter().chain(open).filter_map(Reading::found).collect(),
        })
    }

    fn tells_more(retelling: &Reading) -> bool {
        retelling.trace.crash(false).culprit.is_some()
    }

    fn continue_trace(&mut self, text: &str, header: Option<Header>) -> Option<Part> {
        let open = self.open.as_mut()?;
        if !open.trace.take(text, header) {
            return None;
        }
        (open.lines_since, open.records_since) = (0, 0);
        let proves_crash = !open.proven && open.trace.is_crash(false);
        open.proven |= proves_crash;
        self.changed |= open.proven;
        Some(Part::Body { proves_crash })
    }

    fn begin_trace(&mut self, line: Line<'_>, header: Option<Header>) -> Option<Part> {
        static HINT: LazyLock<Regex> = static_regex!(
            "panic|Panic|PANIC|fatal error: |SIG[SABIFT]|goroutine [0-9]|Traceback |Exception in thread|overflowed its|pplication|OutOfMemoryError"
        );
        let text = line.text;
        if header.is_none_or(|header| header.level != Some(Level::Fatal)) && !HINT.is_match(text.as_bytes()) {
            return None;
        }
        let trace = boxed(RustTrace::begin(text))
            .or_else(|| boxed(PythonTrace::begin(text, header.is_some() || self.after_error_record)))
            .or_else(|| boxed(JavaTrace::begin(text)))
            .or_else(|| boxed(GoTrace::begin(text, header)))?;
        let proven = trace.is_crash(false);
        // A line that only mentions a panic must not cut a real trace short.
        if !proven
            && self.open.as_ref().is_some_and(|open| {
                open.proven && open.lines_since == 0 && header.is_some() && open.trace.patience() > 0
            })
        {
            return None;
        }
        self.close();
        let follows_closely = self.held.as_ref().is_some_and(|held| held.lines_since <= RETELLING_DISTANCE);
        self.open = Some(Reading {
            trace,
            time: line.time,
            headline: text.to_owned(),
            proven,
            lines_since: 0,
            records_since: 0,
            follows_closely,
            handled: false,
        });
        self.changed |= proven;
        let belongs_above = header.is_none()
            && (text.starts_with([' ', '\t'])
                || text.starts_with("goroutine ")
                || (text.starts_with("Traceback") && self.after_error_record));
        Some(if belongs_above && !proven {
            Part::Body { proves_crash: false }
        } else {
            Part::Head { proves_crash: proven }
        })
    }

    fn close(&mut self) {
        let Some(mut closed) = self.open.take().filter(|open| open.proven) else { return };
        self.changed = true;
        match self.held.take() {
            Some(mut held) if closed.retells(&held) => {
                if closed.trace.telling() == Telling::Returned {
                    held.handled = true;
                    closed = held;
                } else if !Self::tells_more(&closed) {
                    // The log ends before the second trace's frames, so the first one's stand.
                    self.settled.extend(held.found().map(|mut found| {
                        found.crash.recovered = false;
                        found
                    }));
                    return;
                }
            }
            held => self.settled.extend(held.and_then(|held| held.found())),
        }
        self.held = Some(closed);
    }
}

fn boxed(trace: Option<impl Trace + 'static>) -> Option<Box<dyn Trace>> {
    trace.map(|trace| Box::new(trace) as Box<dyn Trace>)
}
