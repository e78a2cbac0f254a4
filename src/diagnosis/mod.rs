//! Works out findings from the store: detect, link, trace, fold, group. It knows no clock, network or terminal.

mod absence;
mod annotate;
mod changes;
mod commands;
mod context;
mod dependencies;
mod detect;
mod finding;
mod fleet;
mod fold;
mod group;
mod link;
mod links;
mod mutes;
mod order;
mod passes;
mod recoveries;
mod rule;
mod rules;
mod title;
mod trace;
mod upgrade;

pub use commands::spell as spell_command;
#[cfg(test)]
pub use finding::{CausedBy, Certainty};
pub use finding::{Finding, ObjectChange, Severity, Source, Subject, Symptom, extend_unique};
pub use fleet::{Facet, Fleet, FleetCounts, Group, Health, ManagedClusterRow};
pub use mutes::Mutes;
pub use passes::{ClusterDiagnosis, Diagnosis, DiagnosisBuilder};
pub use recoveries::Recoveries;
pub use rules::{summaries_for as rules_for, summary_of as rule_summary};
pub use upgrade::{Progress, Step, Upgrade, UpgradeState};
