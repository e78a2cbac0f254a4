//! Follows each symptom to what it depends on, and on from there, for as long as those objects are at fault.

mod errors;
mod faults;
mod peer;
mod tracer;

pub use peer::blame_peer;
pub use tracer::trace;
