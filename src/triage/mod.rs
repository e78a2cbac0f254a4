//! Folds observations into state, and state into findings. It knows no clock, network or terminal.

mod case;
mod command;
mod coverage;
mod events;
mod finding;
mod judge;
mod logs;
mod manifests;
mod nodes;
mod rules;
mod state;
mod tally;
#[cfg(test)]
pub mod tests;
mod thresholds;

pub use coverage::Coverage;
pub use finding::{Finding, Severity, Source, Subject};
pub use logs::{Chunk, Stream};
pub use state::Triage;
pub use thresholds::Thresholds;
