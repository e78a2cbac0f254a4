//! Whether it is safe to start an upgrade. Each check looks at the whole cluster for one sort of hazard.

mod checks;
mod inspection;
mod model;
mod run;

pub use model::{CheckResult, Outcome, Preflight};
pub use run::{run, summary_of};
