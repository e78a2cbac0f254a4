//! Turns one container's lines into records, crashes, signature matches and error patterns.
//! It knows no clock, network or terminal.

mod analyzer;
pub mod call;
pub mod crash;
pub mod examples;
mod format;
pub mod log_tail;
pub mod message;
pub mod pattern;
pub mod signature;
#[cfg(test)]
pub mod tests;

pub use analyzer::{Analysis, Analyzer, Cause, Highlight, LogMatch, Tag};
pub use format::Level;
