//! Lays each upgrade out as a tree of steps, and finds what it is waiting for.

mod assess;
mod blame;
mod draft;
mod hub;
mod model;
mod operator;
mod platform;
mod pods;

pub use assess::{assess, steps_under_way};
pub use model::{Progress, Step, Upgrade, UpgradeState};
