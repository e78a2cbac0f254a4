//! Container logs: which to read next, and how to read each without losing or repeating a line.

mod cursor;
mod kubelet;
mod nodes;
mod older;
mod progress;
mod reader;
mod scheduler;

pub use scheduler::Scheduler;
