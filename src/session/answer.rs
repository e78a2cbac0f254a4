//! What `why` concludes about one object.

use crate::model::ObjectRef;

pub struct Answer {
    pub object: ObjectRef,
    pub verdict: Verdict,
    pub checked: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    /// It is the root of a finding above info.
    Cause,
    /// It is among the symptoms of one.
    Affected,
    /// It is not ready, and nothing says yet that this is a fault.
    Waiting,
    Healthy,
    /// Nothing was found, and not everything was read.
    Unknown,
}

impl Verdict {
    pub fn word(self) -> &'static str {
        match self {
            Self::Cause => "cause",
            Self::Affected => "affected",
            Self::Waiting => "waiting",
            Self::Healthy => "healthy",
            Self::Unknown => "unknown",
        }
    }
}
