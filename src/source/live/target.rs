//! One thing to watch, and whether failing to is worth a word.

use std::sync::Arc;

use tokio::sync::mpsc;

use super::{
    Namespaces, Options,
    api::{Api, Failure},
    discovery,
    objects::{Collection, Decoded},
    watch::{Change, Watch},
};
use crate::model::{Kind, Name, ObjectRef, Topic};

/// These are renewed all the time, by every node and every managed cluster, and elect no leader.
const NOT_HEARTBEATS: &str = "metadata.namespace!=kube-node-lease,metadata.name!=managed-cluster-lease";

pub type Message = (Target, Change<Decoded>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    pub collection: Collection,
    pub namespace: Option<Name>,
    /// Only the pods on this node.
    pub node: Option<Name>,
}

impl Target {
    pub fn whole(collection: Collection) -> Self {
        Self { collection, namespace: None, node: None }
    }

    /// As a gap names it.
    pub fn what(&self) -> String {
        let plural = self.collection.custom().map_or_else(|| self.collection.names().2.to_owned(), Kind::resource);
        match (&self.namespace, &self.collection) {
            (Some(namespace), _) => format!("{plural} in {namespace}"),
            (None, Collection::Pods | Collection::Events) => format!("{plural} in all namespaces"),
            (None, _) => plural,
        }
    }

    pub fn covers(&self, object: &ObjectRef) -> bool {
        &*object.kind == self.collection.names().1
            && self.namespace.as_ref().is_none_or(|namespace| *namespace == object.namespace)
    }

    pub fn watch(&self, api: Arc<Api>, options: &Options, changes: mpsc::Sender<Message>) -> Watch<Self, Decoded> {
        let collection = self.collection.clone();
        let labels = match collection {
            Collection::Pods => options.selector.as_deref(),
            Collection::Namespaces | Collection::Projects if options.namespaces == Namespaces::Usual => {
                Some(discovery::NOT_PER_CLUSTER)
            }
            Collection::Of(Kind::ClusterServiceVersion, _) => Some("!olm.copiedFrom"),
            _ => None,
        };
        let fields = match &self.node {
            Some(node) => Some(format!("spec.nodeName={node},status.phase=Running")),
            None => (collection.custom() == Some(Kind::Lease)).then(|| NOT_HEARTBEATS.to_owned()),
        };
        Watch {
            key: self.clone(),
            url: collection
                .url(self.namespace.as_deref())
                .with_some("labelSelector", labels)
                .with_some("fieldSelector", fields),
            metadata_only: collection == Collection::Namespaces,
            // Even a single pass follows pods, since a container may restart while its log is being read.
            once: !options.follow && collection != Collection::Pods,
            decode: Box::new(move |json, is_deleted| collection.decode(&api, json, is_deleted)),
            changes,
        }
    }

    /// Whether this failure leaves out something that the user asked about.
    pub fn is_gap(&self, failure: &Failure, options: &Options) -> bool {
        // Someone who names namespaces is not expected to have rights beyond their pods.
        let is_excused = failure.is_refusal() && matches!(options.namespaces, Namespaces::Named(_));
        match self.collection {
            Collection::Projects => false,
            Collection::Of(kind, _) => {
                let is_second_try = self.namespace.is_some() && failure.is_refusal();
                options.evidence
                    && kind.topic() != Topic::Background
                    && failure.code() != Some(404)
                    && !is_excused
                    && !is_second_try
            }
            Collection::Nodes => options.evidence && !is_excused,
            Collection::Pods | Collection::Events | Collection::Namespaces => true,
        }
    }
}
