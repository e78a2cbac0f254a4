//! What a finding depends on. If that object is at fault too, its fault is the cause.

use crate::model::{Name, ObjectRef};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dependency {
    /// By name. For pods, it is their workload.
    pub object: ObjectRef,
    /// Why the finding depends on it.
    pub via: String,
    pub certainty: Certainty,
    pub need: Need,
}

/// The surest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    Certain,
    Likely,
}

impl Certainty {
    pub fn word(self) -> &'static str {
        match self {
            Self::Certain => "certain",
            Self::Likely => "likely",
        }
    }
}

/// Which faults of a workload count.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Need {
    /// Those that keep its pods from running or from being ready.
    Running,
    /// The same, on this node only.
    RunningOn(Name),
    /// The errors that its pods log, too.
    Working,
}

/// When a finding is reported.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Standing {
    #[default]
    Always,
    /// It is too slight to report alone. It is reported with its cause, or with what it causes.
    IfLinked,
    /// It is outside the scope, or harmless until something depends on it.
    IfCause,
}

impl Dependency {
    pub fn certain(object: &ObjectRef, via: impl Into<String>) -> Self {
        Self { object: object.by_name(), via: via.into(), certainty: Certainty::Certain, need: Need::Running }
    }

    pub fn likely(object: &ObjectRef, via: impl Into<String>) -> Self {
        Self { certainty: Certainty::Likely, ..Self::certain(object, via) }
    }

    #[must_use]
    pub fn needing(self, need: Need) -> Self {
        Self { need, ..self }
    }
}
