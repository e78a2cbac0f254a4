//! READY, STATUS and RESTARTS, by the steps that the API server takes for kubectl.

use super::wire_pod::{ContainerStatus, StateFields, WirePod};
use crate::model::{Columns, Time};

/// The server's minor version, since the rules for STATUS differ between releases.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Release(pub u32);

impl Release {
    pub const LATEST: Self = Self(u32::MAX);
    /// A finished pod that is being deleted no longer shows as Terminating.
    const FINISHED_OVER_TERMINATING: Self = Self(31);
    /// A container that completed no longer hides one that failed.
    const ERROR_OVER_COMPLETED: Self = Self(35);
}

#[derive(Clone, Copy, Default)]
struct Restarts {
    count: u32,
    last: Option<Time>,
}

impl Restarts {
    fn add(&mut self, container: &ContainerStatus) {
        self.count = self.count.saturating_add(container.restart_count);
        self.last = self.last.max(container.last_state.terminated.as_ref().and_then(|end| end.finished_at));
    }
}

pub(super) fn of(pod: &WirePod, release: Release) -> Columns {
    let (spec, status) = (&pod.spec, &pod.status);
    let is_true =
        |kind: &str| status.conditions.iter().any(|condition| &*condition.kind == kind && condition.is_true());
    let is_gated = status
        .conditions
        .iter()
        .any(|condition| &*condition.kind == "PodScheduled" && &*condition.reason == "SchedulingGated");
    let mut text = match &*status.reason {
        _ if is_gated => "SchedulingGated",
        "" => &status.phase,
        reason => reason,
    }
    .to_owned();

    let mut ready = 0;
    let mut restarts = Restarts::default();
    let mut sidecar_restarts = Restarts::default();
    let mut is_initializing = false;
    for (index, container) in status.init_container_statuses.iter().enumerate() {
        let is_sidecar = spec.init_containers.iter().any(|spec| spec.name == container.name && spec.is_sidecar());
        restarts.add(container);
        if is_sidecar {
            sidecar_restarts.add(container);
        }
        let state = &container.state;
        text = match (&state.terminated, &state.waiting) {
            (Some(end), _) if end.exit_code == 0 => continue,
            _ if is_sidecar && container.started == Some(true) => {
                ready += u32::from(container.ready);
                continue;
            }
            (Some(end), _) => format!("Init:{}", termination_reason(end)),
            (None, Some(wait)) if !matches!(&*wait.reason, "" | "PodInitializing") => format!("Init:{}", &*wait.reason),
            (None, _) => format!("Init:{index}/{}", spec.init_containers.len()),
        };
        is_initializing = true;
        break;
    }

    if !is_initializing || is_true("Initialized") {
        restarts = sidecar_restarts;
        let mut has_running = false;
        let mut error = None;
        for container in status.container_statuses.iter().rev() {
            restarts.add(container);
            let state = &container.state;
            if let Some(wait) = state.waiting.as_ref().filter(|wait| !wait.reason.is_empty()) {
                text = wait.reason.to_string();
            } else if let Some(end) = &state.terminated {
                text = termination_reason(end);
                if end.exit_code != 0 {
                    error = Some(text.clone());
                }
            } else if container.ready && state.running.is_some() {
                has_running = true;
                ready += 1;
            }
        }
        if text == "Completed" {
            if has_running && is_true("Ready") {
                "Running".clone_into(&mut text);
            } else if let Some(error) = error
                && release >= Release::ERROR_OVER_COMPLETED
            {
                text = error;
            } else if has_running {
                "NotReady".clone_into(&mut text);
            }
        }
    }

    if pod.metadata.deletion_timestamp.is_some() {
        if &*status.reason == "NodeLost" {
            "Unknown".clone_into(&mut text);
        } else if !matches!(&*status.phase, "Succeeded" | "Failed") || release < Release::FINISHED_OVER_TERMINATING {
            "Terminating".clone_into(&mut text);
        }
    }
    let total = spec.containers.len() + spec.init_containers.iter().filter(|spec| spec.is_sidecar()).count();
    Columns {
        ready,
        total: u32::try_from(total).unwrap_or(u32::MAX),
        status: text,
        restarts: restarts.count,
        last_restart: restarts.last,
    }
}

fn termination_reason(end: &StateFields) -> String {
    match (&*end.reason, end.signal) {
        ("", 0) => format!("ExitCode:{}", end.exit_code),
        ("", signal) => format!("Signal:{signal}"),
        (reason, _) => reason.to_owned(),
    }
}
