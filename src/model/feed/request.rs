//! What can be asked of a source.

use std::sync::Arc;

use super::{lead::Lead, playback::Control, search::SearchRequest, table::TableRequest};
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
    /// The user is waiting for what is about to be read of this cluster.
    Hurry(Name),
    /// The table on screen, with a request for each cluster. Any earlier one is no longer wanted.
    Table(Vec<Arc<TableRequest>>),
    /// Any earlier search is no longer wanted.
    Search(Option<Arc<SearchRequest>>),
}

/// Asks for the lines that come before those already held.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Older {
    pub stream: StreamRef,
    pub held: usize,
    /// The time of the first line held, and how many held lines share it.
    pub first: Option<(Time, usize)>,
}
