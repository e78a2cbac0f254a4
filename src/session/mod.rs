//! Holds the store together with what is derived from it and what the user has added: findings, timeline, mutes, notes.

mod answer;
mod changes;
mod diagnosing;
mod entry;
mod memory;
mod scan_result;
mod state;
mod sweep;
mod timeline;
mod why;

pub use answer::{Answer, Verdict};
pub use diagnosing::Staleness;
pub use entry::TimelineEntry;
pub use scan_result::ScanResult;
pub use state::Session;
pub use sweep::Sweep;
pub use timeline::ChangeCounts;
