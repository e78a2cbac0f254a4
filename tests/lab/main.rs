//! The binary on a real cluster. `tests/lab/run` starts one and runs these on it, one at a time.
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod admin;
mod archives;
mod cascades;
mod columns;
mod connections;
mod faults;
mod fleet;
mod incidents;
mod investigation;
mod outages;
mod preflight;
mod recoveries;
mod rights;
mod scenes;
mod ssh;
#[path = "../support/mod.rs"]
mod support;
mod upgrades;
