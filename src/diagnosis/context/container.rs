//! One container, or one log file, with its crashes and exits worked out.

use super::{crashes::CrashGroup, exit_cause::ExitCause, exit_severity, exits::Exit, target::FindingTarget};
use crate::{
    diagnosis::finding::{FaultState, Finding, Outcome, Source, extend_unique},
    model::{Container, Name, Pod, Role, State},
    store::{ContainerHistory, MatchCounter, PodHistory},
    text,
};

/// An exit has this rule's id for as long as its cause is not known.
pub const UNEXPLAINED_EXIT: &str = "crash-loop";
const MESSAGE_LIMIT: usize = 500;

pub struct ContainerContext<'a> {
    pub target: FindingTarget<'a>,
    /// `None` if it has neither logged nor exited.
    pub history: Option<&'a ContainerHistory>,
    pub crashes: Vec<CrashGroup<'a>>,
    /// One for each cause, newest first.
    pub exits: Vec<Exit<'a>>,
    /// This container, or another in its pod, has exited and is not back, or keeps exiting.
    pub pod_has_container_down: bool,
}

impl<'a> ContainerContext<'a> {
    /// In the order of the pod's spec.
    pub fn all(pod: &FindingTarget<'a>, history: &'a PodHistory) -> Vec<Self> {
        let mut names: Vec<_> = history.containers.iter().map(|container| &container.name).collect();
        names.sort();
        let mut ordered: Vec<_> =
            history.pod.iter().flat_map(|pod| &pod.containers).map(|container| &container.name).collect();
        extend_unique(&mut ordered, names);

        let mut containers: Vec<_> =
            ordered.into_iter().map(|name| Self::new(pod, name, history.container(name))).collect();
        let is_any_down =
            containers.iter().flat_map(|container| &container.exits).any(|exit| exit.is_down(&pod.workload));
        for container in &mut containers {
            container.pod_has_container_down = is_any_down;
        }
        containers
    }

    fn new(pod: &FindingTarget<'a>, name: &Name, history: Option<&'a ContainerHistory>) -> Self {
        // A log file may name no container.
        let container = if name.is_empty() { None } else { Some(name.clone()) };
        let target = FindingTarget { container, ..pod.clone() };
        let mut context =
            Self { target, history, crashes: Vec::new(), exits: Vec::new(), pod_has_container_down: false };
        if let Some(history) = history {
            context.crashes = CrashGroup::all(&context.target, history);
            if !context.has_finished_well() {
                context.exits = Exit::all(&context.target, history, &context.crashes);
            }
        }
        context
    }

    /// Its status, if the kubelet is still trying to run its pod.
    pub fn wanted_status(&self) -> Option<&'a Container> {
        let pod = self.target.history?.present()?;
        if pod.deletion.is_some() || pod.was_ended_by_kubelet() { None } else { self.target.status() }
    }

    pub fn counters(&self) -> impl Iterator<Item = &'a MatchCounter> {
        self.history.into_iter().flat_map(|history| &history.counters)
    }

    /// A finished job, an init container that passed at once, or someone's debugging shell. Its log is only info.
    pub fn has_finished_well(&self) -> bool {
        let is_over = |container: &Container| match (container.role, &container.state) {
            (Role::Ephemeral, _) => true,
            (Role::Init, State::Terminated(end)) => container.restarts == 0 && !end.is_failure(),
            _ => false,
        };
        self.target.pod().is_some_and(Pod::has_succeeded) || self.target.status().is_some_and(is_over)
    }

    /// Adds a counter's times, and its last line as evidence.
    pub fn cite_log(&self, finding: &mut Finding, counter: &MatchCounter) {
        finding.seen(counter.first_time);
        finding.seen(counter.last.time);
        finding.quote(self.log_source(&counter.instance), counter.last.time, &counter.last.line);
    }

    pub fn log_source(&self, instance: &str) -> Source {
        let has_ended = self.history.and_then(|history| history.run(instance)).is_some_and(|run| run.end.is_some());
        if has_ended { Source::PreviousLog } else { Source::Log }
    }

    /// Makes the finding the explanation of this exit: in its severity, its wording and its commands.
    pub fn add_exit(&self, finding: &mut Finding, exit: &Exit<'_>) {
        let Some(container) = self.target.status() else { return };
        let Exit { run, end, outcome, .. } = *exit;
        let severity = exit_severity::of(&self.target, &self.crashes, exit);
        // Once a pod has failed for good, nothing in its log is still going on.
        let is_still_logged = outcome != Outcome::Failed && finding.severity > severity;
        finding.state = FaultState::recovered_if(exit.is_over && !is_still_logged);
        if !is_still_logged {
            finding.severity = severity;
        }
        finding.exit = exit.latest;
        finding.set_instance(&run.instance);
        for time in &exit.times {
            finding.seen(*time);
        }
        if outcome == Outcome::Looping {
            finding.count = container.restarts.max(1).into();
        }
        let unexplained_id = self.target.id(UNEXPLAINED_EXIT, [UNEXPLAINED_EXIT]);
        if finding.id != unexplained_id {
            finding.former_ids.push(unexplained_id);
        }

        let restarts = text::counted(container.restarts as usize, "restart");
        finding.title.insert_str(0, self.title_prefix(exit, container));
        finding.explain(&exit_sentence(exit, &restarts));
        if container.role == Role::Init && matches!(outcome, Outcome::Looping | Outcome::Down) {
            finding.explain("The pod cannot start until this init container succeeds.");
        }
        // A long message is the end of its log, which is quoted from the log itself.
        let message = if run.fully_read && end.message.len() > MESSAGE_LIMIT { "" } else { &end.message };
        let reason: Vec<_> = [end.reason.as_str(), message].into_iter().filter(|part| !part.is_empty()).collect();
        let status = format!("container {}: {}, {restarts}. {}", container.name, end.summary(), reason.join(": "));
        finding.quote(Source::Status, end.finished, status.trim_end());

        // The log of the run that ended is the first thing to look at.
        let other_commands = std::mem::take(&mut finding.next);
        self.target.suggest_logs(finding, &run.instance);
        extend_unique(&mut finding.next, other_commands);
        self.target.suggest_describe(finding);
    }

    fn title_prefix(&self, exit: &Exit<'_>, container: &Container) -> &'static str {
        match exit.outcome {
            Outcome::Looping => "crash loop: ",
            Outcome::Down | Outcome::Failed if container.role == Role::Init => "init failed: ",
            Outcome::Failed if self.target.workload.is_job() => "job failed: ",
            // The other causes say by themselves that it ended.
            Outcome::CameBack if matches!(exit.cause, ExitCause::Signature(_)) => "restarted: ",
            Outcome::CameBack if matches!(exit.cause, ExitCause::Crash(index) if self.crashes[index].best.crash.is_orderly) => {
                "restarted: "
            }
            _ => "",
        }
    }
}

fn exit_sentence(exit: &Exit<'_>, restarts: &str) -> String {
    let how = format!("{} ({})", exit.end.summary(), exit.end.meaning());
    match exit.outcome {
        Outcome::Looping => format!("It keeps exiting, last with {how}, and has had {restarts}."),
        Outcome::Down => format!("It ended with {how} and has not started again yet."),
        Outcome::Failed => format!("It ended with {how} and will not be started again."),
        Outcome::CameBack => format!("It ended with {how} and was started again."),
        Outcome::Deleted => format!("It ended with {how}. The pod has since been deleted; its evidence is kept."),
    }
}
