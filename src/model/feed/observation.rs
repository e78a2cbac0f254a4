//! What a source has seen.

use std::sync::Arc;

use super::{
    coverage::{ConnectionState, Extent, Listing, LogState, Scope},
    gap::{Gap, GapSubject},
    lead::{Lead, LeadState},
    playback::Playback,
    request::Older,
    search::{SearchEvent, SearchRequest},
    table::{TableEvent, TableRequest},
};
use crate::{
    model::{
        ApiResource,
        log::{Lines, LogPageRequest, LogPageResult},
        note::Note,
        object::{
            Alert, ContainerRef, Event, EvictablePod, Kind, Name, Node, ObjectRef, Pod, Resource, Revision, SpecChange,
            StreamRef, Usage,
        },
        timeline::PastEntry,
    },
    time::Time,
};

#[derive(Clone, Debug)]
pub enum Observation {
    /// The only clock that diagnosis has. Each cluster has its own.
    Tick(Name, Time),
    Scope(Scope),
    Connection(Name, ConnectionState),
    Pod(Arc<Pod>),
    Node(Arc<Node>),
    Event(Arc<Event>),
    Resource(Arc<Resource>),
    Listing(Name, Kind, Listing),
    /// Where this kind has been listed in full. It replaces any earlier extent of the kind.
    ListedIn(Name, Kind, Extent),
    /// How far a lead has been followed. With no state, it is no longer followed.
    Lead(Name, Lead, Option<LeadState>),
    /// Every kind that the cluster serves.
    Served(Name, Arc<[ApiResource]>),
    Evictable(Arc<EvictablePod>),
    /// The pod has left its node, or the node is no longer being drained.
    NotEvictable(ObjectRef),
    Deleted(ObjectRef),
    Manifest(ObjectRef, Manifest),
    SpecChange(Arc<SpecChange>),
    Usage(Vec<Usage>),
    /// All that are firing on this cluster.
    Alerts(Name, Vec<Alert>),
    Table(Arc<TableRequest>, TableEvent),
    Search(Arc<SearchRequest>, SearchEvent),
    Log(StreamRef, LogEvent),
    LogState(ContainerRef, LogState),
    Gap(Name, Gap),
    GapClosed(Name, GapSubject),
    /// Everything in scope has been read once, or has a gap. A single pass says it again after each set of leads.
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
    /// The findings changed here while it was recorded. A replay can stop where one opened.
    FindingsChanged {
        opened: bool,
    },
    PastEntry(Box<PastEntry>),
    /// A revision of this workload from before the recording began.
    PastRevision(ObjectRef, Box<Revision>),
    /// What was counted in a container's lines up to a checkpoint, in the store's own form. With no container, it is
    /// the count of all errors over time.
    Tally(Option<ContainerRef>, Arc<serde_json::Value>),
}

impl Observation {
    /// Whether it must keep its place among the log lines, which objects may overtake. `Settled` must, since it says
    /// that all earlier lines have arrived.
    pub fn queues_with_lines(&self) -> bool {
        matches!(self, Self::Log(..) | Self::Search(..) | Self::Settled(_))
    }
}

#[derive(Clone, Debug)]
pub enum LogEvent {
    Lines(Lines),
    /// Lines from before the first one held, with the request that they answer. Empty if there are none.
    Older(Box<Older>, Lines),
    /// Lines are missing at this point, for this reason.
    Break(Time, String),
    /// This many earlier lines are further back in the recording.
    Skipped(usize),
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
