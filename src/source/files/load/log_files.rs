//! Reads log files that belong to no cluster.

use std::ops::ControlFlow;

use super::sequencer::{Sequencer, Ticket, Weight};
use crate::{
    model::{LogEvent, Observation},
    source::{
        files::{input::sniff::ByteStream, shared::SharedState},
        text,
    },
};

/// The prefixes in several files can name the same pod, so such lines are sent in the order of the files.
/// Any other line is in a stream of its own file, and is sent at once.
#[derive(Default)]
pub struct LogFileReader(Sequencer<Observation>);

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
    pub fn read(&self, shared: &SharedState, ticket: Option<Ticket>, name: &str, input: ByteStream<'_>) {
        text::read(name, input, &mut |observation| {
            if let Some(ticket) = ticket
                && matches!(&observation, Observation::Log(stream, _) if stream.container.pod.is_pod())
            {
                self.0.submit(ticket, observation, |observation| shared.send(observation));
            } else {
                shared.send(observation);
            }
            if shared.is_stopped() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
    }

    pub fn finish(&self, shared: &SharedState, ticket: Ticket) {
        self.0.finish(ticket, |observation| shared.send(observation));
    }
}
