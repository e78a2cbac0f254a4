//! Objects of any kind that has no record of its own.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    model::{self, Time},
    recording::v1::{Condition, Detail, Object, Text, each, maybe},
};

#[derive(Serialize, Deserialize)]
pub struct Resource {
    id: Object,
    api_version: Text,
    created: Option<Time>,
    conditions: Vec<Condition>,
    current: Option<Text>,
    desired: Option<Text>,
    references: Vec<Reference>,
    detail: Detail,
    /// Untyped, so that a body of a later release does not cost the whole object.
    #[serde(default)]
    body: Value,
    deletion: Option<Time>,
    #[serde(default)]
    finalizers: Vec<Text>,
    #[serde(default)]
    edits: Vec<Edit>,
    #[serde(default)]
    behind: bool,
    #[serde(default)]
    paused: bool,
}

#[derive(Serialize, Deserialize)]
struct Edit {
    manager: Text,
    time: Option<Time>,
    fields: Vec<Text>,
}

impl From<Edit> for model::Edit {
    fn from(stored: Edit) -> Self {
        Self { manager: stored.manager.into(), time: stored.time, fields: each(stored.fields) }
    }
}

impl From<model::Edit> for Edit {
    fn from(edit: model::Edit) -> Self {
        Self { manager: edit.manager.into(), time: edit.time, fields: each(edit.fields) }
    }
}

impl From<Resource> for model::Resource {
    fn from(stored: Resource) -> Self {
        Self {
            id: stored.id.into(),
            api_version: stored.api_version.into(),
            created: stored.created,
            conditions: each(stored.conditions),
            current: maybe(stored.current),
            desired: maybe(stored.desired),
            references: stored.references.into_iter().filter_map(Reference::into_model).collect(),
            detail: stored.detail.into(),
            body: serde_json::from_value(stored.body).unwrap_or_default(),
            deletion: stored.deletion,
            finalizers: each(stored.finalizers),
            edits: each(stored.edits),
            reconciling: match (stored.paused, stored.behind) {
                (true, _) => model::Reconciling::Paused,
                (false, true) => model::Reconciling::Behind,
                (false, false) => model::Reconciling::Current,
            },
        }
    }
}

impl From<model::Resource> for Resource {
    fn from(resource: model::Resource) -> Self {
        Self {
            id: resource.id.into(),
            api_version: resource.api_version.into(),
            created: resource.created,
            conditions: each(resource.conditions),
            current: maybe(resource.current),
            desired: maybe(resource.desired),
            references: each(resource.references),
            detail: resource.detail.into(),
            body: serde_json::to_value(resource.body).unwrap_or_default(),
            deletion: resource.deletion,
            finalizers: each(resource.finalizers),
            edits: each(resource.edits),
            behind: resource.reconciling == model::Reconciling::Behind,
            paused: resource.reconciling == model::Reconciling::Paused,
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Reference {
    relation: Relation,
    target: Object,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Relation {
    OwnedBy,
    RunsOn,
    RunsIn,
    InstallsFrom,
    InstallsWith,
    Deploys,
    Replaces,
    HeldBy,
    Uses,
    Writes,
    Serves,
    #[serde(other)]
    Unknown,
}

impl Reference {
    fn into_model(self) -> Option<model::Reference> {
        let relation = match self.relation {
            Relation::OwnedBy => model::Relation::OwnedBy,
            Relation::RunsOn => model::Relation::RunsOn,
            Relation::RunsIn => model::Relation::RunsIn,
            Relation::InstallsFrom => model::Relation::InstallsFrom,
            Relation::InstallsWith => model::Relation::InstallsWith,
            Relation::Deploys => model::Relation::Deploys,
            Relation::Replaces => model::Relation::Replaces,
            Relation::HeldBy => model::Relation::HeldBy,
            Relation::Uses => model::Relation::Uses,
            Relation::Writes => model::Relation::Writes,
            Relation::Serves => model::Relation::Serves,
            Relation::Unknown => return None,
        };
        Some(model::Reference { relation, target: self.target.into() })
    }
}

impl From<model::Reference> for Reference {
    fn from(reference: model::Reference) -> Self {
        let relation = match reference.relation {
            model::Relation::OwnedBy => Relation::OwnedBy,
            model::Relation::RunsOn => Relation::RunsOn,
            model::Relation::RunsIn => Relation::RunsIn,
            model::Relation::InstallsFrom => Relation::InstallsFrom,
            model::Relation::InstallsWith => Relation::InstallsWith,
            model::Relation::Deploys => Relation::Deploys,
            model::Relation::Replaces => Relation::Replaces,
            model::Relation::HeldBy => Relation::HeldBy,
            model::Relation::Uses => Relation::Uses,
            model::Relation::Writes => Relation::Writes,
            model::Relation::Serves => Relation::Serves,
        };
        Self { relation, target: reference.target.into() }
    }
}
