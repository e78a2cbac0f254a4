//! The kinds that are watched, and single objects fetched on request.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use super::{
    api::{Api, Failure, JSON, Url},
    discovery::{self, Pointer},
};
use crate::{
    model::{Event, Manifest, Name, Node, ObjectRef, Pod, TypedRef, text},
    source::decode::{self, Metadata},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Resource {
    Pods,
    Events,
    Nodes,
    Namespaces,
    /// OpenShift's list of the namespaces that a user may see, for one who may not list them all.
    Projects,
    Pointer(&'static Pointer),
}

pub enum Item {
    /// With the whole object, if it may be wanted after the pod is gone.
    Pod(Arc<Pod>, Option<Arc<str>>),
    Event(Arc<Event>),
    Node(Arc<Node>),
    Namespace {
        is_for_add_ons: bool,
    },
    Pointer(Vec<Name>),
    Undecodable(String),
}

impl Resource {
    pub fn plural(self) -> &'static str {
        match self {
            Self::Pods => "pods",
            Self::Events => "events",
            Self::Nodes => "nodes",
            Self::Namespaces => "namespaces",
            Self::Projects => "projects",
            Self::Pointer(pointer) => pointer.plural,
        }
    }

    pub fn kind(self) -> &'static str {
        match self {
            Self::Pods => "Pod",
            Self::Events => "Event",
            Self::Nodes => "Node",
            Self::Namespaces => "Namespace",
            Self::Projects => "Project",
            Self::Pointer(pointer) => pointer.plural,
        }
    }

    pub fn url(self, namespace: Option<&str>) -> Url {
        let api_version = match self {
            Self::Projects => "project.openshift.io/v1",
            Self::Pointer(pointer) => pointer.api_version,
            _ => "v1",
        };
        Url::collection(api_version, namespace, self.plural())
    }

    pub fn decode(self, api: &Api, json: &str, is_deleted: bool) -> (ObjectRef, Item) {
        #[derive(Deserialize)]
        struct Named {
            metadata: Metadata,
        }
        let cluster = &api.cluster;
        let decoded = match self {
            Self::Pods => decode::pod(cluster, json, api.release()).map(|pod| {
                let whole = (is_deleted || !pod.is_spotless()).then(|| json.into());
                (pod.id.clone(), Item::Pod(Arc::new(pod), whole))
            }),
            Self::Events => decode::event(cluster, json).map(|event| (event.id.clone(), Item::Event(Arc::new(event)))),
            Self::Nodes => decode::node(cluster, json).map(|node| (node.id.clone(), Item::Node(Arc::new(node)))),
            Self::Namespaces | Self::Projects => serde_json::from_str(json).map(|Named { metadata }| {
                (
                    metadata.id(cluster, self.kind()),
                    Item::Namespace {
                        is_for_add_ons: metadata
                            .labels
                            .get(discovery::ADD_ON_LABEL)
                            .is_some_and(|value| &**value == "true"),
                    },
                )
            }),
            Self::Pointer(pointer) => serde_json::from_str(json).and_then(|object: Value| {
                Ok((
                    Named::deserialize(&object)?.metadata.id(cluster, self.kind()),
                    Item::Pointer(pointer.namespaces(&object)),
                ))
            }),
        };
        decoded.unwrap_or_else(|error| {
            let problem = format!("it cannot be decoded: {}", text::shorten(&text::clean(&error.to_string()), 200));
            (decode::identify(cluster, self.kind(), json).unwrap_or_default(), Item::Undecodable(problem))
        })
    }
}

pub async fn manifest(api: &Api, wanted: &TypedRef) -> Manifest {
    if !api.is_up() {
        return Manifest::Unreadable("the API server cannot be reached".to_owned());
    }
    match fetch(api, wanted).await {
        Ok(json) => {
            // A StatefulSet's next pod has the same name.
            let found = decode::identify(&api.cluster, &wanted.object.kind, &json);
            let is_namesake = wanted.object.is_pod()
                && !wanted.object.uid.is_empty()
                && found.is_some_and(|found| found.uid != wanted.object.uid);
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
        _ => discover(api, api_version, &object.kind).await?,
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
