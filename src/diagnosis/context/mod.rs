//! What a rule is given to look at, and the wording and commands that rules share.

mod cluster;
mod condition;
mod container;
mod control_plane;
mod crashes;
mod exit_cause;
mod exit_severity;
mod exits;
mod grace;
mod journal;
mod lookup;
mod object;
mod pod;
mod recovery;
mod service;
mod settings;
mod suggest;
mod symptom;
mod target;
mod webhook;

pub use cluster::ClusterContext;
pub use condition::{CONDITION, condition_finding, condition_severity, quote_condition, seems_unused};
pub use container::{ContainerContext, UNEXPLAINED_EXIT};
pub use control_plane::Component;
pub use crashes::{CrashGroup, CrashReport};
pub use exit_cause::{ExitCause, LAST_WORDS};
pub use exits::Exit;
pub use object::ObjectContext;
pub use pod::PodContext;
pub use service::Serving;
pub use settings::configured_addresses;
pub use symptom::{Clue, FailedCall, SymptomContext};
pub use target::{FindingTarget, event_text};

pub use webhook::failed_webhook;
