//! Container logs: which to read next, and how to read each without losing or repeating a line.

mod cursor;
mod job;
mod kubelet;
mod nodes;
mod older;
mod progress;
mod queue;
mod reader;
mod scheduler;
mod track;

pub use scheduler::Scheduler;
