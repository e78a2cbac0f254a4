//! Reading the store.

use std::sync::Arc;

use super::{
    answers::Answers,
    cluster::ClusterState,
    coverage::Coverage,
    history::PodHistory,
    logs::Logs,
    revisions::Revisions,
    state::Store,
    stream::{Chunk, Stream},
};
use crate::{
    kinds,
    model::{
        ApiResource, Event, Kind, LogPageRequest, LogPageResult, Manifest, ObjectRef, Pod, Resource, StreamRef, Time,
    },
};

impl Store {
    pub fn now(&self) -> Time {
        self.now
    }

    /// By one cluster's own clock.
    pub fn now_on(&self, cluster: &str) -> Time {
        self.cluster(cluster).and_then(|cluster| cluster.clock).unwrap_or(self.now)
    }

    pub fn revisions(&self) -> Revisions {
        self.revisions
    }

    pub fn coverage(&self) -> Coverage<'_> {
        Coverage::new(&self.clusters, &self.source)
    }

    pub fn cluster(&self, name: &str) -> Option<&ClusterState> {
        self.clusters.get(name)
    }

    /// In order of name.
    pub fn clusters(&self) -> impl Iterator<Item = &ClusterState> {
        self.clusters.values()
    }

    /// The pods that exist now, in no order.
    pub fn pods(&self) -> impl Iterator<Item = &Arc<Pod>> {
        self.clusters().flat_map(|cluster| cluster.pods.histories()).filter_map(|(_, history)| history.present())
    }

    /// Deleted pods that a finding still names.
    pub fn deleted_pods(&self) -> impl Iterator<Item = &Arc<Pod>> {
        self.clusters().flat_map(|cluster| {
            let cited = cluster.pods.deleted().iter().filter(|id| cluster.cited.contains(*id));
            cited.filter_map(|id| cluster.pods.status(id))
        })
    }

    pub fn pod_history(&self, id: &ObjectRef) -> Option<&PodHistory> {
        self.cluster(&id.cluster)?.pods.get(id)
    }

    /// Its last known status, even if it has been deleted.
    pub fn pod(&self, id: &ObjectRef) -> Option<&Arc<Pod>> {
        self.pod_history(id)?.pod.as_ref()
    }

    pub fn is_deleted(&self, pod: &ObjectRef) -> bool {
        self.pod_history(pod).is_some_and(|history| history.is_deleted)
    }

    pub fn is_leader(&self, pod: &ObjectRef) -> bool {
        self.cluster(&pod.cluster).is_some_and(|cluster| cluster.is_leader(pod))
    }

    pub fn resource(&self, id: &ObjectRef) -> Option<&Arc<Resource>> {
        self.cluster(&id.cluster)?.resources.get(id)
    }

    pub fn manifest(&self, object: &ObjectRef) -> Option<&Manifest> {
        self.cluster(&object.cluster)?.manifests.get(object)
    }

    pub fn node_count(&self) -> usize {
        self.clusters().map(|cluster| cluster.nodes.len()).sum()
    }

    /// In no order.
    pub fn events(&self) -> impl Iterator<Item = &Arc<Event>> {
        self.clusters().flat_map(|cluster| cluster.events.all())
    }

    /// Newest first.
    pub fn events_about(&self, object: &ObjectRef) -> Vec<&Arc<Event>> {
        self.cluster(&object.cluster).map(|cluster| cluster.events.about(object)).unwrap_or_default()
    }

    pub fn dropped_events(&self) -> usize {
        self.clusters().filter_map(|cluster| cluster.coverage.dropped.get(&crate::model::Dropped::Events)).sum()
    }

    /// How many errors were logged from each time on, oldest first.
    pub fn errors(&self) -> impl Iterator<Item = (Time, u32)> {
        self.errors.iter()
    }

    /// The logs of the pods in scope.
    pub fn streams(&self) -> impl Iterator<Item = &Stream> {
        self.logs.iter().flat_map(Logs::all).filter(|stream| self.is_in_scope(&stream.id.container.pod))
    }

    pub fn streams_of(&self, pod: &ObjectRef) -> &[Stream] {
        self.logs.as_ref().map_or(&[], |logs| logs.of(pod))
    }

    pub fn page(&self, request: &LogPageRequest) -> Option<&LogPageResult<Arc<Chunk>>> {
        self.page.as_ref().filter(|(answered, _)| answered == request).map(|(_, result)| result)
    }

    pub fn answers(&self) -> &Answers {
        &self.answers
    }

    /// The key under which the object is held, with its UID.
    pub fn held_id(&self, id: &ObjectRef) -> Option<&ObjectRef> {
        let cluster = self.cluster(&id.cluster)?;
        match &id.kind {
            kind if *kind == Kind::POD => cluster.pod_named(id).map(|pod| &pod.id),
            kind if *kind == Kind::NODE => cluster.nodes.get(&id.name).map(|history| &history.node.id),
            _ => cluster.resources.get(id).map(|resource| &resource.id),
        }
    }

    /// An object outside the scope is read only while a finding or the user points to it.
    pub fn is_in_scope(&self, object: &ObjectRef) -> bool {
        self.coverage().scope(&object.cluster).is_some_and(|scope| scope.contains(&object.namespace))
    }

    /// Never true of a cluster-scoped object.
    pub fn is_in_other_namespace(&self, object: &ObjectRef) -> bool {
        !object.namespace.is_empty() && !self.is_in_scope(object)
    }

    /// Every kind that can be asked for, perhaps more than once. As in kubectl, built-in ones come first.
    pub fn kinds(&self) -> impl Iterator<Item = ApiResource> {
        let served = || self.clusters().flat_map(|cluster| cluster.coverage.served.iter());
        let known = kinds::all().iter().map(kinds::KindSpec::api_resource);
        let (known, absent): (Vec<_>, Vec<_>) =
            known.partition(|own| served().next().is_none() || served().any(|api| api.kind == own.kind));
        // Files and old recordings have no discovery.
        let held = self.clusters().flat_map(|cluster| {
            let firsts = cluster.resources.kinds().filter_map(|kind| cluster.resources.all(kind).next());
            firsts.map(|first| ApiResource {
                kind: first.id.kind.clone(),
                api_version: first.api_version.to_string(),
                plural: kinds::guess_plural(first.id.kind.name()),
                short_names: Vec::new(),
                is_namespaced: !first.id.namespace.is_empty(),
            })
        });
        known.into_iter().chain(served().cloned()).chain(held).chain(absent)
    }

    /// The kind that kubectl would take this word for.
    pub fn kind_spelled(&self, written: &str) -> Option<ApiResource> {
        self.kinds().find(|api| kinds::is_spelled(&api.kind, &api.plural, &api.short_names, written))
    }

    /// Whether it is what kubectl calls the previous run, or one before that.
    pub fn is_earlier_run(&self, stream: &StreamRef) -> bool {
        let container = self.pod(&stream.container.pod).and_then(|pod| pod.container(&stream.container.name));
        match container.and_then(|container| Some((container.latest_instance()?, container.waiting().is_some()))) {
            Some((latest, has_ended)) => has_ended || *latest != stream.instance,
            None => &*stream.instance == StreamRef::PREVIOUS_RUN,
        }
    }
}
