//! A container that exited, for no cause that is known. The finding shows its last words.

use chrono::TimeDelta;

use crate::{
    analysis::{LogMatch, call, log_tail, message, pattern},
    diagnosis::{
        context::{ContainerContext, Exit, ExitCause, FindingTarget, LAST_WORDS},
        finding::{Facts, Finding, RuleId, Severity, SharedCause, Source},
        rule::{Check, Rule},
        title,
    },
    model::Termination,
    store::ContainerRun,
    time,
};

pub static RULE: Rule = Rule {
    id: RuleId("crash-loop"),
    summary: "An exit with no known cause, init containers included. It shows the last error",
    check: Check::Container(check),
};

const JUST_BEFORE: TimeDelta = TimeDelta::seconds(30);

/// The best clue to an exit, the best first.
enum Clue<'a> {
    Killed,
    LastError(&'a str),
    Status(&'a str),
    LastLine(&'a str),
    EmptyLog,
    LogNotRead,
}

fn check(container: &ContainerContext<'_>) -> Vec<Finding> {
    let unexplained = container.exits.iter().filter(|exit| matches!(exit.cause, ExitCause::Unknown));
    unexplained.map(|exit| describe(container, exit)).collect()
}

fn describe(container: &ContainerContext<'_>, exit: &Exit<'_>) -> Finding {
    let Exit { run, end, .. } = *exit;
    let error = last_error(run, end);
    let clue = clue(run, end, error);
    let (title, explanation) = wording(&clue, end);
    let mut finding = container.target.finding(RULE.id, Severity::Info, title);
    finding.explain(explanation);
    match clue {
        Clue::LastError(line) | Clue::Status(line) => {
            let message = message::message_of(line);
            finding.distinguish_by(&pattern::mask(&message));
            finding.distinguish_by_port(&message);
            if !title::is_vague(&message) {
                finding.share_cause(SharedCause::likely(RULE.id.0, [&*message], finding.title.clone()));
            }
        }
        Clue::EmptyLog if dies_at_once(end) => guess_another_cpu(&container.target, &mut finding),
        Clue::LogNotRead => finding.facts = Facts::UnreadExit,
        // These say too little to tell one fault from another.
        Clue::Killed | Clue::LastLine(_) | Clue::EmptyLog => {}
    }
    if let Some(error) = error {
        finding.quote(Source::PreviousLog, error.time, &error.line);
    } else if let Some((time, line)) = &run.last_record {
        finding.quote(Source::PreviousLog, *time, line);
    }
    container.add_exit(&mut finding, exit);
    finding
}

/// The last one, unless that says only that the program gave up and the one just before it says why.
fn last_error<'a>(run: &'a ContainerRun, end: &Termination) -> Option<&'a LogMatch> {
    let is_vague = |error: &LogMatch| title::is_vague(&message::message_of(&error.line));
    let mut errors = run.last_errors.iter().rev().filter(|error| !time::is_apart(error.time, end.finished, LAST_WORDS));
    let last = errors.next()?;
    let reason = errors.find(|error| !is_vague(error) && !call::is_telemetry(&error.line));
    reason.filter(|reason| is_vague(last) && !time::is_apart(reason.time, last.time, JUST_BEFORE)).or(Some(last))
}

fn clue<'a>(run: &'a ContainerRun, end: &'a Termination, error: Option<&'a LogMatch>) -> Clue<'a> {
    // 255 is above 128 too, but programs exit with it by themselves.
    if end.exit_code > 128 && end.exit_code != 255 || end.is_lost() {
        Clue::Killed
    } else if let Some(error) = error {
        Clue::LastError(&error.line)
    } else if let Some(message) = log_tail::last_words(&end.message).filter(|message| !message.is_empty()) {
        Clue::Status(innermost(message))
    } else if let Some((_, line)) = &run.last_record {
        Clue::LastLine(line)
    } else if run.fully_read {
        Clue::EmptyLog
    } else {
        Clue::LogNotRead
    }
}

