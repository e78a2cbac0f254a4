//! What the detector needs from the parser of each language.

use super::model::Crash;
use crate::analysis::format::Header;

/// A stack trace that is being parsed. It may turn out not to be a crash.
pub(super) trait Trace: Send + Sync {
    /// Adds the line, or returns `false` if it is not part of this trace.
    fn accept(&mut self, line: &str, header: Option<Header>) -> bool;
    /// How many unrelated lines in a row may interrupt it before it counts as ended.
    fn max_interleaved_lines(&self) -> usize;
    /// Whether the text so far proves a crash.
    fn is_crash(&self, since: LinesSince) -> bool;
    fn crash(&self, since: LinesSince) -> Crash;

    /// The line to quote, for a trace that was recognised only below its headline.
    fn headline(&self) -> Option<&str> {
        None
    }

    fn printed_by(&self) -> PrintedBy {
        PrintedBy::Runtime
    }

    /// Whether this is a second trace of the crash before it.
    fn is_same_crash(&self, _earlier: &Crash, _earlier_printed_by: PrintedBy) -> bool {
        false
    }

    /// Whether it may yet turn out to be the start of another language's trace.
    fn is_tentative(&self) -> bool {
        false
    }

    /// Whether a later trace with the same fingerprint takes its place.
    fn is_provisional(&self) -> bool {
        false
    }
}

pub(super) fn boxed(trace: Option<impl Trace + 'static>) -> Option<Box<dyn Trace>> {
    trace.map(|trace| Box::new(trace) as Box<dyn Trace>)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum PrintedBy {
    /// A handler that logs the panic and may raise it again, such as Kubernetes' HandleCrash.
    LoggingHandler,
    /// A handler that recovered from the panic.
    RecoveryHandler,
    Runtime,
}

/// The output since the last line of a trace.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct LinesSince {
    pub lines: usize,
    /// The lines that had a logger's header.
    records: usize,
}

impl LinesSince {
    /// A dying process may still log a record or two.
    pub const RECORDS_OF_A_SURVIVOR: usize = 3;

    pub fn count(&mut self, header: Option<Header>) {
        self.lines += 1;
        self.records += usize::from(header.is_some());
    }

    pub fn has_records(self) -> bool {
        self.records > 0
    }

    pub fn process_continued(self) -> bool {
        self.records >= Self::RECORDS_OF_A_SURVIVOR
    }

    /// A [`Trace`] asks only whether any line followed, and whether the process continued.
    pub fn is_equivalent_to(self, other: Self) -> bool {
        (self.lines == 0) == (other.lines == 0) && self.process_continued() == other.process_continued()
    }
}
