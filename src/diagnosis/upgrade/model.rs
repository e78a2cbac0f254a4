//! An upgrade, as a tree of steps.

use std::cmp::Reverse;

use chrono::TimeDelta;

use super::completion::{Completion, Part};
use crate::model::{Name, ObjectRef, Time};

#[derive(Clone, Debug)]
pub struct Upgrade {
    pub cluster: Name,
    pub name: String,
    pub kind: UpgradeKind,
    pub state: UpgradeState,
    pub from: Option<String>,
    /// With no upgrade, the version that runs.
    pub to: Option<String>,
    pub began: Option<Time>,
    pub ended: Option<Time>,
    /// Ids of findings.
    pub blocked_by: Vec<String>,
    pub steps: Vec<Step>,
    /// `None` where it cannot be told.
    pub completion: Option<Completion>,
    pub parts: Vec<Part>,
    /// For a hub, some of the managed clusters whose agents are not ready. It does not wait for them.
    pub agents: Vec<Step>,
    /// The objects that would tell of its last steps could not be read.
    pub is_partly_read: bool,
}

/// What is being upgraded, the most important first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum UpgradeKind {
    Hub,
    Platform,
    Operator,
}

/// The most pressing last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum UpgradeState {
    None,
    Complete,
    Progressing,
    Blocked,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub object: ObjectRef,
    pub progress: Progress,
    /// In the object's own words, short and at length.
    pub status: String,
    pub note: String,
    pub from: Option<String>,
    pub to: Option<String>,
    pub since: Option<Time>,
    pub until: Option<Time>,
    /// The ids of the findings that hold it up.
    pub causes: Vec<String>,
    /// What it waits for.
    pub children: Vec<Step>,
    /// How long it may go without progress. A step with none is judged by the one above it.
    pub time_limit: Option<TimeDelta>,
    pub last_progress: Option<Time>,
    /// Its `since` is no earlier than the start of the upgrade, so it can date that.
    pub(super) dates_upgrade: bool,
    /// It cannot finish before the steps listed before it. OpenShift's operators and a hub's components can.
    pub(super) needs_earlier: bool,
    pub(super) awaits_approval: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Progress {
    Done,
    Queued,
    Running,
    Stuck,
    Failed,
}

impl UpgradeState {
    pub fn is_under_way(self) -> bool {
        self >= Self::Progressing
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Complete => "complete",
            Self::Progressing => "progressing",
            Self::Blocked => "blocked",
        }
    }
}

impl Progress {
    /// It has begun, and is not done.
    pub fn is_active(self) -> bool {
        self > Self::Queued
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Done => "done",
            Self::Queued => "waiting",
            Self::Running => "running",
            Self::Stuck => "stuck",
            Self::Failed => "failed",
        }
    }
}

impl Upgrade {
    /// The one that stands for them all. Another operator's does so only while the hub and the platform are at rest.
    pub fn headline<'c>(upgrades: impl IntoIterator<Item = &'c Self>) -> Option<&'c Self> {
        upgrades.into_iter().min_by_key(|upgrade| upgrade.rank())
    }

    pub fn rank(&self) -> impl Ord + use<> {
        self.rank_in(self.state)
    }

    pub fn rank_in(&self, state: UpgradeState) -> impl Ord + use<> {
        (state == UpgradeState::None, self.kind == UpgradeKind::Operator, Reverse(state), self.kind)
    }

    /// It is under way, and is more than a plan that awaits approval or the first install of an operator.
    pub fn has_begun(&self) -> bool {
        let is_install = self.kind == UpgradeKind::Operator && self.from.is_none();
        self.state.is_under_way() && !is_install && !self.awaits_approval()
    }

    pub fn awaits_approval(&self) -> bool {
        self.steps.iter().any(|step| step.awaits_approval)
    }

    /// `None` unless it is under way.
    pub fn completion_so_far(&self) -> Option<Completion> {
        self.completion.filter(|_| self.state.is_under_way())
    }

    /// `progressing, control plane 91%, about 25m left`.
    pub fn status(&self) -> String {
        match self.completion_so_far() {
            Some(completion) => format!("{}, {completion}", self.state.word()),
            None => self.state.word().to_owned(),
        }
    }

    /// `2.6.3 → 2.7.0`.
    pub fn versions(&self) -> String {
        versions(self.from.as_deref(), self.to.as_deref())
    }
}

impl Step {
    pub(super) fn new(object: ObjectRef) -> Self {
        Self {
            object,
            progress: Progress::Running,
            status: String::new(),
            note: String::new(),
            from: None,
            to: None,
            since: None,
            until: None,
            causes: Vec::new(),
            children: Vec::new(),
            time_limit: None,
            last_progress: None,
            dates_upgrade: false,
            needs_earlier: false,
            awaits_approval: false,
        }
    }

    /// Its turn has not come.
    pub(super) fn hold(&mut self) {
        self.progress = Progress::Queued;
        self.since = None;
        self.children.iter_mut().filter(|child| child.progress == Progress::Running).for_each(Self::hold);
    }

    pub fn versions(&self) -> String {
        versions(self.from.as_deref(), self.to.as_deref())
    }

    /// In a word that can follow a count.
    pub(super) fn activity(&self) -> &str {
        match self.progress {
            Progress::Running => "updating",
            Progress::Failed => "failing",
            progress => progress.word(),
        }
    }

    pub fn time_spent(&self, now: Time) -> Option<TimeDelta> {
        let until = if self.progress == Progress::Done { self.until? } else { now };
        Some(until - self.since?)
    }
}

fn versions(from: Option<&str>, to: Option<&str>) -> String {
    match (from, to) {
        (Some(from), to) if Some(from) != to => format!("{from} → {}", to.unwrap_or("?")),
        (_, to) => to.unwrap_or_default().to_owned(),
    }
}
