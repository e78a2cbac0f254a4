//! A hub's managed clusters and their add-ons, rolled up.

use std::{cmp::Reverse, collections::BTreeMap, sync::Arc};

use super::absence::Absence;
use crate::{
    kinds::{ConditionSeverity, acm},
    model::{Condition, ObjectRef, Resource},
    store::{FailingCondition, Resources, Store},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Health {
    Available,
    Joining,
    Hibernating,
    /// Available, with a failing add-on, view or condition.
    Degraded,
    /// Its agent is silent.
    Unknown,
    /// Its agent says that its API server is down.
    Unavailable,
}

impl Health {
    pub fn word(self) -> &'static str {
        match self {
            Self::Available => "available",
            Self::Joining => "not joined",
            Self::Hibernating => "hibernating",
            Self::Degraded => "degraded",
            Self::Unknown => "unknown",
            Self::Unavailable => "unavailable",
        }
    }
}

pub struct ManagedClusterRow {
    pub cluster: Arc<Resource>,
    pub health: Health,
    pub reason: String,
    pub add_ons: Vec<Arc<Resource>>,
}

/// Managed clusters that have something in common.
pub struct Group {
    pub facet: Facet,
    pub label: String,
    pub health: Option<Health>,
    /// Positions among the clusters of the fleet.
    pub members: Vec<usize>,
    /// The add-ons or views that it is about, if it is not about the clusters themselves.
    pub objects: Vec<Arc<Resource>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Facet {
    State,
    View,
    AddOn,
    Version,
}

#[derive(Default)]
pub struct Fleet {
    /// By hub and name.
    pub members: Vec<ManagedClusterRow>,
    /// By facet, the worst first.
    pub groups: Vec<Group>,
}

impl Fleet {
    pub fn of(store: &Store) -> Self {
        let mut builder = FleetBuilder::default();
        for hub in store.clusters() {
            for cluster in hub.resources.all(&acm::MANAGED_CLUSTER) {
                builder.members.push(ManagedClusterRow::new(cluster, &hub.resources));
            }
            for add_on in hub.resources.all(&acm::ADD_ON) {
                builder.add_on(add_on, hub.resources.failing(&add_on.id));
            }
            for view in hub.resources.all(&acm::VIEW).filter_map(|view| hub.resources.failing(&view.id)) {
                builder.failing_view(view);
            }
        }
        builder.finish()
    }
}

#[derive(Default)]
struct FleetBuilder {
    members: Vec<ManagedClusterRow>,
    groups: BTreeMap<(Facet, Reverse<Option<Health>>, String), Group>,
}

impl FleetBuilder {
    fn add_on(&mut self, add_on: &Arc<Resource>, failing: Option<&FailingCondition>) {
        let Some(index) = self.home_of(&add_on.id) else { return };
        let member = &mut self.members[index];
        let name = &add_on.id.name;
        let (health, label) = match failing {
            Some(_) if !matches!(member.health, Health::Available | Health::Degraded) => {
                (member.health, format!("{name}: its cluster is {}", member.health.word()))
            }
            Some(failing) => (Health::Degraded, format!("{name}: {}", reason_of(&failing.condition))),
            None if acm::is_available(add_on) => (Health::Available, name.to_string()),
            None => (Health::Joining, format!("{name}: no status yet")),
        };
        member.add_ons.push(add_on.clone());
        if failing.is_some_and(|failing| failing.severity == ConditionSeverity::Failure) {
            member.degrade(format!("add-on {name} fails"));
        }
        self.join(index, Facet::AddOn, Some(health), label.clone(), &label).objects.push(add_on.clone());
    }

    fn failing_view(&mut self, view: &FailingCondition) {
        let Some(index) = self.home_of(&view.resource.id) else { return };
        let mut health = None;
        if view.severity == ConditionSeverity::Failure {
            health = Some(Health::Degraded);
            self.members[index].degrade("a view fails".to_owned());
        }
        self.join(index, Facet::View, health, view.identity.join(" "), &view.condition.message)
            .objects
            .push(view.resource.clone());
    }

    fn finish(mut self) -> Fleet {
        for index in 0..self.members.len() {
            let ManagedClusterRow { cluster, health, reason, .. } = &self.members[index];
            let state =
                if reason.is_empty() { health.word().to_owned() } else { format!("{}: {reason}", health.word()) };
            let version = cluster.current.as_deref().unwrap_or("not reported").to_owned();
            self.join(index, Facet::State, Some(*health), state.clone(), &state);
            self.join(index, Facet::Version, None, version.clone(), &version);
        }
        Fleet { members: self.members, groups: self.groups.into_values().collect() }
    }

