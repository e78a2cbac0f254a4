//! Whatever is named on the command line: archives, folders, saved objects, log files and standard input.
//!
//! One thread walks the entries and classifies them by their paths, and a pool reads them. Nothing is ever unpacked
//! under its own name, so no path in an archive can lead anywhere.

mod answers;
mod documents;
mod input;
mod layout;
mod limits;
mod load;
mod lock;
mod logs;
mod objects;
mod options;
mod pasted;
mod shared;
mod store;
#[cfg(test)]
mod tests;

use std::{path::PathBuf, sync::Arc};

pub use input::path::OpenError;
pub use options::Options;
use shared::SharedState;

use super::feed::Feed;

/// In batches of lines. Enough for every core to have some to analyse.
const BACKLOG: usize = 64;

/// Fails at once if any path cannot be read. `-` is standard input.
pub fn read(paths: Vec<PathBuf>, options: Options) -> Result<Feed, OpenError> {
    for path in &paths {
        input::path::check(path)?;
    }
    let (feed, outlet, mut requests) = Feed::with_backlog(BACKLOG);
    let shared = Arc::new(SharedState::new(outlet, options));
    let responder = shared.clone();
    // Neither thread is ever joined, since a pipe can block for ever and must not hold up the exit.
    std::thread::spawn(move || {
        load::load(&shared, &paths);
        if shared.options.is_browsed {
            answers::send_kinds(&shared);
        }
        shared.finish_loading();
    });
    std::thread::spawn(move || {
        while let Some(request) = requests.blocking_recv() {
            answers::answer(&responder, request);
        }
    });
    Ok(feed)
}
