//! The collections that can be watched, and the decoding of their objects.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use crate::{
    decode::{self, Metadata},
    kinds::{self, KindSpec, WatchPolicy},
    model::{ApiResource, Event, EvictablePod, Kind, Name, Node, ObjectRef, Pod, Resource},
    source::live::{
        client::{Api, Url},
        namespaces,
    },
    text,
};

pub const PROJECT: Kind = Kind::from_static("Project.project.openshift.io");
pub const NODE_EVENTS_NAMESPACE: &str = "default";
/// The JSON of a larger custom resource is not kept, and is fetched when it is asked for.
const KEPT_SIZE_LIMIT: usize = 256 << 10;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Collection {
    Pods,
    Events,
    /// A node has no namespace, so its events are kept in [`NODE_EVENTS_NAMESPACE`].
    NodeEvents,
    Nodes,
    Namespaces,
    /// OpenShift's list of the namespaces that a user may see, for one who may not list them all.
    Projects,
    /// The running pods of a node that is being drained.
    EvictablePods,
    /// Those in scope, which are watched only for their changes.
    ConfigMaps,
    /// With the API version to read.
    Of(&'static KindSpec, Name),
    /// A kind that discovery found, or any kind that a lead is after.
    Other(Arc<ApiResource>),
}

pub struct DecodedObject {
    pub id: ObjectRef,
    pub payload: Payload,
    /// The whole object, if it may be wanted after it is gone.
    pub json: Option<Arc<str>>,
    /// The whole object, if changes to its spec are of interest.
    pub version: Option<Box<str>>,
}

pub enum Payload {
    Pod(Arc<Pod>),
    Event(Arc<Event>),
    Node(Arc<Node>),
    Resource(Arc<Resource>),
    Evictable(Arc<EvictablePod>),
    Namespace {
        is_for_add_ons: bool,
    },
    /// An object that its kind leaves out, such as a copied CSV.
    Ignored,
    Undecodable(String),
}

impl Collection {
    /// `None` for a collection with a variant of its own.
    pub fn spec(&self) -> Option<&'static KindSpec> {
        if let Self::Of(spec, _) = self { Some(spec) } else { None }
    }

    pub fn api_version(&self) -> Name {
        match self {
            Self::Pods
            | Self::EvictablePods
            | Self::Events
            | Self::NodeEvents
            | Self::Nodes
            | Self::Namespaces
            | Self::ConfigMaps => "v1".into(),
            Self::Projects => "project.openshift.io/v1".into(),
            Self::Of(_, api_version) => api_version.clone(),
            Self::Other(resource) => resource.api_version.as_str().into(),
        }
    }

    pub fn kind(&self) -> Kind {
        match self {
            Self::Pods | Self::EvictablePods => Kind::POD,
            Self::Events | Self::NodeEvents => Kind::EVENT,
            Self::Nodes => Kind::NODE,
            Self::Namespaces => Kind::NAMESPACE,
            Self::Projects => PROJECT,
            Self::ConfigMaps => Kind::CONFIG_MAP,
            Self::Of(spec, _) => spec.kind.clone(),
            Self::Other(resource) => resource.kind.clone(),
        }
    }

    pub fn plural(&self) -> &str {
        match self {
            Self::Pods | Self::EvictablePods => "pods",
            Self::Events | Self::NodeEvents => "events",
            Self::Nodes => "nodes",
            Self::Namespaces => "namespaces",
            Self::Projects => "projects",
            Self::ConfigMaps => "configmaps",
            Self::Of(spec, _) => spec.plural,
            Self::Other(resource) => &resource.plural,
        }
    }

    pub fn url(&self, namespace: Option<&str>) -> Url {
        Url::collection(&self.api_version(), namespace, self.plural())
    }

    pub fn decode(&self, api: &Api, json: &str, is_deleted: bool) -> DecodedObject {
        #[derive(Deserialize)]
        struct Named {
            metadata: Metadata,
        }

        let cluster = &api.cluster;
        let identify = || id_of(cluster, self.kind(), json);
        let decoded = match self {
            Self::Pods => {
                decode::pod(cluster, json, api.release()).map(|pod| (pod.id.clone(), Payload::Pod(Arc::new(pod))))
            }
            Self::Events | Self::NodeEvents => {
                decode::event(cluster, json).map(|event| (event.id.clone(), Payload::Event(Arc::new(event))))
            }
            Self::Nodes => decode::node(cluster, json).map(|node| (node.id.clone(), Payload::Node(Arc::new(node)))),
            Self::Namespaces | Self::Projects => serde_json::from_str(json).map(|Named { metadata }| {
                let is_for_add_ons =
                    metadata.labels.get(namespaces::ADD_ON_LABEL).is_some_and(|value| &**value == "true");
                (metadata.id(cluster, self.kind()), Payload::Namespace { is_for_add_ons })
            }),
            Self::ConfigMaps => serde_json::from_str(json)
                .map(|Named { metadata }| (metadata.id(cluster, self.kind()), Payload::Ignored)),
            Self::EvictablePods => decode::evictable_pod(cluster, json).map(|pod| match pod {
                Some(pod) => (pod.id.clone(), Payload::Evictable(Arc::new(pod))),
                None => (identify(), Payload::Ignored),
            }),
            Self::Of(..) | Self::Other(_) => {
                decode::resource(cluster, &self.kind(), &self.api_version(), json).map(|resource| match resource {
                    Some(resource) => (resource.id.clone(), Payload::Resource(Arc::new(resource))),
                    None => (identify(), Payload::Ignored),
                })
            }
        };
        let (id, payload) = decoded.unwrap_or_else(|error| {
            let cause = text::shorten(&text::clean(&error.to_string()), 200);
            (identify(), Payload::Undecodable(format!("it cannot be decoded: {cause}")))
        });
        let is_worth_keeping = match &payload {
            Payload::Pod(pod) => is_deleted || !pod.is_well_and_never_restarted(),
            Payload::Resource(_) => {
                self.spec().is_some_and(|spec| spec.watch == WatchPolicy::Always) && json.len() <= KEPT_SIZE_LIMIT
            }
            _ => false,
        };
        let has_spec = match &payload {
            Payload::Resource(resource) => kinds::is_edited(&resource.id.kind),
            Payload::Node(_) => true,
            _ => *self == Self::ConfigMaps,
        };
        DecodedObject {
            id,
            payload,
            json: is_worth_keeping.then(|| json.into()),
            version: has_spec.then(|| json.into()),
        }
    }
}

/// Works on an object that cannot be decoded too.
pub fn id_of(cluster: &Name, kind: Kind, json: &str) -> ObjectRef {
    decode::identify(cluster, kind, &serde_json::from_str::<Value>(json).unwrap_or_default()["metadata"])
}
