//! The parts that all objects share.

use std::{borrow::Cow, collections::BTreeMap, ops::Deref};

use serde::{Deserialize, Deserializer};

use crate::{
    model::{Condition, Name, ObjectRef, Time},
    text,
};

/// The most of any one string that is kept.
const TEXT_LIMIT: usize = 4000;

/// A string from a cluster, made inert as it is read. Null reads as empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Text(String);

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let raw = Option::<String>::deserialize(deserializer)?.unwrap_or_default();
        let clean = match text::clean(&raw) {
            Cow::Owned(changed) => changed.trim().to_owned(),
            Cow::Borrowed(_) => raw,
        };
        Ok(Self(if clean.len() > TEXT_LIMIT { text::shorten(&clean, TEXT_LIMIT) } else { clean }))
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Text {
    pub fn name(&self) -> Name {
        self.0.as_str().into()
    }

    pub fn non_empty(&self) -> Option<Name> {
        (!self.is_empty()).then(|| self.name())
    }
}

/// Go writes an empty list or map as null.
pub(super) fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    deserializer: D,
) -> Result<T, D::Error> {
    Ok(Option::deserialize(deserializer)?.unwrap_or_default())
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
    #[serde(deserialize_with = "or_default")]
    pub labels: BTreeMap<String, Text>,
    #[serde(deserialize_with = "or_default")]
    pub finalizers: Vec<Text>,
    #[serde(deserialize_with = "or_default")]
    pub(super) owner_references: Vec<Owner>,
    #[serde(deserialize_with = "or_default")]
    pub(super) annotations: Annotations,
}

impl Metadata {
    pub fn id(&self, cluster: &Name, kind: &str) -> ObjectRef {
        ObjectRef {
            cluster: cluster.clone(),
            namespace: self.namespace.name(),
            name: self.name.name(),
            kind: kind.into(),
            uid: self.uid.name(),
        }
    }
}

/// The key of an object, however little else of it can be decoded.
pub fn identify(cluster: &Name, kind: &str, metadata: &serde_json::Value) -> ObjectRef {
    let part = |key: &str| Name::from(text::clean(metadata[key].as_str().unwrap_or_default()));
    ObjectRef {
        cluster: cluster.clone(),
        namespace: part("namespace"),
        name: part("name"),
        kind: kind.into(),
        uid: part("uid"),
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Owner {
    pub kind: Text,
    pub name: Text,
    pub controller: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Annotations {
    #[serde(rename = "machineconfiguration.openshift.io/state")]
    pub machine_config_state: Text,
    #[serde(rename = "machineconfiguration.openshift.io/desiredConfig")]
    pub machine_config: Text,
    #[serde(rename = "olm.operatorNamespace")]
    pub operator_namespace: Text,
    #[serde(rename = "deployment.kubernetes.io/revision")]
    pub revision: Text,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct WireCondition {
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

    pub fn slim(&self) -> Condition {
        Condition {
            kind: self.kind.to_string(),
            status: self.status.to_string(),
            reason: self.reason.to_string(),
            message: self.message.to_string(),
            since: self.last_transition_time,
        }
    }
}
