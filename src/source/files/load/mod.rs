//! Reads the paths on all cores, and reports what they hold as if one thread had read them in order.
//!
//! The walker finds the files, the sorter groups them and the workers parse them. Whatever depends on order, such
//! as which copy of an object counts or what the time is, goes through the sequencer. So the timing of threads does not
//! change the result.

mod browsing;
mod captures;
mod clock;
mod cluster;
mod clusters;
mod late;
mod late_file;
mod log_files;
mod loose;
mod object_jobs;
mod pastes;
mod pod_files;
mod saved;
mod sequencer;
mod sorter;
mod walk_state;
mod walker;
mod workers;

use std::path::PathBuf;

use rayon::ThreadPoolBuilder;
use walker::Walker;
use workers::{LoadState, Workers};

use super::{documents, input, lock::lock, shared::SharedState};
use crate::text;

/// Each thread holds a few buffers, and more than this would only wait for the analysis.
const THREAD_LIMIT: usize = 32;

pub fn load(shared: &SharedState, paths: &[PathBuf]) {
    let threads = std::thread::available_parallelism().map_or(2, usize::from).clamp(2, THREAD_LIMIT);
    let pool = match ThreadPoolBuilder::new().num_threads(threads).stack_size(documents::STACK_SIZE).build() {
        Ok(pool) => pool,
        Err(error) => return shared.refuse("anything", &text::reason(&error)),
    };
    let state = LoadState::default();
    let mut walk_gaps = Vec::new();
    pool.in_place_scope_fifo(|scope| {
        let workers = Workers { shared, state: &state, scope };
        for (index, path) in paths.iter().enumerate() {
            let mut walker =
                Walker { workers, path_index: index as u64, path_count: paths.len() as u64, gaps: &mut walk_gaps };
            if let Err(error) = walker.walk_path(path) {
                workers.refuse(input::path::name(path), text::reason(&error));
                break;
            }
        }
    });
    // By now every pod that was collected is known.
    pool.in_place_scope_fifo(|scope| late::read(Workers { shared, state: &state, scope }));
    // A file that is cut short may have failed to parse too. These gaps give the cause, so they go last and replace that.
    for (cluster, gap) in walk_gaps {
        shared.send_gap(&cluster, gap);
    }
    state.clusters.finish(shared);
    pool.install(|| browsing::read(shared, &lock(&state.for_browsing)));
}
