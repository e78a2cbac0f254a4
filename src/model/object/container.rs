//! A container of a pod, and how its runs ended.

use chrono::TimeDelta;

use super::id::Name;
use crate::time::{self, Time};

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
    /// The terminations that the status still shows, oldest first.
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

    /// The run that is under way, or else the one that ended last.
    pub fn latest_instance(&self) -> Option<&Name> {
        self.running_instance().or(self.terminations().next_back().map(|end| &end.instance))
    }

    /// The runs whose logs the kubelet can be asked for, the earlier first.
    pub fn served_runs(&self) -> impl Iterator<Item = ServedRun> {
        let latest = self.latest_instance();
        let previous = self.last.as_ref().map(|end| &end.instance).filter(|&instance| Some(instance) != latest);
        let runs = [(previous, true), (latest, false)].into_iter();
        runs.filter_map(|(instance, is_previous)| {
            let restarts = self.restarts.saturating_sub(is_previous.into());
            Some(ServedRun { instance: instance.filter(|id| !id.is_empty())?.clone(), restarts, is_previous })
        })
    }

    pub fn is_running(&self) -> bool {
        matches!(self.state, State::Running { .. })
    }

    /// The reason and the message, while it waits.
    pub fn waiting(&self) -> Option<(&str, &str)> {
        match &self.state {
            State::Waiting { reason, message } => Some((reason, message)),
            _ => None,
        }
    }

    /// Why the kubelet cannot start it, if that is what it waits for.
    pub fn start_failure(&self) -> Option<StartFailure> {
        match self.waiting()?.0 {
            "ErrImagePull"
            | "ImagePullBackOff"
            | "InvalidImageName"
            | "ErrImageNeverPull"
            | "ImageInspectError"
            | "RegistryUnavailable"
            | "SignatureValidationFailed" => Some(StartFailure::ImagePull),
            "CreateContainerConfigError" => Some(StartFailure::Config),
            "CreateContainerError" | "PreCreateHookError" | "PreStartHookError" | "PostStartHookError" => {
                Some(StartFailure::Runtime)
            }
            // From the second try on, the kubelet also records this as an exit.
            "RunContainerError" if self.last.is_none() => Some(StartFailure::Runtime),
            _ => None,
        }
    }
}

pub struct ServedRun {
    pub instance: Name,
    /// How often the container had restarted when this run began.
    pub restarts: u32,
    pub is_previous: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StartFailure {
    ImagePull,
    Config,
    Runtime,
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
