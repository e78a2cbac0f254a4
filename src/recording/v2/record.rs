//! One line of a version-2 recording.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{
    lead::{Lead, LeadState},
    resource::Resource,
    watched::{Alert, SpecChange, Usage},
};
use crate::{
    kinds,
    model::{self, Extent, GapSubject, Observation, Time, api},
    recording::v1::{
        Condition, Connection, ContainerRef, Event, Labels, Listing, LogEvent, LogState, Manifest, Node, Object,
        PastEntry, Pod, Scope, Stream, Text, each, labels_from, labels_into, maybe, reason_from, reason_into,
    },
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
        ip: Option<Text>,
        template: Option<api::SharedTemplate>,
    },
    Node {
        node: Node,
        #[serde(default)]
        problems: Vec<Condition>,
        offer: Option<Box<api::NodeOffer>>,
        #[serde(default)]
        software: Box<api::NodeSoftware>,
    },
    Event {
        event: Box<Event>,
    },
    Resource {
        resource: Box<Resource>,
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
    Lead {
        cluster: Text,
        lead: Lead,
        state: Option<LeadState>,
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
    SpecChange {
        change: Box<SpecChange>,
    },
    Usage {
        samples: Vec<Usage>,
    },
    Alerts {
        cluster: Text,
        alerts: Vec<Alert>,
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
    /// This and the next are only in checkpoints.
    Skipped {
        stream: Stream,
        lines: usize,
    },
    Tally {
        container: Option<ContainerRef>,
        counts: Arc<serde_json::Value>,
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
            Observation::Pod(pod) => Self::Pod {
                pod: Box::new(model::Pod::clone(&pod).into()),
                ip: maybe(pod.ip.clone()),
                template: pod.template.clone(),
            },
            Observation::Node(node) => Self::Node {
                node: model::Node::clone(&node).into(),
                problems: each(node.problems.clone()),
                offer: node.offer.clone().map(Box::new),
                software: node.software.clone().into(),
            },
            Observation::Event(event) => Self::Event { event: Box::new(model::Event::clone(&event).into()) },
            Observation::Resource(resource) => {
                Self::Resource { resource: Box::new(model::Resource::clone(&resource).into()) }
            }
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
            Observation::Lead(cluster, lead, state) => {
                Self::Lead { cluster: cluster.into(), lead: lead.into(), state: maybe(state) }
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
            Observation::SpecChange(change) => {
                Self::SpecChange { change: Box::new(model::SpecChange::clone(&change).into()) }
            }
            Observation::Usage(samples) => Self::Usage { samples: each(samples) },
            Observation::Alerts(cluster, alerts) => Self::Alerts { cluster: cluster.into(), alerts: each(alerts) },
            Observation::Log(stream, model::LogEvent::Skipped(lines)) => Self::Skipped { stream: stream.into(), lines },
            Observation::Tally(container, counts) => Self::Tally { container: maybe(container), counts },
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
            | Observation::Served(..)
            | Observation::Progress(_)
            | Observation::Refused(_)
            | Observation::LogPage(..)
            | Observation::Table(..)
            | Observation::Search(..)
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
            Self::Pod { pod, ip, template } => {
                Observation::Pod(model::Pod { ip: maybe(ip), template, ..(*pod).into() }.into())
            }
            Self::Node { node, problems, offer, software } => {
                let (offer, software) = (offer.map(|offer| *offer), *software);
                Observation::Node(model::Node { problems: each(problems), offer, software, ..node.into() }.into())
            }
            Self::Event { event } => Observation::Event(model::Event::from(*event).into()),
            Self::Resource { resource } => {
                let resource = model::Resource::from(*resource);
                known_kind(resource.id.kind.clone().into())?;
                Observation::Resource(resource.into())
            }
            Self::Listing { cluster, kind, listing } => {
                Observation::Listing(cluster.into(), known_kind(kind)?, listing.into())
            }
            Self::ListedIn { cluster, kind, namespaces } => {
                let extent = namespaces.map_or(Extent::Cluster, |names| Extent::Namespaces(each(names)));
                Observation::ListedIn(cluster.into(), known_kind(kind)?, extent)
            }
            Self::Lead { cluster, lead, state } => Observation::Lead(cluster.into(), lead.into(), maybe(state)),
            Self::Evictable { pod, node, labels } => Observation::Evictable(
                model::EvictablePod { id: pod.into(), node: node.into(), labels: labels_from(labels) }.into(),
            ),
            Self::NotEvictable { pod } => Observation::NotEvictable(pod.into()),
            Self::Deleted { object } => Observation::Deleted(object.into()),
            Self::Manifest { object, manifest } => Observation::Manifest(object.into(), manifest.into()),
            Self::SpecChange { change } => Observation::SpecChange(model::SpecChange::from(*change).into()),
            Self::Usage { samples } => Observation::Usage(each(samples)),
            Self::Alerts { cluster, alerts } => Observation::Alerts(cluster.into(), each(alerts)),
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
            Self::Skipped { stream, lines } => Observation::Log(stream.into(), model::LogEvent::Skipped(lines)),
            Self::Tally { container, counts } => Observation::Tally(maybe(container), counts),
            Self::Unknown => return None,
        })
    }
}

fn known_kind(kind: Text) -> Option<model::Kind> {
    Some(kind.into()).filter(|kind| kinds::find(kind).is_some() || kinds::is_custom(kind))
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