    /// The position of the managed cluster whose namespace the object is in.
    fn home_of(&self, object: &ObjectRef) -> Option<usize> {
        let home = (&object.cluster, &object.namespace);
        self.members.binary_search_by(|member| (&member.cluster.id.cluster, &member.cluster.id.name).cmp(&home)).ok()
    }

    /// Adds a managed cluster to the group with this key. The first to join gives the label.
    fn join(&mut self, member: usize, facet: Facet, health: Option<Health>, key: String, label: &str) -> &mut Group {
        let new = || Group { facet, label: label.to_owned(), health, members: Vec::new(), objects: Vec::new() };
        let group = self.groups.entry((facet, Reverse(health), key)).or_insert_with(new);
        if group.members.last() != Some(&member) {
            group.members.push(member);
        }
        group
    }
}

impl ManagedClusterRow {
    fn new(cluster: &Arc<Resource>, resources: &Resources) -> Self {
        let failing = resources.failing(&cluster.id);
        let absence = Absence::of(resources, cluster);
        let health = match acm::availability(cluster).map(|available| available.status.as_str()) {
            _ if absence == Some(Absence::Hibernating) => Health::Hibernating,
            _ if absence.is_some() => Health::Joining,
            None => Health::Joining,
            Some("True") if failing.is_some() => Health::Degraded,
            Some("True") => Health::Available,
            Some("False") => Health::Unavailable,
            Some(_) => Health::Unknown,
        };
        let reason = match (failing, absence) {
            (Some(failing), _) if absence.is_none() || !failing.is_outage() => reason_of(&failing.condition),
            (_, Some(absence @ (Absence::Installing | Absence::AwaitingImport))) => format!("it {}", absence.words()),
            _ => String::new(),
        };
        Self { cluster: cluster.clone(), health, reason, add_ons: Vec::new() }
    }

    fn degrade(&mut self, reason: String) {
        if self.health == Health::Available {
            self.health = Health::Degraded;
            self.reason = reason;
        }
    }
}

fn reason_of(condition: &Condition) -> String {
    if condition.reason.is_empty() { condition.state() } else { condition.reason.clone() }
}

/// How many managed clusters there are, and how many of them are available.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FleetCounts {
    pub clusters: usize,
    pub available: usize,
}

impl FleetCounts {
    /// `None` if there are no managed clusters.
    pub fn of(store: &Store) -> Option<Self> {
        let all = || store.clusters().flat_map(|hub| hub.resources.all(&acm::MANAGED_CLUSTER));
        all().next()?;
        Some(Self { clusters: all().count(), available: all().filter(|cluster| acm::is_available(cluster)).count() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    #[test]
    fn failing_views_and_add_ons_are_grouped_by_cause() {
        let mut cluster = fleet(20, 0);
        for (path, message) in [
            ("vm1/a", "cannot read a/1"),
            ("vm1/b", "cannot read b/2"),
            ("vm2/a", "cannot read c/3"),
            ("vm3/a", "policies \"p\" not found"),
        ] {
            cluster.resource(
                &acm::VIEW,
                path,
                &conditions(&[&format!("Processing=False GetResourceFailed: {message}")]),
            );
        }
        cluster
        .resource(
            &acm::ADD_ON,
            "vm9/search",
            &conditions(&["Available=False ManagedClusterAddOnLeaseUpdateStopped"]),
        )
        .expect(&[
            "warning ManagedClusterViews: ManagedClusterView has Processing=False: cannot read a/1: 2 of 20 clusters",
            "warning add-on search: an add-on is not available: 1 of 20 clusters",
        ]);
        let groups: Vec<_> = Fleet::of(cluster.0.store())
            .groups
            .iter()
            .map(|group| format!("{} {}", group.members.len(), group.label))
            .collect();
        assert_eq!(
            groups,
            [
                "2 degraded: a view fails",
                "1 degraded: add-on search fails",
                "17 available",
                "2 cannot read a/1",
                "1 policies \"p\" not found",
                "1 search: ManagedClusterAddOnLeaseUpdateStopped",
                "19 search",
                "20 work",
                "20 not reported",
            ]
        );
    }
}
