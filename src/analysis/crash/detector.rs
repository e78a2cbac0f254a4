//! Follows a stream from one trace to the next, whatever the language.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{Crash, go::GoTrace, java::JavaTrace, python::PythonTrace, rust::RustTrace};
use crate::{
    analysis::format::{Header, Level},
    model::{Line, Time},
    static_regex,
};

/// A second trace this many lines after the first can be the same fault told again.
const RETELLING_DISTANCE: usize = 300;
/// A logger puts its traceback at most this many lines below its message.
const MESSAGE_LINES: u8 = 4;

/// The text of what may be a crash.
pub(super) trait Trace: Send {
    /// Takes the line if it is part of this trace.
    fn take(&mut self, line: &str, header: Option<Header>) -> bool;
    /// How many lines of other output in a row it outlasts.
    fn patience(&self) -> usize;
    /// Whether the text so far proves a crash.
    fn is_crash(&self, aftermath: Aftermath) -> bool;
    fn crash(&self, aftermath: Aftermath) -> Crash;

    fn teller(&self) -> Teller {
        Teller::Runtime
    }

    /// Whether it only tells of that crash again.
    fn retells(&self, _earlier: &Crash, _teller: Teller) -> bool {
        false
    }
}

/// Who printed a trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Teller {
    /// A handler that may raise the panic again.
    Observer,
    /// A handler that kept it.
    Handler,
    Runtime,
}

/// What has come since a trace's last line.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Aftermath {
    pub lines: usize,
    records: usize,
}

impl Aftermath {
    const SIGNS_OF_LIFE: usize = 3;

    pub fn went_on(self) -> bool {
        self.records >= Self::SIGNS_OF_LIFE
    }
}

#[derive(Default)]
pub struct Detector {
    open: Option<Reading>,
    /// The last crash, kept back in case the next trace retells it.
    held: Option<Reading>,
    settled: Vec<Found>,
    changed: bool,
    /// Counts down from the last warning or error record.
    error_message_lines: u8,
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
    aftermath: Aftermath,
    /// Who told of it last, and whether by that account it was survived, if that was another trace.
    retold: Option<(Teller, bool)>,
}

impl Reading {
    fn crash(&self) -> Crash {
        let crash = self.trace.crash(self.aftermath);
        Crash { recovered: self.retold.map_or(crash.recovered, |(_, recovered)| recovered), ..crash }
    }

    fn found(&self) -> Option<Found> {
        self.trace.is_crash(self.aftermath).then(|| Found {
            crash: self.crash(),
            time: self.time,
            headline: self.headline.clone(),
        })
    }

    /// If it retells `earlier`: whether its own frames are the ones to keep.
    fn retelling(&self, earlier: &Self) -> Option<bool> {
        let teller = earlier.retold.map_or(earlier.trace.teller(), |(teller, _)| teller);
        let first = Some(earlier).filter(|earlier| earlier.aftermath.lines <= RETELLING_DISTANCE)?.crash();
        self.trace
            .retells(&first, teller)
            .then(|| first.culprit().is_none_or(|frame| frame.function.is_empty()) && !self.crash().frames().is_empty())
    }

    /// Counts a line that is not its own, and says whether that can change the verdict.
    fn pass(&mut self, header: Option<Header>) -> bool {
        let had_gone_on = self.aftermath.went_on();
        self.aftermath.lines += 1;
        self.aftermath.records += usize::from(header.is_some());
        self.proven && (self.aftermath.lines == 1 || self.aftermath.went_on() != had_gone_on)
    }
}

