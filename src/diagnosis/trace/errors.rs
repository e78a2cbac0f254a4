//! The messages of a finding in which the names of other objects are looked for.

use crate::{
    analysis::{Cause, call, message},
    diagnosis::{
        context::ClusterContext,
        finding::{Facts, Finding, Source},
        rules::container::{oom_kill, probe},
    },
    thresholds::Thresholds,
    time,
};

/// Last words that say only that the program has stopped trying.
const GIVING_UP: [&str; 12] = [
    "giving up",
    "gave up",
    "retries",
    "attempts",
    "timed out",
    "timeout",
    "deadline",
    "exiting",
    "shutting down",
    "not ready",
    "unavailable",
    "unreachable",
];

/// The errors that the finding is about, one on each line.
pub fn own(finding: &Finding) -> String {
    if let Some(crash) = finding.crash() {
        return crash.message.clone();
    }
    if let Facts::Probe { output, .. } = &finding.facts {
        return lines(std::iter::once(output.as_str()));
    }
    if finding.rule == oom_kill::RULE.id {
        return String::new();
    }
    // A pod's events are quoted on whichever of its findings is worst, and may be about an earlier fault.
    let has_log = finding.exit.is_some() || matches!(finding.facts, Facts::LoggedError);
    let own = finding.evidence.iter().filter(|evidence| !has_log || evidence.source != Source::Event);
    lines(own.map(|evidence| evidence.text.as_str()))
}

/// The other errors of the same run, for a finding that does not itself say what went wrong.
pub fn earlier(cluster: &ClusterContext<'_>, finding: &Finding) -> Option<String> {
    let subject = finding.subjects.first()?;
    let is_vague = match (&finding.facts, &finding.hit) {
        (Facts::Probe { is_misaimed, output }, _) => {
            // Many probes look for a file that the program writes once it is ready.
            let says_little = output.is_empty() || output.ends_with("No such file or directory") || gives_up(output);
            !is_misaimed && (says_little || call::failure(output).is_some())
        }
        _ if finding.exit.is_none() => false,
        (_, Some(hit)) => hit.primary().symptom || hit.includes("cache-sync-timeout"),
        (_, None) => gives_up(&own(finding)),
    };
    if !is_vague {
        return None;
    }
    let container = cluster.state.pods.get(&subject.object)?.container(subject.container.as_ref()?)?;
    let errors = container.counters.iter().filter(|counter| {
        let is_noise = matches!(&counter.last.cause, Cause::Signature(hit) if hit.is_noise());
        !is_noise
            && !call::is_telemetry(&counter.last.line)
            && cluster.is_within(counter.last.time, cluster.thresholds.silent_after)
    });
    Some(lines(errors.map(|counter| counter.last.line.as_str())))
}

/// Among the findings `beside` a container that runs and is not ready, the error that it has been logging since.
pub fn behind_probe(
    cluster: &ClusterContext<'_>,
    findings: &[Finding],
    probe: usize,
    beside: &[usize],
) -> Option<usize> {
    let probe = &findings[probe];
    if probe.rule != probe::RULE.id
        || probe.exit.is_some()
        || matches!(probe.facts, Facts::Probe { is_misaimed: true, .. })
    {
        return None;
    }
    let Thresholds { signature_count, rate_window, silent_after, .. } = *cluster.thresholds;
    let place =
        |finding: &Finding| finding.subjects.first().map(|subject| (subject.object.clone(), subject.container.clone()));
    let explains = |error: &Finding| {
        let is_own = matches!(error.facts, Facts::LoggedError) && place(error) == place(probe);
        let is_current = error.count >= signature_count.into() && cluster.is_within(error.last_seen, rate_window);
        let is_chronic = time::is_apart(error.first_seen, probe.first_seen, silent_after);
        is_own
            && is_current
            && !is_chronic
            && !error.is_noise()
            && !error.is_recovered()
            && !call::is_telemetry(&own(error))
    };
    let errors = beside.iter().copied().filter(|&index| explains(&findings[index]));
    errors.max_by_key(|&index| (findings[index].severity, findings[index].count))
}

fn gives_up(last_words: &str) -> bool {
    let last_words = last_words.to_lowercase();
    GIVING_UP.iter().any(|phrase| last_words.contains(phrase))
}

fn lines<'t>(texts: impl Iterator<Item = &'t str>) -> String {
    texts.map(|text| message::unescape(text).replace('\n', " ")).collect::<Vec<_>>().join("\n")
}
