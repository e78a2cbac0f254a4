//! What triage needs of a pod, which is a small part of it.

use chrono::TimeDelta;

use super::{ContainerRef, Name, ObjectRef, Time};
use crate::time;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pod {
    pub id: ObjectRef,
    pub workload: Workload,
    /// Tells the templates of one workload apart. Empty where it has none.
    pub revision: Name,
    pub node: Option<Name>,
    pub created: Option<Time>,
    /// When its deletion was asked for, and when the grace period ends.
    pub deletion: Option<(Time, Time)>,
    pub finalizers: Vec<String>,
    pub phase: Name,
    pub reason: String,
    pub message: String,
    /// Only the conditions that are not true, and `DisruptionTarget`.
    pub conditions: Vec<Condition>,
    /// Whether a regular container that exits with 0 is started again.
    pub always_restarts: bool,
    /// Init containers and sidecars first, then regular and ephemeral ones.
    pub containers: Vec<Container>,
    pub columns: Columns,
}

impl Pod {
    pub fn container(&self, name: &str) -> Option<&Container> {
        self.containers.iter().find(|container| &*container.name == name)
    }

    /// The one most worth a look: the first that has failed, or else the first regular one.
    pub fn main_container(&self) -> Option<&Container> {
        let has_failed = |container: &&Container| container.terminations().any(Termination::is_failure);
        self.containers
            .iter()
            .find(has_failed)
            .or_else(|| self.containers.iter().find(|container| container.role == Role::Regular))
    }

    pub fn container_ref(&self, container: &Container) -> ContainerRef {
        ContainerRef { pod: self.id.clone(), name: container.name.clone() }
    }

    pub fn condition(&self, kind: &str) -> Option<&Condition> {
        self.conditions.iter().find(|condition| condition.kind == kind)
    }

    pub fn has_succeeded(&self) -> bool {
        &*self.phase == "Succeeded"
    }

    pub fn has_failed(&self) -> bool {
        &*self.phase == "Failed"
    }

    /// Running and ready, or finished well.
    pub fn is_well(&self) -> bool {
        let ready = self.columns.ready == self.columns.total && self.condition("Ready").is_none();
        self.has_succeeded() || (&*self.phase == "Running" && ready && self.deletion.is_none())
    }

    /// Well now, and with no restart behind it.
    pub fn is_spotless(&self) -> bool {
        self.is_well() && self.containers.iter().all(|container| container.restarts == 0 && container.last.is_none())
    }
}

/// The thing that people deploy: a Deployment, not its `ReplicaSet`. A pod with no owner is its own.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Workload {
    pub kind: Name,
    pub name: Name,
}

impl Workload {
    /// Undoes the suffixes that controllers add, for when only an object's name is known.
    pub fn guess(kind: &str, name: &str) -> Self {
        // Generated suffixes have no vowels, so that they never spell a word.
        let generated = |suffix: &str| suffix.bytes().all(|byte| b"bcdfghjklmnpqrstvwxz2456789".contains(&byte));
        let new = |kind: &str, name: &str| Self { kind: kind.into(), name: name.into() };
        match (kind, name.rsplit_once('-')) {
            ("Pod", Some((owner, suffix))) if suffix.len() == 5 && generated(suffix) => {
                Self::guess("ReplicaSet", owner)
            }
            ("ReplicaSet", Some((owner, hash))) if (6..=10).contains(&hash.len()) && generated(hash) => {
                new("Deployment", owner)
            }
            ("Job", Some((owner, minute))) if minute.len() >= 8 && minute.bytes().all(|byte| byte.is_ascii_digit()) => {
                new("CronJob", owner)
            }
            _ => new(kind, name),
        }
    }

    pub fn is_job(&self) -> bool {
        matches!(&*self.kind, "Job" | "CronJob")
    }
}

/// READY, STATUS and RESTARTS, as the API server works them out for kubectl.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Columns {
    pub ready: u32,
    pub total: u32,
    pub status: String,
    pub restarts: u32,
    pub last_restart: Option<Time>,
}

impl Columns {
    pub fn ready_text(&self) -> String {
        format!("{}/{}", self.ready, self.total)
    }

