//! What people copy from a terminal: the tables of `get`, the output of `describe`, errors, and prose around objects.
//!
//! `text` cuts a paste into its parts, and `objects` turns those into the objects that they show. What the text does not
//! hold is left out of the objects, and `lacks` names the command that gives it.

mod kinds;
mod lacks;
mod objects;
mod signs;
mod text;
mod unreadable;

pub use lacks::what_it_lacks;
pub use objects::{PastedObject, latest_time, objects_of};
pub use signs::{begins_like_paste, may_be_log};
pub use text::Paste;
pub use unreadable::{SAMPLE_SIZE, why_it_is_no_log};
