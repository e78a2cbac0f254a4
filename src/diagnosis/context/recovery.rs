//! Whether a fault is over: a container is well again, a later attempt has succeeded, or an error has stopped.

use std::sync::LazyLock;

use chrono::TimeDelta;
use regex::Regex;

use super::{cluster::ClusterContext, target::FindingTarget};
use crate::{
    analysis::{Cause, Level, call, message},
    model::{ConnectionState, Container, ContainerRef, Kind, LogState, ObjectRef, Pod, Role, State, Time},
    static_regex,
    store::{ContainerRun, MatchCounter},
    text, time,
};

/// A run that lasted longer than this says nothing of how long the next one will.
pub(super) const LONG_RUN: TimeDelta = TimeDelta::hours(1);
const START_UP: TimeDelta = TimeDelta::minutes(2);
/// client-go tries a list again within this time.
const LONGEST_RETRY: TimeDelta = TimeDelta::minutes(1);

impl ClusterContext<'_> {
    /// It is ready. If it has failed more than once, it has also run twice as long as it did the last time.
    pub fn is_well_again(&self, container: &Container) -> bool {
        match &container.state {
            State::Running { started, .. } => {
                let last_run = container.last.as_ref().and_then(|last| last.run_time());
                let to_outlive =
                    last_run.filter(|ran| container.restarts >= self.thresholds.loop_exits && *ran <= LONG_RUN);
                container.ready
                    && self.age(*started) >= self.thresholds.recovered_after.max(to_outlive.unwrap_or_default() * 2)
            }
            State::Terminated(end) => container.role == Role::Init && !end.is_failure(),
            State::Waiting { .. } | State::Unreported => false,
        }
    }

    /// None of its pods is starting or failing. One that has none counts as well.
    pub fn is_workload_well(&self, workload: &ObjectRef) -> bool {
        let is_well = |pod: &Pod| {
            pod.is_well()
                && pod.containers.iter().all(|container| container.restarts == 0 || self.is_well_again(container))
        };
        let is_leaving = |pod: &&Pod| pod.deletion.is_some();
        self.pods_in(&workload.namespace).filter(|pod| pod.owner() == *workload && !is_leaving(pod)).all(is_well)
    }
}

