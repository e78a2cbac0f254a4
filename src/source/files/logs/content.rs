//! A log file of a pod, and what its path says that it holds.

use super::run::LogRun;
use crate::source::files::store::StoredFile;

pub struct LogFile {
    pub content: LogContent,
    pub file: StoredFile,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LogContent {
    /// `container` is empty if the path does not say.
    Run { container: String, run: LogRun },
    /// The log of each container, between the marker lines of a dump.
    Marked,
}
