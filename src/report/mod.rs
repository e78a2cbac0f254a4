//! Findings as text, JSON and Markdown. The JSON has types of its own, so that renaming a field inside breaks no script.

pub mod brief;
mod input;
pub mod json;
pub mod lines;
pub mod markdown;
pub mod matches;
pub mod signatures;
mod summary;
pub mod text;
pub mod tree;

pub use input::ReportInput;
pub use summary::{
    ONLY_WHAT_WAS_RECORDED, calm, change, check_counts, check_detail, fold_forbidden, gaps_in_brief, log_name, stack,
    verdict, version_changes, what_was_read,
};
