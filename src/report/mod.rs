//! Findings as text, JSON and Markdown. The JSON has types of its own, so that renaming a field inside breaks no script.

pub mod json;
pub mod lines;
pub mod markdown;
pub mod signatures;
mod summary;
pub mod text;
pub mod tree;

pub use summary::{calm, change, check_counts, check_detail, stack, version_changes, what_was_read};
