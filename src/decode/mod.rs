//! Kubernetes JSON into the types of the model. Only what is used is read, and any of it may be missing.

mod columns;
mod edits;
mod event;
mod evictable;
mod monitoring;
mod node;
mod pod;
mod resource;
pub mod settings;
mod table;
mod wire_pod;

pub use columns::Release;
pub use event::event;
pub use evictable::evictable_pod;
pub use monitoring::{alerts, usage};
pub use node::node;
pub use pod::pod;
pub use resource::{identify, resource};
pub use table::{TableMaker, served_table};

pub use crate::kinds::wire::{Metadata, Text};
