//! Everything that is known of one cluster. A rule is given one of these, so it cannot see another cluster.

use std::{
    collections::{BTreeMap, HashSet},
    sync::Arc,
};

use super::{
    cluster_coverage::ClusterCoverage, events::Events, manifests::Manifests, nodes::NodeHistory, pods::Pods,
    references::References, resources::Resources, rollouts::Rollouts, spec_changes::SpecChanges, usage::Usages,
};
use crate::{
    analysis::signature::{Catalogue, Origin, Query},
    decode,
    kinds::workloads,
    model::{
        Alert, Detail, Event, EvictablePod, Kind, Lead, Manifest, Name, Node, ObjectRef, Pod, Relation, Resource,
        Revision, Time,
        api::{Budget, Controller, Service},
    },
    thresholds::Thresholds,
};

pub struct ClusterState {
    pub name: Name,
    /// `None` until its first tick.
    pub(super) clock: Option<Time>,
    /// Nothing was read before this.
    pub first_tick: Option<Time>,
    pub coverage: ClusterCoverage,
    pub pods: Pods,
    /// Under their names, which is all that a pod knows of its node.
    pub nodes: BTreeMap<Name, NodeHistory>,
    pub events: Events,
    pub resources: Resources,
    pub rollouts: Rollouts,
    pub manifests: Manifests,
    pub references: References,
    pub spec_changes: SpecChanges,
    pub usage: Usages,
    pub alerts: Vec<Alert>,
    pub(super) evictable: BTreeMap<ObjectRef, Arc<EvictablePod>>,
    /// The objects that a finding above info names. Their evidence is the last to be dropped.
    pub(super) cited: HashSet<ObjectRef>,
}

/// The answer to a look-up. Only `Missing` may be reported as missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lookup<T> {
    Found(T),
    Missing,
    NotRead,
}

impl<T> Lookup<T> {
    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Lookup<U> {
        match self {
            Self::Found(object) => Lookup::Found(change(object)),
            Self::Missing => Lookup::Missing,
            Self::NotRead => Lookup::NotRead,
        }
    }

    pub fn found(self) -> Option<T> {
        match self {
            Self::Found(object) => Some(object),
            Self::Missing | Self::NotRead => None,
        }
    }
}

impl ClusterState {
    pub(super) fn new(name: Name) -> Self {
        Self {
            name,
            clock: None,
            first_tick: None,
            coverage: ClusterCoverage::default(),
            pods: Pods::default(),
            nodes: BTreeMap::new(),
            events: Events::default(),
            resources: Resources::default(),
            rollouts: Rollouts::default(),
            manifests: Manifests::default(),
            references: References::default(),
            spec_changes: SpecChanges::default(),
            usage: Usages::default(),
            alerts: Vec::new(),
            evictable: BTreeMap::new(),
            cited: HashSet::new(),
        }
    }

    /// Looks among the objects that were listed, and then among those that were fetched one at a time.
    pub fn resource(&self, id: &ObjectRef) -> Lookup<Arc<Resource>> {
        if let Some(resource) = self.resources.get(id) {
            return Lookup::Found(resource.clone());
        }
        match self.manifests.get(id) {
            Some(Manifest::NotFound) => Lookup::Missing,
            _ if self.coverage.has_read(&Lead::object(id)) => Lookup::Missing,
            Some(Manifest::Json(json)) => match decode::resource(&self.name, &id.kind, &Name::default(), json) {
                Ok(Some(resource)) => Lookup::Found(Arc::new(resource)),
                Ok(None) | Err(_) => Lookup::NotRead,
            },
            Some(Manifest::Unreadable(_)) | None => Lookup::NotRead,
        }
    }

    /// The pod that a key names. Without a UID, that is the one which exists now.
    pub fn pod_named(&self, id: &ObjectRef) -> Option<&Arc<Pod>> {
        if !id.is_pod() || !id.uid.is_empty() {
            return self.pods.status(id);
        }
        self.pods.histories().find_map(|(own, history)| history.present().filter(|_| own.is_namesake(id)))
    }

    pub fn node(&self, name: &str) -> Lookup<&NodeHistory> {
        match self.nodes.get(name) {
            Some(history) => Lookup::Found(history),
            None if self.coverage.has_listed(&Kind::NODE, "") => Lookup::Missing,
            None => Lookup::NotRead,
        }
    }

    /// The pods that exist on this node, in order.
    pub fn pods_on(&self, node: &ObjectRef) -> impl Iterator<Item = &Arc<Pod>> {
        self.references.sources(Relation::RunsOn, node).filter_map(|id| self.pods.get(id)?.present())
    }