    pub fn restarts_text(&self, now: Time) -> String {
        match self.last_restart {
            Some(last) if self.restarts > 0 => format!("{} ({} ago)", self.restarts, time::kubectl_age(now - last)),
            _ => self.restarts.to_string(),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Condition {
    pub kind: String,
    pub status: String,
    pub reason: String,
    pub message: String,
    pub since: Option<Time>,
}

/// `Available=False NoPods: it has none`.
impl std::fmt::Display for Condition {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}={}", self.kind, self.status)?;
        let mut parts = [(" ", &self.reason), (": ", &self.message)].into_iter().filter(|(_, part)| !part.is_empty());
        parts.try_for_each(|(joint, part)| write!(formatter, "{joint}{part}"))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Container {
    pub name: Name,
    pub role: Role,
    pub image: Name,
    pub memory_limit: Option<Name>,
    pub ready: bool,
    pub restarts: u32,
    pub state: State,
    /// How the instance before this one ended.
    pub last: Option<Box<Termination>>,
}

impl Container {
    /// The ends that the status still tells of, oldest first.
    pub fn terminations(&self) -> impl DoubleEndedIterator<Item = &Termination> {
        let current = match &self.state {
            State::Terminated(termination) => Some(&**termination),
            _ => None,
        };
        self.last.as_deref().into_iter().chain(current)
    }

    pub fn running_instance(&self) -> Option<&Name> {
        match &self.state {
            State::Running { instance, .. } => Some(instance),
            _ => None,
        }
    }

    /// The reason and the message, while it waits.
    pub fn waiting(&self) -> Option<(&str, &str)> {
        match &self.state {
            State::Waiting { reason, message } => Some((reason, message)),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Init,
    /// An init container that keeps running.
    Sidecar,
    Regular,
    Ephemeral,
}

impl Role {
    pub fn word(self) -> &'static str {
        match self {
            Self::Init => "init",
            Self::Sidecar => "sidecar",
            Self::Regular => "regular",
            Self::Ephemeral => "ephemeral",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum State {
    /// The kubelet has reported nothing yet.
    Unreported,
    Waiting {
        reason: String,
        message: String,
    },
    Running {
        instance: Name,
        started: Option<Time>,
    },
    Terminated(Box<Termination>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Termination {
    pub instance: Name,
    pub exit_code: i32,
    pub reason: String,
    pub message: String,
    pub started: Option<Time>,
    pub finished: Option<Time>,
}

impl Termination {
    pub fn is_oom_kill(&self) -> bool {
        self.reason == "OOMKilled"
    }

    /// The runtime lost track of it, as it does of every container when the node reboots.
    pub fn is_lost(&self) -> bool {
        matches!(self.reason.as_str(), "Unknown" | "ContainerStatusUnknown")
    }

    pub fn is_failure(&self) -> bool {
        self.exit_code != 0 || self.is_oom_kill()
    }

    pub fn run_time(&self) -> Option<TimeDelta> {
        Some(self.finished? - self.started?)
    }

    /// `exit 1 after 2s`.
    pub fn summary(&self) -> String {
        match self.run_time() {
            Some(ran) => format!("exit {} after {}", self.exit_code, time::brief(ran)),
            None => format!("exit {}", self.exit_code),
        }
    }

    /// What the exit code means by convention. Programs may use any code as they like.
    pub fn meaning(&self) -> &'static str {
        match self.exit_code {
            _ if self.is_oom_kill() => "killed for lack of memory",
            _ if self.is_lost() => "lost by the runtime, as in a node reboot",
            0 => "success",
            1 => "general error",
            2 => "often a Go panic or bad arguments",
            101 => "often a Rust panic",
            126 => "command cannot be executed",
            127 => "command not found",
            128 => "the runtime could not start it",
            130 => "interrupted by SIGINT",
            132 => "illegal instruction, SIGILL",
            134 => "aborted, SIGABRT",
            137 => "killed by SIGKILL",
            139 => "segmentation fault, SIGSEGV",
            143 => "stopped by SIGTERM",
            129..=192 => "ended by a signal",
            255 => "often a klog Fatal",
            _ => "the program's own code",
        }
    }
}
