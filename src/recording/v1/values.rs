//! Text, keys and conditions.

use serde::{Deserialize, Serialize};

use crate::{
    kinds,
    model::{self, Name, Time},
    text,
};

/// A string that is cleaned again as it is read, since anyone may have made the file.
#[derive(Default, Serialize, Deserialize)]
#[serde(from = "String")]
pub struct Text(pub String);

impl From<String> for Text {
    fn from(raw: String) -> Self {
        Self(text::clean(&raw).into_owned())
    }
}

impl From<Name> for Text {
    fn from(name: Name) -> Self {
        Self(name.to_string())
    }
}

impl From<Text> for Name {
    fn from(text: Text) -> Self {
        text.0.into()
    }
}

impl From<Text> for String {
    fn from(text: Text) -> Self {
        text.0
    }
}

/// A kind is read with or without its group.
impl From<Text> for model::Kind {
    fn from(text: Text) -> Self {
        kinds::parse(&text.0)
    }
}

impl From<model::Kind> for Text {
    fn from(kind: model::Kind) -> Self {
        Self(kind.qualified().to_owned())
    }
}

pub fn each<A: Into<B>, B, C: FromIterator<B>>(items: impl IntoIterator<Item = A>) -> C {
    items.into_iter().map(Into::into).collect()
}

pub fn maybe<A: Into<B>, B>(value: Option<A>) -> Option<B> {
    value.map(Into::into)
}

#[derive(Serialize, Deserialize)]
pub struct Object {
    pub cluster: Text,
    pub namespace: Text,
    pub name: Text,
    pub kind: Text,
    pub uid: Text,
}

impl From<Object> for model::ObjectRef {
    fn from(stored: Object) -> Self {
        Self {
            cluster: stored.cluster.into(),
            namespace: stored.namespace.into(),
            name: stored.name.into(),
            kind: stored.kind.into(),
            uid: stored.uid.into(),
        }
    }
}

impl From<model::ObjectRef> for Object {
    fn from(object: model::ObjectRef) -> Self {
        Self {
            cluster: object.cluster.into(),
            namespace: object.namespace.into(),
            name: object.name.into(),
            kind: object.kind.into(),
            uid: object.uid.into(),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct ContainerRef {
    pod: Object,
    name: Text,
}

impl From<ContainerRef> for model::ContainerRef {
    fn from(stored: ContainerRef) -> Self {
        Self { pod: stored.pod.into(), name: stored.name.into() }
    }
}

impl From<model::ContainerRef> for ContainerRef {
    fn from(value: model::ContainerRef) -> Self {
        Self { pod: value.pod.into(), name: value.name.into() }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Stream {
    container: ContainerRef,
    instance: Text,
}

impl From<Stream> for model::StreamRef {
    fn from(stored: Stream) -> Self {
        Self { container: stored.container.into(), instance: stored.instance.into() }
    }
}

impl From<model::StreamRef> for Stream {
    fn from(stream: model::StreamRef) -> Self {
        Self { container: stream.container.into(), instance: stream.instance.into() }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Condition {
    #[serde(rename = "type")]
    kind: Text,
    status: Text,
    reason: Text,
    message: Text,
    since: Option<Time>,
}

impl From<Condition> for model::Condition {
    fn from(stored: Condition) -> Self {
        Self {
            kind: stored.kind.into(),
            status: stored.status.into(),
            reason: stored.reason.into(),
            message: stored.message.into(),
            since: stored.since,
        }
    }
}

impl From<model::Condition> for Condition {
    fn from(condition: model::Condition) -> Self {
        Self {
            kind: condition.kind.into(),
            status: condition.status.into(),
            reason: condition.reason.into(),
            message: condition.message.into(),
            since: condition.since,
        }
    }
}
