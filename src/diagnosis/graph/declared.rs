//! The ties that an object's own fields declare: by name, or by a selector of pods.

use super::tie::Tie;
use crate::{
    diagnosis::context::ClusterContext,
    kinds::{rbac, storage},
    model::{
        Kind, ObjectRef, Pod, Relation, Resource,
        api::{Backends, Binding, Budget, Claim, Map, NetworkPolicy, PodSpec, Service, Text, Volume},
    },
};

/// Read as "the declaring object needs `other`", unless `is_needed`.
pub struct Edge {
    pub other: ObjectRef,
    pub tie: Tie,
    /// It is the declaring object that the other one needs, as a Secret needs its Certificate.
    pub is_needed: bool,
}

impl Edge {
    fn needs(other: ObjectRef, tie: Tie) -> Self {
        Self { other, tie, is_needed: false }
    }
}

pub fn of_pod(pod: &Pod) -> Vec<Edge> {
    let references = pod.references().into_iter().map(|own| Edge::needs(own.target, Tie::Reference(own.relation)));
    references.chain(pod.spec().into_iter().flat_map(|spec| of_pod_spec(&pod.id, spec))).collect()
}

pub fn of_resource(cluster: &ClusterContext<'_>, resource: &Resource) -> Vec<Edge> {
    let id = &resource.id;
    let mut edges: Vec<_> = resource
        .references
        .iter()
        .map(|own| Edge {
            other: cluster.resolve(&own.target),
            tie: Tie::Reference(own.relation),
            is_needed: own.relation == Relation::Writes,
        })
        .collect();
    let mut add = |kind: Kind, namespace: &str, name: &Text, tie| {
        edges.extend((!name.is_empty()).then(|| Edge::needs(id.neighbour(kind, namespace, name), tie)));
    };
    for backend in resource.body::<Backends>().iter().flat_map(|all| all.backends.iter()) {
        add(Kind::SERVICE, &backend.namespace, &backend.name, Tie::Backend);
    }
    if let Some(Claim { spec }) = resource.body() {
        add(storage::VOLUME, "", &spec.volume_name, Tie::Volume);
        add(storage::STORAGE_CLASS, "", &spec.storage_class_name.clone().unwrap_or_default(), Tie::Class);
    } else if let Some(Volume { spec, .. }) = resource.body() {
        add(storage::STORAGE_CLASS, "", &spec.storage_class_name, Tie::Class);
    } else if let Some(Binding { role_ref, subjects }) = resource.body() {
        let (kind, namespace) =
            if role_ref.kind == "Role" { (rbac::ROLE, &*id.namespace) } else { (rbac::CLUSTER_ROLE, "") };
        add(kind, namespace, &role_ref.name, Tie::Role);
        edges.extend(subjects.iter().filter(|party| party.kind == "ServiceAccount").map(|party| Edge {
            other: id.neighbour(rbac::SERVICE_ACCOUNT, party.namespace.or(&id.namespace), &party.name),
            tie: Tie::Binding,
            is_needed: true,
        }));
    }
    edges.extend(resource.template().into_iter().flat_map(|template| of_pod_spec(id, &template.spec)));
    edges
}

fn of_pod_spec(id: &ObjectRef, spec: &PodSpec) -> Vec<Edge> {
    let beside = |kind: &Kind, name: &Text, tie| Edge::needs(id.neighbour(kind.clone(), &id.namespace, name), tie);
    let account = Some(&spec.service_account_name).filter(|name| !name.is_empty());
    let mut edges: Vec<_> =
        account.map(|name| beside(&rbac::SERVICE_ACCOUNT, name, Tie::Account)).into_iter().collect();
    edges.extend(spec.claims().map(|name| beside(&storage::CLAIM, name, Tie::Claim)));
    edges.extend(spec.config_maps().into_iter().map(|name| beside(&Kind::CONFIG_MAP, name, Tie::Configuration)));
    edges.extend(spec.secrets().map(|name| beside(&Kind::SECRET, name, Tie::Configuration)));
    edges
}

/// The tie between an object that selects pods and a pod or a workload with these labels.
pub fn of_selector(selecting: &Resource, selected: &ObjectRef, labels: &Map) -> Option<Edge> {
    let (is_selected, tie) = if let Some(Service { spec }) = selecting.body() {
        (!spec.selector.is_empty() && spec.selector.selects(labels), Tie::Selection)
    } else if let Some(Budget { spec, .. }) = selecting.body() {
        (spec.selector.as_ref()?.selects(labels), Tie::Budget)
    } else {
        (selecting.body::<NetworkPolicy>()?.spec.pod_selector.selects(labels), Tie::Policy)
    };
    is_selected.then(|| Edge { other: selected.clone(), tie, is_needed: tie == Tie::Policy })
}
