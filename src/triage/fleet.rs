//! A hub's managed clusters and their add-ons, rolled up.

use std::{collections::BTreeMap, sync::Arc};

use super::resources::Resources;
use crate::model::{Kind, Resource, Weight};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Health {
    Available,
    Joining,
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

/// Members that have something in common.
pub struct Group {
    pub facet: Facet,
    pub label: String,
    pub health: Option<Health>,
    /// Positions among the members.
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
    pub(super) fn of(resources: &Resources) -> Self {
        let mut members: Vec<_> =
            resources.all(Kind::ManagedCluster).map(|cluster| ManagedClusterRow::new(cluster, resources)).collect();
        let mut groups = BTreeMap::<_, Group>::new();
        let mut add =
            |facet, health, key: &str, label: &dyn Fn() -> String, member: usize, object: Option<&Arc<Resource>>| {
                let new = || Group { facet, label: label(), health, members: Vec::new(), objects: Vec::new() };
                let group = groups.entry((facet, std::cmp::Reverse(health), key.to_owned())).or_insert_with(new);
                group.members.extend((group.members.last() != Some(&member)).then_some(member));
                group.objects.extend(object.cloned());
            };
        for object in resources.all(Kind::ManagedClusterAddOn).chain(resources.all(Kind::ManagedClusterView)) {
            let home = (&object.id.cluster, &object.id.namespace);
            let Ok(index) =
                members.binary_search_by(|member| (&member.cluster.id.cluster, &member.cluster.id.name).cmp(&home))
            else {
                continue;
            };
            let (member, name) = (&mut members[index], &object.id.name);
            let complaint = resources.complaint(&object.id);
            let is_failing = complaint.is_some_and(|complaint| complaint.weight == Weight::Failure);
            match (object.kind, complaint) {
                (Kind::ManagedClusterView, Some(complaint)) => {
                    let health = is_failing.then_some(Health::Degraded);
                    add(
                        Facet::View,
                        health,
                        &complaint.cause.join(" "),
                        &|| complaint.condition.message.clone(),
                        index,
                        Some(object),
                    );
                }
                (Kind::ManagedClusterView, None) => {}
                (_, complaint) => {
                    let (health, label) = match complaint {
                        Some(_) if member.health >= Health::Unknown => {
                            (member.health, format!("{name}: its cluster is {}", member.health.word()))
                        }
                        Some(complaint) => (Health::Degraded, format!("{name}: {}", why(&complaint.condition))),
                        None if object.is_available() => (Health::Available, name.to_string()),
                        None => (Health::Joining, format!("{name}: no status yet")),
                    };
                    add(Facet::AddOn, Some(health), &label, &|| label.clone(), index, Some(object));
                    member.add_ons.push(object.clone());
                }
            }
            if is_failing && member.health == Health::Available {
                member.health = Health::Degraded;
                member.reason = if object.kind == Kind::ManagedClusterView {
                    "a view fails".to_owned()
                } else {
                    format!("add-on {name} fails")
                };
            }
        }
        for (index, member) in members.iter().enumerate() {
            let label = [member.health.word(), &member.reason].join(": ").trim_end_matches([':', ' ']).to_owned();
            add(Facet::State, Some(member.health), &label, &|| label.clone(), index, None);
            let version = member.cluster.current.as_deref().unwrap_or("not reported");
            add(Facet::Version, None, version, &|| version.to_owned(), index, None);
        }
        Self { members, groups: groups.into_values().collect() }
    }
}

impl ManagedClusterRow {
    fn new(cluster: &Arc<Resource>, resources: &Resources) -> Self {
        let complaint = resources.complaint(&cluster.id);
        let health = match cluster.availability().map(|available| available.status.as_str()) {
            None => Health::Joining,
            Some("True") if complaint.is_some() => Health::Degraded,
            Some("True") => Health::Available,
            Some("False") => Health::Unavailable,
            Some(_) => Health::Unknown,
        };
        Self {
            cluster: cluster.clone(),
            health,
            reason: complaint.map(|complaint| why(&complaint.condition)).unwrap_or_default(),
            add_ons: Vec::new(),
        }
    }
}

fn why(condition: &crate::model::Condition) -> String {
    if condition.reason.is_empty() {
        format!("{}={}", condition.kind, condition.status)
    } else {
        condition.reason.clone()
    }
}

/// How many managed clusters there are, and how many of them are available.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FleetCounts {
    pub clusters: usize,
    pub available: usize,
}

impl FleetCounts {
    pub(super) fn of(resources: &Resources) -> Option<Self> {
        let all = || resources.all(Kind::ManagedCluster);
        Some(Self { clusters: all().count(), available: all().filter(|cluster| cluster.is_available()).count() })
            .filter(|census| census.clusters > 0)
    }
}
