//! Format version 1. These types are frozen: a change needs a new version. Later versions reuse those that they kept.

mod note;
mod objects;
mod pod;
mod record;
mod resource;
mod source;
mod values;

pub use note::Note;
pub use objects::{Event, Node};
pub use pod::Pod;
pub use record::Record;
pub use resource::{Detail, Labels, labels_from, labels_into};
pub use source::{Connection, Listing, LogEvent, LogState, Manifest, PastEntry, Scope, reason_from, reason_into};
pub use values::{Condition, ContainerRef, Object, Stream, Text, each, maybe};
