//! Plain data that every other module shares. It knows nothing else.

mod coverage;
mod event;
mod lines;
mod node;
mod object;
mod observation;
mod pod;
pub mod text;
pub mod time;

pub use coverage::{Gap, Link, LogState, Scope};
pub use event::Event;
pub use lines::{Line, Lines};
pub use node::Node;
pub use object::{ContainerRef, Name, ObjectRef, StreamRef, TypedRef};
pub use observation::{LogEvent, Manifest, Observation, Older, Request};
pub use pod::{Columns, Condition, Container, Pod, Role, State, Termination, Workload};
pub use time::Time;
