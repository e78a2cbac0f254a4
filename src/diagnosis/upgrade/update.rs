//! The latest update of OpenShift, as its `ClusterVersion` tells it.

use crate::{
    diagnosis::context::ClusterContext,
    kinds::openshift,
    model::{Detail, Resource, Time, api::Release},
    text,
};

pub struct Update<'a> {
    pub version: &'a Resource,
    pub from: Option<&'a str>,
    pub to: Option<&'a str>,
    pub began: Option<Time>,
    pub ended: Option<Time>,
    /// The control plane is not done. The workers may go on for long after it is.
    pub is_under_way: bool,
    /// Until its release has been fetched and checked, the status still speaks of the update before it.
    pub is_accepted: bool,
}

impl<'a> Update<'a> {
    pub fn latest(cluster: &ClusterContext<'a>) -> Option<Self> {
        let version = cluster.held(&openshift::CLUSTER_VERSION, "").next()?;
        let (began, ended, is_unfinished) = match version.detail {
            Detail::Install { began, ended } => (began, ended, began.is_some() && ended.is_none()),
            // It has been accepted, and is not in the history yet.
            _ => (None, None, version.current.is_some()),
        };
        let is_under_way = is_unfinished || version.is_true("Progressing");
        let (from, to) = (version.current.as_deref(), version.desired.as_deref());
        let accepted = Self { version, from, to, began, ended, is_under_way, is_accepted: true };

        let requested = version.body::<Release>().map(|release| &*release.requested).filter(|text| !text.is_empty());
        let refusal = version.condition("ReleaseAccepted").filter(|accepted| accepted.status == "False");
        if is_unfinished || requested.is_none() && refusal.is_none() {
            return Some(accepted);
        }
        let asked_at = version.last_edit("spec.desiredUpdate").and_then(|edit| edit.time);
        Some(Self {
            from: to,
            // One that was asked for by its image has no version yet.
            to: requested.filter(|text| !text.contains('/')),
            began: asked_at.or_else(|| refusal?.since),
            ended: None,
            is_under_way: true,
            is_accepted: false,
            ..accepted
        })
    }

    pub fn has_reached(&self, operator: &Resource) -> bool {
        // A move to another architecture keeps the version, and its last operator is done when the update is.
        let keeps_version =
            self.is_under_way && self.from == self.to && &*operator.id.name == openshift::MACHINE_CONFIG_OPERATOR;
        self.is_accepted && !keeps_version && operator.current == self.version.desired
    }

    /// Whether it names this operator, as in `waiting on etcd, kube-apiserver`.
    pub fn waits_for(&self, operator: &str) -> bool {
        let conditions = ["Progressing", "Failing"].into_iter().filter_map(|kind| self.version.condition(kind));
        conditions.filter(|condition| condition.is_true()).any(|condition| text::has_name(&condition.message, operator))
    }
}
