//! A finding is one fault. After folding, it holds the findings that it caused.

mod evidence;
mod facts;
mod id;
mod model;
mod severity;

pub use evidence::{Source, Subject};
pub use facts::{ExitFacts, Facts, NodeTrouble, Outcome};
pub use id::{RuleId, make_id};
pub use model::{CausedBy, Certainty, Finding, Symptom, extend_unique};
pub use severity::Severity;
