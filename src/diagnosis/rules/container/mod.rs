//! Rules about one container: its log, its exits and its state.

pub mod config_error;
pub mod crash;
pub mod crash_loop;
pub mod image_pull;
pub mod near_limit;
pub mod oom_kill;
pub mod probe;
mod probe_spec;
pub mod signature;
pub mod unknown_error;
