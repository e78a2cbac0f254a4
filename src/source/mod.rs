//! Everything that reads from outside: clusters, files and recordings.
//! Each kind of source emits the same observations, and knows no rules or screens.

pub mod demo;
mod feed;
pub mod files;
pub mod live;
mod name_filter;
pub mod replay;
mod splitter;
mod stamp;
mod text;

pub use feed::Feed;
use feed::Outlet;
pub use name_filter::NameFilter;
