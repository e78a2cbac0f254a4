//! Rules about a workload that has no pod to show its fault.

pub mod cannot_create;
pub mod job_failed;
