//! Changes that were seen, for which there may be no Kubernetes event.

use super::object::ObjectRef;
use crate::time::Time;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Spec,
    Image,
    Rollout,
    Restart,
    Phase,
    Opened,
    Resolved,
    Gap,
    Note,
}

impl Change {
    pub fn word(self) -> &'static str {
        match self {
            Self::Spec => "changed",
            Self::Image => "image changed",
            Self::Rollout => "rollout",
            Self::Restart => "exit",
            Self::Phase => "phase",
            Self::Opened => "finding",
            Self::Resolved => "resolved",
            Self::Gap => "coverage",
            Self::Note => "note",
        }
    }
}

/// A change from before a recording began, which its replay could not work out again.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PastEntry {
    pub time: Time,
    pub change: Change,
    pub is_trouble: bool,
    pub object: ObjectRef,
    pub text: String,
}
