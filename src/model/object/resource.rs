//! The part that diagnosis needs of any object that is not a pod, a node or an event.

use chrono::TimeDelta;

use super::{
    condition::Condition,
    id::{Name, ObjectRef},
    reference::{Reference, Relation},
};
use crate::{
    model::api::{Body, BodyType, Controller, Template},
    time::{self, Time},
};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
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
    pub body: Body,
    /// When its deletion was asked for.
    pub deletion: Option<Time>,
    pub finalizers: Box<[Name]>,
    pub edits: Box<[Edit]>,
    pub reconciling: Reconciling,
}

/// The last write of one field manager, from `managedFields`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub manager: Name,
    /// A write through the scale subresource has none.
    pub time: Option<Time>,
    /// All that the manager owns, such as `spec.selector`. Its last write changed at least one of them.
    pub fields: Vec<Name>,
}

/// Whether its status speaks of its present spec.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reconciling {
    #[default]
    Current,
    /// Its controller has not yet observed its latest generation.
    Behind,
    /// Someone has paused or suspended it.
    Paused,
}

impl Edit {
    /// Whether it owns this field or one below it.
    pub fn owns(&self, field: &str) -> bool {
        self.fields.iter().any(|own| own.starts_with(field))
    }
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

    pub fn body<T: BodyType>(&self) -> Option<&T> {
        T::of(&self.body)
    }

    /// The pod template of a workload.
    pub fn template(&self) -> Option<&Template> {
        self.body::<Controller>()?.spec.template.as_deref()
    }

    pub fn is_true(&self, kind: &str) -> bool {
        self.condition(kind).is_some_and(Condition::is_true)
    }

    pub fn is_paused(&self) -> bool {
        self.reconciling == Reconciling::Paused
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

    /// The latest write to this field or one below it, unless that was the object's creation.
    pub fn last_edit(&self, field: &str) -> Option<&Edit> {
        self.later_edits().filter(|edit| edit.owns(field)).max_by_key(|edit| edit.time)
    }

    /// The writes since its creation.
    pub fn later_edits(&self) -> impl Iterator<Item = &Edit> {
        self.edits.iter().filter(|edit| time::is_apart(self.created, edit.time, TimeDelta::seconds(1)))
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
