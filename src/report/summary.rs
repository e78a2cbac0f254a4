//! The sentences that reports and screens share.

use crate::{
    analysis::crash::Crash,
    diagnosis::Severity,
    session::ScanResult,
    store::{LogCounts, Store},
    text::{counted, grouped},
};

/// The amounts that always go with "No findings".
pub fn what_was_read(store: &Store) -> String {
    if store.coverage().is_offline() {
        return store.coverage().clusters().map(|(scope, _)| scope.label.as_str()).collect::<Vec<_>>().join(", ");
    }
    amounts(store.pods().count(), store.node_count(), store.coverage().log_counts())
}

/// The message and the crashing thread, with the culprit marked.
pub fn stack(crash: &Crash) -> String {
    let mut lines = vec![crash.message.clone(), String::new()];
    lines.extend(crash.threads.first().map(|thread| thread.title.clone()));
    for (index, frame) in crash.frames().iter().enumerate() {
        lines.push(format!("{}{}", frame.name(), if crash.culprit == Some(index) { "    <-- culprit" } else { "" }));
        if !frame.location.is_empty() {
            lines.push(format!("\t{}", frame.location));
        }
    }
    lines.join("\n")
}

/// `2 critical, 3 warning`.
pub fn conclusion(scan: &ScanResult) -> String {
    match scan.diagnosis.findings.iter().map(|finding| finding.severity).max() {
        None => "No findings".to_owned(),
        Some(Severity::Info) => "Nothing above info".to_owned(),
        Some(_) => [Severity::Critical, Severity::Warning]
            .map(|severity| format!("{} {}", scan.diagnosis.count(severity), severity.word()))
            .join(", "),
    }
}

/// What a scan has read.
pub fn extent(scan: &ScanResult) -> String {
    let amounts = amounts(scan.pods.len(), scan.nodes, scan.logs);
    match scan.scopes.as_slice() {
        [files] if scan.is_timeless => files.label.clone(),
        [only] => format!("{amounts} ({}, {})", only.cluster, only.label),
        several => format!("{amounts} ({})", counted(several.len(), "cluster")),
    }
}

/// `15 pods, 1 node and 17 of 17 logs`.
fn amounts(pods: usize, nodes: usize, logs: LogCounts) -> String {
    let nodes = if nodes == 0 { String::new() } else { format!(", {}", counted(nodes, "node")) };
    format!("{}{nodes} and {} of {}", counted(pods, "pod"), grouped(logs.read()), counted(logs.total(), "log"))
}
