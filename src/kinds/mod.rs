//! All that is known of each kind of object: its API, when to read it, how to decode it, and what means trouble.

mod conventions;
mod families;
mod generic;
mod references;
mod spec;
mod table;
pub mod wire;

pub use families::{acm, admission, hive, network, olm, openshift, rbac, storage, workloads};
pub use spec::{ConditionSeverity, KindSpec, WatchPolicy};
pub use table::{
    all, behaviour, find, guess_plural, is_custom, is_diagnosed, is_edited, is_spelled, means_secrets, named, parse,
    resolve, resource_name, rights_for, short_name, unambiguous_name,
};
