//! Works out findings from the store: detect, link, trace, fold, group. It knows no clock, network or terminal.

mod absence;
mod annotate;
mod baseline;
mod changes;
mod commands;
mod context;
mod dependencies;
mod detect;
mod finding;
mod fleet;
mod fold;
mod group;
mod identity;
mod link;
mod links;
mod mutes;
mod order;
mod passes;
mod preflight;
mod recoveries;
mod rule;
mod rules;
mod title;
mod trace;
mod upgrade;

pub use baseline::{Baseline, Compared, Comparison};
pub use commands::spell as spell_command;
#[cfg(test)]
pub use finding::{CausedBy, Certainty};
pub use finding::{Finding, ObjectChange, Severity, Source, Subject, Symptom, Trend, extend_unique};
pub use fleet::{Facet, Fleet, FleetCounts, Group, Health, ManagedClusterRow};
pub use identity::ClusterIdentity;
pub use mutes::Mutes;
pub use passes::{ClusterDiagnosis, Diagnosis, DiagnosisBuilder, Questions, rule_summary};
pub use preflight::{CheckResult, Outcome, Preflight};
pub use recoveries::Recoveries;
pub use rules::summaries_for as rules_for;
pub use upgrade::{Part, Progress, Step, Upgrade, UpgradeState};
