//! A finding is one fault. After folding, it holds the findings that it caused.

mod dependency;
mod evidence;
mod facts;
mod id;
mod model;
mod severity;
mod shared_cause;

pub use dependency::{Certainty, Dependency, Need, Standing};
pub use evidence::{Evidence, ObjectChange, Source, Subject};
pub use facts::{ExitFacts, Facts, NodeTrouble, Outcome};
pub use id::{RuleId, make_id};
pub use model::{CausedBy, Finding, Symptom, extend_unique};
pub use severity::{FaultState, Severity, Trend};
pub use shared_cause::SharedCause;
