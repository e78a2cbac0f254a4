//! Custom resources, with what each one complains of worked out as it arrives.

use std::{collections::BTreeMap, sync::Arc};

use crate::{
    analysis::{
        pattern,
        signature::{self, Catalogue, Hit, Query},
    },
    model::{Condition, Detail, Kind, Name, ObjectRef, Resource, Time, Weight},
};

#[derive(Default)]
pub struct Resources {
    /// Under their names, which is how they refer to each other.
    by_kind: BTreeMap<Kind, BTreeMap<ObjectRef, Arc<Resource>>>,
    complaints: BTreeMap<ObjectRef, Complaint>,
    /// The version that each had before it was seen to change, and when that was.
    moves: BTreeMap<ObjectRef, (Name, Time)>,
}

pub struct Complaint {
    pub resource: Arc<Resource>,
    pub weight: Weight,
    /// The most telling of its conditions that mean trouble.
    pub condition: Condition,
    pub hit: Option<Hit>,
    /// The same for all that have this fault.
    pub cause: Vec<String>,
}

impl Resources {
    /// Returns the one that it replaces.
    pub fn insert(&mut self, resource: &Arc<Resource>, catalogue: &Catalogue, now: Time) -> Option<Arc<Resource>> {
        let key = resource.id.by_name();
        match Complaint::of(resource, catalogue) {
            Some(complaint) => self.complaints.insert(key.clone(), complaint),
            None => self.complaints.remove(&key),
        };
        let old = self.by_kind.entry(resource.kind).or_default().insert(key.clone(), resource.clone())?;
        if let Some(version) = old.current.clone().filter(|_| old.current != resource.current) {
            self.moves.insert(key, (version, now));
        }
        Some(old)
    }

    /// Says whether it was known. Its successor of the same name is left alone.
    pub fn remove(&mut self, id: &ObjectRef) -> bool {
        let Some(kind) = self.get(id).filter(|known| known.id == *id).map(|known| known.kind) else { return false };
        let key = id.by_name();
        self.complaints.remove(&key);
        self.moves.remove(&key);
        self.by_kind.entry(kind).or_default().remove(&key).is_some()
    }

    pub fn get(&self, id: &ObjectRef) -> Option<&Arc<Resource>> {
        self.by_kind.get(&Kind::named(&id.kind)?)?.get(&id.by_name())
    }

    /// In order of cluster, namespace and name.
    pub fn all(&self, kind: Kind) -> impl Iterator<Item = &Arc<Resource>> {
        self.by_kind.get(&kind).into_iter().flat_map(BTreeMap::values)
    }

    pub fn on<'r>(&'r self, cluster: &'r str, kind: Kind) -> impl Iterator<Item = &'r Arc<Resource>> {
        self.all(kind).filter(move |resource| &*resource.id.cluster == cluster)
    }

    pub fn complaints(&self) -> impl Iterator<Item = &Complaint> {
        self.complaints.values()
    }

    pub fn complaint(&self, id: &ObjectRef) -> Option<&Complaint> {
        self.complaints.get(&id.by_name())
    }

    pub fn last_move(&self, id: &ObjectRef) -> Option<&(Name, Time)> {
        self.moves.get(&id.by_name())
    }

    /// The budgets that allow no eviction, each with a pod on this node that it protects.
    pub fn drain_blockers<'r>(&'r self, node: &'r ObjectRef) -> impl Iterator<Item = (&'r Resource, &'r ObjectRef)> {
        self.on(&node.cluster, Kind::PodDisruptionBudget).filter_map(|budget| {
            let Detail::Budget { allowed: 0, selector } = &budget.detail else { return None };
            let is_protected = |pod: &&Arc<Resource>| {
                pod.id.namespace == budget.id.namespace
                    && pod.named("Node").any(|host| host.name == node.name)
                    && matches!(&pod.detail, Detail::Labels(labels) if selector.iter().all(|term| term.admits(labels)))
            };
            Some((&**budget, &self.on(&node.cluster, Kind::Resident).find(is_protected)?.id))
        })
    }

    pub fn is_leader(&self, pod: &ObjectRef) -> bool {
        let leases = self
            .by_kind
            .get(&Kind::Lease)
            .into_iter()
            .flat_map(|all| all.range(pod.neighbour("", &pod.namespace, "")..));
        let mut nearby = leases.take_while(|(id, _)| id.cluster == pod.cluster && id.namespace == pod.namespace);
        nearby.any(|(_, lease)| lease.named("Pod").any(|holder| holder.name == pod.name))
    }
}

impl Complaint {
    fn of(resource: &Arc<Resource>, catalogue: &Catalogue) -> Option<Self> {
        let troubles = resource.conditions.iter().rev().filter_map(|condition| {
            let weight = resource.weigh(condition)?;
            let (line, state) = (line(resource, condition), format!("{}={}", condition.kind, condition.status));
            let probe = Query { reason: Some(&condition.reason), condition: Some(&state), ..Query::text(&line) };
            Some((
                weight,
                condition,
                catalogue
                    .find(&probe)
                    .filter(|hit| weight == Weight::Advisory || hit.primary().kind != signature::Category::Noise),
            ))
        });
        let (weight, condition, hit) = troubles.max_by_key(|(weight, condition, hit)| {
            // What a silent cluster last said of anything else is stale.
            let is_outage = resource.kind == Kind::ManagedCluster && resource.availability() == Some(condition);
            (
                *weight,
                is_outage,
                hit.as_ref().map(|hit| std::cmp::Reverse(hit.primary().kind)),
                !condition.message.is_empty(),
            )
        })?;
        let cause = match &hit {
            Some(hit) => hit.identity().map(str::to_owned).collect(),
            None => vec![condition.kind.clone(), condition.reason.clone(), pattern::mask(&condition.message)],
        };
        Some(Self { resource: resource.clone(), weight, condition: condition.clone(), hit, cause })
    }

    pub fn since(&self) -> Option<Time> {
        self.condition.since.or(self.resource.created)
    }
}

/// What signatures are matched against: `Subscription ResolutionFailed=True ConstraintsNotSatisfiable: …`.
pub fn line(resource: &Resource, condition: &Condition) -> String {
    format!("{} {condition}", resource.kind.name())
}
