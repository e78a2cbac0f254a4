//! Objects of any other kind.

use serde::{Deserialize, Serialize};

use super::values::{Condition, Object, Text, each, maybe};
use crate::{
    kinds::{self, olm},
    model::{self, Kind, Name, Observation, Reference, Relation, Revision, Time},
};

/// The kind under which version 1 stores a pod on a node that is being drained.
pub const RESIDENT: &str = "Resident";

#[derive(Deserialize)]
pub struct Resource {
    id: Object,
    kind: Text,
    api_version: Text,
    created: Option<Time>,
    conditions: Vec<Condition>,
    current: Option<Text>,
    desired: Option<Text>,
    /// The objects that it refers to. The relation is not stored.
    names: Vec<Object>,
    detail: Detail,
}

impl Resource {
    /// `None` for a kind that is not known.
    pub fn into_observation(self) -> Option<Observation> {
        if self.kind.0 == RESIDENT {
            let Detail::Labels { labels } = self.detail else { return None };
            let node = self.names.into_iter().next()?.name.into();
            let id = model::ObjectRef { kind: Kind::POD, ..self.id.into() };
            return Some(Observation::Evictable(model::EvictablePod { id, node, labels: labels_from(labels) }.into()));
        }
        let kind = &kinds::named(&self.kind.0)?.kind;
        let resource = model::Resource {
            id: self.id.into(),
            api_version: self.api_version.into(),
            created: self.created,
            conditions: each(self.conditions),
            current: maybe(self.current),
            desired: maybe(self.desired),
            references: self.names.into_iter().filter_map(|target| reference(kind, target.into())).collect(),
            detail: self.detail.into(),
            ..model::Resource::default()
        };
        // Version 1 drops a ReplicaSet's conditions, and makes up sets for the revisions of other workloads.
        if *kind == Kind::REPLICA_SET {
            let (workload, revision) = Revision::of_replica_set(&resource)?;
            return Some(Observation::PastRevision(workload, revision.into()));
        }
        Some(Observation::Resource(resource.into()))
    }
}

/// In version 1, the two kinds tell the relation.
fn reference(source: &Kind, target: model::ObjectRef) -> Option<Reference> {
    let by_target = [
        (Kind::NAMESPACE, Relation::RunsIn),
        (olm::CATALOG_SOURCE, Relation::InstallsFrom),
        (olm::INSTALL_PLAN, Relation::InstallsWith),
        (olm::CSV, Relation::Replaces),
        (Kind::DEPLOYMENT, Relation::Deploys),
        (Kind::POD, Relation::HeldBy),
    ];
    let relation = if *source == Kind::REPLICA_SET {
        Relation::OwnedBy
    } else {
        by_target.into_iter().find(|(kind, _)| *kind == target.kind)?.1
    };
    Some(Reference { relation, target })
}

pub type Labels = Vec<(Text, Text)>;

pub fn labels_from(stored: Labels) -> Vec<(Name, Name)> {
    stored.into_iter().map(|(key, value)| (key.into(), value.into())).collect()
}

pub fn labels_into(labels: Vec<(Name, Name)>) -> Labels {
    labels.into_iter().map(|(key, value)| (key.into(), value.into())).collect()
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum Detail {
    Package {
        name: Text,
    },
    Install {
        began: Option<Time>,
        ended: Option<Time>,
    },
    Components {
        components: Vec<Component>,
    },
    Machines {
        updated: u32,
        total: u32,
    },
    Budget {
        allowed: u32,
        selector: Vec<Requirement>,
    },
    Labels {
        labels: Labels,
    },
    Template {
        revision: u32,
        images: Labels,
    },
    #[serde(other)]
    None,
}

impl From<Detail> for model::Detail {
    fn from(stored: Detail) -> Self {
        match stored {
            Detail::Package { name } => Self::Package(name.into()),
            Detail::Install { began, ended } => Self::Install { began, ended },
            Detail::Components { components } => Self::Components(each(components)),
            Detail::Machines { updated, total } => Self::Machines { updated, total },
            Detail::Budget { allowed, selector } => Self::Budget { allowed, selector: each(selector) },
            Detail::Template { revision, images } => Self::Template { revision, images: labels_from(images) },
            Detail::Labels { .. } | Detail::None => Self::None,
        }
    }
}

impl From<model::Detail> for Detail {
    fn from(detail: model::Detail) -> Self {
        match detail {
            model::Detail::Package(name) => Self::Package { name: name.into() },
            model::Detail::Install { began, ended } => Self::Install { began, ended },
            model::Detail::Components(components) => Self::Components { components: each(components) },
            model::Detail::Machines { updated, total } => Self::Machines { updated, total },
            model::Detail::Budget { allowed, selector } => Self::Budget { allowed, selector: each(selector) },
            model::Detail::Template { revision, images } => Self::Template { revision, images: labels_into(images) },
            model::Detail::None => Self::None,
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Component {
    name: Text,
    kind: Text,
    condition: Condition,
}

impl From<Component> for model::Component {
    fn from(stored: Component) -> Self {
        Self { name: stored.name.into(), kind: stored.kind.into(), condition: stored.condition.into() }
    }
}

impl From<model::Component> for Component {
    fn from(component: model::Component) -> Self {
        Self { name: component.name.into(), kind: component.kind.into(), condition: component.condition.into() }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Requirement {
    key: Text,
    values: Vec<Text>,
    negated: bool,
}

impl From<Requirement> for model::Requirement {
    fn from(stored: Requirement) -> Self {
        Self { key: stored.key.into(), values: each(stored.values), is_negated: stored.negated }
    }
}

impl From<model::Requirement> for Requirement {
    fn from(value: model::Requirement) -> Self {
        Self { key: value.key.into(), values: each(value.values), negated: value.is_negated }
    }
}
