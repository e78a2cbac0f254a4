//! How long a fault that may heal is given, and the installs and upgrades in which that is longer.

use chrono::TimeDelta;

use super::cluster::ClusterContext;
use crate::{
    kinds::{acm, olm, openshift},
    model::{Detail, Node, Resource, Time},
    store::FailingCondition,
};

/// Operators go on rolling their operands out for a while after an install or upgrade says that it is done.
const AFTERMATH: TimeDelta = TimeDelta::minutes(10);
/// One that has been under way for longer than this is stuck, and excuses nothing.
const LONGEST_UPGRADE: TimeDelta = TimeDelta::hours(12);

/// How long OpenShift itself waits for an operator that is degraded, as most are while a master is away.
const DEGRADED_ALLOWED: TimeDelta = TimeDelta::minutes(40);

/// The latest install or upgrade of OpenShift, or of an operator.
#[derive(Clone, Copy)]
pub struct Installation<'a> {
    /// The `ClusterVersion` or the CSV.
    pub object: &'a Resource,
    began: Time,
    ended: Option<Time>,
}

impl<'a> Installation<'a> {
    fn of(object: &'a Resource) -> Option<Self> {
        let Detail::Install { began, ended } = object.detail else { return None };
        Some(Self { object, began: began?, ended })
    }

    fn covers(&self, time: Time) -> bool {
        let length = self.ended.map_or(LONGEST_UPGRADE, |ended| ended - self.began + AFTERMATH);
        (TimeDelta::zero()..=length).contains(&(time - self.began))
    }
}

impl<'a> ClusterContext<'a> {
    /// The one that was under way at this time. An operator's concerns only its own namespace.
    pub fn installation_at(&self, time: Option<Time>, namespace: &str) -> Option<Installation<'a>> {
        let time = time?;
        let objects = self.held(&openshift::CLUSTER_VERSION, "").chain(self.held(&olm::CSV, namespace));
        objects.filter_map(Installation::of).find(|installation| installation.covers(time))
    }

    /// Whether a fault that may heal has lasted for less than `period`, or a multiple of it during an upgrade.
    pub fn is_in_grace(&self, since: Option<Time>, period: TimeDelta) -> bool {
        let age = self.age(since);
        // Files that state no time are judged at their latest change, which may in truth be days old.
        let sets_clock = self.state.coverage.connection.is_archive() && age.is_zero();
        let factor = if age > period && self.is_upgrading() { self.thresholds.upgrade_grace.into() } else { 1 };
        !sets_clock && period.checked_mul(factor).is_none_or(|period| age <= period)
    }

    /// Whether a condition that is normal for a few minutes may still pass.
    pub fn may_pass(&self, failing: &FailingCondition) -> bool {
        let is_rebooting = |node: &Node| node.is_control_plane() && node.updating && !node.software.has_failed();
        let awaits_master = failing.resource.id.kind.group() == openshift::CLUSTER_OPERATOR.group()
            && failing.condition.kind != "Available"
            && self.age(failing.since()) <= DEGRADED_ALLOWED
            && self.state.nodes.values().any(|history| is_rebooting(&history.node));
        awaits_master || self.is_in_grace(failing.since(), self.thresholds.stuck_pending)
    }

    fn is_upgrading(&self) -> bool {
        let resources = &self.state.resources;
        let mut products = resources.all(&acm::HUB).chain(resources.all(&acm::ENGINE));
        let platform = self.installation_at(Some(self.now), "");
        platform.is_some_and(|installation| installation.ended.is_none())
            || resources.all(&openshift::MACHINE_CONFIG_POOL).any(|pool| openshift::is_updating(pool))
            || products.any(|product| product.current != product.desired)
    }
}

#[cfg(test)]
mod tests {
    use crate::{kinds::openshift, testing::*};

    #[test]
    fn an_operator_may_blink_and_for_longer_in_an_upgrade() {
        let down = ["warning dns: ClusterOperator has Available=False: it has no pods"];
        let mut cluster = Cluster::new();
        cluster.resource(&openshift::CLUSTER_OPERATOR, "dns", &conditions(&["Available=False NoPods: it has no pods"]));
        cluster.at(290).expect(&[]).at(310).expect(&down);
        let history = json!([{"state": "Partial", "version": "4.17.1", "startedTime": at(0)}]);
        cluster.resource(&openshift::CLUSTER_VERSION, "version", &json!({"status": {"history": history}}));
        cluster.at(890).expect(&[]).at(910).expect(&down);
    }
}
