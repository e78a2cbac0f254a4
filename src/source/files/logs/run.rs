//! Which run of a container wrote a log file.

use crate::model::{Container, Name, StreamRef};

/// In the order in which they were written.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LogRun {
    /// With the restart count of its run, and the time in its name.
    Rotated(u32, String),
    Previous,
    Current,
    /// The lines that a tool picked out, with its name for them.
    Excerpt(String),
}

impl LogRun {
    /// The runtime's ID of this run, or a stand-in if the container's status does not give it.
    pub fn instance(&self, container: Option<&Container>) -> Name {
        match (container.and_then(|container| self.instance_in(container)), self) {
            (Some(instance), _) => instance.clone(),
            (None, Self::Rotated(restarts, _)) => format!("run {restarts}").into(),
            (None, Self::Previous) => StreamRef::PREVIOUS_RUN.into(),
            (None, Self::Current) => "current run".into(),
            (None, Self::Excerpt(name)) => format!("excerpt {name}").into(),
        }
    }

    fn instance_in<'a>(&self, container: &'a Container) -> Option<&'a Name> {
        // While a container waits to restart, the kubelet gives its last run's log as both current and previous.
        let current = container.latest_instance();
        let previous = container.last.as_ref().map(|end| &end.instance);
        match self {
            Self::Current => current,
            Self::Previous => previous,
            Self::Excerpt(_) => None,
            Self::Rotated(restarts, _) => match container.restarts.checked_sub(*restarts) {
                Some(0) => current,
                Some(1) if previous != current => previous,
                _ => None,
            },
        }
    }
}
