//! Objects that a finding points to, and that the scope does not cover.

use std::fmt;

use super::gap::GapReason;
use crate::model::{Kind, Name, ObjectRef};

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Lead {
    pub kind: Kind,
    /// Empty for the whole cluster.
    pub namespace: Name,
    pub filter: Filter,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Filter {
    All,
    Name(Name),
    /// A label selector, and for pods perhaps one node.
    Labels(Name, Option<Name>),
    /// The events of objects with this name.
    About(Name),
    /// Namespaces that are being deleted.
    Terminating,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LeadState {
    Reading,
    /// Every object that it covers is held.
    Read,
    Unread(GapReason),
}

impl Lead {
    pub fn object(id: &ObjectRef) -> Self {
        Self { kind: id.kind.clone(), namespace: id.namespace.clone(), filter: Filter::Name(id.name.clone()) }
    }

    pub fn all(kind: Kind, namespace: &str) -> Self {
        Self { kind, namespace: namespace.into(), filter: Filter::All }
    }

    pub fn pods_on(node: &Name) -> Self {
        Self {
            kind: Kind::POD,
            namespace: Name::default(),
            filter: Filter::Labels(Name::default(), Some(node.clone())),
        }
    }

    pub fn labelled(kind: Kind, namespace: &str, selector: &impl fmt::Display) -> Self {
        Self { kind, namespace: namespace.into(), filter: Filter::Labels(selector.to_string().into(), None) }
    }
}

/// `every Pod with app=web in shop`.
impl fmt::Display for Lead {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = &self.kind;
        match &self.filter {
            Filter::All => write!(out, "every {kind}"),
            Filter::Name(name) => write!(out, "{kind} {name}"),
            Filter::About(name) => write!(out, "every {kind} about {name}"),
            Filter::Labels(labels, Some(node)) if labels.is_empty() => write!(out, "every {kind} on {node}"),
            Filter::Labels(labels, None) => write!(out, "every {kind} with {labels}"),
            Filter::Labels(labels, Some(node)) => write!(out, "every {kind} with {labels} on {node}"),
            Filter::Terminating => write!(out, "every {kind} that is being deleted"),
        }?;
        if self.namespace.is_empty() { Ok(()) } else { write!(out, " in {}", self.namespace) }
    }
}
