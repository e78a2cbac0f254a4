//! Log files and standard input, however they were saved or pasted.

mod open;
mod prefix;
mod router;
#[cfg(test)]
mod tests;

use std::{io::Read, path::PathBuf};

pub use open::OpenError;
use router::Router;

use super::{Feed, Outlet};
use crate::model::{Gap, Link, LogEvent, LogState, Name, Observation, Scope, text};

const READ_SIZE: usize = 64 << 10;

/// Fails at once if any path cannot be read. `-` is standard input.
pub fn read(paths: Vec<PathBuf>) -> Result<Feed, OpenError> {
    paths.iter().try_for_each(|path| open::check(path))?;
    let (feed, outlet, _) = Feed::open();
    // A thread of its own, since a pipe can block for ever and must not hold up the exit.
    std::thread::spawn(move || read_all(&paths, &outlet));
    Ok(feed)
}

fn read_all(paths: &[PathBuf], outlet: &Outlet) {
    let label = match paths {
        [only] => open::name(only),
        _ => text::counted(paths.len(), "file"),
    };
    let mut send = |observation| outlet.send_blocking(observation);
    send(Observation::Tick(Name::default(), chrono::Utc::now()));
    send(Observation::Scope(Scope { label, ..Scope::default() }));
    send(Observation::Link(Name::default(), Link::Offline));
    for path in paths {
        let name = open::name(path);
        match open::decoded(path) {
            Ok(input) => read_one(&name, input, &mut send),
            Err(error) => {
                send(Observation::Gap(
                    Name::default(),
                    Gap { what: name, why: text::clean(&error.to_string()).into_owned() },
                ));
            }
        }
    }
    send(Observation::Settled(Name::default()));
}

/// Stops early when `send` says that nobody is listening.
fn read_one(name: &str, mut input: impl Read, send: &mut impl FnMut(Observation) -> bool) {
    let mut router = Router::new(name);
    let mut buffer = vec![0; READ_SIZE];
    let problem = loop {
        match input.read(&mut buffer) {
            Ok(0) => break None,
            Ok(length) => router.feed(&buffer[..length]),
            Err(error) if error.kind() == std::io::ErrorKind::Interrupted => {}
            Err(error) => break Some(format!("it could be read only in part: {}", text::clean(&error.to_string()))),
        }
        if !router.take().all(|(stream, lines)| send(Observation::Log(stream, LogEvent::Lines(lines)))) {
            return;
        }
    };
    router.finish();
    for (stream, lines) in router.take() {
        send(Observation::Log(stream, LogEvent::Lines(lines)));
    }
    for stream in router.streams() {
        send(Observation::LogState(stream.container.clone(), LogState::Complete));
        send(Observation::Log(stream.clone(), LogEvent::End));
    }
    if let Some(why) = problem.or_else(|| router.is_blank().then(|| "it is empty".to_owned())) {
        send(Observation::Gap(Name::default(), Gap { what: name.to_owned(), why }));
    }
}
