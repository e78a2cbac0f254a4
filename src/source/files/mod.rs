//! Whatever is named on the command line: archives, folders, saved objects, log files and standard input.
//!
//! One thread walks the entries and sorts them by their paths, and a pool reads them. Nothing is ever unpacked under
//! its own name, so no path in an archive can lead anywhere.

mod depot;
mod documents;
mod gather;
mod input;
mod jobs;
mod layout;
mod limits;
mod loader;
mod objects;
mod pages;
mod pod_logs;
mod spool;
mod walk;

use std::{path::PathBuf, sync::Arc};

use depot::Depot;
pub use input::OpenError;

use super::{Feed, live::NameFilter};

/// In batches. Enough for every core to have some to analyse.
const BACKLOG: usize = 64;

#[derive(Clone, Default)]
pub struct Options {
    /// Names and globs. With none, all of them.
    pub namespaces: Vec<String>,
    pub containers: NameFilter,
    /// Someone will ask for lines and objects afterwards.
    pub is_browsed: bool,
}

/// Fails at once if any path cannot be read. `-` is standard input.
pub fn read(paths: Vec<PathBuf>, options: Options) -> Result<Feed, OpenError> {
    paths.iter().try_for_each(|path| input::check(path))?;
    let (feed, outlet, mut requests) = Feed::with_backlog(BACKLOG);
    let depot = Arc::new(Depot::new(outlet, options));
    let answering = depot.clone();
    // Neither is ever joined, since a pipe can block for ever and must not hold up the exit.
    std::thread::spawn(move || loader::load(&depot, &paths));
    std::thread::spawn(move || {
        while let Some(request) = requests.blocking_recv() {
            answering.answer(request);
        }
    });
    Ok(feed)
}

/// A panic ends the whole program, so nobody is left to see what it poisoned.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
