//! Rules about a workload as a whole.

pub mod cannot_create;
pub mod config_change;
pub mod config_key;
pub mod job_failed;
pub mod rollout;
pub mod scaled_to_zero;
