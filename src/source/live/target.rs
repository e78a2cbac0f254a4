//! One thing to watch, and whether failing to is worth a word.

use std::sync::Arc;

use tokio::sync::mpsc;

use super::{
    Namespaces, Options,
    api::{Api, Failure},
    discovery,
    objects::{Item, Resource},
    watch::{Change, Watch},
};
use crate::model::{Name, ObjectRef};

pub type Message = (Target, Change<(ObjectRef, Item)>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    pub resource: Resource,
    pub namespace: Option<Name>,
}

impl Target {
    pub fn whole(resource: Resource) -> Self {
        Self { resource, namespace: None }
    }

    /// As a gap names it.
    pub fn what(&self) -> String {
        match (&self.namespace, self.resource) {
            (Some(namespace), resource) => format!("{} in {namespace}", resource.plural()),
            (None, resource @ (Resource::Pods | Resource::Events)) => {
                format!("{} in all namespaces", resource.plural())
            }
            (None, resource) => resource.plural().to_owned(),
        }
    }

    pub fn covers(&self, object: &ObjectRef) -> bool {
        &*object.kind == self.resource.kind()
            && self.namespace.as_ref().is_none_or(|namespace| *namespace == object.namespace)
    }

    pub fn watch(
        &self,
        api: Arc<Api>,
        options: &Options,
        changes: mpsc::Sender<Message>,
    ) -> Watch<Self, (ObjectRef, Item)> {
        let resource = self.resource;
        let selector = match resource {
            Resource::Pods => options.selector.as_deref(),
            Resource::Namespaces | Resource::Projects if options.namespaces == Namespaces::Usual => {
                Some(discovery::NOT_PER_CLUSTER)
            }
            _ => None,
        };
        Watch {
            key: self.clone(),
            url: resource.url(self.namespace.as_deref()).with_some("labelSelector", selector),
            metadata_only: resource == Resource::Namespaces,
            // Even a single pass follows pods, since a container may restart while its log is being read.
            once: !options.follow && resource != Resource::Pods,
            decode: Box::new(move |json, is_deleted| resource.decode(&api, json, is_deleted)),
            changes,
        }
    }

    /// Whether this failure leaves out something that the user asked about.
    pub fn is_gap(&self, failure: &Failure, options: &Options) -> bool {
        match self.resource {
            Resource::Projects => false,
            // A kind that is not installed points nowhere, and the usual names are read regardless.
            Resource::Pointer(_) => !failure.is_refusal(),
            Resource::Nodes => {
                options.evidence && !(failure.is_refusal() && matches!(options.namespaces, Namespaces::Named(_)))
            }
            Resource::Pods | Resource::Events | Resource::Namespaces => true,
        }
    }
}
