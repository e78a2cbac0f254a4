//! What a person has written about a finding or a log line.

use super::object::{Name, ObjectRef};
use crate::time::Time;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    /// By the cluster's clock, which in a replay is the time being shown.
    pub time: Time,
    pub author: String,
    /// Unlike any other text in the model, it may have line breaks.
    pub text: String,
    pub about: Anchor,
}

/// What a note is about. With nothing set, that is the whole incident.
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
