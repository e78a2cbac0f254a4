//! Changes to specs, usage and alerts.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    model::{self, Time},
    recording::v1::{Object, Text, maybe},
};

#[derive(Serialize, Deserialize)]
pub struct SpecChange {
    object: Object,
    time: Time,
    by: Option<Text>,
    summary: Text,
    /// As structure and not as text, so that redaction sees their keys.
    before: Option<Value>,
    after: Option<Value>,
}

#[derive(Serialize, Deserialize)]
pub struct Usage {
    object: Object,
    container: Option<Text>,
    time: Time,
    cpu: f64,
    memory: f64,
}

#[derive(Serialize, Deserialize)]
pub struct Alert {
    object: Object,
    name: Text,
    severity: Text,
    message: Text,
    since: Option<Time>,
}

impl From<model::SpecChange> for SpecChange {
    fn from(model::SpecChange { object, time, by, summary, versions }: model::SpecChange) -> Self {
        let [before, after] =
            versions.map(|both| both.map(|json| serde_json::from_str(&json).ok())).unwrap_or_default();
        Self { object: object.into(), time, by: maybe(by), summary: summary.into(), before, after }
    }
}

impl From<SpecChange> for model::SpecChange {
    fn from(SpecChange { object, time, by, summary, before, after }: SpecChange) -> Self {
        let versions = before.zip(after).map(|(before, after)| [before, after].map(|json| json.to_string().into()));
        Self { object: object.into(), time, by: maybe(by), summary: summary.into(), versions }
    }
}

impl From<model::Usage> for Usage {
    fn from(model::Usage { object, container, sample }: model::Usage) -> Self {
        let model::Sample { time, cpu, memory } = sample;
        Self { object: object.into(), container: maybe(container), time, cpu, memory }
    }
}

impl From<Usage> for model::Usage {
    fn from(Usage { object, container, time, cpu, memory }: Usage) -> Self {
        Self { object: object.into(), container: maybe(container), sample: model::Sample { time, cpu, memory } }
    }
}

impl From<model::Alert> for Alert {
    fn from(model::Alert { object, name, severity, message, since }: model::Alert) -> Self {
        Self { object: object.into(), name: name.into(), severity: severity.into(), message: message.into(), since }
    }
}

impl From<Alert> for model::Alert {
    fn from(Alert { object, name, severity, message, since }: Alert) -> Self {
        Self { object: object.into(), name: name.into(), severity: severity.into(), message: message.into(), since }
    }
}
