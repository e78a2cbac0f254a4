//! The logs of pods in an archive. A layout finds the lines in its files, and passes them to [`PodLogs`].

mod pod_logs;
mod ranges;
mod run;
mod sender;

pub use pod_logs::PodLogs;
pub use ranges::ReadRanges;
pub use run::LogRun;
pub use sender::LineSender;
