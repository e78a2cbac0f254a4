//! From a path to the bytes of each file in it: folders, archives, compression and text encodings.

pub mod path;
pub mod sniff;
pub mod walk;
