//! Collects an object's neighbours: those that it names, those that name or select it, and those that findings link.

use std::collections::HashSet;

use super::{
    declared::{self, Edge},
    state::ObjectState,
    tie::Tie,
};
use crate::{
    diagnosis::{context::ClusterContext, finding::Finding, marks::Marks},
    kinds::{self, admission, network, rbac, storage, workloads},
    model::{
        Kind, Lead, ObjectRef, Pod, Resource,
        api::{Admission, Backends, Labelled, Map, Selector},
    },
};

const NEIGHBOUR_LIMIT: usize = 1000;
/// Each of these may take a watch.
const FETCH_LIMIT: usize = 24;
const WEBHOOKS: [Kind; 2] = [admission::VALIDATING_WEBHOOKS, admission::MUTATING_WEBHOOKS];
const SELECTING: [Kind; 3] = [Kind::SERVICE, workloads::DISRUPTION_BUDGET, network::NETWORK_POLICY];

pub struct Neighbourhood {
    pub state: ObjectState,
    pub neighbours: Vec<Neighbour>,
    /// How many more there are than the limit.
    pub left_out: usize,
}

#[derive(Clone, PartialEq, Eq)]
pub struct Neighbour {
    pub side: Side,
    pub object: ObjectRef,
    pub tie: &'static str,
    pub state: ObjectState,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Side {
    /// The object depends on this neighbour.
    Needed,
    Dependent,
}

struct Search<'a> {
    cluster: &'a ClusterContext<'a>,
    id: &'a ObjectRef,
    seen: HashSet<(Side, ObjectRef)>,
    found: Vec<(Side, ObjectRef, &'static str)>,
}

pub fn neighbourhood(cluster: &ClusterContext<'_>, id: &ObjectRef, rows: &[Finding], marks: &Marks) -> Neighbourhood {
    let mut search = Search { cluster, id, seen: HashSet::new(), found: Vec::new() };
    search.follow_candidates();
    search.add_own_edges();
    search.add_edges_of_others();
    search.add_links(rows);

    let mut found = search.found;
    found.sort_by(|a, b| (a.0, a.1.is_pod(), &a.1.kind, &a.1).cmp(&(b.0, b.1.is_pod(), &b.1.kind, &b.1)));
    found.sort_by_key(|(side, object, _)| (*side, marks.get(object).is_none()));
    let left_out = found.len().saturating_sub(NEIGHBOUR_LIMIT);
    let unheld = found.iter().filter(|(_, object, _)| !object.is_pod() || object.uid.is_empty());
    for (_, object, _) in unheld.take(FETCH_LIMIT) {
        cluster.follow_object(object);
    }
    let describe =
        |(side, object, tie)| Neighbour { state: ObjectState::of(cluster, &object, marks), side, object, tie };
    let neighbours = found.into_iter().take(NEIGHBOUR_LIMIT).map(describe).collect();
    Neighbourhood { state: ObjectState::of(cluster, id, marks), neighbours, left_out }
}

impl<'a> Search<'a> {
    fn resource(&self) -> Option<&'a Resource> {
        self.cluster.look_up(self.id).found()
    }