    /// The pods of this workload, deleted ones included.
    pub fn pods_of(&self, workload: &ObjectRef) -> impl Iterator<Item = &Arc<Pod>> + use<'_> {
        self.references.sources(Relation::OwnedBy, workload).filter_map(|id| self.pods.status(id))
    }

    /// The pods that exist and that a Service or a workload stands for. For a pod, that is itself.
    pub fn pods_behind(&self, object: &ObjectRef) -> Vec<&Arc<Pod>> {
        if object.is_pod() {
            return self.pod_named(object).into_iter().collect();
        }
        let resource = self.resources.get(object);
        let of_service = resource.and_then(|own| own.body::<Service>()).map(|service| &service.spec.selector);
        let of_controller = resource.and_then(|own| own.body::<Controller>()?.spec.selector.as_ref());
        let is_behind = |pod: &&Arc<Pod>| {
            let is_selected = pod.template.as_ref().map(|template| &template.metadata.labels).is_some_and(|labels| {
                of_service.is_some_and(|selector| !selector.is_empty() && selector.selects(labels))
                    || of_controller.is_some_and(|selector| selector.selects(labels))
            });
            pod.id.is_beside(object) && (is_selected || pod.owner().is_namesake(object))
        };
        self.pods.histories().filter_map(|(_, history)| history.present()).filter(is_behind).collect()
    }

    pub fn is_leader(&self, pod: &ObjectRef) -> bool {
        self.references.sources(Relation::HeldBy, pod).next().is_some()
    }

    /// The budgets that allow no eviction, each with a pod on this node that it protects.
    pub fn drain_blockers(&self, node: &str) -> impl Iterator<Item = (&Resource, &ObjectRef)> {
        self.resources.all(&workloads::DISRUPTION_BUDGET).filter_map(move |budget| {
            let Detail::Budget { allowed: 0, selector } = &budget.detail else { return None };
            if budget.body().is_some_and(Budget::protects_no_pod) {
                return None;
            }
            let protected = self.evictable.values().find(|pod| {
                &*pod.node == node
                    && pod.id.namespace == budget.id.namespace
                    && selector.iter().all(|term| term.matches(&pod.labels))
            })?;
            Some((&**budget, &protected.id))
        })
    }

    /// The time to give a change that is seen now. There is none in an archive, whose files come in any order.
    pub fn time_of_change(&self, now: Time) -> Option<Time> {
        if self.coverage.connection.is_archive() { None } else { Some(now) }
    }

    pub(super) fn put_pod(&mut self, pod: Arc<Pod>, thresholds: &Thresholds) {
        let old = self.pods.status(&pod.id).map(|old| old.references()).unwrap_or_default();
        self.references.replace(&pod.id, &old, &pod.references());
        self.rollouts.observe_pod(&pod);
        self.pods.update(pod, thresholds);
    }

    pub(super) fn put_node(&mut self, node: Arc<Node>, now: Time) {
        let seen_at = self.time_of_change(now);
        match self.nodes.get_mut(&node.id.name) {
            Some(history) => history.update(node, seen_at),
            None => {
                self.nodes.insert(node.id.name.clone(), NodeHistory::new(node, seen_at));
            }
        }
    }

    pub(super) fn put_resource(&mut self, resource: &Arc<Resource>, catalogue: &Catalogue, now: Time) {
        let seen_at = self.time_of_change(now);
        if let Some((workload, revision)) = Revision::of_replica_set(resource) {
            self.rollouts.record(workload, revision, seen_at);
        }
        let old = self.resources.insert(resource, catalogue, seen_at);
        let old_references = old.as_ref().map_or(&[][..], |old| &old.references);
        self.references.replace(&resource.id.by_name(), old_references, &resource.references);
    }

    pub(super) fn put_event(&mut self, event: Arc<Event>, catalogue: &Catalogue) {
        let origin = Origin { container: event.container.clone(), image: None };
        let query = Query { origin: &origin, reason: Some(&event.reason), ..Query::text(&event.message) };
        let hit = if event.warning { catalogue.find(&query) } else { None };
        self.pods.mark_changed(&event.about.object);
        self.events.insert(event, hit);
    }

    pub(super) fn delete(&mut self, object: &ObjectRef) {
        if object.kind == Kind::NODE {
            self.nodes.remove(&object.name);
            self.usage.remove(object);
        } else if object.kind == Kind::EVENT {
            let is_evidence =
                |event: &Arc<Event>| event.about.object.is_pod() && self.cited.contains(&event.about.object);
            if !self.events.get(object).is_some_and(is_evidence) {
                self.events.remove(object);
            }
        } else if object.is_pod() {
            if let Some(pod) = self.pods.status(object) {
                self.coverage.forget_logs(pod);
            }
            self.pods.mark_deleted(object);
            self.usage.remove(object);
        } else if let Some(resource) = self.resources.remove(object) {
            self.references.replace(&object.by_name(), &resource.references, &[]);
        }
    }

    /// Drops a pod's history for good.
    pub(super) fn forget_pod(&mut self, id: &ObjectRef) {
        if let Some(pod) = self.pods.status(id) {
            self.references.replace(id, &pod.references(), &[]);
        }
        self.pods.remove(id);
        self.manifests.remove(id);
    }

    /// Prepares for another scope, and returns the pods that it forgot. Deleted pods stay, since they cannot be read again.
    pub(super) fn start_over(&mut self) -> Vec<ObjectRef> {
        let present = self.pods.histories().filter(|(_, history)| !history.is_deleted);
        let forgotten: Vec<_> = present.map(|(id, _)| id.clone()).collect();
        for pod in &forgotten {
            self.forget_pod(pod);
        }
        self.events.retain(|event| self.pods.get(&event.about.object).is_some());
        for resource in std::mem::take(&mut self.resources).iter() {
            self.references.replace(&resource.id.by_name(), &resource.references, &[]);
        }
        self.clock = None;
        self.coverage = ClusterCoverage::default();
        self.nodes.clear();
        self.rollouts = Rollouts::default();
        self.usage = Usages::default();
        self.alerts.clear();
        self.evictable.clear();
        forgotten
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        kinds::olm,
        model::{ConnectionState, Extent, Listing},
        testing::*,
    };

    #[test]
    fn an_object_is_missing_only_where_its_kind_was_listed() {
        let mut cluster = Cluster::new();
        let look_up = |cluster: &Cluster, namespace, name| match cluster.state().resource(&pod_id("").neighbour(
            olm::INSTALL_PLAN,
            namespace,
            name,
        )) {
            Lookup::Found(_) => "found",
            Lookup::Missing => "missing",
            Lookup::NotRead => "not read",
        };
        cluster.resource(&olm::INSTALL_PLAN, "ns/a", &json!({}));
        assert_eq!([look_up(&cluster, "ns", "a"), look_up(&cluster, "ns", "b")], ["found", "not read"]);
        cluster.observe(Observation::ListedIn(
            "hub".into(),
            olm::INSTALL_PLAN,
            Extent::Namespaces(["ns".into()].into()),
        ));
        assert_eq!([look_up(&cluster, "ns", "b"), look_up(&cluster, "other", "b")], ["missing", "not read"]);

        cluster.observe(Observation::Listing("hub".into(), olm::INSTALL_PLAN, Listing::Absent));
        assert_eq!(look_up(&cluster, "other", "b"), "missing", "the server has no such kind");
        cluster.observe(Observation::Connection("hub".into(), ConnectionState::Archive { began: at(0) }));
        assert_eq!(look_up(&cluster, "other", "b"), "not read", "an archive only lacks it");
    }

    #[test]
    fn references_follow_their_objects_as_they_change_and_go() {
        let mut cluster = Cluster::new();
        let leaders = |cluster: &Cluster| ["web-0", "web-1"].map(|name| cluster.state().is_leader(&pod_id(name)));
        cluster.resource(&workloads::LEASE, "ns/lock", &json!({"spec": {"holderIdentity": "web-1_3f2a"}}));
        cluster.resource(&workloads::LEASE, "other/lock", &json!({"spec": {"holderIdentity": "web-0"}}));
        assert_eq!(leaders(&cluster), [false, true]);
        cluster.resource(&workloads::LEASE, "ns/lock", &json!({"spec": {"holderIdentity": "web-0"}}));
        assert_eq!(leaders(&cluster), [true, false]);
        cluster.observe(Observation::Deleted(pod_id("").neighbour(workloads::LEASE, "ns", "lock")));
        assert_eq!(leaders(&cluster), [false, false]);

        let node = pod_id("").neighbour(Kind::NODE, "", "worker");
        cluster.pod(&pod("web-0", running("run", 0))).pod(&pod("web-1", running("run", 0)));
        cluster.observe(Observation::Deleted(pod_id("web-0")));
        assert_eq!(cluster.state().pods_on(&node).map(|pod| &*pod.id.name).collect::<Vec<_>>(), ["web-1"]);
    }
}
