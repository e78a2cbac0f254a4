//! A crash in a log. One bug is one finding, whichever pod, run or build it shows in.

use crate::{
    analysis::{
        crash::{Crash, Language},
        signature::Hit,
    },
    diagnosis::{
        context::{ContainerContext, CrashGroup, CrashReport, ExitCause},
        finding::{Facts, FaultState, Finding, RuleId, Severity, extend_unique},
        rule::{Check, Rule},
        title,
    },
};

pub static RULE: Rule = Rule {
    id: RuleId("crash"),
    summary: "A Go panic, fatal error, signal or klog Fatal dump; a crash of Rust, Python, Java, Node.js, .NET, Ruby, PHP or Dart",
    check: Check::Container(check),
};

/// What is left of a title after `crash loop: `.
const ROOM: usize = title::LIMIT - 12;

fn check(container: &ContainerContext<'_>) -> Vec<Finding> {
    let mut findings: Vec<_> = container.crashes.iter().map(|group| describe(container, group)).collect();
    for exit in &container.exits {
        if let ExitCause::Crash(index) = exit.cause {
            container.add_exit(&mut findings[index], exit);
        }
    }
    findings
}

fn id(crash: &Crash) -> String {
    format!("{}-{:012x}", RULE.id.0, crash.fingerprint >> 16)
}

fn describe(container: &ContainerContext<'_>, group: &CrashGroup<'_>) -> Finding {
    let target = &container.target;
    let CrashReport { counter, crash, hit } = &group.best;
    // Some servers end a request with a panic on purpose. That is noise only if they survive it.
    let hit = hit.as_ref().filter(|hit| group.recovered || !hit.is_noise());
    let window = target.cluster.thresholds.crash_window;
    let is_recent = group.reports().any(|report| target.cluster.is_within(report.counter.last.time, window));
    let has_ended = target.status().is_some_and(|status| status.running_instance() != Some(&counter.instance));
    // An orderly exit is as loud as what became of the container.
    let is_routine = crash.is_orderly && has_ended || hit.is_some_and(Hit::is_noise);
    let severity = Severity::warning_if(is_recent && !is_routine && !container.has_finished_well());
    let mut finding = Finding {
        id: id(crash),
        state: FaultState::recovered_if(
            has_ended && target.status().is_some_and(|status| target.cluster.is_well_again(status)),
        ),
        count: group.reports().map(|report| report.counter.count).sum(),
        facts: Facts::Crash { crash: crash.clone(), recovered: group.recovered },
        ..target.finding(RULE.id, severity, title_of(crash, group.recovered))
    };
    finding.distinguish_by_port(&crash.message);
    finding.set_instance(&counter.instance);
    target.suggest_logs(&mut finding, &counter.instance);
    if let Some(hit) = hit {
        target.add_signature(&mut finding, hit);
    }
    finding.explain(&explanation(crash, group.recovered));

    for CrashReport { counter, crash, hit } in group.reports() {
        container.cite_log(&mut finding, counter);
        if let Some(culprit) = crash.culprit() {
            let frame = format!("{} {}", culprit.function, culprit.location);
            finding.quote(container.log_source(&counter.instance), counter.last.time, frame.trim());
        }
        extend_unique(
            &mut finding.signatures,
            hit.iter().filter(|hit| !hit.is_noise()).flat_map(Hit::signatures).map(|signature| signature.id.clone()),
        );
        if id(crash) != finding.id {
            finding.former_ids.push(id(crash));
        }
    }
    finding
}

fn title_of(crash: &Crash, recovered: bool) -> String {
    let message = crash.message.strip_prefix("runtime error: ").unwrap_or(&crash.message);
    // The function that logged a fatal error did not cause it.
    let culprit = crash.culprit().filter(|_| !crash.is_orderly);
    // An exception's message is a sentence of its own, which the function would seem to be a part of.
    let comma = if matches!(crash.language, Language::Go | Language::Rust) { "" } else { "," };
    let place = culprit.map(|culprit| format!("{comma} in {}", culprit.short_name())).unwrap_or_default();
    let (error, outcome) = (title::excerpt(message), if recovered { " (recovered)" } else { "" });
    let whole = format!("{error}{place}{outcome}");
    // The function is not worth a cut in the error.
    if whole.chars().count() <= ROOM { whole } else { format!("{error}{outcome}") }
}

fn explanation(crash: &Crash, recovered: bool) -> String {
    let outcome = if crash.is_orderly {
        "It logged this as fatal"
    } else if recovered {
        "The process survived a crash"
    } else {
        "It crashed"
    };
    match crash.culprit().map(|culprit| culprit.location.rsplit('/').next().unwrap_or_default()) {
        None => format!("{outcome}, and the log does not show in which of its own functions."),
        Some("") => format!("{outcome}."),
        Some(file) => format!("{outcome} at {file}."),
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn a_loop_is_critical_until_it_has_run_for_five_minutes_and_a_warning_for_a_day() {
        let mut cluster = Cluster::new();
        cluster.at(100).pod(&pod("web-0", restarted(4, 2, 90, 100))).last_words("web-0", 100, PANIC);
        cluster.expect(&["critical web: crash loop: boom in explode"]);
        cluster.at(100 + 301).expect(&["warning web: boom in explode"]);
        cluster.at(100 + 24 * 3600 + 1).expect(&[]);
    }

    #[test]
    fn one_bug_is_one_finding_across_pods_and_outlives_them() {
        let mut cluster = Cluster::new();
        for (name, text) in
            [("web-0", PANIC), ("web-1", &PANIC.replace(":9", ":14")), ("web-2", &PANIC.replace("explode", "implode"))]
        {
            cluster
                .at(1000)
                .pod(&pod(name, restarted(1, 2, 0, 1000)))
                .last_words(name, 1000, text)
                .observe(Observation::Deleted(pod_id(name)));
        }
        let mut found: Vec<_> = cluster
            .findings()
            .iter()
            .map(|finding| (finding.title.as_str(), finding.severity, finding.count, finding.subjects.len()))
            .collect();
        found.sort_unstable();
        assert_eq!(found, [("boom in explode", Severity::Warning, 2, 2), ("boom in implode", Severity::Warning, 1, 1)]);
        assert_eq!(cluster.0.store().pods().count(), 0);
    }

    #[test]
    fn container_status_tells_died_from_recovered() {
        let mut cluster = Cluster::new();
        cluster
            .pod(&pod("web-0", running("old", 0)))
            .at(10)
            .log("web-0", "old", 10, PANIC)
            .expect(&["warning web: boom in explode"]);
        cluster.at(60).expect(&["warning web: boom in explode (recovered)"]);
    }

    #[test]
    fn a_log_that_goes_on_shows_that_a_crash_was_survived_though_the_node_is_down() {
        let mut cluster = Cluster::new();
        cluster.node(&node_down(500)).pod(&pod("web-0", running("run", 0))).log("web-0", "run", 100, PANIC);
        cluster.log("web-0", "run", 400, "I0102 15:04:05.000000 1 a.go:1] still here").at(1000);
        assert_eq!(cluster.findings()[1].title, "boom in explode (recovered)");
    }
}
