//! Rules about a pod as a whole.

mod constraints;
pub mod evicted;
pub mod pasted_status;
pub mod stuck_pending;
pub mod stuck_terminating;
pub mod unschedulable;
