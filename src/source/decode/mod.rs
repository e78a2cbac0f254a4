//! Kubernetes JSON into the slim records of the model. Only what is used is read, and any of it may be missing.

mod columns;
mod event;
mod node;
mod pod;
mod resource;
mod wire;

pub use columns::Release;
pub use event::event;
pub use node::node;
pub use pod::pod;
pub use resource::resource;
pub use wire::{Metadata, Text, identify};
