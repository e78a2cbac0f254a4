//! Folds observations into state, and state into findings. It knows no clock, network or terminal.

mod case;
mod command;
mod coverage;
mod events;
mod finding;
mod fleet;
mod judge;
mod logs;
mod manifests;
mod nodes;
mod resources;
mod rollouts;
mod rules;
mod state;
mod tally;
#[cfg(test)]
pub mod tests;
mod thresholds;
mod timeline;
mod upgrade;
mod verdict;

pub use command::spell as spell_command;
pub use coverage::{Coverage, LogCounts};
pub use finding::{Finding, Severity, Source, Subject};
pub use fleet::{Facet, Fleet, FleetCounts, Group, Health, ManagedClusterRow};
pub use logs::{Chunk, Stream};
pub use state::Triage;
pub use thresholds::Thresholds;
pub use timeline::TimelineEntry;
pub use upgrade::{Progress, Step, Upgrade, UpgradeState};
pub use verdict::ScanResult;
