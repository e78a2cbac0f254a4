//! Finds the traces in a stream, in any language, and merges two traces of one crash.

use super::{
    backlog::Backlog,
    bare,
    go::GoTrace,
    model::{Crash, Language},
    opening,
    replayed::{self, Doubt, Replayed},
    reversed,
    trace::{LinesSince, PrintedBy, Trace, boxed},
};
use crate::{
    analysis::{
        format::{self, Header, HeaderStyle, Level},
        message,
    },
    model::{Line, Time},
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
    backlog: Backlog,
    /// It reads lines that another detector has put back in order.
    is_replay: bool,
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
    /// Its other lines came before its headline.
    is_reversed: bool,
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
    /// The earlier trace was provisional, or it named no culprit function and this one has frames.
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
        let headline = self.trace.headline().unwrap_or(&self.headline).to_owned();
        Some(DetectedCrash { crash: self.crash(), time: self.time, headline })
    }

    fn compare_with(&self, earlier: &Self) -> Recurrence {
        if earlier.since.lines > MAX_REPEAT_DISTANCE {
            return Recurrence::NewCrash;
        }
        let first = earlier.crash();
        // In reverse order, what comes just before a headline is part of its trace, such as a second panic.
        let is_nested = self.is_reversed && earlier.since.lines == 0;
        if is_nested || earlier.trace.is_provisional() && first.fingerprint == self.crash().fingerprint {
            return Recurrence::RepeatWithBetterFrames;
        }
        // The exceptions that wrap a reversed one can come after it, and look like traces of their own.
        if earlier.is_reversed
            && !self.is_reversed
            && !earlier.since.has_records()
            && first.language == self.crash().language
        {
            return Recurrence::Repeat;
        }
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
        let header = header.or_else(|| format::ruby_header(line.text));
        self.undo_false_reversal(line.text);
        let part = self
            .replace_tentative(line, header)
            .or_else(|| self.continue_trace(line.text, header))
            .or_else(|| self.begin_trace(line, header));
        // `Error: boom` is an exception as often as it is a record.
        self.backlog.push(line, header.is_some() && !line.text.starts_with("Error"));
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

    /// Lets a trace begin inside one that has proved nothing, and that would take the line for its own.
    fn replace_tentative(&mut self, line: Line<'_>, header: Option<Header>) -> Option<TracePart> {
        let open = self.open.as_ref()?;
        if open.proven || !open.trace.is_tentative() || !opening::may_begin_trace(line.text, header, &self.backlog) {
            return None;
        }
        let trace = opening::exact(line.text, &self.backlog, self.error_message_lines > 0)?;
        self.open_trace(trace, line, header)
    }

    fn begin_trace(&mut self, line: Line<'_>, header: Option<Header>) -> Option<TracePart> {
        if !opening::may_begin_trace(line.text, header, &self.backlog) {
            return None;
        }
        self.begin_reversed(line, header).or_else(|| self.begin_upright(line, header))
    }

    fn begin_upright(&mut self, line: Line<'_>, header: Option<Header>) -> Option<TracePart> {
        let text = line.text;
        let follows_error = self.error_message_lines > 0;
        let trace = opening::loose(text, header, &self.backlog, follows_error)
            .or_else(|| boxed(self.replay_fields(text)))
            .or_else(|| opening::exact(text, &self.backlog, follows_error))
            .or_else(|| boxed(GoTrace::begin(text, header)))?;
        self.open_trace(trace, line, header)
    }

    fn begin_reversed(&mut self, line: Line<'_>, header: Option<Header>) -> Option<TracePart> {
        // A record can land between a goroutine's heading and its first frame.
        let is_interleaved = header.is_some() && self.open.as_ref().is_some_and(TrackedTrace::expects_more);
        if self.is_replay || is_interleaved || !reversed::is_headline(line.text, &self.backlog) {
            return None;
        }
        // A viewer's time stays on the first line, which comes before anything shows that it is one.
        let above = self.backlog.above().map(|text| match format::header(text) {
            Some(Header { level: None, style: HeaderStyle::Columns(_) }) => message::body(text),
            _ => text,
        });
        let mut replay = Self::replay(std::iter::once(line.text).chain(above));
        let record = Some(Header { level: None, style: HeaderStyle::Fields });
        for _ in 1..self.backlog.records().min(LinesSince::RECORDS_OF_A_SURVIVOR + 1) {
            replay.count_unrelated_line(record);
        }
        let crash = replay.first_crash()?;
        replay.feed(Line { time: None, text: "later" }, record);
        let doubt = if replay.first_crash().is_some() { Doubt::None } else { Doubt::ErrorBelow };
        let part = self.open_trace(Box::new(Replayed::new(crash, doubt)), line, header)?;
        self.open.as_mut()?.is_reversed = true;
        Some(part)
    }

    fn undo_false_reversal(&mut self, text: &str) {
        let Some(open) = self.open.take_if(|open| open.is_reversed && reversed::is_disproved_by(text)) else { return };
        self.changed = true;
        self.begin_upright(Line { time: open.time, text: &open.headline }, format::header(&open.headline));
    }

    /// A crash in a field of a JSON record. The parsers of Go, Rust, Python and Java read their own headlines there.
    fn replay_fields(&self, record: &str) -> Option<Replayed> {
        if self.is_replay {
            return None;
        }
        replayed::texts_in(record).iter().find_map(|text| {
            let crash = Self::replay(text.lines()).first_crash().filter(|crash| crash.language != Language::Go)?;
            if crash.may_be_caught {
                bare::says_fatal(record).then(|| Replayed::new(crash, Doubt::LaterRecords))
            } else {
                Some(Replayed::new(crash, Doubt::None))
            }
        })
    }

    fn replay<'t>(lines: impl Iterator<Item = &'t str>) -> Self {
        let mut detector = Self { is_replay: true, ..Self::default() };
        for text in lines {
            detector.feed(Line { time: None, text }, format::header(text));
            if !detector.settled.is_empty() {
                break;
            }
        }
        detector
    }

    fn first_crash(&mut self) -> Option<Crash> {
        self.changed = true;
        let unsettled = self.unsettled().unwrap_or_default();
        self.settled.first().or(unsettled.first()).map(|detected| detected.crash.clone())
    }

    fn open_trace(&mut self, trace: Box<dyn Trace>, line: Line<'_>, header: Option<Header>) -> Option<TracePart> {
        let text = line.text;
        let follows_error = self.error_message_lines > 0;
        let proven = trace.is_crash(LinesSince::default());
        // A record that only mentions a panic must not cut a real trace short.
        if !proven
            && header.is_some_and(|header| header.level < Some(Level::Fatal))
            && self.open.as_ref().is_some_and(TrackedTrace::expects_more)
        {
            return None;
        }
        let is_below_headline = trace.headline().is_some();
        self.close();
        self.open = Some(TrackedTrace {
            trace,
            time: line.time,
            headline: text.to_owned(),
            proven,
            since: LinesSince::default(),
            last_repeat: None,
            is_reversed: false,
        });
        self.changed |= proven;
        let belongs_above = text.starts_with([' ', '\t'])
            || text.starts_with("goroutine ")
            || text.starts_with("Traceback") && follows_error;
        Some(if is_below_headline || belongs_above && !proven {
            TracePart::Body { proves_crash: proven }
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
