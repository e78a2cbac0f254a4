//! The logs of pods and nodes in an archive, from their files to the streams of their containers.

mod content;
mod file;
mod journal;
mod marked;
mod name;
mod pod_logs;
mod ranges;
mod run;
mod sender;
mod written_time;

pub use content::{LogContent, LogFile};
pub use file::read_files;
pub use journal::{Journal, Unit, read_journals};
pub use marked::LogExtractor;
pub use name::{LogName, PodsByName};
pub use pod_logs::PodLogs;
pub use ranges::ReadRanges;
pub use run::LogRun;
