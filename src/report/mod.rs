//! Findings as text and JSON. The JSON has types of its own, so that renaming a field inside breaks no script.

pub mod json;
pub mod lines;
pub mod signatures;
pub mod text;

use crate::{
    model::text::{counted, grouped},
    triage::{LogCounts, Triage},
};

/// "No findings" is never said without it.
pub fn what_was_read(triage: &Triage) -> String {
    if triage.coverage().is_offline() {
        return triage.coverage().clusters().map(|(scope, _)| scope.label.as_str()).collect::<Vec<_>>().join(", ");
    }
    amounts(triage.pods().count(), triage.node_count(), triage.coverage().log_counts())
}

/// `15 pods, 1 node and 17 of 17 logs`.
fn amounts(pods: usize, nodes: usize, logs: LogCounts) -> String {
    let nodes = if nodes == 0 { String::new() } else { format!(", {}", counted(nodes, "node")) };
    format!("{}{nodes} and {} of {}", counted(pods, "pod"), grouped(logs.read()), counted(logs.total(), "log"))
}
