//! Follows each symptom to what it depends on, and on from there, for as long as those objects are at fault.

mod errors;
mod faults;
mod tracer;

pub use tracer::trace;
