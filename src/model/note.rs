//! What a person has written about a finding or a log line.

use super::object::{Name, ObjectRef};
use crate::time::Time;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    /// By the incident's clock.
    pub time: Time,
    pub author: String,
    /// The only text that may have line breaks.
    pub text: String,
    pub about: Anchor,
}

/// With nothing set, it is about the whole incident.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Anchor {
    pub finding: Option<String>,
    pub object: ObjectRef,
    pub container: Option<Name>,
    /// The finding's title, or the line.
    pub quote: String,
    /// The kubelet's stamp on that line.
    pub line_time: Option<Time>,
}
