//! Findings as text and JSON. The JSON has types of its own, so that renaming a field inside breaks no script.

pub mod json;
pub mod lines;
pub mod signatures;
pub mod text;

use crate::{
    model::text::counted,
    triage::{Severity, Triage},
};

/// `15 pods, 1 node and 17 of 17 logs`. "No findings" is never said without it.
pub fn what_was_read(triage: &Triage) -> String {
    let logs = triage.coverage().log_counts();
    if triage.coverage().is_offline() {
        return triage.coverage().clusters().map(|(scope, _)| scope.label.as_str()).collect::<Vec<_>>().join(", ");
    }
    let nodes = Some(triage.node_count())
        .filter(|&count| count > 0)
        .map(|count| format!(", {}", counted(count, "node")))
        .unwrap_or_default();
    format!("{}{nodes} and {} of {}", counted(triage.pods().count(), "pod"), logs.read(), counted(logs.total(), "log"))
}

pub fn count(triage: &Triage, severity: Severity) -> usize {
    triage.findings().iter().filter(|finding| finding.severity == severity).count()
}