/// The title and the explanation.
fn wording(clue: &Clue<'_>, end: &Termination) -> (String, &'static str) {
    let code = end.exit_code;
    let excerpt = |line| title::excerpt(&message::message_of(line));
    match clue {
        Clue::Killed => (format!("exit {code}, {}", end.meaning()), "Nothing that was read says what ended it."),
        Clue::LastError(line) => {
            (format!("exit {code}: {}", excerpt(line)), "No signature knows its last error, which is the likely cause.")
        }
        Clue::Status(message) => (format!("exit {code}: {}", excerpt(message)), "This is the reason in its status."),
        Clue::LastLine(line) => (
            format!("exit {code}, last line: {}", excerpt(line)),
            "It logged no error, so its last line may have nothing to do with it.",
        ),
        Clue::EmptyLog => (format!("{}, with an empty log", end.summary()), "It logged nothing."),
        Clue::LogNotRead => {
            (format!("{}, log not read", end.summary()), "Its log has not been read, so the cause is not known.")
        }
    }
}

/// The runtime wraps its reason for not starting a container in five of its own.
fn innermost(message: &str) -> &str {
    let start = message.find("exec: ").or_else(|| message.find("error mounting")).unwrap_or(0);
    message[start..].trim_end_matches(": unknown")
}

fn dies_at_once(end: &Termination) -> bool {
    matches!(end.exit_code, 1 | 255) && end.run_time().is_some_and(|ran| ran <= TimeDelta::zero())
}

