//! Format version 2, which is the one that is written. It has kinds with their groups, and typed references.
//!
//! A release may add record types, relations and optional fields, since a reader skips what it does not know. Any
//! other change needs a new version.

mod lead;
mod record;
mod resource;
mod watched;

pub use record::Record;
