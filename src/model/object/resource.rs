//! The part that diagnosis needs of any object that is not a pod, a node or an event.

use super::{
    condition::Condition,
    id::{Name, ObjectRef},
    reference::{Reference, Relation},
};
use crate::time::Time;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Resource {
    pub id: ObjectRef,
    pub api_version: Name,
    pub created: Option<Time>,
    /// Its phase is among them, under the type [`Self::PHASE`].
    pub conditions: Vec<Condition>,
    /// The version that runs, and the one that is wanted. For a Subscription they are the names of CSVs.
    pub current: Option<Name>,
    pub desired: Option<Name>,
    pub references: Vec<Reference>,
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
    /// If it is empty, any value matches.
    pub values: Vec<Name>,
    pub is_negated: bool,
}

impl Resource {
    pub const PHASE: &str = "phase";

    pub fn condition(&self, kind: &str) -> Option<&Condition> {
        self.conditions.iter().find(|condition| condition.kind == kind)
    }

    pub fn is_true(&self, kind: &str) -> bool {
        self.condition(kind).is_some_and(Condition::is_true)
    }

    pub fn phase(&self) -> &str {
        self.condition(Self::PHASE).map_or("", |phase| &phase.status)
    }

    pub fn targets(&self, relation: Relation) -> impl Iterator<Item = &ObjectRef> {
        self.references
            .iter()
            .filter(move |reference| reference.relation == relation)
            .map(|reference| &reference.target)
    }

    pub fn last_change(&self) -> Option<Time> {
        self.conditions.iter().filter_map(|condition| condition.since).max().or(self.created)
    }
}

impl Requirement {
    pub fn matches(&self, labels: &[(Name, Name)]) -> bool {
        let is_met =
            |(key, value): &(Name, Name)| *key == self.key && (self.values.is_empty() || self.values.contains(value));
        labels.iter().any(is_met) != self.is_negated
    }
}
