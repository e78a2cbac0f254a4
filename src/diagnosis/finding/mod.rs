//! A finding is one fault. After folding, it holds the findings that it caused.

mod evidence;
mod facts;
mod id;
mod record;
mod severity;

pub use evidence::{Source, Subject};
pub use facts::{Course, ExitFacts, Facts, NodeTrouble};
pub use id::{RuleId, make_id};
pub use record::{CausedBy, Certainty, Finding, Symptom, extend_unique};
pub use severity::Severity;
