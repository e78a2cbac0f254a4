//! The parts that panes are drawn with. They know no tab, page or dialog.

pub mod cells;
mod empty;
pub mod labels;
pub mod scroll;
pub mod table;
pub mod title;

pub use empty::EmptyState;
pub use title::Title;
