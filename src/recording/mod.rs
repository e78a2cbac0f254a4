//! Recordings, and the notes beside them. docs/recording-format.md specifies both formats.

mod checkpoints;
mod frame;
mod header;
mod notebook;
mod reader;
mod recorder;
mod tails;
#[cfg(test)]
mod tests;
mod v1;
mod v2;
mod writer;

pub use header::{MAGIC as HEADER_MAGIC, is_recording};
pub use notebook::Notebook;
pub use reader::{Entry, Reader};
pub use recorder::Recorder;
pub use writer::Settings;
