//! What triage needs of an object of any [`Kind`].

use super::{Condition, Kind, Name, ObjectRef, Time};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Resource {
    pub id: ObjectRef,
    pub kind: Kind,
    pub api_version: Name,
    pub created: Option<Time>,
    /// Its phase is among them, under the type [`Self::PHASE`].
    pub conditions: Vec<Condition>,
    /// The version that runs, and the one that is wanted. For a Subscription they are the names of CSVs.
    pub current: Option<Name>,
    pub desired: Option<Name>,
    /// The objects that it names: its catalog, its Deployments, its holder.
    pub names: Vec<ObjectRef>,
    pub detail: Detail,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Detail {
    #[default]
    None,
    Package(Name),
    /// When its latest version began to be installed, and when that first succeeded.
    Install {
        began: Option<Time>,
        ended: Option<Time>,
    },
    Components(Vec<Component>),
    Machines {
        updated: u32,
        total: u32,
    },
    Budget {
        allowed: u32,
        selector: Vec<Requirement>,
    },
    Labels(Vec<(Name, Name)>),
    /// Each container's image.
    Template {
        revision: u32,
        images: Vec<(Name, Name)>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Component {
    pub name: Name,
    pub kind: Name,
    pub condition: Condition,
}

/// One term of a label selector.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Requirement {
    pub key: Name,
    /// With none, any value will do.
    pub values: Vec<Name>,
    pub is_negated: bool,
}

impl Resource {
    pub const PHASE: &str = "phase";

    pub fn condition(&self, kind: &str) -> Option<&Condition> {
        self.conditions.iter().find(|condition| condition.kind == kind)
    }

    pub fn holds(&self, kind: &str) -> bool {
        self.condition(kind).is_some_and(|condition| condition.status == "True")
    }

    pub fn phase(&self) -> &str {
        self.condition(Self::PHASE).map_or("", |phase| &phase.status)
    }

    /// Of a managed cluster or an add-on.
    pub fn availability(&self) -> Option<&Condition> {
        self.condition("ManagedClusterConditionAvailable").or_else(|| self.condition("Available"))
    }

    pub fn is_available(&self) -> bool {
        self.availability().is_some_and(|condition| condition.status == "True")
    }

    pub fn named<'r>(&'r self, kind: &'r str) -> impl Iterator<Item = &'r ObjectRef> {
        self.names.iter().filter(move |object| &*object.kind == kind)
    }

    pub fn last_change(&self) -> Option<Time> {
        self.conditions.iter().filter_map(|condition| condition.since).max().or(self.created)
    }
}

impl Requirement {
    pub fn admits(&self, labels: &[(Name, Name)]) -> bool {
        let is_met =
            |(key, value): &(Name, Name)| *key == self.key && (self.values.is_empty() || self.values.contains(value));
        labels.iter().any(is_met) != self.is_negated
    }
}
