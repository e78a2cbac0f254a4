//! Plain data that the other modules share. It has no rules about health.

pub mod api;
mod feed;
mod log;
mod note;
mod object;
mod timeline;

pub use feed::*;
pub use log::*;
pub use note::*;
pub use object::*;
pub use timeline::*;

pub use crate::time::Time;
