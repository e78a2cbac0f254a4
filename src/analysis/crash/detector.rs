//! Finds the traces in a stream, in any language, and merges two traces of one crash.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{
    go::GoTrace,
    java::JavaTrace,
    model::Crash,
    python::PythonTrace,
    rust::RustTrace,
    trace::{LinesSince, PrintedBy, Trace},
};
use crate::{
    analysis::format::{Header, Level},
    model::{Line, Time},
    static_regex,
};

/// Two traces further apart than this many lines are always two crashes.
const MAX_REPEAT_DISTANCE: usize = 300;
/// A logger puts its traceback at most this many lines below its message.
const MESSAGE_LINES: u8 = 4;

#[derive(Default)]
pub struct Detector {
    /// The trace that is being parsed.
    open: Option<TrackedTrace>,
    /// The last crash, held back in case the next trace repeats it.
    held: Option<TrackedTrace>,
    settled: Vec<DetectedCrash>,
    /// Whether [`Self::unsettled`] has something new to return.
    changed: bool,
    /// Counts down from the last warning or error record.
    error_message_lines: u8,
}

#[derive(Debug)]
pub struct DetectedCrash {
    pub crash: Crash,
    pub time: Option<Time>,
    pub headline: String,
}

/// A line's place in a trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TracePart {
    Head { proves_crash: bool },
    Body { proves_crash: bool },
    Other,
}

impl TracePart {
    pub fn proves_crash(self) -> bool {
        matches!(self, Self::Head { proves_crash: true } | Self::Body { proves_crash: true })
    }
}

struct TrackedTrace {
    trace: Box<dyn Trace>,
    time: Option<Time>,
    headline: String,
    /// Whether its text has proved a crash.
    proven: bool,
    since: LinesSince,
    last_repeat: Option<Repeat>,
}

/// What is kept of a later trace of the same crash.
#[derive(Clone, Copy)]
struct Repeat {
    printed_by: PrintedBy,
    recovered: bool,
}

/// How a trace relates to the crash before it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Recurrence {
    NewCrash,
    Repeat,
    /// The earlier trace named no culprit function, and this one has frames.
    RepeatWithBetterFrames,
}

impl TrackedTrace {
    fn crash(&self) -> Crash {
        let mut crash = self.trace.crash(self.since);
        if let Some(repeat) = self.last_repeat {
            crash.recovered = repeat.recovered;
        }
        crash
    }

    fn detected(&self) -> Option<DetectedCrash> {
        if !self.trace.is_crash(self.since) {
            return None;
        }
        Some(DetectedCrash { crash: self.crash(), time: self.time, headline: self.headline.clone() })
    }

    fn compare_with(&self, earlier: &Self) -> Recurrence {
        if earlier.since.lines > MAX_REPEAT_DISTANCE {
            return Recurrence::NewCrash;
        }
        let first = earlier.crash();
        let printed_by = earlier.last_repeat.map_or(earlier.trace.printed_by(), |repeat| repeat.printed_by);
        if !self.trace.is_same_crash(&first, printed_by) {
            Recurrence::NewCrash
        } else if first.culprit().is_none_or(|frame| frame.function.is_empty()) && !self.crash().frames().is_empty() {
            Recurrence::RepeatWithBetterFrames
        } else {
            Recurrence::Repeat
        }
    }

    /// Whether it is a crash whose frames are probably still to come.
    fn expects_more(&self) -> bool {
        self.proven
            && self.trace.max_interleaved_lines() > 0
            && (self.since.lines == 0 || self.crash().culprit.is_none())
    }
}

impl Detector {
    pub fn feed(&mut self, line: Line<'_>, header: Option<Header>) -> TracePart {
        let part = self.continue_trace(line.text, header).or_else(|| self.begin_trace(line, header));
        if part.is_none() {
            self.count_unrelated_line(header);
        }
        self.error_message_lines = match header {
            Some(header) if header.level >= Some(Level::Warning) => MESSAGE_LINES,
            Some(_) => 0,
            None => self.error_message_lines.saturating_sub(1),
        };
        part.unwrap_or(TracePart::Other)
    }

    /// Crashes that no later line can change.
    pub fn take_settled(&mut self) -> Vec<DetectedCrash> {
        std::mem::take(&mut self.settled)
    }

