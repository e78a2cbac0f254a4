//! Container logs: which to read next, and how to read each without losing or repeating a line.

mod container;
mod cursor;
mod job;
mod kubelet;
mod older;
mod queue;
mod read_state;
mod reader;
mod response;
mod rotated;
mod scheduler;
mod search;

pub use scheduler::Scheduler;
pub use search::search;
