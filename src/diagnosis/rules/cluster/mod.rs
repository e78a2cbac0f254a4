//! Rules about nodes, the control plane, custom resources, the fleet and upgrades.

pub mod agent_certificate;
pub mod condition;
pub mod control_plane;
pub mod event;
pub mod failing_event;
pub mod finalizer;
pub mod fleet;
pub mod node;
pub mod node_pressure;
mod node_update;
pub mod paused_pool;
pub mod refused_eviction;
pub mod reported_node;
pub mod restarts;
pub mod upgrade_stuck;
