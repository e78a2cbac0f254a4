//! Plain data that every other module shares. It knows nothing else.

mod change;
mod coverage;
mod event;
mod health;
mod kind;
mod lines;
mod log_page;
mod node;
mod note;
mod object;
mod observation;
mod playback;
mod pod;
mod resource;

pub use change::{Change, PastEntry};
pub use coverage::{ConnectionState, Gap, Listing, LogState, Scope};
pub use event::Event;
pub use health::Weight;
pub use kind::{Kind, Topic, group_of};
pub use lines::{Line, Lines};
pub use log_page::{LogPage, LogPageRequest, LogPageResult};
pub use node::Node;
pub use note::{Anchor, Note};
pub use object::{ContainerRef, Name, ObjectRef, StreamRef, TypedRef};
pub use observation::{LogEvent, Manifest, Observation, Older, Request};
pub use playback::{Control, Ending, Motion, Playback};
pub use pod::{Columns, Condition, Container, Pod, Role, State, Termination, Workload};
pub use resource::{Component, Detail, Requirement, Resource};

pub use crate::time::Time;
