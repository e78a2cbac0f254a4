//! What a rule knows about its finding, for the links to decide on.

use std::sync::Arc;

use crate::{
    analysis::crash::Crash,
    kinds::ConditionSeverity,
    model::{ObjectRef, Time},
};

#[derive(Clone, Debug, Default)]
pub enum Facts {
    #[default]
    None,
    /// If `recovered`, the process outlived it.
    Crash {
        crash: Arc<Crash>,
        recovered: bool,
    },
    /// A signature or an unknown error that came from the container itself.
    LoggedError,
    /// An exit whose log has not been read.
    UnreadExit,
    /// With `is_misaimed`, the probe itself is wrong, whatever else the container suffers from.
    Probe {
        is_misaimed: bool,
        /// What the probe's command printed.
        output: String,
    },
    /// With `is_unanswered`, no scheduler has looked at the pod.
    Pending {
        is_unanswered: bool,
    },
    ImagePull,
    Evicted,
    /// A workload whose latest spec its controller has not looked at.
    NotObserved,
    /// A workload that is set up to call this Service. With no port, the Service itself is missing.
    WrongAddress {
        service: ObjectRef,
        port: Option<String>,
    },
    Node(NodeTrouble),
    /// A step of an upgrade that has gone too long without progress.
    OverdueStep,
    /// With `only_for_cordon`, the scheduler's reasons suggest that a cordoned node would take the pod.
    Unschedulable {
        only_for_cordon: bool,
    },
    /// With `is_passed_on`, the object only repeats the failure of another one that it refers to.
    Condition {
        severity: ConditionSeverity,
        is_passed_on: bool,
    },
    /// Objects of the fleet that report one failure. `extent` reads `35 of 3,500 clusters`.
    Fleet {
        extent: String,
    },
    /// Managed clusters that are down or silent, for the reason with this identity.
    FleetOutage(Vec<String>),
    /// Objects of the clusters that are in the outage with this identity.
    BehindFleetOutage(Vec<String>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeTrouble {
    Down,
    /// It was cordoned or updating first, and has not been down for long.
    DownAsPlanned,
    Draining,
    /// The machine config daemon cannot apply its config.
    UpdateFailed,
    Rebooted,
}

/// Set on the finding that explains a container's latest exit.
#[derive(Clone, Copy, Debug)]
pub struct ExitFacts {
    pub outcome: Outcome,
    pub code: i32,
    pub finished: Option<Time>,
    /// An estimate, for a loop that began before the exits that were seen.
    pub looping_since: Option<Time>,
}

/// What became of a container after an exit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Looping,
    /// It has not been started again yet.
    Down,
    /// It will not be started again.
    Failed,
    CameBack,
    Deleted,
}

impl NodeTrouble {
    /// It is a part of ids, so it never changes.
    pub fn word(self) -> &'static str {
        match self {
            Self::Down => "down",
            Self::DownAsPlanned => "down as planned",
            Self::Draining => "draining",
            Self::UpdateFailed => "update failed",
            Self::Rebooted => "rebooted",
        }
    }
}
