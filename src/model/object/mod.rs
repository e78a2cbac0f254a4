//! The parts of Kubernetes objects that diagnosis needs.

mod condition;
mod container;
mod event;
mod id;
mod kind;
mod monitoring;
mod node;
mod pod;
mod reference;
mod resource;
mod spec_change;
mod workload;

pub use condition::*;
pub use container::*;
pub use event::*;
pub use id::*;
pub use kind::*;
pub use monitoring::*;
pub use node::*;
pub use pod::*;
pub use reference::*;
pub use resource::*;
pub use spec_change::*;
pub use workload::*;
