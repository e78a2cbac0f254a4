//! The keys of objects, containers and log streams. Each carries its cluster.

use std::{
    fmt,
    hash::{Hash, Hasher},
    sync::Arc,
};

use super::kind::Kind;

/// A string that is copied far more often than it is made.
pub type Name = Arc<str>;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct ObjectRef {
    pub cluster: Name,
    /// Empty for an object that belongs to no namespace.
    pub namespace: Name,
    pub name: Name,
    pub kind: Kind,
    /// Tells a recreated object from an earlier one of the same name. Empty where unknown.
    pub uid: Name,
}

impl ObjectRef {
    /// The key of another object in the same cluster.
    pub fn neighbour(&self, kind: Kind, namespace: &str, name: &str) -> Self {
        Self {
            cluster: self.cluster.clone(),
            namespace: namespace.into(),
            name: name.into(),
            kind,
            uid: Name::default(),
        }
    }

    /// The same key without the UID.
    pub fn by_name(&self) -> Self {
        Self { uid: Name::default(), ..self.clone() }
    }

    /// Equal, apart from the UID.
    pub fn is_namesake(&self, other: &Self) -> bool {
        self.name == other.name && self.kind == other.kind && self.is_beside(other)
    }

    /// In the same namespace of the same cluster.
    pub fn is_beside(&self, other: &Self) -> bool {
        self.cluster == other.cluster && self.namespace == other.namespace
    }

    pub fn is_pod(&self) -> bool {
        self.kind == Kind::POD
    }
}

/// Few objects share a name, so the kind and the UID are not worth their time.
impl Hash for ObjectRef {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.cluster, &self.namespace, &self.name).hash(state);
    }
}

/// `pod hive/web-0`.
impl fmt::Display for ObjectRef {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let slash = if self.namespace.is_empty() { "" } else { "/" };
        write!(formatter, "{} {}{slash}{}", self.kind.name().to_lowercase(), self.namespace, self.name)
    }
}

/// A reference with enough in it to fetch the object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TypedRef {
    pub api_version: Name,
    pub object: ObjectRef,
}

impl TypedRef {
    pub fn core(object: ObjectRef) -> Self {
        Self { api_version: "v1".into(), object }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ContainerRef {
    pub pod: ObjectRef,
    pub name: Name,
}

/// One run of a container. A restart begins a new stream.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct StreamRef {
    pub container: ContainerRef,
    /// The runtime's container ID.
    pub instance: Name,
}

impl StreamRef {
    /// Stands in for the ID of the run before the latest, where no status gives it.
    pub const PREVIOUS_RUN: &str = "previous run";
}
