//! The JSON that all objects share. A field that is missing or of another type reads as empty.

use serde::{Deserialize, Deserializer};
use serde_json::Value;

pub use crate::model::api::Text;
use crate::model::{Condition, Kind, Name, ObjectRef, Time, api::Map};

/// Go writes an empty list or map as null.
pub fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(deserializer: D) -> Result<T, D::Error> {
    Ok(Option::deserialize(deserializer)?.unwrap_or_default())
}

/// An object of any kind, for the kind's decoder to pick from.
pub struct RawObject {
    pub metadata: Metadata,
    pub spec: Value,
    pub status: Value,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Metadata {
    pub name: Text,
    pub namespace: Text,
    pub uid: Text,
    pub creation_timestamp: Option<Time>,
    pub deletion_timestamp: Option<Time>,
    pub deletion_grace_period_seconds: Option<i64>,
    pub generation: Text,
    pub labels: Map,
    #[serde(deserialize_with = "or_default")]
    pub finalizers: Vec<Text>,
    #[serde(deserialize_with = "or_default")]
    pub owner_references: Vec<Owner>,
    #[serde(deserialize_with = "or_default")]
    pub annotations: Annotations,
}

impl Metadata {
    pub fn id(&self, cluster: &Name, kind: Kind) -> ObjectRef {
        ObjectRef {
            cluster: cluster.clone(),
            namespace: self.namespace.shared_name(),
            name: self.name.name(),
            kind,
            uid: self.uid.name(),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Owner {
    pub api_version: Text,
    pub kind: Text,
    pub name: Text,
    pub controller: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Annotations {
    #[serde(rename = "machineconfiguration.openshift.io/state")]
    pub machine_config_state: Text,
    #[serde(rename = "machineconfiguration.openshift.io/desiredConfig")]
    pub machine_config: Text,
    #[serde(rename = "machineconfiguration.openshift.io/currentConfig")]
    pub current_machine_config: Text,
    #[serde(rename = "machineconfiguration.openshift.io/reason")]
    pub machine_config_reason: Text,
    #[serde(rename = "machineconfiguration.openshift.io/desiredDrain")]
    pub desired_drain: Text,
    #[serde(rename = "machineconfiguration.openshift.io/lastAppliedDrain")]
    pub last_applied_drain: Text,
    #[serde(rename = "machineconfiguration.openshift.io/controlPlaneTopology")]
    pub control_plane_topology: Text,
    #[serde(rename = "installer.open-cluster-management.io/release-version")]
    pub hub_release: Text,
    #[serde(rename = "installer.multicluster.openshift.io/release-version")]
    pub engine_release: Text,
    #[serde(rename = "olm.operatorNamespace")]
    pub operator_namespace: Text,
    #[serde(rename = "deployment.kubernetes.io/revision")]
    pub revision: Text,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct WireCondition {
    #[serde(rename = "type")]
    pub kind: Text,
    pub status: Text,
    pub reason: Text,
    pub message: Text,
    pub last_transition_time: Option<Time>,
}

impl WireCondition {
    pub fn is_true(&self) -> bool {
        &*self.status == "True"
    }

    pub fn to_condition(&self) -> Condition {
        Condition {
            kind: self.kind.to_string(),
            status: self.status.to_string(),
            reason: self.reason.to_string(),
            message: self.message.to_string(),
            since: self.last_transition_time,
        }
    }
}

pub fn condition(entry: &Value) -> Option<Condition> {
    let condition = WireCondition::deserialize(entry).ok()?;
    if condition.kind.is_empty() { None } else { Some(condition.to_condition()) }
}

pub fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// A string that is not empty.
pub fn word(value: &Value) -> Option<Name> {
    Text::from(value.as_str()?).non_empty()
}

/// Empty unless it is a string.
pub fn text(value: &Value) -> Text {
    value.as_str().unwrap_or_default().into()
}

pub fn timestamp(value: &Value) -> Option<Time> {
    value.as_str()?.parse().ok()
}

pub fn number(value: &Value) -> u32 {
    u32::deserialize(value).unwrap_or(0)
}