    fn pod(&self) -> Option<&'a Pod> {
        self.cluster.state.pod_named(self.id).map(AsRef::as_ref)
    }

    /// Its own, or those of the pods that it makes.
    fn pod_labels(&self) -> Option<&'a Map> {
        let of_pod = || self.pod()?.template.as_deref();
        Some(&of_pod().or_else(|| self.resource()?.template())?.metadata.labels)
    }

    /// Asks for the kinds whose objects could name or select it.
    fn follow_candidates(&self) {
        let kind = &self.id.kind;
        let (beside, anywhere): (&[Kind], &[Kind]) = if self.pod_labels().is_some() {
            (&SELECTING, &WEBHOOKS)
        } else if *kind == Kind::SERVICE {
            (&[Kind::DEPLOYMENT, Kind::STATEFUL_SET, Kind::DAEMON_SET, network::INGRESS, network::ROUTE], &WEBHOOKS)
        } else if *kind == rbac::SERVICE_ACCOUNT {
            (
                &[Kind::DEPLOYMENT, Kind::STATEFUL_SET, Kind::DAEMON_SET, rbac::ROLE_BINDING],
                &[rbac::CLUSTER_ROLE_BINDING],
            )
        } else if *kind == rbac::ROLE {
            (&[rbac::ROLE_BINDING], &[])
        } else if *kind == rbac::CLUSTER_ROLE {
            (&[], &[rbac::CLUSTER_ROLE_BINDING])
        } else if *kind == storage::STORAGE_CLASS || *kind == storage::VOLUME {
            (&[], &[storage::CLAIM])
        } else if [Kind::CONFIG_MAP, Kind::SECRET, storage::CLAIM].contains(kind) || SELECTING.contains(kind) {
            (&[Kind::DEPLOYMENT, Kind::STATEFUL_SET, Kind::DAEMON_SET, Kind::POD], &[])
        } else {
            (&[], &[])
        };
        let places =
            beside.iter().map(|kind| (kind, &*self.id.namespace)).chain(anywhere.iter().map(|kind| (kind, "")));
        for (kind, namespace) in places.filter(|(kind, _)| self.cluster.serves(kind) != Some(false)) {
            self.cluster.follow(Lead::all(kind.clone(), namespace));
        }
    }

    fn add_own_edges(&mut self) {
        let cluster = self.cluster;
        let mut edges = self.pod().map(declared::of_pod).unwrap_or_default();
        if let Some(resource) = self.resource() {
            edges.extend(declared::of_resource(cluster, resource));
            for workload in cluster.workloads_in(&self.id.namespace) {
                let labels = workload.template().map(|template| &template.metadata.labels);
                edges.extend(labels.and_then(|labels| declared::of_selector(resource, &workload.id, labels)));
            }
            for pod in cluster.pods_in(&self.id.namespace) {
                let labels = pod.template.as_ref().map(|template| &template.metadata.labels);
                edges.extend(labels.and_then(|labels| declared::of_selector(resource, &pod.id, labels)));
            }
        }
        for Edge { other, tie, is_needed } in edges {
            self.add(if is_needed { Side::Dependent } else { Side::Needed }, other, tie);
        }
        self.add_webhooks();
    }

    fn add_edges_of_others(&mut self) {
        let (cluster, id) = (self.cluster, self.id);
        let labels = self.pod_labels();
        let is_generated = |kind: &Kind| !kinds::is_edited(kind) && *kind != Kind::JOB;
        for kind in cluster.state.resources.kinds().filter(|kind| !is_generated(kind)) {
            for other in cluster.state.resources.all(kind) {
                let selection =
                    labels.filter(|_| other.id.is_beside(id)).and_then(|own| declared::of_selector(other, id, own));
                self.add_those_to_it(&other.id, declared::of_resource(cluster, other).into_iter().chain(selection));
            }
        }
        for pod in cluster.state.pods.histories().filter_map(|(_, history)| history.present()) {
            if !pod.id.is_beside(id) && pod.node.as_ref() != Some(&id.name) {
                continue;
            }
            // Where its workload reads a ConfigMap, that says it for all of its pods.
            let has_listed_owner = self.seen.contains(&(Side::Dependent, pod.owner()));
            if !has_listed_owner {
                self.add_those_to_it(&pod.id, declared::of_pod(pod).into_iter());
            }
        }
    }

    fn add_those_to_it(&mut self, declaring: &ObjectRef, edges: impl Iterator<Item = Edge>) {
        for edge in edges.filter(|edge| edge.other.is_namesake(self.id)) {
            self.add(if edge.is_needed { Side::Needed } else { Side::Dependent }, declaring.clone(), edge.tie);
        }
    }

    /// The webhooks that are asked before it, or a pod of it, is written.
    fn add_webhooks(&mut self) {
        let (cluster, id) = (self.cluster, self.id);
        let plural =
            kinds::find(&id.kind).map_or_else(|| kinds::guess_plural(id.kind.name()), |spec| spec.plural.to_owned());
        let pod_labels = self.pod_labels();
        let is_open = |selector: &Option<Selector>| selector.as_ref().is_none_or(|own| *own == Selector::default());
        let admits = |rules: &Admission| {
            let admits_pods = pod_labels.is_some_and(|labels| {
                rules.covers("", "pods") && rules.object_selector.as_ref().is_none_or(|own| own.selects(labels))
            });
            // The labels of other objects are not kept.
            let admits_it = !id.is_pod() && rules.covers(id.kind.group(), &plural) && is_open(&rules.object_selector);
            let selects_namespace = || {
                let namespace = cluster.fetch(&cluster.id(Kind::NAMESPACE, "", &id.namespace)).found();
                let labels = namespace.and_then(Resource::body::<Labelled>).map(|own| &own.labels);
                rules.namespace_selector.as_ref().zip(labels).is_some_and(|(own, labels)| own.selects(labels))
            };
            (admits_pods || admits_it)
                && (id.namespace.is_empty() || is_open(&rules.namespace_selector) || selects_namespace())
        };
        for configuration in WEBHOOKS.iter().flat_map(|kind| cluster.held(kind, "")) {
            let mut webhooks = configuration.body::<Backends>().into_iter().flat_map(|all| all.backends.iter());
            if webhooks.any(|webhook| webhook.admits.as_deref().is_some_and(admits)) {
                self.add(Side::Needed, configuration.id.clone(), Tie::Webhook);
            }
        }
    }

    /// A finding may have been traced by a name in a message, which no field declares.
    fn add_links(&mut self, rows: &[Finding]) {
        let id = self.id;
        let is_of_it = |own: &Finding| {
            own.root.is_namesake(id) || own.subjects.iter().any(|subject| subject.object.is_namesake(id))
        };
        for symptom in rows.iter().filter(|row| row.severity.is_loud()).flat_map(Finding::all_symptoms) {
            if is_of_it(symptom.finding) && !is_of_it(symptom.cause) {
                self.push(Side::Needed, symptom.cause.root.clone(), "causes its fault");
            } else if is_of_it(symptom.cause) && !is_of_it(symptom.finding) {
                let owner = |object: &ObjectRef| self.cluster.state.pods.status(object).map(|pod| pod.owner());
                let others: Vec<_> =
                    symptom.finding.subjects.iter().filter_map(|subject| owner(&subject.object)).collect();
                for other in others.into_iter().chain([symptom.finding.root.clone()]) {
                    self.push(Side::Dependent, other, "broken by it");
                }
            }
        }
    }

    fn add(&mut self, side: Side, other: ObjectRef, tie: Tie) {
        let (as_needed, as_dependent) = tie.words();
        self.push(side, other, if side == Side::Needed { as_needed } else { as_dependent });
    }

    fn push(&mut self, side: Side, other: ObjectRef, tie: &'static str) {
        if !other.is_namesake(self.id) && other.cluster == self.id.cluster && self.seen.insert((side, other.by_name()))
        {
            self.found.push((side, other, tie));
        }
    }
}
