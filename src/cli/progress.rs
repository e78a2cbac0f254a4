//! The progress bar of a scan or a search.

use indicatif::{ProgressBar, ProgressStyle};

/// Draws on standard error, and only if that is a terminal.
pub fn bar(what: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(&format!("{what} {{wide_bar}} {{pos}}/{{len}} {{msg}}"));
    ProgressBar::no_length().with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}

pub fn show(bar: &ProgressBar, done: usize, total: usize, unit: &'static str) {
    bar.set_length(total as u64);
    bar.set_position(done as u64);
    bar.set_message(unit);
}
