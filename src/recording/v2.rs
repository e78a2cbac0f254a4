//! Format version 2, which is the one that is written. It has kinds with their groups, and typed references.
//!
//! A release may add record types, relations and optional fields, since a reader skips what it does not know. Any
//! other change needs a new version.

use serde::{Deserialize, Serialize};

use super::v1::{
    Condition, Connection, ContainerRef, Detail, Event, Labels, Listing, LogEvent, LogState, Manifest, Node, Object,
    PastEntry, Pod, Scope, Stream, Text, each, labels_from, labels_into, maybe, reason_from, reason_into,
};
use crate::{
    kinds,
    model::{self, Extent, GapSubject, Observation, Time},
};

#[derive(Serialize, Deserialize)]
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
    /// With no namespaces, it is the whole cluster.
    ListedIn {
        cluster: Text,
        kind: Text,
        namespaces: Option<Vec<Text>>,
    },
    Evictable {
        pod: Object,
        node: Text,
        labels: Labels,
    },
    NotEvictable {
        pod: Object,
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
        #[serde(flatten)]
        subject: Subject,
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
    Revision {
        workload: Object,
        hash: Text,
        number: u32,
        since: Time,
        images: Labels,
    },
    #[serde(other)]
    Unknown,
}

impl Record {
    /// `None` for what is not recorded.
    pub fn of(observation: Observation) -> Option<Self> {
        Some(match observation {
            Observation::Tick(cluster, time) => Self::Tick { cluster: cluster.into(), time },
            Observation::Scope(scope) => Self::Scope { scope: scope.into() },
            Observation::Connection(cluster, state) => {
                Self::Connection { cluster: cluster.into(), state: state.into() }
            }
            Observation::Pod(pod) => Self::Pod { pod: Box::new(model::Pod::clone(&pod).into()) },
            Observation::Node(node) => Self::Node { node: model::Node::clone(&node).into() },
            Observation::Event(event) => Self::Event { event: Box::new(model::Event::clone(&event).into()) },
            Observation::Resource(resource) => Self::Resource { resource: model::Resource::clone(&resource).into() },
            Observation::Listing(cluster, kind, listing) => {
                Self::Listing { cluster: cluster.into(), kind: kind.into(), listing: listing.into() }
            }
            Observation::ListedIn(cluster, kind, extent) => {
                let namespaces = match extent {
                    Extent::Cluster => None,
                    Extent::Namespaces(names) => Some(each(names)),
                };
                Self::ListedIn { cluster: cluster.into(), kind: kind.into(), namespaces }
            }
            Observation::Evictable(pod) => {
                let model::EvictablePod { id, node, labels } = model::EvictablePod::clone(&pod);
                Self::Evictable { pod: id.into(), node: node.into(), labels: labels_into(labels) }
            }
            Observation::NotEvictable(pod) => Self::NotEvictable { pod: pod.into() },
            Observation::Deleted(object) => Self::Deleted { object: object.into() },
            Observation::Manifest(object, manifest) => {
                Self::Manifest { object: object.into(), manifest: manifest.into() }
            }
            Observation::Log(stream, event) => Self::Log { stream: stream.into(), event: LogEvent::of(event)? },
            Observation::LogState(container, state) => {
                Self::LogState { container: container.into(), state: state.into() }
            }
            Observation::Gap(cluster, gap) => Self::Gap {
                cluster: cluster.into(),
                gap: Gap { subject: gap.subject.into(), why: reason_into(gap.reason) },
            },
            Observation::GapClosed(cluster, subject) => {
                Self::GapClosed { cluster: cluster.into(), subject: subject.into() }
            }
            Observation::Settled(cluster) => Self::Settled { cluster: cluster.into() },
            Observation::StartOver => Self::StartOver,
            Observation::FindingsChanged { opened } => Self::FindingsChanged { opened },
            Observation::PastEntry(entry) => Self::PastEntry { entry: (*entry).into() },
            Observation::PastRevision(workload, revision) => {
                let model::Revision { hash, number, since, images } = *revision;
                Self::Revision {
                    workload: workload.into(),
                    hash: hash.into(),
                    number,
                    since,
                    images: labels_into(images),
                }
            }
            Observation::Note(_)
            | Observation::Progress(_)
            | Observation::Refused(_)
            | Observation::LogPage(..)
            | Observation::Playback(_)
            | Observation::Rewound => return None,
        })
    }

