//! Go's panics, fatal errors and signals, as the runtime and its many handlers print them.

mod headline;
mod owner;
mod stack;

use headline::{Form, Headline};
use stack::Stack;

use super::{
    model::{Crash, Frame, Language},
    trace::{LinesSince, PrintedBy, Trace},
};
use crate::analysis::{format::Header, message};

/// The most lines between a headline and its first frame.
const PREAMBLE_LIMIT: usize = 40;

pub(super) struct GoTrace {
    headline: Headline,
    stack: Stack,
    /// The number of lines between the headline and the first frame.
    preamble_lines: usize,
    /// The headline had no message, so the last line before the frames is used as one.
    awaits_message: bool,
}

impl GoTrace {
    pub(super) fn begin(line: &str, header: Option<Header>) -> Option<Self> {
        let headline = Headline::parse(line, header)?;
        let mut stack = Stack::default();
        // A trace that was escaped into a field, or pasted as one line, is all here.
        if headline.form != Form::Returned {
            stack.accept(headline.rest(line));
        }
        Some(Self { awaits_message: headline.message.is_empty(), headline, stack, preamble_lines: 0 })
    }

    /// Accepts nested panics, signal details and the rest of a long message.
    fn accept_preamble(&mut self, line: &str, next: Option<&Headline>) -> bool {
        const DETAILS: [&str; 4] = ["[signal ", "PC=", "runtime: ", "signal arrived"];
        let headline = &mut self.headline;
        let is_detail = line.trim().is_empty() || DETAILS.iter().any(|detail| line.contains(detail));
        let belongs = match next {
            Some(next) if next.form == Form::Runtime => {
                let repeats =
                    next.message == headline.message && !headline.raised_again && !line.contains("fatal error: ");
                !repeats && (headline.form == Form::Runtime || headline.raised_again)
            }
            Some(_) => false,
            None => is_detail || self.awaits_message || line.starts_with([' ', '\t']),
        };
        if belongs && self.awaits_message && !is_detail {
            next.map_or(line.trim(), |next| &next.message).clone_into(&mut headline.message);
            self.awaits_message = headline.form != Form::Runtime;
        }
        self.preamble_lines += 1;
        belongs && self.preamble_lines <= PREAMBLE_LIMIT
    }

    /// The indexes of the frames that raised a panic. The original fault lies below the last.
    fn panic_frames(&self) -> impl Iterator<Item = usize> {
        self.stack.crashed_frames().iter().enumerate().filter(|(_, frame)| raises_panic(frame)).map(|(index, _)| index)
    }

    fn has_frame(&self, name: &str) -> bool {
        self.stack.crashed_frames().iter().any(|frame| frame.function.contains(name))
    }

    fn recovered(&self, since: LinesSince) -> bool {
        // The runtime prints a handler's frames above the panic only if it raised the panic again, and then it adds
        // "[recovered]". Such frames without that mark were printed by the handler.
        let is_from_handler = self.panic_frames().last().is_some_and(|index| index > 0) && !self.headline.raised_again;
        match self.headline.form {
            Form::Runtime => {
                is_from_handler
                    && self.panic_frames().count() == 1
                    && self.preamble_lines == 0
                    && since.process_continued()
            }
            Form::Signal | Form::FatalRecord | Form::Reraised => false,
            Form::Handled | Form::Returned => true,
            // HandleCrash raises the panic again unless the program has told it not to.
            Form::Observed => since.process_continued() || !self.has_frame(".HandleCrash"),
            Form::Missing => is_from_handler && self.has_frame("debug.Stack"),
            Form::Mention | Form::Embedded => is_from_handler,
        }
    }
}

