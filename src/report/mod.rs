//! Findings as text, JSON and Markdown. The JSON has types of its own, so that renaming a field inside breaks no script.

pub mod json;
pub mod lines;
pub mod markdown;
pub mod signatures;
pub mod text;

use crate::{
    analysis::crash::Crash,
    text::{counted, grouped},
    triage::{LogCounts, ScanResult, Severity, Triage},
};

/// "No findings" is never said without it.
pub fn what_was_read(triage: &Triage) -> String {
    if triage.coverage().is_offline() {
        return triage.coverage().clusters().map(|(scope, _)| scope.label.as_str()).collect::<Vec<_>>().join(", ");
    }
    amounts(triage.pods().count(), triage.node_count(), triage.coverage().log_counts())
}

/// The message and the crashing thread, with the culprit marked.
pub fn stack(crash: &Crash) -> String {
    let mut lines = vec![crash.message.clone(), String::new()];
    lines.extend(crash.threads.first().map(|thread| thread.title.clone()));
    for (index, frame) in crash.frames().iter().enumerate() {
        lines.push(format!("{}{}", frame.name(), if crash.culprit == Some(index) { "    <-- culprit" } else { "" }));
        lines.extend((!frame.location.is_empty()).then(|| format!("\t{}", frame.location)));
    }
    lines.join("\n")
}

/// `2 critical, 3 warning`.
fn conclusion(verdict: &ScanResult) -> String {
    match verdict.findings.iter().map(|finding| finding.severity).max() {
        None => "No findings".to_owned(),
        Some(Severity::Info) => "Nothing above info".to_owned(),
        Some(_) => [Severity::Critical, Severity::Warning]
            .map(|severity| format!("{} {}", verdict.count(severity), severity.word()))
            .join(", "),
    }
}

/// What a verdict rests on.
fn extent(verdict: &ScanResult) -> String {
    let amounts = amounts(verdict.pods.len(), verdict.nodes, verdict.logs);
    match verdict.scopes.as_slice() {
        [files] if verdict.is_timeless => files.label.clone(),
        [only] => format!("{amounts} ({}, {})", only.cluster, only.label),
        several => format!("{amounts} ({})", counted(several.len(), "cluster")),
    }
}

/// `15 pods, 1 node and 17 of 17 logs`.
fn amounts(pods: usize, nodes: usize, logs: LogCounts) -> String {
    let nodes = if nodes == 0 { String::new() } else { format!(", {}", counted(nodes, "node")) };
    format!("{}{nodes} and {} of {}", counted(pods, "pod"), grouped(logs.read()), counted(logs.total(), "log"))
}
