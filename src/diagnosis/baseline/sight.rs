//! Whether the objects of an earlier finding could be looked at this time. If not, it is never called fixed.

use std::collections::BTreeMap;

use super::{
    earlier::{Baseline, EarlierFinding, Object},
    pairing::{Sameness, sameness},
};
use crate::{
    diagnosis::{context::ClusterContext, identity::ClusterIdentity},
    kinds::{self, KindSpec},
    model::{Container, Kind, Lead, LogState, Name, ObjectRef, Pod, Workload, api::Controller},
    store::Lookup,
};

/// What one cluster shows of the baseline.
pub struct Sight {
    pub(super) cluster: Name,
    /// Its position among the baseline's clusters.
    pub(super) earlier: usize,
    pub(super) sameness: Sameness,
    /// Why each earlier finding could not be looked at, by its position.
    pub(super) unseen: BTreeMap<usize, String>,
}

impl Sight {
    /// `None` for a cluster that is not in the baseline.
    pub fn of(baseline: &Baseline, cluster: &ClusterContext<'_>, identity: &ClusterIdentity) -> Option<Self> {
        let all = baseline
            .clusters
            .iter()
            .enumerate()
            .map(|(index, earlier)| (sameness(earlier, cluster, identity), *earlier.name == *identity.name, index));
        let (sameness, _, earlier) = all.max().filter(|(sameness, ..)| *sameness != Sameness::Different)?;
        let name = &baseline.clusters[earlier].name;
        let loud = baseline.findings.iter().enumerate().filter(|(_, finding)| finding.was_loud());
        let unseen =
            loud.filter_map(|(index, finding)| Some((index, Look { cluster, baseline, finding }.why_unseen(name)?)));
        Some(Self { cluster: cluster.state.name.clone(), earlier, sameness, unseen: unseen.collect() })
    }
}

struct Look<'a> {
    cluster: &'a ClusterContext<'a>,
    baseline: &'a Baseline,
    finding: &'a EarlierFinding,
}

impl Look<'_> {
    fn why_unseen(&self, cluster_name: &str) -> Option<String> {
        let coverage = &self.cluster.state.coverage;
        let objects = self.finding.objects().filter(|object| object.cluster == cluster_name);
        let (in_scope, outside): (Vec<_>, Vec<_>) = objects.partition(|object| self.is_reported_on(&self.id(object)));
        if in_scope.is_empty() && outside.is_empty() {
            return None;
        }
        if coverage.connection.is_down() {
            return Some("its cluster does not answer".to_owned());
        }
        if !coverage.is_settled {
            return Some("not everything has been read yet".to_owned());
        }
        // A cause outside the scope is read only while it breaks something inside.
        if let Some(object) = outside.first().filter(|_| in_scope.is_empty() || !self.is_root_well()) {
            return Some(format!("{} is outside the scope", self.id(object)));
        }
        in_scope.into_iter().find_map(|object| self.why_object_unseen(object))
    }

    fn id(&self, object: &Object) -> ObjectRef {
        let id = self.cluster.id(kinds::parse(&object.kind), &object.namespace, &object.name);
        if kinds::find(&id.kind).is_some() || id.kind == Kind::FILE { id } else { self.cluster.resolve(&id) }
    }

    fn is_reported_on(&self, id: &ObjectRef) -> bool {
        let is_essential = id.kind == Kind::NODE || kinds::find(&id.kind).is_some_and(KindSpec::is_essential);
        if is_essential { self.cluster.concerns(id) } else { self.cluster.reports_on(id) }
    }

    fn is_root_well(&self) -> bool {
        let Some(root) = self.finding.root.as_ref().map(|root| self.id(root)) else { return false };
        match self.cluster.fetch(&root) {
            Lookup::Found(resource) => {
                !resource.body().is_some_and(Controller::is_short)
                    && self.cluster.state.resources.failing(&root).is_none()
            }
            Lookup::Missing => true,
            Lookup::NotRead => false,
        }
    }

    fn why_object_unseen(&self, object: &Object) -> Option<String> {
        let (cluster, id) = (self.cluster, self.id(object));
        let coverage = &cluster.state.coverage;
        let is_only_event =
            self.finding.rests_on(|source| source == "event") && !self.finding.rests_on(|source| source != "event");
        if is_only_event && !coverage.has_listed(&Kind::EVENT, &id.namespace) && !id.namespace.is_empty() {
            return Some(format!("the events of {id} were not read"));
        }
        let is_seen = if id.is_pod() {
            return self.why_pods_unseen(&id, &object.container);
        } else if id.kind == Kind::FILE {
            !cluster.is_live() && !coverage.connection.is_archive()
        } else if id.kind == Kind::NODE {
            cluster.state.node(&id.name).found().is_some() || coverage.has_listed(&Kind::NODE, "")
        } else {
            is_only_event || cluster.serves(&id.kind) == Some(false) || cluster.fetch(&id) != Lookup::NotRead
        };
        if is_seen { None } else { Some(format!("{id}: {}", cluster.why_unread(&Lead::object(&id)))) }
    }

    /// The pod has most likely been replaced, so those of its workload stand for it.
    fn why_pods_unseen(&self, id: &ObjectRef, container: &str) -> Option<String> {
        let cluster = self.cluster;
        let workload = Workload::guess(&id.kind, &id.name).name;
        let is_its = |pod: &&Pod| Workload::guess(&pod.id.kind, &pod.id.name).name == workload;
        let pods: Vec<_> =
            cluster.pods_in(&id.namespace).chain(cluster.succeeded_pods_in(&id.namespace)).filter(is_its).collect();
        if pods.is_empty() && !cluster.state.coverage.has_listed(&Kind::POD, &id.namespace) {
            let reason = cluster.why_unread(&Lead::all(Kind::POD, &id.namespace));
            return Some(format!("the pods of {workload} in {}: {reason}", id.namespace));
        }
        if !self.finding.may_rest_on_logs() {
            return None;
        }
        let mut containers = pods.into_iter().flat_map(|pod| pod.containers.iter().map(move |own| (pod, own)));
        let (pod, _) = containers
            .find(|(pod, own)| (container.is_empty() || *own.name == *container) && !self.has_read_log(pod, own))?;
        Some(format!(
            "the log of {} was not read{}",
            pod.id,
            if self.baseline.are_logs_cut_short { " far enough back" } else { "" }
        ))
    }

    fn has_read_log(&self, pod: &Pod, container: &Container) -> bool {
        let state = self.cluster.state;
        let is_read = state
            .coverage
            .log_state(&pod.container_ref(container))
            .is_some_and(|own| !matches!(own, LogState::Queued | LogState::Unread { .. }));
        let has_read_run = |instance: &str| {
            let history = state.pods.get(&pod.id).and_then(|history| history.container(&container.name));
            history.and_then(|history| history.run(instance)).is_some_and(|run| run.fully_read)
        };
        let lacks_last_run = self.finding.rests_on(|source| source == "previous-log")
            && container.last.as_ref().is_some_and(|last| !has_read_run(&last.instance));
        is_read && !lacks_last_run && !self.baseline.are_logs_cut_short
    }
}
