//! A change to what an object is told to be, seen while it was watched.

use super::id::{Name, ObjectRef};
use crate::time::Time;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SpecChange {
    pub object: ObjectRef,
    pub time: Time,
    /// The field manager, where it can be told.
    pub by: Option<Name>,
    /// Credentials in it are always redacted.
    pub summary: String,
    /// The JSON of its labels and of all but its status, before and after. An object that does not exist is `{}`.
    /// `None` if a version was too large to keep.
    pub versions: Option<[Box<str>; 2]>,
}
