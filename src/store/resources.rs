//! A cluster's objects other than pods, nodes and events. Each one's worst condition is worked out as it arrives.

use std::{cmp::Reverse, collections::BTreeMap, sync::Arc};

use crate::{
    analysis::{
        pattern,
        signature::{Catalogue, Hit, Query},
    },
    kinds::{self, ConditionSeverity, acm},
    model::{Condition, Kind, Name, ObjectRef, Resource, Time},
};

#[derive(Default)]
pub struct Resources {
    /// Under their namespaces and names, which is how they refer to each other.
    by_kind: BTreeMap<Kind, BTreeMap<(Name, Name), Arc<Resource>>>,
    failing: BTreeMap<ObjectRef, FailingCondition>,
    /// Those that wait for a finalizer.
    deleting: BTreeMap<ObjectRef, Arc<Resource>>,
    version_changes: BTreeMap<ObjectRef, VersionChange>,
}

/// The most specific of an object's conditions that mean trouble.
pub struct FailingCondition {
    pub resource: Arc<Resource>,
    pub condition: Condition,
    pub severity: ConditionSeverity,
    pub hit: Option<Hit>,
    /// The same for all objects that have this fault.
    pub identity: Vec<String>,
    /// When the object was seen to begin failing.
    noticed: Option<Time>,
}

/// The version that an object had before it was seen to change.
pub struct VersionChange {
    pub from: Name,
    pub time: Time,
}

impl Resources {
    pub fn get(&self, id: &ObjectRef) -> Option<&Arc<Resource>> {
        self.by_kind.get(&id.kind)?.get(&key(id))
    }

    /// In order of namespace and name.
    pub fn all(&self, kind: &Kind) -> impl Iterator<Item = &Arc<Resource>> + use<'_> {
        self.by_kind.get(kind).into_iter().flat_map(BTreeMap::values)
    }

    /// In order of name.
    pub fn in_namespace(&self, kind: &Kind, namespace: &Name) -> impl Iterator<Item = &Arc<Resource>> + use<'_> {
        let namespace = namespace.clone();
        let start = (namespace.clone(), Name::default());
        let from_there = self.by_kind.get(kind).map(|all| all.range(start..)).into_iter().flatten();
        from_there.map(|(_, resource)| resource).take_while(move |resource| resource.id.namespace == namespace)
    }

    pub fn kinds(&self) -> impl Iterator<Item = &Kind> {
        self.by_kind.keys()
    }

    /// In order of namespace and name.
    pub fn all_deleting(&self) -> impl Iterator<Item = &Arc<Resource>> {
        self.deleting.values()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Arc<Resource>> {
        self.by_kind.values().flat_map(BTreeMap::values)
    }

    /// In order of namespace and name.
    pub fn all_failing(&self) -> impl Iterator<Item = &FailingCondition> {
        self.failing.values()
    }

    pub fn failing(&self, id: &ObjectRef) -> Option<&FailingCondition> {
        self.failing.get(&id.by_name())
    }

    pub fn version_change(&self, id: &ObjectRef) -> Option<&VersionChange> {
        self.version_changes.get(&id.by_name())
    }

    /// Returns the one that it replaces.
    pub(super) fn insert(
        &mut self,
        resource: &Arc<Resource>,
        catalogue: &Catalogue,
        seen_at: Option<Time>,
    ) -> Option<Arc<Resource>> {
        let resource = without_idle_conditions(resource);
        let id = resource.id.by_name();
        let noticed = self.failing.get(&id).map_or(seen_at.filter(|_| self.get(&id).is_some()), |known| known.noticed);
        match FailingCondition::of(&resource, catalogue) {
            Some(failing) => self.failing.insert(id.clone(), FailingCondition { noticed, ..failing }),
            None => self.failing.remove(&id),
        };
        match resource.deletion {
            Some(_) => self.deleting.insert(id.clone(), resource.clone()),
            None => self.deleting.remove(&id),
        };
        let old = self.by_kind.entry(id.kind.clone()).or_default().insert(key(&id), resource.clone())?;
        if old.current != resource.current
            && let Some((from, time)) = old.current.clone().zip(seen_at)
        {
            self.version_changes.insert(id, VersionChange { from, time });
        }
        Some(old)
    }

    /// A later object of the same name is left alone.
    pub(super) fn remove(&mut self, id: &ObjectRef) -> Option<Arc<Resource>> {
        if self.get(id)?.id != *id {
            return None;
        }
        self.failing.remove(&id.by_name());
        self.deleting.remove(&id.by_name());
        self.version_changes.remove(&id.by_name());
        self.by_kind.get_mut(&id.kind)?.remove(&key(id))
    }
}

fn key(id: &ObjectRef) -> (Name, Name) {
    (id.namespace.clone(), id.name.clone())
}

/// A fleet has tens of thousands of objects, so each keeps only its availability, its rollout and what is failing.
fn without_idle_conditions(resource: &Arc<Resource>) -> Arc<Resource> {
    let behaviour = kinds::behaviour(&resource.id.kind);
    let matters = |condition: &Condition| {
        (behaviour.health)(resource, condition).is_some()
            || [acm::availability(resource), acm::rollout(resource)].contains(&Some(condition))
    };
    if !behaviour.is_fleet || acm::has_not_joined(resource) || resource.conditions.iter().all(matters) {
        return resource.clone();
    }
    let mut slim = Resource::clone(resource);
    slim.conditions.retain(matters);
    slim.conditions.shrink_to_fit();
    Arc::new(slim)
}

impl FailingCondition {
    pub fn since(&self) -> Option<Time> {
        self.condition.since.or(self.noticed).or(self.resource.created)
    }

    pub fn is_outage(&self) -> bool {
        acm::is_outage(&self.resource, &self.condition)
    }

    /// What signatures are matched against: `Subscription ResolutionFailed=True ConstraintsNotSatisfiable: …`.
    pub fn line(resource: &Resource, condition: &Condition) -> String {
        format!("{} {condition}", resource.id.kind)
    }

    fn of(resource: &Arc<Resource>, catalogue: &Catalogue) -> Option<Self> {
        let all = resource.conditions.iter().rev().filter_map(|condition| Self::new(resource, condition, catalogue));
        // An outage outranks a signature, since whatever else a silent cluster last said is stale.
        all.max_by_key(|failing| {
            let specificity = failing.hit.as_ref().map(|hit| Reverse(hit.primary().category));
            (failing.severity, failing.is_outage(), specificity, !failing.condition.message.is_empty())
        })
    }

    fn new(resource: &Arc<Resource>, condition: &Condition, catalogue: &Catalogue) -> Option<Self> {
        let severity = (kinds::behaviour(&resource.id.kind).health)(resource, condition)?;
        let line = Self::line(resource, condition);
        let state = condition.state();
        let query = Query { reason: Some(&condition.reason), condition: Some(&state), ..Query::text(&line) };
        let hit = catalogue.find(&query).filter(|hit| severity == ConditionSeverity::Advisory || !hit.is_noise());
        let identity = match &hit {
            Some(hit) => hit.identity().map(str::to_owned).collect(),
            None => vec![condition.kind.clone(), condition.reason.clone(), pattern::mask(&condition.message)],
        };
        Some(Self { resource: resource.clone(), condition: condition.clone(), severity, hit, identity, noticed: None })
    }
}
