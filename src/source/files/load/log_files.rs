//! Reads log files that belong to no cluster.

use std::{
    io::{self, Read},
    ops::ControlFlow,
};

use super::sequencer::{Sequencer, Ticket, Weight};
use crate::{
    model::{Gap, LogEvent, Name, Observation},
    source::{
        files::{
            input::sniff::ByteStream,
            pasted::{self, SAMPLE_SIZE},
            shared::SharedState,
        },
        text,
    },
};

/// The prefixes in several files can name the same pod, so such lines are sent in the order of the files.
/// Any other line is in a stream of its own file, and is sent at once.
#[derive(Default)]
pub struct LogFileReader(Sequencer<Observation>);

pub struct LogOrigin {
    pub name: String,
    /// Otherwise it is what was left of a paste, and it is no gap if that is only prose.
    pub is_whole_file: bool,
}

pub struct PastedLog {
    pub origin: LogOrigin,
    pub text: Vec<u8>,
}

impl Weight for Observation {
    fn weight(&self) -> usize {
        match self {
            Self::Log(_, LogEvent::Lines(lines)) => 1 + lines.text().len() / 1024,
            _ => 1,
        }
    }
}

impl LogFileReader {
    /// It must be given back to [`Self::finish`].
    pub fn ticket(&self) -> Ticket {
        self.0.ticket()
    }

    /// With no `ticket`, every line is sent at once.
    pub fn read(&self, shared: &SharedState, ticket: Option<Ticket>, origin: &LogOrigin, input: ByteStream<'_>) {
        let name = &origin.name;
        let mut input = Sampled { input, sample: Vec::new(), has_failed: false };
        text::read(name, &mut input, &mut |observation| {
            if let Some(ticket) = ticket
                && matches!(&observation, Observation::Log(stream, _) if stream.container.pod.is_pod())
            {
                self.0.submit(ticket, observation, |observation| shared.send(observation));
            } else {
                shared.send(observation);
            }
            if shared.is_stopped() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        // A file that could not be read to its end has a gap already.
        if origin.is_whole_file
            && !input.has_failed
            && let Some(why) = pasted::why_it_is_no_log(name, &input.sample)
        {
            shared.send_gap(&Name::default(), Gap::file(name.clone(), why));
        }
    }

    pub fn finish(&self, shared: &SharedState, ticket: Ticket) {
        self.0.finish(ticket, |observation| shared.send(observation));
    }
}

/// Keeps the start of what is read through it.
struct Sampled<'a> {
    input: ByteStream<'a>,
    sample: Vec<u8>,
    has_failed: bool,
}

impl Read for Sampled<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.input.read(buffer).inspect_err(|_| self.has_failed = true)?;
        self.sample.extend(&buffer[..length.min(SAMPLE_SIZE - self.sample.len())]);
        Ok(length)
    }
}