    /// The latest crashes as they stand now, if that differs from the last call.
    pub fn unsettled(&mut self) -> Option<Vec<DetectedCrash>> {
        if !std::mem::take(&mut self.changed) {
            return None;
        }
        let open = self.open.as_ref().filter(|open| open.proven);
        if let (Some(held), Some(open)) = (&self.held, open) {
            let recurrence = open.compare_with(held);
            if recurrence != Recurrence::NewCrash {
                let kept = if recurrence == Recurrence::RepeatWithBetterFrames { open } else { held };
                let Some(mut detected) = kept.detected() else { return Some(Vec::new()) };
                detected.crash.recovered = open.crash().recovered;
                return Some(vec![detected]);
            }
        }
        Some(self.held.iter().chain(open).filter_map(TrackedTrace::detected).collect())
    }

    fn count_unrelated_line(&mut self, header: Option<Header>) {
        for tracked in [&mut self.open, &mut self.held].into_iter().flatten() {
            let before = tracked.since;
            tracked.since.count(header);
            self.changed |= tracked.proven && !tracked.since.is_equivalent_to(before);
        }
        if self.open.as_ref().is_some_and(|open| open.since.lines > open.trace.max_interleaved_lines()) {
            self.close();
        }
    }

    fn continue_trace(&mut self, text: &str, header: Option<Header>) -> Option<TracePart> {
        let open = self.open.as_mut()?;
        if !open.trace.accept(text, header) {
            return None;
        }
        let was_interrupted = open.since.lines > 0;
        open.since = LinesSince::default();
        // A trace that resumes starts a new record, or the log view would fold it into the record that interrupted it.
        let resumes = was_interrupted && open.proven && !text.is_empty() && !text.starts_with([' ', '\t']);
        let proves_crash = !open.proven && open.trace.is_crash(open.since);
        open.proven |= proves_crash;
        self.changed |= open.proven;
        Some(if resumes {
            TracePart::Head { proves_crash: text.contains("goroutine ") }
        } else {
            TracePart::Body { proves_crash }
        })
    }

    fn begin_trace(&mut self, line: Line<'_>, header: Option<Header>) -> Option<TracePart> {
        static MAY_BEGIN_TRACE: LazyLock<Regex> = static_regex!(
            "panic|Panic|PANIC|fatal e|SIG[SABIFT]|goroutine |Traceback |Fatal Python|Exception in thread|overflowed its|\
             pplication (?:run|startup)|to start applic|OutOfMemoryError"
        );
        let text = line.text;
        if header.is_none_or(|header| header.level != Some(Level::Fatal)) && !MAY_BEGIN_TRACE.is_match(text.as_bytes())
        {
            return None;
        }
        let follows_error = self.error_message_lines > 0;
        let trace = boxed(RustTrace::begin(text))
            .or_else(|| boxed(PythonTrace::begin(text, header.is_some() || follows_error)))
            .or_else(|| boxed(JavaTrace::begin(text, header)))
            .or_else(|| boxed(GoTrace::begin(text, header)))?;
        let proven = trace.is_crash(LinesSince::default());
        // A record that only mentions a panic must not cut a real trace short.
        if !proven
            && header.is_some_and(|header| header.level < Some(Level::Fatal))
            && self.open.as_ref().is_some_and(TrackedTrace::expects_more)
        {
            return None;
        }
        self.close();
        self.open = Some(TrackedTrace {
            trace,
            time: line.time,
            headline: text.to_owned(),
            proven,
            since: LinesSince::default(),
            last_repeat: None,
        });
        self.changed |= proven;
        let belongs_above = text.starts_with([' ', '\t'])
            || text.starts_with("goroutine ")
            || text.starts_with("Traceback") && follows_error;
        Some(if belongs_above && !proven {
            TracePart::Body { proves_crash: false }
        } else {
            TracePart::Head { proves_crash: proven }
        })
    }

    fn close(&mut self) {
        let Some(closed) = self.open.take().filter(|open| open.proven) else { return };
        self.changed = true;
        let Some(held) = self.held.take() else {
            self.held = Some(closed);
            return;
        };
        self.held = Some(match closed.compare_with(&held) {
            Recurrence::NewCrash => {
                self.settled.extend(held.detected());
                closed
            }
            Recurrence::Repeat => {
                let repeat = Repeat { printed_by: closed.trace.printed_by(), recovered: closed.crash().recovered };
                TrackedTrace { last_repeat: Some(repeat), since: closed.since, ..held }
            }
            Recurrence::RepeatWithBetterFrames => closed,
        });
    }
}

fn boxed(trace: Option<impl Trace + 'static>) -> Option<Box<dyn Trace>> {
    trace.map(|trace| Box::new(trace) as Box<dyn Trace>)
}
