//! Tables that open over a tab.

mod browse;
mod history;
mod related;
mod search;
mod usage;

pub use browse::BrowsePane;
pub use history::HistoryPane;
pub use related::RelatedPane;
pub use search::SearchPane;
pub use usage::UsagePane;
