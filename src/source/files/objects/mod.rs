//! Which objects are read from files, and the observations that each gives.

mod decoded;
pub mod kinds;
mod skipped;

use std::io::{self, Read};

pub use decoded::DecodedObject;

use super::documents::{self, Object, ObjectType};

/// Passes on each object of a kind that is read. `default_type` is for those that name no type.
pub fn read(input: impl Read, default_type: Option<ObjectType>, mut on_object: impl FnMut(Object)) -> io::Result<()> {
    documents::read(input, default_type, skipped::is_skipped, &mut |object| {
        if kinds::kind_of(&object.head).is_some() {
            on_object(object);
        }
    })
}
