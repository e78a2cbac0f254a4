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
mod scheduler;

pub use scheduler::Scheduler;