impl Detector {
    pub fn feed(&mut self, line: Line<'_>, header: Option<Header>) -> Part {
        let part = self.continue_trace(line.text, header).or_else(|| self.begin_trace(line, header));
        if part.is_none() {
            for reading in [&mut self.open, &mut self.held].into_iter().flatten() {
                self.changed |= reading.pass(header);
            }
            if self.open.as_ref().is_some_and(|open| open.aftermath.lines > open.trace.patience()) {
                self.close();
            }
        }
        self.error_message_lines = match header {
            Some(header) if header.level >= Some(Level::Warning) => MESSAGE_LINES,
            Some(_) => 0,
            None => self.error_message_lines.saturating_sub(1),
        };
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
        if let Some((held, open)) = self.held.as_ref().zip(open)
            && let Some(tells_more) = open.retelling(held)
        {
            let recovered = open.crash().recovered;
            let found = if tells_more { open } else { held }.found();
            return Some(
                found.map(|found| Found { crash: Crash { recovered, ..found.crash }, ..found }).into_iter().collect(),
            );
        }
        Some(self.held.iter().chain(open).filter_map(Reading::found).collect())
    }

    fn continue_trace(&mut self, text: &str, header: Option<Header>) -> Option<Part> {
        let open = self.open.as_mut()?;
        if !open.trace.take(text, header) {
            return None;
        }
        // After other output it goes on as a record of its own, so that it is not folded away under that.
        let resumes = std::mem::take(&mut open.aftermath).lines > 0
            && open.proven
            && !text.is_empty()
            && !text.starts_with([' ', '\t']);
        let proves_crash = !open.proven && open.trace.is_crash(open.aftermath);
        open.proven |= proves_crash;
        self.changed |= open.proven;
        Some(if resumes {
            Part::Head { proves_crash: text.contains("goroutine ") }
        } else {
            Part::Body { proves_crash }
        })
    }

    fn begin_trace(&mut self, line: Line<'_>, header: Option<Header>) -> Option<Part> {
        static HINT: LazyLock<Regex> = static_regex!(
            "panic|Panic|PANIC|fatal e|SIG[SABIFT]|goroutine |Traceback |Fatal Python|Exception in thread|overflowed its|\
             pplication (?:run|startup)|to start applic|OutOfMemoryError"
        );
        let text = line.text;
        if header.is_none_or(|header| header.level != Some(Level::Fatal)) && !HINT.is_match(text.as_bytes()) {
            return None;
        }
        let follows_error = self.error_message_lines > 0;
        let trace = boxed(RustTrace::begin(text))
            .or_else(|| boxed(PythonTrace::begin(text, header.is_some() || follows_error)))
            .or_else(|| boxed(JavaTrace::begin(text, header)))
            .or_else(|| boxed(GoTrace::begin(text, header)))?;
        let proven = trace.is_crash(Aftermath::default());
        // A record that only mentions a panic must not cut a real trace short.
        let is_under_way = |open: &Reading| {
            open.proven && open.trace.patience() > 0 && (open.aftermath.lines == 0 || open.crash().culprit.is_none())
        };
        if !proven
            && header.is_some_and(|header| header.level < Some(Level::Fatal))
            && self.open.as_ref().is_some_and(is_under_way)
        {
            return None;
        }
        self.close();
        self.open = Some(Reading {
            trace,
            time: line.time,
            headline: text.to_owned(),
            proven,
            aftermath: Aftermath::default(),
            retold: None,
        });
        self.changed |= proven;
        let belongs_above = text.starts_with([' ', '\t'])
            || text.starts_with("goroutine ")
            || text.starts_with("Traceback") && follows_error;
        Some(if belongs_above && !proven {
            Part::Body { proves_crash: false }
        } else {
            Part::Head { proves_crash: proven }
        })
    }

    fn close(&mut self) {
        let Some(closed) = self.open.take().filter(|open| open.proven) else { return };
        self.changed = true;
        let retelling = self.held.as_ref().and_then(|held| closed.retelling(held));
        self.held = Some(match (self.held.take(), retelling) {
            (Some(held), Some(false)) => Reading {
                retold: Some((closed.trace.teller(), closed.crash().recovered)),
                aftermath: closed.aftermath,
                ..held
            },
            (Some(held), None) => {
                self.settled.extend(held.found());
                closed
            }
            _ => closed,
        });
    }
}

fn boxed(trace: Option<impl Trace + 'static>) -> Option<Box<dyn Trace>> {
    trace.map(|trace| Box::new(trace) as Box<dyn Trace>)
}
