//! A cause that is no object, and that several workloads may have in common: a registry, an address, a shortage.

use super::{dependency::Certainty, id::make_id};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SharedCause {
    /// The id of the row for all that have it.
    pub id: String,
    /// For that row, unless they all have the same title.
    pub title: String,
    /// If it is only likely, it takes many that fail at once to make one row.
    pub certainty: Certainty,
    /// Findings that differ in it have different causes, however alike they are otherwise.
    pub is_conclusive: bool,
}

impl SharedCause {
    /// Whatever has this key has the same cause.
    pub fn certain<'k>(label: &str, key: impl IntoIterator<Item = &'k str>, title: String) -> Self {
        Self { id: make_id(label, key), title, certainty: Certainty::Certain, is_conclusive: false }
    }

    /// Whatever has this key fails in the same way.
    pub fn likely<'k>(label: &str, key: impl IntoIterator<Item = &'k str>, title: String) -> Self {
        Self { id: make_id(label, key), title, certainty: Certainty::Likely, is_conclusive: false }
    }
}