impl Trace for GoTrace {
    fn accept(&mut self, line: &str, header: Option<Header>) -> bool {
        let next = crash_headline(line, header);
        // Some loggers put a header on each line of a trace. Any other line with a header is a new record.
        let is_other_record = header.is_some() && (next.is_some() || !Stack::is_whole_line(message::body(line)));
        // The stack under a returned error is the logger's own.
        if is_other_record || self.headline.form == Form::Returned {
            return false;
        }
        if self.stack.has_begun() {
            let is_filler = matches!(line.trim(), "" | ">" | "\"")
                || line.starts_with(['\t', ' '])
                || line.starts_with("exit status ");
            return next.is_none() && (self.stack.accept(line) || is_filler);
        }
        let Some(next) = next else { return self.stack.accept(line) || self.accept_preamble(line, None) };
        let is_nested = self.accept_preamble(line, Some(&next));
        if is_nested {
            self.stack.accept(next.rest(line));
        }
        is_nested
    }

    fn max_interleaved_lines(&self) -> usize {
        match (self.headline.form, self.stack.has_begun()) {
            // A command prints its usage, and other goroutines their records, before klog's dump.
            (Form::FatalRecord, false) => 200,
            // The runtime writes a few bytes at a time, so other output lands in between.
            (Form::Runtime | Form::Signal, _) | (Form::Embedded | Form::FatalRecord, true) => 30,
            (Form::Returned, _) | (_, true) => 0,
            (_, false) => 3,
        }
    }

    fn is_crash(&self, _: LinesSince) -> bool {
        let has_frames = self.stack.has_goroutine() && !self.stack.crashed_frames().is_empty();
        match self.headline.form {
            form if form.proves_crash() => true,
            Form::Signal | Form::FatalRecord => has_frames,
            Form::Embedded if has_frames && !self.has_frame("debug.Stack") => true,
            _ => self.panic_frames().next().is_some() || self.has_frame("runtime.throw"),
        }
    }

    fn crash(&self, since: LinesSince) -> Crash {
        let fault = self.panic_frames().last().map_or(0, |index| index + 1);
        let message = if self.headline.message.is_empty() { "panic" } else { &self.headline.message };
        let is_orderly = self.headline.form == Form::FatalRecord && self.panic_frames().next().is_none();
        Crash { is_orderly, ..Crash::new(Language::Go, message, self.stack.threads(), fault, self.recovered(since)) }
    }

    fn is_tentative(&self) -> bool {
        !self.stack.has_goroutine()
    }

    fn printed_by(&self) -> PrintedBy {
        match self.headline.form {
            Form::Handled | Form::Returned => PrintedBy::RecoveryHandler,
            Form::Runtime | Form::Signal | Form::FatalRecord => PrintedBy::Runtime,
            Form::Embedded | Form::Missing if !self.recovered(LinesSince::default()) => PrintedBy::Runtime,
            _ => PrintedBy::LoggingHandler,
        }
    }

    fn is_same_crash(&self, earlier: &Crash, earlier_printed_by: PrintedBy) -> bool {
        let crash = self.crash(LinesSince::default());
        let is_raised_again = self.headline.raised_again && self.printed_by() == PrintedBy::Runtime
            || self.stack.crashed_frames().iter().filter(|frame| frame.function == "panic").count() > 1;
        let could_follow = match earlier_printed_by {
            PrintedBy::LoggingHandler => self.printed_by() != PrintedBy::LoggingHandler || is_raised_again,
            PrintedBy::RecoveryHandler => is_raised_again,
            // A pasted bug report often quotes the headline above the full log.
            PrintedBy::Runtime => earlier.frames().is_empty() && !crash.frames().is_empty(),
        };
        could_follow && crash.has_message_of(earlier)
    }
}

/// The headline in this line, if it proves a crash by itself.
fn crash_headline(line: &str, header: Option<Header>) -> Option<Headline> {
    if !line.contains("panic") && !line.contains("fatal error: ") {
        return None;
    }
    Headline::parse(line, header).filter(|headline| headline.form.proves_crash())
}

fn raises_panic(frame: &Frame) -> bool {
    match frame.function.as_str() {
        "" => frame.file().ends_with("runtime/panic.go"),
        function => matches!(function, "panic" | "runtime.gopanic" | "runtime.sigpanic"),
    }
}
