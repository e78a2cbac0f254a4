//! Log lines, in batches and in pages.

mod lines;
mod page;

pub use lines::*;
pub use page::*;
