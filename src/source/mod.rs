//! Everything that reads the world. Each kind of source emits the same observations, and knows no rules or screens.

pub mod decode;
pub mod demo;
mod feed;
pub mod live;
mod splitter;
mod stamp;
pub mod text;

pub use feed::Feed;
use feed::Outlet;