fn guess_another_cpu(target: &FindingTarget<'_>, finding: &mut Finding) {
    let node = target.pod().and_then(|pod| target.cluster.state.node(pod.node.as_ref()?).found());
    let comparison = match node.map_or("", |history| &history.node.architecture) {
        "" => String::new(),
        architecture => format!(" than this node's {architecture}"),
    };
    finding.explain(&format!(
        "It ends in the second that it starts. One guess is an image built for another CPU{comparison}."
    ));
    target.suggest(finding, "oc get nodes -L kubernetes.io/arch");
    target.suggest(finding, "oc image info {image}");
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn a_loop_that_gains_a_cause_keeps_its_old_id_and_its_mute() {
        let mut cluster = Cluster::new();
        cluster
            .at(100)
            .pod(&pod("web-0", restarted(4, 2, 90, 100)))
            .expect(&["critical web: crash loop: exit 2 after 10s, log not read"]);
        let old_id = cluster.worst().id.clone();
        cluster.toggle_mute(&old_id);
        cluster.last_words("web-0", 100, PANIC).expect(&[]);
        assert!(cluster.worst().id != old_id && cluster.worst().answers_to(&old_id) && cluster.worst().muted);
        cluster.toggle_mute(&old_id);
        cluster.at(101).expect(&["critical web: crash loop: boom in explode"]);
    }

    #[test]
    fn an_exit_with_no_known_cause_shows_its_last_error_and_a_silent_one_only_guesses() {
        let errors = "E0102 15:04:05.000000 1 a.go:1] cannot open the ledger\nI0102 15:04:05.000000 1 a.go:1] bye";
        Cluster::new()
            .at(900)
            .pod(&pod("web-0", restarted(3, 1, 0, 900)))
            .last_words("web-0", 900, errors)
            .expect(&["warning web: exit 1: cannot open the ledger"]);

        let mut cluster = Cluster::new();
        cluster
            .pod(&pod("web-0", restarted(9, 1, 0, 0)))
            .last_words("web-0", 0, "")
            .expect(&["critical web: crash loop: exit 1 after 0s, with an empty log"]);
        assert!(
            cluster.worst().explanation.contains("One guess is an image built for another CPU")
                && cluster.worst().signatures.is_empty()
        );
    }

    #[test]
    fn a_failed_init_container_is_named() {
        let init = json!({"name": "setup", "state": ended("old", 3, 0, 5)});
        let patch = json!({"spec": {"initContainers": [{"name": "setup"}]}, "status": {"phase": "Pending", "initContainerStatuses": [init]}});
        Cluster::new()
            .at(5)
            .pod(&with(pod("web-0", waiting("PodInitializing", "")), &patch))
            .expect(&[])
            .at(26)
            .expect(&["critical web/setup (init): init failed: exit 3 after 5s, log not read"]);
    }

    #[test]
    fn finished_jobs_and_exits_on_deletion_are_no_faults() {
        let job = |name, code, phase| {
            let patch = json!({"metadata": {"ownerReferences": [{"kind": "Job", "name": "report"}]}, "spec": {"restartPolicy": "Never"}, "status": {"phase": phase}});
            with(pod(name, json!({"state": ended("old", code, 0, 5)})), &patch)
        };
        let mut cluster = Cluster::new();
        cluster
            .pod(&job("report-a", 1, "Failed"))
            .last_words("report-a", 5, "no data")
            .expect(&["warning report: job failed: exit 1, last line: no data"]);
        cluster
            .pod(&job("report-b", 0, "Succeeded"))
            .last_words("report-b", 5, &"no such host\n".repeat(9))
            .expect(&[]);

        let deleting = json!({"metadata": {"deletionTimestamp": at(40), "deletionGracePeriodSeconds": 30}});
        cluster.at(12).pod(&with(pod("web-0", json!({"state": ended("old", 143, 0, 11)})), &deleting)).expect(&[]);
    }

    #[test]
    fn a_rollout_is_no_fault_though_the_final_deletion_moves_its_time_on() {
        let deleting = |status, deadline, grace| {
            with(
                pod("web-0", status),
                &json!({"metadata": {"deletionTimestamp": at(deadline), "deletionGracePeriodSeconds": grace}}),
            )
        };
        let mut cluster = Cluster::new();
        cluster.pod(&deleting(running("old", -99), 30, 30)).at(60).pod(&deleting(
            json!({"state": ended("old", 2, -99, 1)}),
            60,
            0,
        ));
        cluster.observe(Observation::Deleted(pod_id("web-0"))).expect(&[]);
    }

    #[test]
    fn an_instant_exit_whose_log_was_not_read_is_not_guessed_to_be_for_another_cpu() {
        let mut cluster = Cluster::new();
        cluster
            .pod(&pod("web-0", restarted(9, 1, 0, 0)))
            .expect(&["critical web: crash loop: exit 1 after 0s, log not read"]);
        let finding = cluster.worst();
        assert!(!finding.explanation.contains("CPU") && !finding.next.concat().contains("arch"), "{finding:?}");
    }

    #[test]
    fn a_time_out_is_the_last_resort() {
        let errors = "E0102 15:04:05.000000 1 a.go:1] the ledger has no schema\nE0102 15:04:05.000000 1 a.go:1] cannot start: context deadline exceeded";
        let mut cluster = Cluster::new();
        cluster.at(10).pod(&pod("web-0", restarted(3, 1, 0, 9))).last_words("web-0", 9, errors);
        cluster.expect(&["critical web: crash loop: exit 1: the ledger has no schema"]);
    }

    #[test]
    fn a_specific_fatal_error_beats_a_general_signature_before_it() {
        let errors = format!("{DENIED}\nF0102 15:04:05.000000 1 a.go:1] the ledger has no schema");
        let mut cluster = Cluster::new();
        cluster.at(10).pod(&pod("web-0", restarted(3, 1, 0, 9))).last_words("web-0", 9, &errors);
        cluster.expect(&["critical web: crash loop: exit 1: the ledger has no schema"]);
    }

    #[test]
    fn the_errors_of_programs_with_no_logger_are_told_from_their_advice() {
        for (log, title) in [
            ("initdb: error: the directory is not empty\nCreate a subdirectory.", "the directory is not empty"),
            (
                "2024-01-02T15:04:05Z 0 [ERROR] [MY-012574] [InnoDB] Unable to lock ./ibdata1\n\
                 2024-01-02T15:04:05Z 0 [ERROR] [MY-010119] [Server] Aborting",
                "Unable to lock ./ibdata1",
            ),
        ] {
            let mut cluster = Cluster::new();
            cluster.at(10).pod(&pod("web-0", restarted(3, 1, 0, 9))).last_words("web-0", 9, log);
            assert_eq!(cluster.worst().title, format!("crash loop: exit 1: {title}"));
        }
    }
}
