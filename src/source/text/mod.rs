//! A log file, however it was saved or pasted.

mod prefix;
mod router;
#[cfg(test)]
mod tests;

use std::io::Read;

use router::Router;

use super::splitter::pump;
use crate::{
    model::{Gap, LogEvent, LogState, Name, Observation},
    text,
};

/// Stops early when `send` says that nobody is listening.
pub fn read(name: &str, input: impl Read, send: &mut impl FnMut(Observation) -> bool) {
    let mut router = Router::new(name);
    let outcome = pump(input, |bytes| {
        router.feed(bytes);
        router.take().all(|(stream, lines)| send(Observation::Log(stream, LogEvent::Lines(lines))))
    });
    router.finish();
    for (stream, lines) in router.take() {
        send(Observation::Log(stream, LogEvent::Lines(lines)));
    }
    for stream in router.streams() {
        send(Observation::LogState(stream.container.clone(), LogState::Complete));
        send(Observation::Log(stream.clone(), LogEvent::End));
    }
    let problem = outcome.err().map(|error| format!("it could be read only in part: {}", text::reason(&error)));
    if let Some(why) = problem.or_else(|| router.is_blank().then(|| "it is empty".to_owned())) {
        send(Observation::Gap(Name::default(), Gap { what: name.to_owned(), why }));
    }
}
