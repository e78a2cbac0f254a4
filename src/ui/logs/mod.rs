//! The log view: one container, one workload or the whole scope, merged by time.

mod earlier;
mod pane;
mod record;
mod render;
mod sheet;
mod source;

pub use pane::Logs;
pub use record::Record;
pub use render::preview;
pub use source::Source;
