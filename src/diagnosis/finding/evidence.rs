//! Where a finding was seen, and what it quotes.

use std::fmt;

use crate::model::{ContainerRef, Name, ObjectRef, Time};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Subject {
    pub object: ObjectRef,
    pub container: Option<Name>,
    /// The run whose log holds the evidence.
    pub instance: Option<Name>,
}

impl Subject {
    pub fn whole(object: ObjectRef) -> Self {
        Self { object, container: None, instance: None }
    }

    pub fn of(container: &ContainerRef) -> Self {
        Self { container: Some(container.name.clone()), ..Self::whole(container.pod.clone()) }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Evidence {
    pub source: Source,
    pub time: Option<Time>,
    pub text: String,
}

/// A change that came shortly before a fault. It is evidence, and not by itself a cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ObjectChange {
    pub object: ObjectRef,
    pub time: Time,
    /// The field manager.
    pub by: Option<Name>,
    pub summary: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Log,
    PreviousLog,
    Status,
    Event,
    Metrics,
    Alert,
}

impl Source {
    pub fn word(self) -> &'static str {
        match self {
            Self::Log => "log",
            Self::PreviousLog => "previous-log",
            Self::Status => "status",
            Self::Event => "event",
            Self::Metrics => "metrics",
            Self::Alert => "alert",
        }
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.container {
            Some(container) => write!(formatter, "{}, container {container}", self.object),
            None => write!(formatter, "{}", self.object),
        }
    }
}
