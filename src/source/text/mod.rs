//! A log file, however it was saved or pasted.

mod prefix;
mod pretty;
mod router;
#[cfg(test)]
mod tests;

use std::{io::Read, ops::ControlFlow};

use router::Router;

use super::splitter::read_chunks;
use crate::{
    model::{Gap, LogEvent, LogState, Name, Observation},
    text,
};

/// Stops early when `send` breaks.
pub fn read(name: &str, input: impl Read, send: &mut impl FnMut(Observation) -> ControlFlow<()>) {
    let mut router = Router::new(name);
    let outcome = read_chunks(input, |bytes| {
        router.feed(bytes);
        router.take().try_for_each(|(stream, lines)| send(Observation::Log(stream, LogEvent::Lines(lines))))
    });
    router.finish();
    // The rest is sent even if nobody is listening, which does no harm.
    let mut send = |observation| {
        let _ = send(observation);
    };
    for (stream, lines) in router.take() {
        send(Observation::Log(stream, LogEvent::Lines(lines)));
    }
    for stream in router.streams() {
        send(Observation::LogState(stream.container.clone(), LogState::Complete));
        send(Observation::Log(stream.clone(), LogEvent::End));
    }
    let why = match outcome {
        Err(error) => format!("it could be read only in part: {}", text::reason(&error)),
        Ok(()) if router.is_blank() => "it is empty".to_owned(),
        Ok(()) => return,
    };
    send(Observation::Gap(Name::default(), Gap::file(name.to_owned(), why)));
}
