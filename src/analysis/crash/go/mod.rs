//! Go's panics, fatal errors and signals, as the runtime and its many handlers print them.

mod headline;
mod owner;
mod stack;

use headline::{Form, Headline};
use stack::Stack;

use super::{
    Crash, Frame, Language,
    detector::{Telling, Trace},
};
use crate::analysis::format::Header;

pub(super) struct GoTrace {
    headline: Headline,
    stack: Stack,
    /// Lines of other shapes taken between the headline and the first goroutine.
    preamble: usize,
}

impl GoTrace {
    pub(super) fn begin(line: &str, header: Option<Header>) -> Option<Self> {
        let headline = Headline::parse(line, header)?;
        let mut stack = Stack::default();
        // A trace that was escaped into a field, or pasted as one line, is all here.
        stack.read(&line[headline.offset..]);
        Some(Self { headline, stack, preamble: 0 })
    }

    /// Takes nested panics, signal details and the rest of a long message.
    fn take_preamble(&mut self, line: &str, next: Option<&Headline>) -> bool {
        const PREAMBLE_LIMIT: usize = 40;
        let from_runtime = matches!(self.headline.form, Form::Runtime | Form::Signal);
        let belongs = match next {
            Some(next) if next.form == Form::Runtime => {
                let repeats = next.message == self.headline.message
                    && !self.headline.raised_again
                    && !line.contains("fatal error: ");
                !repeats && (from_runtime || self.headline.raised_again)
            }
            _ => {
                line.is_empty()
                    || line.starts_with([' ', '\t'])
                    || ["[signal ", "PC=", "runtime: ", "signal arrived"].iter().any(|start| line.contains(start))
            }
        };
        let completes = from_runtime && self.headline.message.is_empty();
        if completes {
            next.map_or(line.trim(), |next| &next.message).clone_into(&mut self.headline.message);
        }
        self.preamble += 1;
        (belongs || completes) && self.preamble <= PREAMBLE_LIMIT
    }

    /// The index of the last frame that raised a panic. The original fault lies below it.
    fn last_panic(&self) -> Option<usize> {
        self.stack.crashed().iter().rposition(raises_panic)
    }

    fn has_frame(&self, name: &str) -> bool {
        self.stack.crashed().iter().any(|frame| frame.function.ends_with(name))
    }

    fn recovered(&self, went_on: bool) -> bool {
        match self.headline.form {
            Form::Runtime | Form::Signal | Form::FatalRecord | Form::Reraised => false,
            Form::Handled | Form::Returned => true,
            // HandleCrash raises the panic again unless the program has told it not to.
            Form::Observed => went_on || !self.has_frame(".HandleCrash") && !self.has_frame(".HandleCrashWithContext"),
            Form::Mention | Form::Embedded | Form::Missing => {
                let in_handler = self.last_panic().is_some_and(|index| index > 0);
                in_handler
                    && !self.headline.raised_again
                    && (self.headline.form != Form::Missing || self.has_frame("debug.Stack"))
            }
        }
    }
}

impl Trace for GoTrace {
    fn take(&mut self, line: &str, header: Option<Header>) -> bool {
        let next =
            (line.contains("panic") || line.contains("fatal error: ")).then(|| Headline::parse(line, header)).flatten();
        let next = next.filter(|next| next.form.is_proof());
        // A logger may put its header on each line of a trace, but never on one with no frames in it.
        if header.is_some() && (next.is_some() || !Stack::is_whole_line(crate::analysis::message::body(line))) {
            return false;
        }
        if self.stack.has_begun() {
            return next.is_none()
                && (self.stack.read(line)
                    || matches!(line.trim(), "" | ">" | "\"")
                    || line.starts_with("exit status "));
        }
        let is_preamble = self.take_preamble(line, next.as_ref());
        let has_frames = (is_preamble || next.is_none()) && self.stack.read(line);
        is_preamble || has_frames
    }

    fn patience(&self) -> usize {
        match (self.headline.form, self.stack.has_begun()) {
            // The runtime writes a few bytes at a time, so other goroutines' output lands in between.
            (Form::Runtime | Form::Signal, _) | (Form::Embedded | Form::FatalRecord, true) => 30,
            (Form::Returned, _) | (_, true) => 0,
            (_, false) => 3,
        }
    }

    fn is_crash(&self, _went_on: bool) -> bool {
        let has_frames = self.stack.has_goroutine() && !self.stack.crashed().is_empty();
        match self.headline.form {
            form if form.is_proof() => true,
            Form::Signal | Form::FatalRecord => has_frames,
            Form::Embedded if has_frames && !self.has_frame("debug.Stack") => true,
            _ => self.last_panic().is_some() || self.has_frame("runtime.throw"),
        }
    }

    fn crash(&self, went_on: bool) -> Crash {
        let fault = self.last_panic().map_or(0, |index| index + 1);
        Crash::new(Language::Go, &self.headline.message, self.stack.threads(), fault, self.recovered(went_on))
    }

    fn telling(&self) -> Telling {
        match self.headline.form {
            Form::Returned => Telling::Returned,
            Form::Runtime | Form::Signal | Form::FatalRecord => Telling::Final,
            Form::Embedded | Form::Missing if !self.recovered(false) => Telling::Final,
            _ => Telling::Logged,
        }
    }
}

fn raises_panic(frame: &Frame) -> bool {
    match frame.function.as_str() {
        "" => frame.file().ends_with("runtime/panic.go"),
        function => matches!(function, "panic" | "runtime.gopanic" | "runtime.sigpanic"),
    }
}
