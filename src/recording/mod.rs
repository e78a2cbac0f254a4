//! Recordings, and the notes beside them. docs/recordings.md specifies both formats.

mod notebook;
mod reader;
mod schema;
mod stored;
#[cfg(test)]
mod tests;
mod writer;

pub use notebook::Notebook;
pub use reader::{Entry, Reader, is_recording};
pub use writer::{Recorder, Settings};

/// Any change that an older release would misread needs a new one, and the old ones must still be read.
const VERSION: u32 = 1;
/// The header is a frame that zstd skips, so that `zstd -dc` prints the records.
pub const HEADER_MAGIC: [u8; 4] = [0x5b, 0x2a, 0x4d, 0x18];
const HEADER_TEXT: &str = "ktriage-recording ";
/// The last record of a file that was closed in good order.
const END: &str = r#"{"type":"end"}"#;
