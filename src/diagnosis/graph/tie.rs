//! The ways in which one object depends on another.

use crate::model::Relation;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tie {
    Reference(Relation),
    Account,
    Configuration,
    Claim,
    Volume,
    Class,
    Backend,
    Selection,
    Budget,
    Policy,
    Webhook,
    Role,
    Binding,
}

impl Tie {
    /// What the needed object is to the one that needs it, and then the other way round.
    pub fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Reference(Relation::OwnedBy) => ("its owner", "owned by it"),
            Self::Reference(Relation::RunsOn) => ("its node", "runs on it"),
            Self::Reference(Relation::RunsIn) => ("has its pods", "has pods in it"),
            Self::Reference(Relation::InstallsFrom) => ("its catalog", "installs from it"),
            Self::Reference(Relation::InstallsWith) => ("its install plan", "installs with it"),
            Self::Reference(Relation::Deploys) => ("deployed by it", "deploys it"),
            Self::Reference(Relation::Replaces) => ("replaced by it", "replaces it"),
            Self::Reference(Relation::HeldBy) => ("its holder", "held by it"),
            Self::Reference(Relation::Uses) => ("named in its spec", "names it"),
            Self::Reference(Relation::Writes) => ("writes it", "written by it"),
            Self::Reference(Relation::Serves) => ("served by it", "serves it"),
            Self::Account => ("its account", "runs as it"),
            Self::Configuration => ("read by it", "reads it"),
            Self::Claim => ("mounted by it", "mounts it"),
            Self::Volume => ("its volume", "bound to it"),
            Self::Class => ("its class", "of this class"),
            Self::Backend => ("its backend", "sends to it"),
            Self::Selection => ("selected by it", "selects it"),
            Self::Budget => ("protected by it", "protects it"),
            Self::Policy => ("limits its traffic", "limited by it"),
            Self::Webhook => ("admits it", "admitted by it"),
            Self::Role => ("its role", "grants it"),
            Self::Binding => ("gives it rights", "has its rights"),
        }
    }
}
