//! The sentences that reports and screens share.

use std::collections::BTreeMap;

use crate::{
    analysis::crash::Crash,
    diagnosis::{CheckResult, Comparison, Diagnosis, ObjectChange, Outcome, Preflight, Severity},
    model::{Gap, GapReason, GapSubject, StreamRef, Time},
    session::{Answer, ScanResult, Verdict},
    store::{LogCounts, Store},
    text::{self, counted, grouped},
    time,
};

pub const ONLY_WHAT_WAS_RECORDED: &str = "a recording has only the lines that were read while it was made";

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
    if !scan.diagnosis.findings.iter().any(|finding| finding.severity > Severity::Info) {
        if scan.diagnosis.preflight.is_some() {
            return "No hazards".to_owned();
        }
        return calm(&scan.diagnosis, &scan.gaps, scan.pods.len() + scan.nodes).to_owned();
    }
    [Severity::Critical, Severity::Warning]
        .map(|severity| format!("{} {}", scan.diagnosis.count(severity), severity.word()))
        .join(", ")
}

/// The answer to `preflight` or `--baseline`, as a sentence.
pub fn outcome(scan: &ScanResult) -> Option<String> {
    match (&scan.diagnosis.preflight, &scan.diagnosis.comparison) {
        (Some(preflight), _) => Some(format!("Checks: {}.", check_counts(preflight))),
        (_, Some(comparison)) => Some(format!("Since {}: {}.", comparison.name, comparison.counts())),
        _ => None,
    }
}

/// `2 failed, 9 passed, 4 skipped`.
pub fn check_counts(preflight: &Preflight) -> String {
    let outcomes = [Outcome::Failed, Outcome::NotChecked, Outcome::Passed, Outcome::Skipped];
    let counts = outcomes.map(|outcome| (preflight.count(outcome), outcome.word()));
    let counts = counts.iter().filter(|(count, _)| *count > 0).map(|(count, word)| format!("{count} {word}"));
    counts.collect::<Vec<_>>().join(", ")
}

/// Among several clusters, it names those that have this result.
pub fn check_detail(result: &CheckResult, clusters: usize) -> String {
    if clusters < 2 {
        return result.detail.clone();
    }
    let place =
        if result.clusters.len() == clusters { "every cluster".to_owned() } else { text::listed(&result.clusters) };
    format!("on {place}: {}", result.detail).trim_end_matches(": ").to_owned()
}

/// `OpenShift 4.16.9 → 4.17.5`. The same change on several clusters is one line.
pub fn version_changes(comparison: &Comparison, clusters: usize) -> Vec<String> {
    let mut changes = BTreeMap::<_, Vec<_>>::new();
    for change in &comparison.versions {
        changes.entry(format!("{} {} → {}", change.name, change.from, change.to)).or_default().push(&change.cluster);
    }
    let line = |(change, names): (String, Vec<_>)| {
        if clusters < 2 { change } else { format!("{change} on {}", text::listed(names)) }
    };
    changes.into_iter().map(line).collect()
}

/// What is said when nothing is loud. A file that was not understood is no good news.
pub fn calm(diagnosis: &Diagnosis, gaps: &[Gap], pods_and_nodes: usize) -> &'static str {
    if pods_and_nodes == 0 && gaps.iter().any(|gap| matches!(gap.subject, GapSubject::File(_))) {
        "Nothing could be diagnosed"
    } else if diagnosis.findings.is_empty() {
        "No findings"
    } else {
        "Nothing above info"
    }
}

/// Any number of gaps in a line: `nodes, events in shop and 28 more: forbidden; and 2 other gaps`.
pub fn gaps_in_brief(gaps: &[Gap]) -> String {
    let Some(first) = gaps.first() else { return String::new() };
    let (alike, others): (Vec<_>, Vec<_>) = gaps.iter().partition(|gap| gap.reason == first.reason);
    let rest = if others.is_empty() { String::new() } else { format!("; and {}", counted(others.len(), "other gap")) };
    format!("{}: {}{rest}", text::listed(alike.iter().map(|gap| gap.what())), first.reason)
}

/// Takes out the gaps that are for lack of rights, if there are many, and returns one line for them all.
pub fn fold_forbidden(gaps: &mut Vec<Gap>) -> Option<String> {
    const MANY: usize = 5;
    let is_forbidden = |gap: &Gap| gap.reason == GapReason::Forbidden;
    if gaps.iter().filter(|gap| is_forbidden(gap)).count() < MANY {
        return None;
    }
    Some(gaps_in_brief(&gaps.extract_if(.., |gap| is_forbidden(gap)).collect::<Vec<_>>()))
}

/// `shop/web-0/proxy (previous)`, with the cluster in front if there are several. A log file has only its name.
pub fn log_name(store: &Store, stream: &StreamRef) -> String {
    let pod = &stream.container.pod;
    let cluster = if store.coverage().has_several() { &*pod.cluster } else { "" };
    let parts: Vec<_> = [cluster, &pod.namespace, &pod.name, &stream.container.name]
        .into_iter()
        .filter(|part| !part.is_empty())
        .collect();
    format!("{}{}", parts.join("/"), if store.is_earlier_run(stream) { " (previous)" } else { "" })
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

/// `3m ago, configmap shop/settings, by kubectl-edit: set data.WORKERS`.
pub fn change(change: &ObjectChange, now: Time) -> String {
    let by = change.by.as_ref().map(|manager| format!(", by {manager}")).unwrap_or_default();
    format!("{} ago, {}{by}: {}", time::brief(now - change.time), change.object, change.summary)
}

/// What `why` says first.
pub fn verdict(scan: &ScanResult) -> Option<String> {
    let Answer { object, verdict, .. } = scan.answer.as_ref()?;
    let loud = scan.diagnosis.findings.iter().filter(|finding| finding.severity.is_loud());
    Some(match verdict {
        Verdict::Cause => format!("{object} is itself at fault."),
        Verdict::Affected => format!("{object} is affected by {}.", text::listed(loud.map(|finding| &finding.root))),
        Verdict::Waiting => format!("{object} is not ready, and may only be waiting or switched off."),
        Verdict::Healthy => format!("{object} looks healthy."),
        Verdict::Unknown => format!("Nothing was found wrong with {object}, but not everything could be read."),
    })
}
