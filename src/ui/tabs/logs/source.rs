//! Which streams a log view shows.

use std::sync::Arc;

use crate::{
    diagnosis::{Inquiry, Subject, Topic},
    model::{ContainerRef, Kind, LogState, ObjectRef, Pod, StreamRef, Workload},
    session::Session,
    store::Stream,
    time,
};

/// The most containers whose logs the source is asked to read first.
const FOCUS_LIMIT: usize = 50;
const HAVE_PODS: [Kind; 7] = [
    Kind::SERVICE,
    Kind::DEPLOYMENT,
    Kind::STATEFUL_SET,
    Kind::DAEMON_SET,
    Kind::REPLICA_SET,
    Kind::JOB,
    Kind::CRON_JOB,
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LogSource {
    Run(StreamRef),
    Container(ContainerRef),
    Pod(ObjectRef),
    /// With one of its pods, which gives the cluster and namespace.
    Workload(ObjectRef, Workload),
    /// The pods that a Service or a workload stands for, which may have yet to be read.
    Behind(ObjectRef),
    Scope,
}

impl LogSource {
    pub fn all_runs(subject: &Subject, session: &Session) -> Option<Self> {
        let pod = subject.object.clone();
        let only = match session.store().pod(&pod) {
            Some(known) if known.containers.len() == 1 => known.containers.first(),
            _ => None,
        };
        match subject.container.as_ref().or(only.map(|container| &container.name)) {
            Some(name) => Some(Self::Container(ContainerRef { pod, name: name.clone() })),
            None if pod.is_pod() || pod.kind == Kind::FILE => Some(Self::Pod(pod)),
            None => {
                let replica = session.store().pods().find(|other| {
                    other.id.is_beside(&pod) && other.workload.kind == pod.kind && other.workload.name == pod.name
                })?;
                Some(Self::Workload(replica.id.clone(), replica.workload.clone()))
            }
        }
    }

    /// Like [`Self::all_runs`], and also for what has no pod in scope yet.
    pub fn for_viewing(subject: &Subject, session: &Session) -> Option<Self> {
        let (store, object) = (session.store(), &subject.object);
        let is_held = store.pod_history(object).is_some() || !store.streams_of(object).is_empty();
        match Self::all_runs(subject, session) {
            Some(Self::Pod(_)) if object.is_pod() && !is_held => Some(Self::Behind(object.clone())),
            Some(Self::Workload(..)) if !store.is_in_scope(object) => Some(Self::Behind(object.clone())),
            None if HAVE_PODS.contains(&object.kind) => Some(Self::Behind(object.clone())),
            found => found,
        }
    }

    /// What must be read for it besides the scope.
    pub fn inquiry(&self, session: &Session) -> Option<Inquiry> {
        let object = self.subject()?.object;
        let is_needed = matches!(self, Self::Behind(_)) || !session.store().is_in_scope(&object);
        is_needed.then(|| Inquiry::new(Topic::Pods, &object))
    }

    /// The run that a finding is about, or else the one that ended last, a failed one if there is any.
    pub fn previous(subject: &Subject, session: &Session) -> Option<Self> {
        let ended = Self::all_runs(subject, session)?
            .streams(session)
            .into_iter()
            .filter_map(|stream| Some((stream, stream.end.as_ref()?)));
        let (stream, _) = ended.max_by_key(|(_, end)| {
            (
                subject.instance.as_ref() == Some(&end.instance),
                subject.container.is_some() || end.is_failure(),
                end.finished,
            )
        })?;
        Some(Self::Run(StreamRef::clone(&stream.id)))
    }

    /// The run that holds a finding's evidence, or else all that there is.
    pub fn evidence(subject: &Subject, session: &Session) -> Option<Self> {
        let all = Self::all_runs(subject, session)?;
        let run =
            all.streams(session).into_iter().find(|stream| Some(&stream.id.instance) == subject.instance.as_ref());
        Some(run.map_or(all, |stream| Self::Run(StreamRef::clone(&stream.id))))
    }

    /// The workload, and after that the whole scope.
    pub fn wider(&self, session: &Session) -> Self {
        let Some(pod) = self.subject().and_then(|subject| session.store().pod(&subject.object)) else {
            return Self::Scope;
        };
        match self {
            Self::Workload(..) => Self::Scope,
            // A pod with no owner is its own workload.
            Self::Pod(_) if pod.workload.kind == Kind::POD => Self::Scope,
            _ => Self::Workload(pod.id.clone(), pod.workload.clone()),
        }
    }

    pub fn subject(&self) -> Option<Subject> {
        match self {
            Self::Run(StreamRef { container, .. }) | Self::Container(container) => Some(Subject::of(container)),
            Self::Pod(object) | Self::Workload(object, _) | Self::Behind(object) => {
                Some(Subject::whole(object.clone()))
            }
            Self::Scope => None,
        }
    }

    pub fn streams<'t>(&self, session: &'t Session) -> Vec<&'t Stream> {
        let mut streams: Vec<_> = match self {
            Self::Run(id) => {
                session.store().streams_of(&id.container.pod).iter().filter(|stream| *stream.id == *id).collect()
            }
            Self::Container(container) => session
                .store()
                .streams_of(&container.pod)
                .iter()
                .filter(|stream| stream.id.container.name == container.name)
                .collect(),
            Self::Pod(pod) => session.store().streams_of(pod).iter().collect(),
            Self::Workload(..) => {
                session.store().streams().filter(|stream| self.has_pod(&stream.id.container.pod, session)).collect()
            }
            Self::Behind(object) => {
                behind(object, session).iter().flat_map(|pod| session.store().streams_of(&pod.id)).collect()
            }
            Self::Scope => session.store().streams().collect(),
        };
        // Lines with equal times must not change places from one frame to the next.
        streams.sort_by_key(|stream| stream.serial);
        streams
    }

    pub fn containers(&self, session: &Session) -> Vec<ContainerRef> {
        let pods: Vec<_> = match self {
            Self::Run(StreamRef { container, .. }) | Self::Container(container) => return vec![container.clone()],
            Self::Pod(pod) => session.store().pod(pod).into_iter().collect(),
            Self::Workload(..) => session.store().pods().filter(|pod| self.has_pod(&pod.id, session)).collect(),
            Self::Behind(object) => behind(object, session),
            Self::Scope => Vec::new(),
        };
        let mut containers: Vec<_> =
            pods.iter().flat_map(|pod| pod.containers.iter().map(|container| pod.container_ref(container))).collect();
        containers.sort();
        containers.truncate(FOCUS_LIMIT);
        containers
    }

    fn has_pod(&self, pod: &ObjectRef, session: &Session) -> bool {
        let Self::Workload(sibling, workload) = self else { return false };
        pod.is_beside(sibling) && session.store().pod(pod).is_some_and(|pod| pod.workload == *workload)
    }

    /// Its lines can come from several containers.
    pub fn is_merged(&self) -> bool {
        !matches!(self, Self::Run(_) | Self::Container(_))
    }

    pub fn label(&self, session: &Session) -> String {
        let named = |ContainerRef { pod, name }: &ContainerRef| {
            if name.is_empty() || pod.name.starts_with(&**name) {
                pod.name.to_string()
            } else {
                format!("{}/{name}", pod.name)
            }
        };
        match self {
            Self::Run(id) if self.streams(session).iter().any(|stream| stream.end.is_some()) => {
                format!("{} · previous", named(&id.container))
            }
            Self::Run(StreamRef { container, .. }) | Self::Container(container) => named(container),
            Self::Pod(pod) => pod.name.to_string(),
            Self::Workload(_, workload) => format!("{} {}", workload.kind.name().to_lowercase(), workload.name),
            Self::Behind(object) => format!("{} {}", object.kind.name().to_lowercase(), object.name),
            Self::Scope => "whole scope".to_owned(),
        }
    }

    /// How up to date it is, by its stalest container. Empty if nothing is behind.
    pub fn freshness(&self, session: &Session) -> String {
        let containers = self.containers(session);
        let states: Vec<_> = match self {
            Self::Scope => session.store().coverage().log_states().map(|(_, state)| state).collect(),
            _ => containers.iter().filter_map(|container| session.store().coverage().log_state(container)).collect(),
        };
        let stalest =
            states.iter().filter_map(|state| if let LogState::Polled(at) = state { Some(*at) } else { None }).min();
        let unread = states.iter().filter(|state| matches!(state, LogState::Unread { .. } | LogState::Queued)).count();
        match (states.as_slice(), stalest) {
            ([LogState::Unread { reason: why, .. }], _) => format!("not read: {why}"),
            ([LogState::Queued], _) => "waiting its turn".to_owned(),
            _ if unread > 0 => format!("{unread} of {} not read", states.len()),
            (_, Some(at)) => format!("polled {} ago", time::brief(session.store().now() - at)),
            _ if containers.iter().any(|container| session.store().is_deleted(&container.pod)) => {
                "pod deleted".to_owned()
            }
            _ => String::new(),
        }
    }
}

fn behind<'s>(object: &ObjectRef, session: &'s Session) -> Vec<&'s Arc<Pod>> {
    session.store().cluster(&object.cluster).map(|cluster| cluster.pods_behind(object)).unwrap_or_default()
}
