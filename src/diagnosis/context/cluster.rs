//! One cluster, by its own clock.

use std::{
    cell::{OnceCell, RefCell},
    collections::HashMap,
    sync::Arc,
};

use chrono::TimeDelta;

use crate::{
    analysis::signature::Catalogue,
    kinds::openshift,
    model::{ConnectionState, Lead, Name, ObjectRef, Pod, Scope, Time},
    store::{ClusterState, Store},
    thresholds::Thresholds,
};

pub(super) type PodIndex = HashMap<Name, Vec<Arc<Pod>>>;

pub struct ClusterContext<'a> {
    pub state: &'a ClusterState,
    pub scope: &'a Scope,
    pub now: Time,
    pub thresholds: &'a Thresholds,
    pub catalogue: &'a Catalogue,
    /// What rules have asked to be read, in order and with repeats.
    pub(super) leads: RefCell<Vec<Lead>>,
    pub(super) pods_by_namespace: OnceCell<PodIndex>,
    pub(super) succeeded_by_namespace: OnceCell<PodIndex>,
}

impl<'a> ClusterContext<'a> {
    /// `None` for a cluster that is not being read.
    pub fn new(store: &'a Store, state: &'a ClusterState) -> Option<Self> {
        Some(Self {
            state,
            scope: state.coverage.scope.as_ref()?,
            now: store.now_on(&state.name),
            thresholds: &store.thresholds,
            catalogue: &store.catalogue,
            leads: RefCell::default(),
            pods_by_namespace: OnceCell::new(),
            succeeded_by_namespace: OnceCell::new(),
        })
    }

    pub fn in_scope(&self, object: &ObjectRef) -> bool {
        object.namespace.is_empty() || self.scope.contains(&object.namespace)
    }

    /// Whether a fault of this object is reported even if it breaks nothing else.
    pub fn reports_on(&self, object: &ObjectRef) -> bool {
        if object.namespace.is_empty() { !self.scope.narrowed } else { self.in_scope(object) }
    }

    /// Custom resources matter wherever they are, unless the user has chosen namespaces.
    pub fn concerns(&self, resource: &ObjectRef) -> bool {
        !self.scope.narrowed || self.in_scope(resource)
    }

    /// The user chose namespaces, and this is in none of them.
    pub fn was_not_asked_about(&self, object: &ObjectRef) -> bool {
        self.scope.narrowed && (object.namespace.is_empty() || !self.in_scope(object))
    }

    /// It is known not to be OpenShift.
    pub fn is_plain_kubernetes(&self) -> bool {
        match self.scope.command.first() {
            Some(client) => client == "kubectl",
            None => {
                self.state.nodes.values().any(|history| history.node.offer.is_some())
                    && !self.has_openshift_nodes()
                    && self.state.resources.all(&openshift::CLUSTER_VERSION).next().is_none()
                    && self.state.resources.all(&openshift::CLUSTER_OPERATOR).next().is_none()
            }
        }
    }

    pub fn has_openshift_nodes(&self) -> bool {
        let mut nodes = self.state.nodes.values().filter_map(|history| history.node.offer.as_ref());
        nodes.next().is_some_and(|offer| offer.labels.contains_key("node.openshift.io/os_id"))
    }

    /// Single-node OpenShift reboots without a drain.
    pub fn is_never_drained(&self) -> bool {
        self.state.nodes.values().any(|history| history.node.software.is_never_drained)
    }

    /// It is read from its API server, or was when it was recorded.
    pub fn is_live(&self) -> bool {
        !matches!(self.state.coverage.connection, ConnectionState::Archive { .. } | ConnectionState::Offline)
    }

    /// A log file does not age, and neither does anything with no time.
    pub fn is_within(&self, time: Option<Time>, window: TimeDelta) -> bool {
        let seen_until = match self.state.coverage.connection {
            ConnectionState::Offline => return true,
            // What seems to have fallen silent may only have been collected early.
            ConnectionState::Archive { began } => began,
            _ => self.now,
        };
        time.is_none_or(|time| time == Time::UNIX_EPOCH || seen_until - time <= window)
    }

    pub fn age(&self, time: Option<Time>) -> TimeDelta {
        time.map_or(TimeDelta::zero(), |time| self.now - time)
    }
}
