//! The kinds that are watched, and single objects fetched on request.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use super::{
    api::{Api, Failure, JSON, Url},
    discovery,
};
use crate::{
    model::{Event, Kind, Manifest, Name, Node, ObjectRef, Pod, Resource, Topic, TypedRef},
    source::decode::{self, Metadata},
    text,
};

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

pub struct Decoded {
    pub id: ObjectRef,
    pub item: Item,
    /// The whole object, if it may be wanted after it is gone.
    pub whole: Option<Arc<str>>,
}

pub enum Item {
    Pod(Arc<Pod>),
    Event(Arc<Event>),
    Node(Arc<Node>),
    Resource(Arc<Resource>),
    Namespace { is_for_add_ons: bool },
    CopiedCsv,
    Undecodable(String),
}

impl Collection {
    pub fn custom(&self) -> Option<Kind> {
        if let Self::Of(kind, _) = self { Some(*kind) } else { None }
    }

    /// The API version, the kind and the plural.
    pub fn names(&self) -> (&str, &'static str, &'static str) {
        match self {
            Self::Pods => ("v1", "Pod", "pods"),
            Self::Events => ("v1", "Event", "events"),
            Self::Nodes => ("v1", "Node", "nodes"),
            Self::Namespaces => ("v1", "Namespace", "namespaces"),
            Self::Projects => ("project.openshift.io/v1", "Project", "projects"),
            Self::Of(kind, api_version) => (api_version, kind.name(), kind.plural()),
        }
    }

    pub fn url(&self, namespace: Option<&str>) -> Url {
        let (api_version, _, plural) = self.names();
        Url::collection(api_version, namespace, plural)
    }

    pub fn decode(&self, api: &Api, json: &str, is_deleted: bool) -> Decoded {
        #[derive(Deserialize)]
        struct Named {
            metadata: Metadata,
        }

        let (cluster, (_, kind, _)) = (&api.cluster, self.names());
        let identify = || key_of(cluster, kind, json);
        let decoded = match self {
            Self::Pods => {
                decode::pod(cluster, json, api.release()).map(|pod| (pod.id.clone(), Item::Pod(Arc::new(pod))))
            }
            Self::Events => decode::event(cluster, json).map(|event| (event.id.clone(), Item::Event(Arc::new(event)))),
            Self::Nodes => decode::node(cluster, json).map(|node| (node.id.clone(), Item::Node(Arc::new(node)))),
            Self::Namespaces | Self::Projects => serde_json::from_str(json).map(|Named { metadata }| {
                let is_for_add_ons =
                    metadata.labels.get(discovery::ADD_ON_LABEL).is_some_and(|value| &**value == "true");
                (metadata.id(cluster, kind), Item::Namespace { is_for_add_ons })
            }),
            Self::Of(kind, api_version) => {
                decode::resource(cluster, *kind, api_version, json).map(|resource| match resource {
                    Some(resource) => (resource.id.clone(), Item::Resource(Arc::new(resource))),
                    None => (identify(), Item::CopiedCsv),
                })
            }
        };
        let (id, item) = decoded.unwrap_or_else(|error| {
            (
                identify(),
                Item::Undecodable(format!(
                    "it cannot be decoded: {}",
                    text::shorten(&text::clean(&error.to_string()), 200)
                )),
            )
        });
        let is_worth_keeping = match &item {
            Item::Pod(pod) => is_deleted || !pod.is_spotless(),
            Item::Resource(resource) => {
                matches!(resource.kind.topic(), Topic::Upgrade | Topic::Service) && json.len() <= KEPT_SIZE_LIMIT
            }
            _ => false,
        };
        Decoded { id, item, whole: is_worth_keeping.then(|| json.into()) }
    }
}

fn key_of(cluster: &Name, kind: &str, json: &str) -> ObjectRef {
    decode::identify(cluster, kind, &serde_json::from_str::<Value>(json).unwrap_or_default()["metadata"])
}

/// A larger custom resource is fetched only when it is asked for.
const KEPT_SIZE_LIMIT: usize = 256 << 10;

pub async fn manifest(api: &Api, wanted: &TypedRef) -> Manifest {
    if !api.is_up() {
        return Manifest::Unreadable("the API server cannot be reached".to_owned());
    }
    match fetch(api, wanted).await {
        Ok(json) => {
            // A StatefulSet's next pod has the same name.
            let found = key_of(&api.cluster, &wanted.object.kind, &json);
            let is_namesake = wanted.object.is_pod() && !wanted.object.uid.is_empty() && found.uid != wanted.object.uid;
            if is_namesake { Manifest::NotFound } else { Manifest::Json(json.into()) }
        }
        Err(Failure::Status(404, _)) => Manifest::NotFound,
        Err(failure) => Manifest::Unreadable(failure.to_string()),
    }
}

async fn fetch(api: &Api, TypedRef { api_version, object }: &TypedRef) -> Result<String, Failure> {
    let (plural, is_namespaced) = match (&**api_version, &*object.kind) {
        ("v1", "Node" | "Namespace") => (format!("{}s", object.kind.to_lowercase()), false),
        ("v1", "Pod" | "Secret") | ("apps/v1" | "batch/v1", _) => (format!("{}s", object.kind.to_lowercase()), true),
        // The namesake of one of our kinds carries its group.
        (_, kind) => match Kind::of(api_version, kind) {
            Some(kind) => (kind.plural().to_owned(), kind.is_namespaced()),
            None => discover(api, api_version, kind.split('.').next().unwrap_or(kind)).await?,
        },
    };
    let url = Url::collection(api_version, is_namespaced.then_some(&*object.namespace), &plural).segment(&object.name);
    Ok(String::from_utf8_lossy(&api.fetch(&url, JSON).await?).into_owned())
}

async fn discover(api: &Api, api_version: &str, kind: &str) -> Result<(String, bool), Failure> {
    let list: Value = serde_json::from_slice(&api.fetch(&Url::group(api_version), JSON).await?).unwrap_or_default();
    let mut resources = list["resources"].as_array().into_iter().flatten().filter(|resource| resource["kind"] == kind);
    let found = resources.find_map(|resource| {
        Some((resource["name"].as_str().filter(|name| !name.contains('/'))?.to_owned(), resource["namespaced"] == true))
    });
    found.ok_or(Failure::Status(404, String::new()))
}
