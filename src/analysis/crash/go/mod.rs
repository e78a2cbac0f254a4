//! Go's panics, fatal errors and signals, as the runtime and its many handlers print them.

mod headline;
mod owner;
mod stack;

use headline::{Form, Headline};
use stack::Stack;

use super::{
    Crash, Frame, Language,
    detector::{Aftermath, Teller, Trace},
};
use crate::analysis::{format::Header, message};

const PREAMBLE_LIMIT: usize = 40;

pub(super) struct GoTrace {
    headline: Headline,
    stack: Stack,
    /// Lines taken between the headline and the first frame.
    preamble: usize,
    /// The headline had no message, so the last line before the frames is it.
    awaits_message: bool,
}

impl GoTrace {
    pub(super) fn begin(line: &str, header: Option<Header>) -> Option<Self> {
        let headline = Headline::parse(line, header)?;
        let mut stack = Stack::default();
        // A trace that was escaped into a field, or pasted as one line, is all here.
        if headline.form != Form::Returned {
            stack.read(headline.rest(line));
        }
        Some(Self { awaits_message: headline.message.is_empty(), headline, stack, preamble: 0 })
    }

    /// Takes nested panics, signal details and the rest of a long message.
    fn take_preamble(&mut self, line: &str, next: Option<&Headline>) -> bool {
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
        self.preamble += 1;
        belongs && self.preamble <= PREAMBLE_LIMIT
    }

    /// The indexes of the frames that raised a panic. The original fault lies below the last.
    fn panics(&self) -> impl Iterator<Item = usize> {
        self.stack.crashed().iter().enumerate().filter(|(_, frame)| raises_panic(frame)).map(|(index, _)| index)
    }

    fn has_frame(&self, name: &str) -> bool {
        self.stack.crashed().iter().any(|frame| frame.function.contains(name))
    }

    fn recovered(&self, aftermath: Aftermath) -> bool {
        // The runtime prints a handler's frames above the panic only if it raised the panic again, and then says so.
        let is_from_handler = self.panics().last().is_some_and(|index| index > 0) && !self.headline.raised_again;
        match self.headline.form {
            Form::Runtime => is_from_handler && self.panics().count() == 1 && self.preamble == 0 && aftermath.went_on(),
            Form::Signal | Form::FatalRecord | Form::Reraised => false,
            Form::Handled | Form::Returned => true,
            // HandleCrash raises the panic again unless the program has told it not to.
            Form::Observed => aftermath.went_on() || !self.has_frame(".HandleCrash"),
            Form::Missing => is_from_handler && self.has_frame("debug.Stack"),
            Form::Mention | Form::Embedded => is_from_handler,
        }
    }
}

impl Trace for GoTrace {
    fn take(&mut self, line: &str, header: Option<Header>) -> bool {
        let next = (line.contains("panic") || line.contains("fatal error: ")).then(|| Headline::parse(line, header));
        let next = next.flatten().filter(|next| next.form.is_proof());
        // A logger may put its header on each line of a trace, but never on one with no frames in it.
        let is_other_record = header.is_some() && (next.is_some() || !Stack::is_whole_line(message::body(line)));
        // The stack under a returned error is the logger's own.
        if is_other_record || self.headline.form == Form::Returned {
            return false;
        }
        if self.stack.has_begun() {
            let is_filler = matches!(line.trim(), "" | ">" | "\"")
                || line.starts_with(['\t', ' '])
                || line.starts_with("exit status ");
            return next.is_none() && (self.stack.read(line) || is_filler);
        }
        let Some(next) = next else { return self.stack.read(line) || self.take_preamble(line, None) };
        let is_nested = self.take_preamble(line, Some(&next));
        if is_nested {
            self.stack.read(next.rest(line));
        }
        is_nested
    }

    fn patience(&self) -> usize {
        match (self.headline.form, self.stack.has_begun()) {
            // A command prints its usage, and other goroutines their records, before klog's dump.
            (Form::FatalRecord, false) => 200,
            // The runtime writes a few bytes at a time, so other output lands in between.
            (Form::Runtime | Form::Signal, _) | (Form::Embedded | Form::FatalRecord, true) => 30,
            (Form::Returned, _) | (_, true) => 0,
            (_, false) => 3,
        }
    }

    fn is_crash(&self, _: Aftermath) -> bool {
        let has_frames = self.stack.has_goroutine() && !self.stack.crashed().is_empty();
        match self.headline.form {
            form if form.is_proof() => true,
            Form::Signal | Form::FatalRecord => has_frames,
            Form::Embedded if has_frames && !self.has_frame("debug.Stack") => true,
            _ => self.panics().next().is_some() || self.has_frame("runtime.throw"),
        }
    }

    fn crash(&self, aftermath: Aftermath) -> Crash {
        let fault = self.panics().last().map_or(0, |index| index + 1);
        let message = if self.headline.message.is_empty() { "panic" } else { &self.headline.message };
        Crash::new(Language::Go, message, self.stack.threads(), fault, self.recovered(aftermath))
    }

    fn teller(&self) -> Teller {
        match self.headline.form {
            Form::Handled | Form::Returned => Teller::Handler,
            Form::Runtime | Form::Signal | Form::FatalRecord => Teller::Runtime,
            Form::Embedded | Form::Missing if !self.recovered(Aftermath::default()) => Teller::Runtime,
            _ => Teller::Observer,
        }
    }

    fn retells(&self, earlier: &Crash, teller: Teller) -> bool {
        let crash = self.crash(Aftermath::default());
        let is_raised_again = self.headline.raised_again && self.teller() == Teller::Runtime
            || self.stack.crashed().iter().filter(|frame| frame.function == "panic").count() > 1;
        let could_follow = match teller {
            Teller::Observer => self.teller() != Teller::Observer || is_raised_again,
            Teller::Handler => is_raised_again,
            // Someone quoted the headline, and then pasted the log.
            Teller::Runtime => earlier.frames().is_empty() && !crash.frames().is_empty(),
        };
        could_follow && crash.has_message_of(earlier)
    }
}

fn raises_panic(frame: &Frame) -> bool {
    match frame.function.as_str() {
        "" => frame.file().ends_with("runtime/panic.go"),
        function => matches!(function, "panic" | "runtime.gopanic" | "runtime.sigpanic"),
    }
}
