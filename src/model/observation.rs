//! The two vocabularies between a source and the rest: what was seen, and what is wanted.

use std::sync::Arc;

use super::{
    ConnectionState, ContainerRef, Control, Event, Gap, Kind, Lines, Listing, LogPageRequest, LogPageResult, LogState,
    Name, Node, Note, ObjectRef, PastEntry, Playback, Pod, Resource, Scope, StreamRef, Time, TypedRef,
};

#[derive(Clone, Debug)]
pub enum Observation {
    /// The only clock that triage has. Each cluster has its own.
    Tick(Name, Time),
    Scope(Scope),
    Connection(Name, ConnectionState),
    Pod(Arc<Pod>),
    Node(Arc<Node>),
    Event(Arc<Event>),
    Resource(Arc<Resource>),
    Listing(Name, Kind, Listing),
    Deleted(ObjectRef),
    Manifest(ObjectRef, Manifest),
    Log(StreamRef, LogEvent),
    LogState(ContainerRef, LogState),
    Gap(Name, Gap),
    /// The gap with this `what` no longer holds.
    GapClosed(Name, String),
    /// Everything in scope has been read once, or has a gap.
    Settled(Name),
    /// Another scope or cluster is read from here on.
    StartOver,
    Note(Arc<Note>),
    /// How much of the files has been read, in percent.
    Progress(u8),
    /// The input is past a limit, so nothing that was read of it is to be reported.
    Refused(String),
    LogPage(Box<LogPageRequest>, LogPageResult),
    Playback(Playback),
    /// A replay goes back to its start.
    Rewound,
    /// The findings changed here while it was recorded. It says whether one opened.
    FindingsChanged(bool),
    PastEntry(Box<PastEntry>),
}

impl Observation {
    /// Anything else may overtake these. "Settled" must not overtake the lines that it vouches for.
    pub fn queues_with_lines(&self) -> bool {
        matches!(self, Self::Log(..) | Self::Settled(_))
    }
}

#[derive(Clone, Debug)]
pub enum LogEvent {
    Lines(Lines),
    /// Lines from before the first one held, with the request that they answer. Empty if there are none.
    Older(Box<Older>, Lines),
    /// Lines are missing at this point, for this reason.
    Break(Time, String),
    /// No more lines will come.
    End,
}

/// The whole of an object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Manifest {
    Json(Arc<str>),
    NotFound,
    Unreadable(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Request {
    Manifest(TypedRef),
    Older(Older),
    LogPage(LogPageRequest),
    Playback(Control),
    /// The user is looking at these logs, so they go first.
    Focus(Vec<ContainerRef>),
}

/// Asks for the lines that come before those already held.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Older {
    pub stream: StreamRef,
    pub held: usize,
    /// The time of the first line held, and how many held lines share it.
    pub first: Option<(Time, usize)>,
}
