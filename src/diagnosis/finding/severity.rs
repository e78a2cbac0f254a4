//! How urgent a finding is.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Severity {
    #[default]
    Info,
    Warning,
    Critical,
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
