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
mod graph;
mod group;
mod identity;
mod inquiry;
mod link;
mod links;
mod marks;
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
pub use changes::WorkloadRevision;
pub use commands::spell as spell_command;
#[cfg(test)]
pub use finding::{CausedBy, Certainty};
pub use finding::{Finding, ObjectChange, Severity, Source, Subject, Symptom, Trend, extend_unique};
pub use fleet::{Facet, Fleet, FleetCounts, Group, Health, ManagedClusterRow};
pub use graph::{Neighbour, ObjectState, Side, Soundness};
pub use identity::ClusterIdentity;
pub use inquiry::{Inquiry, Reply, ReplyBody, Topic};
pub use marks::{FindingMark, Marks};
pub use mutes::Mutes;
pub use passes::{ClusterDiagnosis, Diagnosis, DiagnosisBuilder, Questions, rule_summary};
pub use preflight::{CheckResult, Outcome, Preflight};
pub use recoveries::Recoveries;
pub use rules::summaries_for as rules_for;
pub use upgrade::{Part, Progress, Step, Upgrade, UpgradeState};
