//! The rows of a table of one kind: as an API server prints them, or worked out from whole objects.

mod built_in;
mod collected;
mod served;

pub use collected::TableMaker;
pub use served::served_table;
