//! How urgent a finding is, and whether its fault goes on.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    #[default]
    Info,
    Warning,
    Critical,
}

/// In the order in which they are listed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum FaultState {
    #[default]
    Active,
    /// It has just ceased to be found, and its cause has not been seen to be well yet.
    Unconfirmed,
    /// Its cause is well again, and its symptoms have stopped.
    Recovered,
}

/// How a finding compares with a baseline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trend {
    New,
    Worse,
    /// It was in the baseline, and could not be looked at this time.
    Unknown,
    Fixed,
    Unchanged,
}

impl Trend {
    pub const ALL: [Self; 5] = [Self::New, Self::Worse, Self::Unknown, Self::Fixed, Self::Unchanged];

    pub fn word(self) -> &'static str {
        match self {
            Self::New => "new",
            Self::Worse => "worse",
            Self::Unknown => "unknown",
            Self::Fixed => "fixed",
            Self::Unchanged => "unchanged",
        }
    }
}

impl FaultState {
    pub fn word(self) -> &'static str {
        match self {
            Self::Active => "active",
            Self::Unconfirmed => "unconfirmed",
            Self::Recovered => "recovered",
        }
    }

    pub fn recovered_if(condition: bool) -> Self {
        if condition { Self::Recovered } else { Self::Active }
    }
}

impl Severity {
    pub fn word(self) -> &'static str {
        match self {
            Self::Info => "info",
            Self::Warning => "warning",
            Self::Critical => "critical",
        }
    }

    /// A person should act on it.
    pub fn is_loud(self) -> bool {
        self > Self::Info
    }

    pub fn warning_if(condition: bool) -> Self {
        if condition { Self::Warning } else { Self::Info }
    }
}
