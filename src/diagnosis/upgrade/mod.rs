//! Lays each upgrade out as a tree of steps, and finds what it is waiting for.

mod agents;
mod assess;
mod blame;
mod completion;
mod draft;
mod estimate;
mod hub;
mod model;
mod nodes;
mod operator;
mod platform;
mod pods;
mod pools;
mod update;

pub use assess::{assess, steps_under_way};
pub use completion::Part;
pub use hub::is_hub_package;
pub use model::{Progress, Step, Upgrade, UpgradeKind, UpgradeState};
pub use pools::{Pause, pause};