    /// `None` for a record or a kind that this release does not know.
    pub fn into_observation(self) -> Option<Observation> {
        Some(match self {
            Self::Tick { cluster, time } => Observation::Tick(cluster.into(), time),
            Self::Scope { scope } => Observation::Scope(scope.into()),
            Self::Connection { cluster, state } => Observation::Connection(cluster.into(), state.into()),
            Self::Pod { pod } => Observation::Pod(model::Pod::from(*pod).into()),
            Self::Node { node } => Observation::Node(model::Node::from(node).into()),
            Self::Event { event } => Observation::Event(model::Event::from(*event).into()),
            Self::Resource { resource } => {
                let resource = model::Resource::from(resource);
                // The release that wrote it had rules for this kind, and the generic ones could be wrong about it.
                kinds::find(&resource.id.kind)?;
                Observation::Resource(resource.into())
            }
            Self::Listing { cluster, kind, listing } => {
                Observation::Listing(cluster.into(), known_kind(kind)?, listing.into())
            }
            Self::ListedIn { cluster, kind, namespaces } => {
                let extent = namespaces.map_or(Extent::Cluster, |names| Extent::Namespaces(each(names)));
                Observation::ListedIn(cluster.into(), known_kind(kind)?, extent)
            }
            Self::Evictable { pod, node, labels } => Observation::Evictable(
                model::EvictablePod { id: pod.into(), node: node.into(), labels: labels_from(labels) }.into(),
            ),
            Self::NotEvictable { pod } => Observation::NotEvictable(pod.into()),
            Self::Deleted { object } => Observation::Deleted(object.into()),
            Self::Manifest { object, manifest } => Observation::Manifest(object.into(), manifest.into()),
            Self::Log { stream, event } => Observation::Log(stream.into(), event.into()),
            Self::LogState { container, state } => Observation::LogState(container.into(), state.into()),
            Self::Gap { cluster, gap } => {
                Observation::Gap(cluster.into(), model::Gap::new(gap.subject.into(), reason_from(gap.why)))
            }
            Self::GapClosed { cluster, subject } => Observation::GapClosed(cluster.into(), subject.into()),
            Self::Settled { cluster } => Observation::Settled(cluster.into()),
            Self::StartOver => Observation::StartOver,
            Self::FindingsChanged { opened } => Observation::FindingsChanged { opened },
            Self::PastEntry { entry } => Observation::PastEntry(Box::new(entry.into())),
            Self::Revision { workload, hash, number, since, images } => {
                let revision = model::Revision { hash: hash.into(), number, since, images: labels_from(images) };
                Observation::PastRevision(workload.into(), revision.into())
            }
            Self::Unknown => return None,
        })
    }
}

fn known_kind(kind: Text) -> Option<model::Kind> {
    Some(kinds::find(&kind.into())?.kind.clone())
}

#[derive(Serialize, Deserialize)]
pub struct Gap {
    #[serde(flatten)]
    subject: Subject,
    why: Text,
}

/// `what` is the subject as text. A list of objects has its parts too, since views ask which kind a gap is about.
#[derive(Serialize, Deserialize)]
pub struct Subject {
    what: Text,
    objects: Option<Objects>,
}

#[derive(Serialize, Deserialize)]
struct Objects {
    kind: Text,
    resource: Text,
    namespace: Option<Text>,
}

impl From<Subject> for GapSubject {
    fn from(stored: Subject) -> Self {
        match stored.objects {
            Some(Objects { kind, resource, namespace }) => {
                Self::Objects { kind: kind.into(), resource: resource.into(), namespace: maybe(namespace) }
            }
            None => Self::Recorded(stored.what.into()),
        }
    }
}

impl From<GapSubject> for Subject {
    fn from(subject: GapSubject) -> Self {
        let what = subject.to_string().into();
        let GapSubject::Objects { kind, resource, namespace } = subject else { return Self { what, objects: None } };
        Self {
            what,
            objects: Some(Objects { kind: kind.into(), resource: resource.into(), namespace: maybe(namespace) }),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Resource {
    id: Object,
    api_version: Text,
    created: Option<Time>,
    conditions: Vec<Condition>,
    current: Option<Text>,
    desired: Option<Text>,
    references: Vec<Reference>,
    detail: Detail,
}

impl From<Resource> for model::Resource {
    fn from(stored: Resource) -> Self {
        Self {
            id: stored.id.into(),
            api_version: stored.api_version.into(),
            created: stored.created,
            conditions: each(stored.conditions),
            current: maybe(stored.current),
            desired: maybe(stored.desired),
            references: stored.references.into_iter().filter_map(Reference::into_model).collect(),
            detail: stored.detail.into(),
        }
    }
}

impl From<model::Resource> for Resource {
    fn from(resource: model::Resource) -> Self {
        Self {
            id: resource.id.into(),
            api_version: resource.api_version.into(),
            created: resource.created,
            conditions: each(resource.conditions),
            current: maybe(resource.current),
            desired: maybe(resource.desired),
            references: each(resource.references),
            detail: resource.detail.into(),
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Reference {
    relation: Relation,
    target: Object,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Relation {
    OwnedBy,
    RunsOn,
    RunsIn,
    InstallsFrom,
    InstallsWith,
    Deploys,
    Replaces,
    HeldBy,
    #[serde(other)]
    Unknown,
}

impl Reference {
    fn into_model(self) -> Option<model::Reference> {
        let relation = match self.relation {
            Relation::OwnedBy => model::Relation::OwnedBy,
            Relation::RunsOn => model::Relation::RunsOn,
            Relation::RunsIn => model::Relation::RunsIn,
            Relation::InstallsFrom => model::Relation::InstallsFrom,
            Relation::InstallsWith => model::Relation::InstallsWith,
            Relation::Deploys => model::Relation::Deploys,
            Relation::Replaces => model::Relation::Replaces,
            Relation::HeldBy => model::Relation::HeldBy,
            Relation::Unknown => return None,
        };
        Some(model::Reference { relation, target: self.target.into() })
    }
}

impl From<model::Reference> for Reference {
    fn from(reference: model::Reference) -> Self {
        let relation = match reference.relation {
            model::Relation::OwnedBy => Relation::OwnedBy,
            model::Relation::RunsOn => Relation::RunsOn,
            model::Relation::RunsIn => Relation::RunsIn,
            model::Relation::InstallsFrom => Relation::InstallsFrom,
            model::Relation::InstallsWith => Relation::InstallsWith,
            model::Relation::Deploys => Relation::Deploys,
            model::Relation::Replaces => Relation::Replaces,
            model::Relation::HeldBy => Relation::HeldBy,
        };
        Self { relation, target: reference.target.into() }
    }
}
