//! What one watch covers, and whether its failure is a gap.

use std::sync::Arc;

use tokio::sync::mpsc;

use super::{
    collection::{Collection, DecodedObject},
    list_watch::{Form, ListWatch, WatchEvent},
};
use crate::{
    kinds,
    model::GapSubject,
    model::{Name, ObjectRef},
    source::live::{
        client::{Api, Failure},
        namespaces,
        options::{Namespaces, Options},
    },
};

/// Nearly every namespace has copies of these certificates, and nobody edits them.
const NOT_CLUSTER_CAS: &str = "metadata.name!=kube-root-ca.crt,metadata.name!=openshift-service-ca.crt";
const NOT_CA_BUNDLES: &str = "!config.openshift.io/inject-trusted-cabundle";

pub type TargetEvent = (WatchTarget, WatchEvent<DecodedObject>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct WatchTarget {
    pub collection: Collection,
    pub namespace: Option<Name>,
    /// Only the pods on this node.
    pub node: Option<Name>,
}

impl WatchTarget {
    pub fn cluster_wide(collection: Collection) -> Self {
        Self { collection, namespace: None, node: None }
    }

    pub fn gap_subject(&self) -> GapSubject {
        let kind = self.collection.kind();
        GapSubject::Objects { resource: kinds::resource_name(&kind).into(), kind, namespace: self.namespace.clone() }
    }

    pub fn covers(&self, object: &ObjectRef) -> bool {
        object.kind == self.collection.kind()
            && self.namespace.as_ref().is_none_or(|namespace| *namespace == object.namespace)
    }

    pub fn list_watch(
        &self,
        api: Arc<Api>,
        options: &Options,
        events: mpsc::Sender<TargetEvent>,
    ) -> ListWatch<Self, DecodedObject> {
        let collection = self.collection.clone();
        let labels = match collection {
            Collection::Pods => options.selector.as_deref(),
            Collection::Namespaces | Collection::Projects if options.namespaces == Namespaces::Usual => {
                Some(namespaces::NOT_PER_CLUSTER)
            }
            Collection::ConfigMaps => Some(NOT_CA_BUNDLES),
            Collection::Of(spec, _) => spec.label_selector,
            _ => None,
        };
        let fields = match &self.node {
            Some(node) => Some(format!("spec.nodeName={node},status.phase=Running")),
            None if collection == Collection::NodeEvents => Some("involvedObject.kind=Node".to_owned()),
            None if collection == Collection::ConfigMaps => Some(NOT_CLUSTER_CAS.to_owned()),
            None => collection.spec().and_then(|spec| spec.field_selector).map(str::to_owned),
        };
        ListWatch {
            key: self.clone(),
            url: collection
                .url(self.namespace.as_deref())
                .with_some("labelSelector", labels)
                .with_some("fieldSelector", fields),
            form: if collection == Collection::Namespaces { Form::Metadata } else { Form::Whole },
            // Even a single pass follows pods, since a container may restart while its log is being read.
            once: !options.follow && collection != Collection::Pods,
            depends_on_release: collection == Collection::Pods,
            decode: Box::new(move |json, is_deleted| collection.decode(&api, json, is_deleted)),
            events,
        }
    }

    /// Whether this failure leaves out something that the user asked about.
    pub fn is_gap(&self, failure: &Failure, options: &Options) -> bool {
        // Someone who names namespaces is not expected to have rights beyond their pods.
        let is_expected = failure.is_refusal() && options.namespaces.are_named();
        match self.collection {
            Collection::Projects
            | Collection::NodeEvents
            | Collection::ConfigMaps
            | Collection::EvictablePods
            | Collection::Other(_) => false,
            Collection::Of(spec, _) => {
                // A refusal in one namespace follows the refusal across the cluster, which is the gap.
                let is_fallback = self.namespace.is_some() && failure.is_refusal();
                options.evidence && spec.is_essential() && failure.code() != Some(404) && !is_expected && !is_fallback
            }
            Collection::Nodes => options.evidence && !is_expected,
            Collection::Pods | Collection::Events | Collection::Namespaces => true,
        }
    }
}
