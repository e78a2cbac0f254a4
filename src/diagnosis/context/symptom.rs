//! A finding whose cause is being looked for, and what may be found.

use chrono::TimeDelta;

use super::cluster::ClusterContext;
use crate::{
    analysis::call::{self, Address, CallFailure},
    diagnosis::finding::{Certainty, Dependency, Finding},
    model::{
        ObjectRef, Pod,
        api::{ContainerSpec, PodSpec},
    },
};

/// How long after its start a server may still refuse calls.
const TIME_TO_LISTEN: TimeDelta = TimeDelta::seconds(10);

pub struct SymptomContext<'a> {
    pub cluster: &'a ClusterContext<'a>,
    pub finding: &'a Finding,
    /// The cluster's findings so far, this one included.
    pub all: &'a [Finding],
    pub pod: Option<&'a Pod>,
    /// Its errors, one on each line.
    pub text: &'a str,
    pub calls: Vec<FailedCall<'a>>,
}

pub struct FailedCall<'a> {
    pub failure: CallFailure,
    pub addresses: Vec<Address<'a>>,
    /// The Services that those addresses mean, which may not exist.
    pub services: Vec<(Address<'a>, ObjectRef)>,
}

/// What a look at one symptom has turned up.
pub enum Clue {
    Needs(Dependency),
    /// A fault that only its symptom shows.
    Fault {
        cause: Box<Finding>,
        via: String,
        certainty: Certainty,
    },
    /// The finding at this position is likely its cause.
    Found {
        cause: usize,
        via: String,
    },
    /// It needs this object, which does not exist.
    Lacks(ObjectRef),
    /// A sentence for its explanation, if no cause is found.
    Note(String),
    /// The same, where it says that what the error is about has been put right since.
    Mended(String),
}

impl Clue {
    pub fn fault(cause: Finding, certainty: Certainty, via: impl Into<String>) -> Self {
        Self::Fault { cause: cause.into(), via: via.into(), certainty }
    }
}

impl From<Dependency> for Clue {
    fn from(dependency: Dependency) -> Self {
        Self::Needs(dependency)
    }
}

impl<'a> SymptomContext<'a> {
    pub fn new(cluster: &'a ClusterContext<'a>, finding: &'a Finding, all: &'a [Finding], text: &'a str) -> Self {
        let pod = cluster.state.pods.status(finding.object()).map(AsRef::as_ref);
        let calls =
            text.lines().filter_map(|line| FailedCall::of(cluster, &finding.object().namespace, line)).collect();
        Self { cluster, finding, all, pod, text, calls }
    }

    pub fn namespace(&self) -> &'a str {
        &self.finding.object().namespace
    }

    /// It was last seen about when these pods started, or earlier, so it says nothing of them.
    pub fn has_ended_before(&self, pods: &[&Pod]) -> bool {
        let ended = self.finding.last_seen.and_then(|last| last.checked_sub_signed(TIME_TO_LISTEN));
        let is_silent = !self.cluster.is_within(self.finding.last_seen, TIME_TO_LISTEN);
        ended.is_some() && is_silent && pods.iter().all(|pod| pod.columns.last_restart.max(pod.created) >= ended)
    }

    pub fn spec(&self) -> Option<&'a PodSpec> {
        self.pod?.spec()
    }

    pub fn container(&self) -> Option<&'a ContainerSpec> {
        self.spec()?.container(self.finding.subjects.first()?.container.as_ref()?)
    }
}

impl<'a> FailedCall<'a> {
    fn of(cluster: &ClusterContext<'_>, namespace: &str, line: &'a str) -> Option<Self> {
        let failure = call::failure(line)?;
        let addresses = call::suspects(line, failure);
        let service = |address: &Address<'a>| Some((*address, cluster.service_at(address.host, namespace)?));
        Some(Self { failure, services: addresses.iter().filter_map(service).collect(), addresses })
    }

    /// No answer came from the peer.
    pub fn is_unanswered(&self) -> bool {
        matches!(self.failure, CallFailure::Refused | CallFailure::Timeout | CallFailure::Resolver)
    }
}
