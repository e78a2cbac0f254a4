//! The parts that panes are drawn with. They know no tab, page or dialog.

pub mod cells;
mod empty;
mod gauge;
pub mod labels;
pub mod scroll;
pub mod table;
pub mod title;

pub use empty::EmptyState;
pub use gauge::{Gauge, Measure};
pub use title::Title;