impl FindingTarget<'_> {
    /// This pod has failed or is gone, and the work that it was to do has been done since.
    pub fn was_retried_well(&self) -> bool {
        let Some(pod) = self.pod() else { return false };
        if self.workload.is_job() {
            return self.has_succeeded_since(pod.created);
        }
        let task = task_of(pod);
        let is_for_any_node = task.1.is_none();
        let is_same_task = |other: &Pod| {
            task_of(other) == task || is_for_any_node && text::differ_in_one_part(&other.id.name, &pod.id.name)
        };
        let is_later_attempt =
            |other: &Pod| other.created > pod.created && (other.owner() == pod.owner() || is_same_task(other));
        self.cluster.succeeded_pods_in(&pod.id.namespace).any(is_later_attempt)
    }

    /// This job has finished well since then. Its pod may have been deleted, which leaves only an event.
    pub fn has_succeeded_since(&self, time: Option<Time>) -> bool {
        let job = self.workload.object_for(self.object);
        let mut events = self.cluster.state.events.about(&job).into_iter();
        self.workload_pods().any(|pod| pod.has_succeeded() && pod.created >= time)
            || events.any(|event| {
                let says_complete = event.reason == "Completed" || event.message.ends_with("Complete");
                says_complete && event.last_seen >= time && [Kind::JOB, Kind::CRON_JOB].contains(&job.kind)
            })
    }

    /// The error is the last thing that the running container logged, and says that it will do no more.
    pub fn has_halted_on(&self, counter: &MatchCounter) -> bool {
        static HALTS: LazyLock<Regex> =
            static_regex!(r"(?i-u)(?:halt(?:ing|ed)|giving up|gave up|problem running manager)");
        let line = &counter.last.line;
        let Some(run) = self.running_run().filter(|run| run.instance == counter.instance) else {
            return self.is_end_of_file(counter) && is_fatal(line);
        };
        match &counter.last.cause {
            Cause::Signature(hit) if hit.primary().halts => true,
            Cause::Signature(hit) if hit.is_noise() => false,
            _ => {
                // A process that is about to exit is left to the rules for exits.
                let is_still_there =
                    !self.cluster.is_within(counter.last.time, self.cluster.thresholds.recovered_after);
                ends_with(run, counter)
                    && is_still_there
                    && (is_fatal(line) || HALTS.is_match(line) && !call::is_telemetry(line))
            }
        }
    }

    pub fn has_stopped_logging(&self, counter: &MatchCounter) -> bool {
        let cluster = self.cluster;
        if !cluster.is_within(counter.last.time, cluster.thresholds.silent_after) {
            return true;
        }
        if self.is_deleted() {
            return cluster.is_workload_well(&self.workload.object_for(self.object));
        }
        if self.was_only_at_start(counter) {
            return true;
        }
        let (Some(status), Some(read_until)) = (self.status(), self.log_read_until()) else { return false };
        if status.running_instance() != Some(&counter.instance) {
            return cluster.is_well_again(status);
        }
        // Silence alone is not recovery, unless it ends a long run of retries.
        let last_record = self.running_run().and_then(|run| run.last_record.as_ref()?.0);
        let has_gone_on = time::is_apart(counter.last.time, last_record, TimeDelta::seconds(1));
        let was_retrying = time::is_apart(counter.first_time, counter.last.time, cluster.thresholds.recovered_after);
        let expected_within = next_pause(counter).map(|pause| pause.max(cluster.thresholds.recovered_after));
        cluster.state.coverage.connection == ConnectionState::Live
            && status.ready
            && (has_gone_on || was_retrying)
            && expected_within.is_some_and(|limit| time::is_apart(counter.last.time, Some(read_until), limit))
    }

    /// What starts together fails until the rest is up. This program has got past that, and is ready.
    fn was_only_at_start(&self, counter: &MatchCounter) -> bool {
        let Some(Container { ready: true, state: State::Running { started, instance }, .. }) = self.status() else {
            return false;
        };
        let Some(last) = counter.last.time.filter(|_| *instance == counter.instance) else { return false };
        let has_gone_on = self.running_run().is_some_and(|run| !ends_with(run, counter));
        let expected_within = next_pause(counter).unwrap_or_default().max(LONGEST_RETRY);
        started.is_some_and(|started| last - started <= START_UP)
            && has_gone_on
            && !self.cluster.is_within(Some(last), expected_within)
    }

    /// A log file has no status, so its last line is all that tells how its program ended.
    pub fn is_end_of_file(&self, counter: &MatchCounter) -> bool {
        let container = self.container.as_deref().unwrap_or_default();
        let run = self.history.and_then(|history| history.container(container)?.run(&counter.instance));
        self.object.kind == Kind::FILE && run.is_some_and(|run| run.fully_read && ends_with(run, counter))
    }

    fn running_run(&self) -> Option<&ContainerRun> {
        let history = self.history.filter(|history| history.present().is_some_and(|pod| pod.deletion.is_none()))?;
        history.container(self.container.as_ref()?)?.run(self.status()?.running_instance()?)
    }

    /// No line from before this time is still to come.
    fn log_read_until(&self) -> Option<Time> {
        let state = self.cluster.state;
        match state.coverage.log_state(&ContainerRef { pod: self.object.clone(), name: self.container.clone()? })? {
            LogState::Followed => Some(self.cluster.now),
            LogState::Polled(time) => Some(*time),
            LogState::Complete => state.first_tick,
            LogState::Queued | LogState::Unread { .. } => None,
        }
    }
}

/// The longest that the next match may take, since a back-off doubles each pause.
fn next_pause(counter: &MatchCounter) -> Option<TimeDelta> {
    counter.longest_pause().map(|pause| pause * 5 / 2)
}

fn ends_with(run: &ContainerRun, counter: &MatchCounter) -> bool {
    run.last_record.as_ref().is_some_and(|(_, last)| counter.last.line.starts_with(last.trim_end_matches('…')))
}

/// `PostgreSQL` calls the end of one connection fatal.
fn is_fatal(line: &str) -> bool {
    message::level(line) == Some(Level::Fatal) && !line.contains(" FATAL:  ")
}

/// What attempts at one task share: `installer-7-retry-1-a` and `installer-8-a` differ only in their counters.
fn task_of(pod: &Pod) -> (Vec<&str>, Option<&str>) {
    let node = pod.node.as_deref();
    let name = node.and_then(|node| pod.id.name.strip_suffix(node));
    let words = name.unwrap_or(&pod.id.name).split('-').filter(|word| *word != "retry" && word.parse::<u64>().is_err());
    (words.collect(), name.and(node))
}

