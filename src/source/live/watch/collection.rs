//! The collections that can be watched, and the decoding of their objects.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use crate::{
    model::{Event, Kind, Name, Node, ObjectRef, Pod, Resource, Topic},
    source::{
        decode::{self, Metadata},
        live::{
            client::{Api, Url},
            namespaces,
        },
    },
    text,
};

/// The JSON of a larger custom resource is not kept, and is fetched when it is asked for.
const KEPT_SIZE_LIMIT: usize = 256 << 10;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Collection {
    Pods,
    Events,
    Nodes,
    Namespaces,
    /// OpenShift's list of the namespaces that a user may see, for one who may not list them all.
    Projects,
    /// With its API version.
    Of(Kind, Name),
}

pub struct DecodedObject {
    pub id: ObjectRef,
    pub payload: Payload,
    /// The whole object, if it may be wanted after it is gone.
    pub json: Option<Arc<str>>,
}

pub enum Payload {
    Pod(Arc<Pod>),
    Event(Arc<Event>),
    Node(Arc<Node>),
    Resource(Arc<Resource>),
    Namespace {
        is_for_add_ons: bool,
    },
    /// A copy that OLM makes of a CSV in each namespace that its operator watches.
    CopiedCsv,
    Undecodable(String),
}

impl Collection {
    /// `None` for a collection with a variant of its own.
    pub fn kind(&self) -> Option<Kind> {
        if let Self::Of(kind, _) = self { Some(*kind) } else { None }
    }

    pub fn api_version(&self) -> &str {
        match self {
            Self::Pods | Self::Events | Self::Nodes | Self::Namespaces => "v1",
            Self::Projects => "project.openshift.io/v1",
            Self::Of(_, api_version) => api_version,
        }
    }

    pub fn kind_name(&self) -> &'static str {
        match self {
            Self::Pods => "Pod",
            Self::Events => "Event",
            Self::Nodes => "Node",
            Self::Namespaces => "Namespace",
            Self::Projects => "Project",
            Self::Of(kind, _) => kind.name(),
        }
    }

    pub fn plural(&self) -> &'static str {
        match self {
            Self::Pods => "pods",
            Self::Events => "events",
            Self::Nodes => "nodes",
            Self::Namespaces => "namespaces",
            Self::Projects => "projects",
            Self::Of(kind, _) => kind.plural(),
        }
    }

    pub fn url(&self, namespace: Option<&str>) -> Url {
        Url::collection(self.api_version(), namespace, self.plural())
    }

    pub fn decode(&self, api: &Api, json: &str, is_deleted: bool) -> DecodedObject {
        #[derive(Deserialize)]
        struct Named {
            metadata: Metadata,
        }

        let cluster = &api.cluster;
        let kind = self.kind_name();
        let identify = || id_of(cluster, kind, json);
        let decoded = match self {
            Self::Pods => {
                decode::pod(cluster, json, api.release()).map(|pod| (pod.id.clone(), Payload::Pod(Arc::new(pod))))
            }
            Self::Events => {
                decode::event(cluster, json).map(|event| (event.id.clone(), Payload::Event(Arc::new(event))))
            }
            Self::Nodes => decode::node(cluster, json).map(|node| (node.id.clone(), Payload::Node(Arc::new(node)))),
            Self::Namespaces | Self::Projects => serde_json::from_str(json).map(|Named { metadata }| {
                let is_for_add_ons =
                    metadata.labels.get(namespaces::ADD_ON_LABEL).is_some_and(|value| &**value == "true");
                (metadata.id(cluster, kind), Payload::Namespace { is_for_add_ons })
            }),
            Self::Of(kind, api_version) => {
                decode::resource(cluster, *kind, api_version, json).map(|resource| match resource {
                    Some(resource) => (resource.id.clone(), Payload::Resource(Arc::new(resource))),
                    None => (identify(), Payload::CopiedCsv),
                })
            }
        };
        let (id, payload) = decoded.unwrap_or_else(|error| {
            let cause = text::shorten(&text::clean(&error.to_string()), 200);
            (identify(), Payload::Undecodable(format!("it cannot be decoded: {cause}")))
        });
        let is_worth_keeping = match &payload {
            Payload::Pod(pod) => is_deleted || !pod.is_spotless(),
            Payload::Resource(resource) => {
                matches!(resource.kind.topic(), Topic::Upgrade | Topic::Service) && json.len() <= KEPT_SIZE_LIMIT
            }
            _ => false,
        };
        DecodedObject { id, payload, json: if is_worth_keeping { Some(json.into()) } else { None } }
    }
}

/// Works on an object that cannot be decoded too.
pub fn id_of(cluster: &Name, kind: &str, json: &str) -> ObjectRef {
    decode::identify(cluster, kind, &serde_json::from_str::<Value>(json).unwrap_or_default()["metadata"])
}
