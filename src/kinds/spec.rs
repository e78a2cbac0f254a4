//! One row of the table of kinds.

use super::wire::RawObject;
use crate::model::{ApiResource, Condition, Kind, Name, Resource, api::Body};

#[derive(Debug)]
pub struct KindSpec {
    pub kind: Kind,
    /// The version whose fields are known. It is read wherever it is served.
    pub api_version: Name,
    pub plural: &'static str,
    /// As people say it, where the name is too long for a column: `CSV`.
    pub abbreviation: Option<&'static str>,
    /// As kubectl has them.
    pub short_names: &'static [&'static str],
    pub scope: KindScope,
    pub watch: WatchPolicy,
    /// The selectors keep objects that are of no use out of a list.
    pub label_selector: Option<&'static str>,
    pub field_selector: Option<&'static str>,
    /// Its `RunsIn` references add to the default scope.
    pub widens_scope: bool,
    pub behaviour: Behaviour,
}

/// How the objects of a kind are decoded and checked. A kind that is not in the table has the generic one.
#[derive(Clone, Copy, Debug)]
pub struct Behaviour {
    /// Fills in the phase, versions, references and detail. The conditions are there already.
    pub decode: fn(&RawObject, &mut Resource),
    /// Reads what only this kind has, from the whole object's JSON.
    pub body: fn(&str) -> serde_json::Result<Body>,
    /// `None` for a condition that means no trouble.
    pub health: fn(&Resource, &Condition) -> Option<ConditionSeverity>,
    pub is_ignored: fn(&RawObject) -> bool,
    /// A hub has some for each managed cluster, so thousands can share one fault.
    pub is_fleet: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KindScope {
    Cluster,
    Namespace,
}

/// When a live cluster is asked for a kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WatchPolicy {
    /// The live source has code of its own for it.
    Dedicated,
    /// From the start, across the cluster. Its changes go on the timeline, and its YAML is kept.
    Always,
    /// Across the cluster, once the first findings are out.
    AfterFirstFindings,
    /// Like `AfterFirstFindings` on a hub with few clusters. On a larger one, only in namespaces that the user named.
    OnSmallFleet,
    /// Once the first findings are out: in the namespaces that the user named, or else across the cluster, which takes
    /// fewer requests and holds the causes that lie outside the scope.
    InScope,
    /// In the namespaces that have pods in scope, once the first findings are out.
    BesidePods,
    /// Like `BesidePods`, but not in a single scan.
    BesideFollowedPods,
    /// Only while a node is being drained.
    WhileDraining,
    /// Only where a finding points to it, or the user asks for it.
    OnRequest,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ConditionSeverity {
    /// Worth knowing, and no fault.
    Advisory,
    /// It does not say why it is not ready, is switched off, or its status is out of date. That matters only to what waits for it.
    Waiting,
    /// It says that it is being made ready, which is a fault only if that never ends.
    UnderWay,
    /// Normal for as long as a step of an upgrade may take.
    Slow,
    /// Normal for a few minutes.
    Transient,
    Failure,
}

impl KindSpec {
    /// A kind that is always watched. `version` is without the group: `v1`.
    pub(super) fn new(kind: Kind, version: &str, plural: &'static str, scope: KindScope, behaviour: Behaviour) -> Self {
        let api_version =
            if kind.group().is_empty() { version.into() } else { format!("{}/{version}", kind.group()).into() };
        Self {
            kind,
            api_version,
            plural,
            abbreviation: None,
            short_names: &[],
            scope,
            behaviour,
            watch: WatchPolicy::Always,
            label_selector: None,
            field_selector: None,
            widens_scope: false,
        }
    }

    pub(super) fn watched(self, watch: WatchPolicy) -> Self {
        Self { watch, ..self }
    }

    pub(super) fn abbreviated(self, abbreviation: &'static str) -> Self {
        Self { abbreviation: Some(abbreviation), ..self }
    }

    pub(super) fn known_as(self, short_names: &'static [&'static str]) -> Self {
        Self { short_names, ..self }
    }

    pub(super) fn widening_scope(self) -> Self {
        Self { widens_scope: true, ..self }
    }

    pub fn is_namespaced(&self) -> bool {
        self.scope == KindScope::Namespace
    }

    /// As a command spells it: `subscriptions.operators.coreos.com`.
    pub fn resource(&self) -> String {
        match self.kind.group() {
            "" => self.plural.to_owned(),
            group => format!("{}.{group}", self.plural),
        }
    }

    pub fn api_resource(&self) -> ApiResource {
        ApiResource {
            kind: self.kind.clone(),
            api_version: self.api_version.to_string(),
            plural: self.plural.to_owned(),
            short_names: self.short_names.iter().map(|&name| name.to_owned()).collect(),
            is_namespaced: self.is_namespaced(),
        }
    }

    /// Whether the live source lists it by its row in the table.
    pub fn is_listed(&self) -> bool {
        !matches!(self.watch, WatchPolicy::Dedicated | WatchPolicy::OnRequest)
    }

    /// Whether it matters outside the scope too, and failing to list it is a gap.
    pub fn is_essential(&self) -> bool {
        matches!(self.watch, WatchPolicy::Always | WatchPolicy::AfterFirstFindings | WatchPolicy::OnSmallFleet)
    }
}

/// The table has one row for each kind, so the kind stands for the row.
impl PartialEq for KindSpec {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind
    }
}

impl Eq for KindSpec {}

impl std::hash::Hash for KindSpec {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.kind.hash(state);
    }
}
