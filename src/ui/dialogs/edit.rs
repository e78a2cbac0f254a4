//! What a key did in a text field.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EditEvent {
    Edited,
    /// Tab was pressed, to complete the word.
    Complete,
    Submitted,
    Cancelled,
}
