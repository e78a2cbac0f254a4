//! Text that leaves the dashboard, by the clipboard or in a file.

use crate::session::Session;

pub struct CopyItem {
    /// As it reads in a sentence: `the stack`.
    pub label: &'static str,
    /// The file extension, if it is saved.
    pub extension: &'static str,
    pub text: String,
}

impl CopyItem {
    pub fn new(label: &'static str, extension: &'static str, text: String) -> Self {
        Self { label, extension, text }
    }
}

/// A name to offer for a saved file, safe whatever the cluster calls things.
pub fn file_name(subject: &str, extension: &str, session: &Session) -> String {
    let words: Vec<_> = subject
        .split(|character: char| !character.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .take(10)
        .collect();
    format!("{}-{}.{extension}", words.join("-"), session.store().now().format("%H%M%S"))
}
