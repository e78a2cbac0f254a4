//! All that is known of each kind of object: its API, when to read it, how to decode it, and what means trouble.

mod families;
mod generic;
mod spec;
mod table;
pub mod wire;

pub use families::{acm, olm, openshift, workloads};
pub use spec::{ConditionSeverity, KindSpec, WatchPolicy};
pub use table::{all, behaviour, find, named, parse, resolve, resource_name, short_name, unambiguous_name};