#[cfg(test)]
mod tests {
    use crate::{
        model::{ContainerRef, LogState},
        testing::*,
    };

    const LOST: &str = "F0102 15:04:05.000000 1 a.go:1] leaderelection lost";
    const REFUSED: &str = r#"E0102 15:04:05.000000 1 a.go:1] Get "https://192.0.2.1:6443/api": connection refused"#;

    fn followed(cluster: &mut Cluster) -> &mut Cluster {
        cluster.observe(Observation::LogState(
            ContainerRef { pod: pod_id("web-0"), name: "app".into() },
            LogState::Followed,
        ))
    }

    #[test]
    fn an_orderly_exit_is_info_and_a_panic_stays_a_warning() {
        let dump = format!("{LOST}\ngoroutine 1 [running]:\nmain.run()\n\t/src/main.go:9 +0x2f");
        for (last_words, severity) in [(LOST, Severity::Info), (&dump, Severity::Info), (PANIC, Severity::Warning)] {
            let mut cluster = Cluster::new();
            cluster.at(901).pod(&pod("web-0", restarted(1, 2, 0, 900))).last_words("web-0", 900, last_words);
            assert_eq!((cluster.worst().severity, cluster.worst().is_recovered()), (severity, false));
            cluster.at(925);
            assert_eq!((cluster.worst().severity, cluster.worst().is_recovered()), (severity, true));
        }
    }

    #[test]
    fn a_container_that_keeps_exiting_must_outlive_its_last_run() {
        let mut cluster = Cluster::new();
        cluster.at(7300).pod(&pod("web-0", restarted(6, 1, 6000, 7200))).last_words("web-0", 7200, LOST);
        cluster.at(9500).expect(&["warning web: restarted: leader election lost"]).at(9700).expect(&[]);

        cluster.pod(&pod("web-0", restarted(9, 1, 9698, 9700))).last_words("web-0", 9700, LOST).at(9710);
        cluster.expect(&["critical web: crash loop: leader election lost"]).at(9725).expect(&[]);
    }

    #[test]
    fn a_frequent_error_has_stopped_once_it_misses_its_rhythm() {
        for (pause, still_loud, quiet) in [(2, 15, 25), (60, 140, 160)] {
            let mut cluster = Cluster::new();
            followed(cluster.pod(&old_pod("web-0")));
            for index in -15..=0 {
                cluster.log("web-0", "run", index * pause, REFUSED);
            }
            cluster.at(still_loud).expect(&["warning web: the API server cannot be reached"]).at(quiet).expect(&[]);
            assert!(cluster.worst().is_recovered());
        }
    }

    #[test]
    fn a_fatal_error_stays_loud_until_the_program_goes_on() {
        let mut cluster = Cluster::new();
        followed(cluster.pod(&old_pod("web-0")));
        cluster.log("web-0", "run", 0, r#"level=fatal msg="the ledger is corrupt""#).at(5).expect(&[]);
        cluster.at(90_000).expect(&["warning web: seems to have halted: the ledger is corrupt"]);
        cluster.log("web-0", "run", 90_001, r#"level=info msg="the ledger was rebuilt""#).at(90_002).expect(&[]);
        cluster.log("web-0", "run", 90_003, r#"2027-01-15 08:00:00 UTC [7] FATAL:  role "root" does not exist"#);
        cluster.at(91_000).expect(&[]);
    }

    #[test]
    fn a_failed_pod_is_history_once_a_later_attempt_on_its_node_has_succeeded() {
        let attempt = |name: &str, node: &str, created: i64, code: i32| {
            let metadata = json!({"ownerReferences": [], "creationTimestamp": at(created)});
            let status = json!({"phase": if code == 0 { "Succeeded" } else { "Failed" }});
            let spec = json!({"nodeName": node, "restartPolicy": "Never"});
            let pod = pod(name, json!({"state": ended(name, code, created, created + 5)}));
            with(pod, &json!({"metadata": metadata, "spec": spec, "status": status}))
        };
        let failed = ["warning installer-7-m-1: exit 1 after 5s, log not read"];
        let mut cluster = Cluster::new();
        cluster.at(900).pod(&attempt("installer-7-m-1", "m-1", 0, 1)).expect(&failed);
        cluster.pod(&attempt("installer-7-m-2", "m-2", 60, 0)).expect(&failed);
        cluster.pod(&attempt("installer-8-retry-1-m-1", "m-1", 120, 0)).expect(&[]);
    }
}
