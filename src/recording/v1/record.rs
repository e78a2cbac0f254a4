//! One line of a version-1 recording. It is only read.

use serde::Deserialize;

use super::{
    objects::{Event, Node},
    pod::Pod,
    resource::{RESIDENT, Resource},
    source::{Connection, Listing, LogEvent, LogState, Manifest, PastEntry, Scope, reason_from},
    values::{ContainerRef, Object, Stream, Text},
};
use crate::{
    kinds,
    model::{self, GapSubject, Kind, Observation, Time},
};

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum Record {
    Tick {
        cluster: Text,
        time: Time,
    },
    Scope {
        scope: Scope,
    },
    #[serde(rename = "link")]
    Connection {
        cluster: Text,
        #[serde(rename = "link")]
        state: Connection,
    },
    Pod {
        pod: Box<Pod>,
    },
    Node {
        node: Node,
    },
    Event {
        event: Box<Event>,
    },
    Resource {
        resource: Resource,
    },
    Listing {
        cluster: Text,
        kind: Text,
        listing: Listing,
    },
    Deleted {
        object: Object,
    },
    Manifest {
        object: Object,
        manifest: Manifest,
    },
    Log {
        stream: Stream,
        event: LogEvent,
    },
    LogState {
        container: ContainerRef,
        state: LogState,
    },
    Gap {
        cluster: Text,
        gap: Gap,
    },
    GapClosed {
        cluster: Text,
        what: Text,
    },
    Settled {
        cluster: Text,
    },
    StartOver,
    #[serde(rename = "landmark")]
    FindingsChanged {
        opened: bool,
    },
    #[serde(rename = "recalled")]
    PastEntry {
        #[serde(rename = "moment")]
        entry: PastEntry,
    },
    #[serde(other)]
    Unknown,
}

#[derive(Deserialize)]
pub struct Gap {
    what: Text,
    why: Text,
}

impl Record {
    /// `None` for a record or a kind that is not known.
    pub fn into_observation(self) -> Option<Observation> {
        Some(match self {
            Self::Tick { cluster, time } => Observation::Tick(cluster.into(), time),
            Self::Scope { scope } => Observation::Scope(scope.into()),
            Self::Connection { cluster, state } => Observation::Connection(cluster.into(), state.into()),
            Self::Pod { pod } => Observation::Pod(model::Pod::from(*pod).into()),
            Self::Node { node } => Observation::Node(model::Node::from(node).into()),
            Self::Event { event } => Observation::Event(model::Event::from(*event).into()),
            Self::Resource { resource } => resource.into_observation()?,
            Self::Listing { cluster, kind, listing } => {
                Observation::Listing(cluster.into(), kinds::named(&kind.0)?.kind.clone(), listing.into())
            }
            Self::Deleted { object } if object.kind.0 == RESIDENT => {
                Observation::NotEvictable(model::ObjectRef { kind: Kind::POD, ..object.into() })
            }
            Self::Deleted { object } => Observation::Deleted(object.into()),
            Self::Manifest { object, manifest } => Observation::Manifest(object.into(), manifest.into()),
            Self::Log { stream, event } => Observation::Log(stream.into(), event.into()),
            Self::LogState { container, state } => Observation::LogState(container.into(), state.into()),
            Self::Gap { cluster, gap } => {
                Observation::Gap(cluster.into(), model::Gap::new(gap_subject(gap.what), reason_from(gap.why)))
            }
            Self::GapClosed { cluster, what } => Observation::GapClosed(cluster.into(), gap_subject(what)),
            Self::Settled { cluster } => Observation::Settled(cluster.into()),
            Self::StartOver => Observation::StartOver,
            Self::FindingsChanged { opened } => Observation::FindingsChanged { opened },
            Self::PastEntry { entry } => Observation::PastEntry(Box::new(entry.into())),
            Self::Unknown => return None,
        })
    }
}

/// Version 1 has a gap only as text. For a list of objects, that is `RESOURCE` or `RESOURCE in NAMESPACE`.
fn gap_subject(Text(what): Text) -> GapSubject {
    let (resource, namespace) = match what.split_once(" in ") {
        Some((resource, "all namespaces")) => (resource, None),
        Some((resource, namespace)) => (resource, Some(namespace.into())),
        None => (what.as_str(), None),
    };
    match kinds::all().iter().find(|spec| spec.resource() == resource) {
        Some(spec) => GapSubject::Objects { kind: spec.kind.clone(), resource: resource.into(), namespace },
        None => GapSubject::Recorded(what),
    }
}
