//! What can be asked of a source.

use super::lead::Lead;
use super::playback::Control;
use crate::{
    model::{
        Name,
        log::LogPageRequest,
        object::{ContainerRef, StreamRef, TypedRef},
    },
    time::Time,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Request {
    Manifest(TypedRef),
    Older(Older),
    LogPage(LogPageRequest),
    Playback(Control),
    /// The user is looking at these logs, so they go first.
    Focus(Vec<ContainerRef>),
    /// All that the findings on this cluster point to, the most important first.
    Follow(Name, Vec<Lead>),
}

/// Asks for the lines that come before those already held.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Older {
    pub stream: StreamRef,
    pub held: usize,
    /// The time of the first line held, and how many held lines share it.
    pub first: Option<(Time, usize)>,
}
