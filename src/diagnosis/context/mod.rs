//! What a rule is given to look at, and the wording and commands that rules share.

mod cluster;
mod condition;
mod container;
mod crashes;
mod exit_cause;
mod exits;
mod pod;
mod target;

pub use cluster::ClusterContext;
pub use condition::{CONDITION, condition_finding, condition_severity, quote_condition};
pub use container::ContainerContext;
pub use crashes::{CrashGroup, CrashReport};
pub use exit_cause::{ExitCause, LAST_WORDS};
pub use exits::Exit;
pub use pod::PodContext;
pub use target::{FindingTarget, event_text, title_excerpt};
