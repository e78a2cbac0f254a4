//! Rules about nodes, custom resources, the fleet and upgrades.

pub mod condition;
pub mod event;
pub mod fleet;
pub mod node;
pub mod upgrade_stuck;
