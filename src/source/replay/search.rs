//! Searches every line of a recording, wherever the replay stands.

use std::{
    collections::HashMap,
    io,
    path::{Path, PathBuf},
    sync::{Arc, Weak},
};

use crate::{
    grep::Grep,
    model::{Gap, GapSubject, LogEvent, Name, Observation, SearchEvent, SearchRequest},
    recording::{Entry, Reader},
    source::feed::Outlet,
    text,
};

pub struct Searches {
    path: PathBuf,
    outlet: Outlet,
    /// The thread of a search stops when this has been dropped.
    running: Arc<()>,
}

impl Searches {
    pub fn new(path: &Path, outlet: Outlet) -> Self {
        Self { path: path.to_owned(), outlet, running: Arc::default() }
    }

    pub fn replace(&mut self, request: Option<Arc<SearchRequest>>) {
        self.running = Arc::default();
        let Some(request) = request else { return };
        let (path, outlet, running) = (self.path.clone(), self.outlet.clone(), Arc::downgrade(&self.running));
        std::thread::spawn(move || {
            let send = |event| outlet.send_blocking(Observation::Search(request.clone(), event));
            let logs = search(&path, &request, &running, send).unwrap_or_else(|error| {
                send(SearchEvent::Unread(Gap::new(GapSubject::PartOfRecording, text::reason(&error))));
                0
            });
            send(SearchEvent::Progress { cluster: Name::default(), done: logs, total: logs });
        });
    }
}

/// Returns how many logs the recording has.
fn search(path: &Path, request: &SearchRequest, running: &Weak<()>, send: impl Fn(SearchEvent)) -> io::Result<usize> {
    let fresh = Grep::new(&request.query).map_err(io::Error::other)?;
    let mut reader = Reader::open(path)?;
    let mut greps = HashMap::new();
    while let Some(entry) = reader.next()?.filter(|_| running.strong_count() > 0) {
        match entry {
            Entry::Observation(Observation::Log(stream, LogEvent::Lines(lines))) => {
                let found = greps.entry(stream.clone()).or_insert_with(|| fresh.clone()).feed(&lines);
                if !found.is_empty() {
                    send(SearchEvent::Found(stream, found));
                }
            }
            Entry::Observation(_) => {}
            // The replay may have begun at a checkpoint after it, and so not know of it.
            Entry::Damage(offset) => send(SearchEvent::Unread(super::damage_at(offset))),
        }
    }
    Ok(greps.len())
}
