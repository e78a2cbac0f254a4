//! A known failure, or known noise, in a log or in the reason for an exit.

use crate::{
    analysis::{
        Cause, Level, message,
        signature::{Category, Hit},
    },
    diagnosis::{
        context::{ContainerContext, ExitCause},
        finding::{Facts, FaultState, Finding, RuleId},
        rule::{Check, Rule},
    },
    store::MatchCounter,
    thresholds::Thresholds,
};

pub static RULE: Rule = Rule {
    id: RuleId("signature"),
    summary: "A signature in a log, or in the reason for an exit",
    check: Check::Container(check),
};

fn check(container: &ContainerContext<'_>) -> Vec<Finding> {
    let mut findings: Vec<_> = container.counters().filter_map(|counter| in_log(container, counter)).collect();
    for exit in &container.exits {
        let ExitCause::Signature(hit) = &exit.cause else { continue };
        let mut finding = describe(container, hit, &exit.end.message, false);
        if let Some(index) = findings.iter().position(|logged| logged.id == finding.id) {
            finding = findings.remove(index);
        }
        container.add_exit(&mut finding, exit);
        findings.push(finding);
    }
    findings
}

fn in_log(container: &ContainerContext<'_>, counter: &MatchCounter) -> Option<Finding> {
    let Cause::Signature(hit) = &counter.last.cause else { return None };
    let target = &container.target;
    let Thresholds { silent_after, crash_window, .. } = *target.cluster.thresholds;
    let has_halted = target.has_halted_on(counter);
    let has_stopped = !has_halted && target.has_stopped_logging(counter);
    let was_frequent = |within| counter.frequent_at.is_some() && target.cluster.is_within(counter.frequent_at, within);
    // A bug that has a fix is still there when it has fallen silent.
    let is_loud =
        was_frequent(silent_after) && !has_stopped || hit.primary().fixed_in.is_some() && was_frequent(crash_window);
    let mut finding = describe(
        container,
        hit,
        &message::message_of(&counter.last.line),
        has_halted || is_loud && !is_handled(container, counter, hit),
    );
    finding.state = FaultState::recovered_if(has_stopped);
    finding.count = counter.count;
    finding.set_instance(&counter.instance);
    container.cite_log(&mut finding, counter);
    container.target.suggest_logs(&mut finding, &counter.instance);
    Some(finding)
}

/// The container did its work. Or it is ready, and a general error is one that it rates as info itself, or one of a few
/// that have no time and so may be from its start.
fn is_handled(container: &ContainerContext<'_>, counter: &MatchCounter, hit: &Hit) -> bool {
    let target = &container.target;
    let is_mere_info = message::level(&counter.last.line) == Some(Level::Info);
    let may_be_old =
        counter.last.time.is_none() && counter.count < target.cluster.thresholds.unknown_error_count.into();
    let is_slight = hit.primary().category == Category::General && (is_mere_info || may_be_old);
    container.has_finished_well() || is_slight && target.status().is_some_and(|status| status.ready)
}

fn describe(container: &ContainerContext<'_>, hit: &Hit, message: &str, is_frequent: bool) -> Finding {
    Finding { facts: Facts::LoggedError, ..container.target.signature_finding(RULE.id, hit, message, is_frequent) }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn workloads_that_keep_exiting_because_the_api_server_is_away_are_one_finding() {
        let last_words = "E0102 15:04:05.000000 1 a.go:1] error retrieving resource lock: Get \"https://192.0.2.1:443/apis/x\": connection refused\n\
        F0102 15:04:05.000000 1 a.go:1] leader election lost";
        let mut cluster = Cluster::new();
        for name in ["a-0", "b-0", "c-0"] {
            cluster.at(900).pod(&pod(name, restarted(3, 1, 0, 900))).last_words(name, 900, last_words);
        }
        cluster.expect(&["warning a +2: restarted: the API server cannot be reached"]);
        assert_eq!(cluster.worst().signatures.join(" "), "apiserver-unreachable leader-election-lost");
    }

    #[test]
    fn a_general_signature_is_loud_at_three_in_five_minutes_until_ten_silent_ones() {
        let mut cluster = Cluster::new();
        cluster.pod(&old_pod("web-0"));
        for second in [0, 200, 400] {
            cluster.at(second).log("web-0", "run", second, DENIED).expect(&[]);
        }
        assert_eq!((cluster.worst().severity, cluster.worst().count), (Severity::Info, 3));
        cluster.at(450).log("web-0", "run", 450, DENIED).expect(&["warning web: RBAC forbids it to list pods"]);
        assert_eq!(cluster.worst().next[0], "oc --context hub auth can-i list pods -A --as '$(id)'");
        cluster.at(450 + 601).expect(&[]);
    }

    #[test]
    fn noise_never_rises_above_info() {
        let conflict = "E0102 15:04:05.000000 1 a.go:1] the object has been modified\n".repeat(500);
        let mut cluster = Cluster::new();
        cluster.pod(&pod("web-0", running("run", 0))).log("web-0", "run", 0, &conflict).expect(&[]);
        assert_eq!(cluster.worst().count, 500);
    }

    #[test]
    fn what_a_ready_program_logs_as_info_is_not_loud() {
        let lines = format!("I0102 15:04:05.000000 1 a.go:1] {DENIED}\n").repeat(3);
        let mut cluster = Cluster::new();
        cluster.pod(&old_pod("web-0")).log("web-0", "run", 0, &lines).expect(&[]);
        cluster.pod(&pod("web-0", with(running("run", 0), &json!({"ready": false}))));
        cluster.expect(&["warning web: RBAC forbids it to list pods"]);
    }

    #[test]
    fn a_row_of_several_workloads_says_only_what_they_share() {
        let mut cluster = Cluster::new();
        for name in ["a", "b", "c", "d"] {
            let pod = format!("{name}-0");
            cluster.pod(&old_pod(&pod)).log(
                &pod,
                "run",
                0,
                &format!("lookup {name}.example: no such host\n").repeat(3),
            );
        }
        cluster.expect(&["warning a +3: DNS lookup fails"]);
    }

    #[test]
    fn errors_at_the_start_are_over_once_the_program_has_gone_on_for_a_minute() {
        let mut cluster = Cluster::new();
        cluster
            .observe(Observation::Connection("hub".into(), crate::model::ConnectionState::Archive { began: at(200) }));
        cluster.at(200);
        for (name, second) in [("early-0", 5), ("late-0", 130)] {
            cluster.pod(&pod(name, running("run", 0))).log(name, "run", second, &format!("{DENIED}\n").repeat(3));
            cluster.log(name, "run", second, "I0102 15:04:05.000000 1 a.go:1] Caches are synced");
        }
        let loud: Vec<_> =
            cluster.findings().iter().filter(|row| row.severity.is_loud()).map(super::Finding::place).collect();
        assert_eq!(loud, ["late"]);
    }
}
