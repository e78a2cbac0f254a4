//! Whether a change can affect which watches should run.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Replan {
    Needed,
    NotNeeded,
}

impl Replan {
    pub fn needed_if(has_changed: bool) -> Self {
        if has_changed { Self::Needed } else { Self::NotNeeded }
    }

    pub fn or(self, other: Self) -> Self {
        Self::needed_if(self == Self::Needed || other == Self::Needed)
    }
}
