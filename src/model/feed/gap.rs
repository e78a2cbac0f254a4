//! Something in scope that was not seen, and why.

use std::fmt;

use crate::{
    model::object::{ContainerRef, Kind, Name, ObjectRef},
    text,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gap {
    pub subject: GapSubject,
    pub reason: GapReason,
    /// Set only where the gaps of several clusters are listed together.
    pub cluster: Option<Name>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum GapSubject {
    Cluster(Name),
    /// `resource` is the kind as a command spells it. With no namespace, it was asked for across the cluster.
    Objects {
        kind: Kind,
        resource: Name,
        namespace: Option<Name>,
    },
    Object(ObjectRef),
    /// The pod's logs were captured, and the pod was not.
    PodStatus(ObjectRef),
    NamespacesLike(String),
    Namespaces(Vec<String>),
    /// The pods or containers that were asked for, in words.
    Selection(String),
    Logs {
        containers: usize,
        place: LogPlace,
    },
    PreviousLogs {
        containers: usize,
    },
    SomeLines(ContainerRef),
    Log(ContainerRef),
    File(String),
    /// There was no room for them.
    Dropped(Dropped),
    StillLoading,
    PartOfRecording,
    AfterRecording,
    /// A subject of which a recording has only the text.
    Recorded(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Dropped {
    Events,
    /// Crashes, signature matches and repeated errors.
    Errors,
    DeletedPods,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LogPlace {
    Scope,
    Namespace(Name),
    Node(Name),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum GapReason {
    Forbidden,
    NotCollected,
    Other(String),
}

impl Gap {
    pub fn new(subject: GapSubject, reason: impl Into<GapReason>) -> Self {
        Self { subject, reason: reason.into(), cluster: None }
    }

    pub fn file(name: String, reason: impl Into<GapReason>) -> Self {
        Self::new(GapSubject::File(name), reason)
    }

    /// The same gap, for a list that has those of other clusters too.
    #[must_use]
    pub fn on(mut self, cluster: &Name) -> Self {
        if !cluster.is_empty() && !matches!(self.subject, GapSubject::Cluster(_)) {
            self.cluster = Some(cluster.clone());
        }
        self
    }

    /// `pods in hive on cluster hub`.
    pub fn what(&self) -> String {
        match &self.cluster {
            Some(cluster) => format!("{} on cluster {cluster}", self.subject),
            None => self.subject.to_string(),
        }
    }

    pub fn is_about(&self, wanted: &Kind) -> bool {
        match &self.subject {
            GapSubject::Objects { kind, .. } => kind == wanted,
            GapSubject::Dropped(Dropped::Events) => *wanted == Kind::EVENT,
            _ => false,
        }
    }

    /// It is not known which objects are behind it, as with a cluster that is down or a file that is cut short.
    pub fn may_hide_any_kind(&self) -> bool {
        use GapSubject::{AfterRecording, Cluster, File, PartOfRecording, StillLoading};
        matches!(self.subject, Cluster(_) | File(_) | StillLoading | PartOfRecording | AfterRecording)
    }

    /// Whether a search would miss lines because of it. On a live cluster, a search reads each log anew.
    pub fn hides_logs(&self, is_live: bool) -> bool {
        use GapSubject::{Log, Logs, Namespaces, NamespacesLike, PreviousLogs, Selection, SomeLines};
        match self.subject {
            Logs { .. } | PreviousLogs { .. } | SomeLines(_) => !is_live,
            Log(_) | Namespaces(_) | NamespacesLike(_) | Selection(_) => true,
            GapSubject::Object(ref object) => object.kind == Kind::NAMESPACE,
            _ => self.may_hide_any_kind() || is_live && self.is_about(&Kind::POD),
        }
    }

    /// Equal, apart from the number of containers.
    pub fn is_like(&self, other: &Self) -> bool {
        let same_subject = match (&self.subject, &other.subject) {
            (GapSubject::Logs { place, .. }, GapSubject::Logs { place: other, .. }) => place == other,
            (subject, other) => subject == other,
        };
        same_subject && self.reason == other.reason && self.cluster == other.cluster
    }
}

impl From<String> for GapReason {
    fn from(reason: String) -> Self {
        Self::Other(reason)
    }
}

impl From<&str> for GapReason {
    fn from(reason: &str) -> Self {
        Self::Other(reason.to_owned())
    }
}

impl fmt::Display for Gap {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.what(), self.reason)
    }
}

impl fmt::Display for GapSubject {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cluster(name) => write!(out, "cluster {name}"),
            Self::Objects { resource, namespace: Some(namespace), .. } => write!(out, "{resource} in {namespace}"),
            Self::Objects { kind, resource, .. } if *kind == Kind::POD || *kind == Kind::EVENT => {
                write!(out, "{resource} in all namespaces")
            }
            Self::Objects { resource, .. } => out.write_str(resource),
            Self::Object(object) => write!(out, "{object}"),
            Self::PodStatus(pod) => write!(out, "the status of {pod}"),
            Self::NamespacesLike(glob) => write!(out, "namespaces like {glob}"),
            Self::Namespaces(names) => write!(out, "namespaces {}", names.join(", ")),
            Self::Logs { containers, place } => {
                write!(out, "logs of {} {place}", text::counted(*containers, "container"))
            }
            Self::PreviousLogs { containers } => {
                write!(out, "previous logs of {}", text::counted(*containers, "container"))
            }
            Self::SomeLines(ContainerRef { pod, name }) => {
                write!(out, "some lines of {}/{} {name}", pod.namespace, pod.name)
            }
            Self::Log(ContainerRef { pod, name }) => write!(out, "a log of {}/{} {name}", pod.namespace, pod.name),
            Self::File(text) | Self::Recorded(text) | Self::Selection(text) => out.write_str(text),
            Self::Dropped(Dropped::Events) => out.write_str("some events"),
            Self::Dropped(Dropped::Errors) => out.write_str("some errors that were found in logs"),
            Self::Dropped(Dropped::DeletedPods) => out.write_str("the evidence of some deleted pods"),
            Self::StillLoading => out.write_str("whatever was still loading"),
            Self::PartOfRecording => out.write_str("a part of the recording"),
            Self::AfterRecording => out.write_str("whatever came after the recording"),
        }
    }
}

impl fmt::Display for LogPlace {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scope => out.write_str("in scope"),
            Self::Namespace(name) => write!(out, "in {name}"),
            Self::Node(name) => write!(out, "on node {name}"),
        }
    }
}

impl fmt::Display for GapReason {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Forbidden => "forbidden",
            Self::NotCollected => "not collected",
            Self::Other(reason) => reason,
        })
    }
}
