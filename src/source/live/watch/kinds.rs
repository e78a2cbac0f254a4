//! Decides which kinds to watch, and where, besides pods, events, nodes and namespaces.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::{
    collection::{Collection, Payload},
    discovery::ServedKinds,
    inventory::Inventory,
    replan::Replan,
    running::RunningWatches,
    target::WatchTarget,
};
use crate::{
    model::{Kind, Listing, Name, ObjectRef, Topic},
    source::live::{
        client::Failure,
        options::{Namespaces, Options},
    },
};

/// A kind that its group lacks is asked for again after this many rounds of discovery.
const ROUNDS_BETWEEN_TRIES: u32 = 6;
/// A `ManifestWork` embeds its manifests, so listing them is costly. In a fleet of more clusters than this, they are
/// read only in namespaces that were named.
const MANIFEST_WORK_FLEET_LIMIT: usize = 100;
/// The pods of at most this many cordoned nodes are watched.
const DRAINING_NODE_LIMIT: usize = 20;

#[derive(Default)]
pub struct KindPlanner {
    /// `None` until discovery has answered.
    served: Option<ServedKinds>,
    rounds_unchanged: u32,
    /// Kinds that gave 404, though their group is served.
    absent: HashSet<Kind>,
    /// Kinds that may not be listed across the cluster.
    forbidden_cluster_wide: HashSet<Kind>,
    draining_nodes: BTreeSet<Name>,
    /// Those that have had a pod at any time.
    namespaces_with_pods: HashSet<Name>,
    /// `None` until they have been listed.
    managed_cluster_count: Option<usize>,
    /// Bulky kinds wait until the first logs have been read, so that the first findings come sooner.
    are_deferred_kinds_started: bool,
    /// What was last reported of each kind.
    reported: HashMap<Kind, Listing>,
}

impl KindPlanner {
    pub fn is_discovered(&self) -> bool {
        self.served.is_some()
    }

    pub fn are_deferred_kinds_started(&self) -> bool {
        self.are_deferred_kinds_started
    }

    pub fn start_deferred_kinds(&mut self) {
        self.are_deferred_kinds_started = true;
    }

    /// Whether a kind that names namespaces may still be listed.
    pub fn awaits_namespace_pointers(&self, watches: &RunningWatches) -> bool {
        !self.is_discovered() || watches.is_pending(|collection| collection.kind().is_some_and(points_at_namespaces))
    }

    pub fn set_served(&mut self, served: ServedKinds) {
        self.rounds_unchanged = if self.served.as_ref() == Some(&served) { self.rounds_unchanged + 1 } else { 0 };
        // The kinds of a new group are installed one by one, so absent ones are tried again soon after a change.
        if self.rounds_unchanged < 2 || self.rounds_unchanged.is_multiple_of(ROUNDS_BETWEEN_TRIES) {
            self.absent.clear();
        }
        self.served = Some(served);
    }

    pub fn observe(&mut self, id: &ObjectRef, payload: &Payload, is_new: bool) -> Replan {
        Replan::needed_if(match payload {
            Payload::Pod(_) if is_new => self.namespaces_with_pods.insert(id.namespace.clone()),
            Payload::Node(node) if node.cordoned => self.draining_nodes.insert(id.name.clone()),
            Payload::Node(_) => self.draining_nodes.remove(&id.name),
            _ => false,
        })
    }

    pub fn forget(&mut self, id: &ObjectRef) -> Replan {
        Replan::needed_if(&*id.kind == "Node" && self.draining_nodes.remove(&id.name))
    }

    pub fn forget_namespace(&mut self, name: &Name) {
        self.namespaces_with_pods.remove(name);
    }

    pub fn observe_listed(&mut self, target: &WatchTarget, inventory: &Inventory) {
        let Some(kind) = target.collection.kind() else { return };
        if kind == Kind::ManagedCluster {
            self.managed_cluster_count = Some(inventory.covered_by(target).count());
        } else if target.namespace.is_none() {
            self.forbidden_cluster_wide.remove(&kind);
        }
    }

    pub fn observe_failure(&mut self, target: &WatchTarget, failure: &Failure) {
        let Some(kind) = target.collection.kind() else { return };
        if failure.code() == Some(404) {
            self.absent.insert(kind);
        } else if failure.is_refusal() && target.namespace.is_none() {
            self.forbidden_cluster_wide.insert(kind);
        }
    }

    /// The watches that should run. In `pod_namespaces`, `None` is the whole cluster.
    pub fn targets(&self, options: &Options, pod_namespaces: &[Option<Name>]) -> Vec<WatchTarget> {
        let is_named = options.namespaces.are_named() && !pod_namespaces.contains(&None);
        let has_pods = |target: &WatchTarget| {
            target.namespace.as_ref().is_none_or(|name| self.namespaces_with_pods.contains(name))
        };
        let mut targets = Vec::new();
        for &kind in Kind::ALL.iter().filter(|&&kind| self.is_wanted(kind, options)) {
            let Some(version) = self.version(kind) else { continue };
            let cluster_wide = WatchTarget::cluster_wide(Collection::Of(kind, version.clone()));
            let per_namespace = pod_namespaces
                .iter()
                .map(|namespace| WatchTarget { namespace: namespace.clone(), ..cluster_wide.clone() });
            match kind {
                Kind::Resident => {
                    for node in self.draining_nodes.iter().take(DRAINING_NODE_LIMIT) {
                        targets.push(WatchTarget { node: Some(node.clone()), ..cluster_wide.clone() });
                    }
                }
                Kind::Lease | Kind::ReplicaSet => targets.extend(per_namespace.filter(has_pods)),
                _ if kind.is_namespaced() && kind.topic() == Topic::Fleet && is_named => targets.extend(per_namespace),
                Kind::ManifestWork
                    if self.managed_cluster_count.is_none_or(|count| count > MANIFEST_WORK_FLEET_LIMIT) => {}
                _ => {
                    if kind.is_namespaced()
                        && kind.topic() != Topic::Fleet
                        && self.forbidden_cluster_wide.contains(&kind)
                    {
                        targets.extend(per_namespace);
                    }
                    targets.push(cluster_wide);
                }
            }
        }
        targets
    }

    /// The kinds whose listing has changed since the last call.
    pub fn changed_listings(&mut self, watches: &RunningWatches) -> Vec<(Kind, Listing)> {
        let mut changed = Vec::new();
        if !self.is_discovered() {
            return changed;
        }
        for &kind in Kind::ALL {
            let listing = self.listing(kind, watches);
            if self.reported.insert(kind, listing) != Some(listing) {
                changed.push((kind, listing));
            }
        }
        changed
    }

    fn listing(&self, kind: Kind, watches: &RunningWatches) -> Listing {
        let has_watch = |listing| watches.with_listing(listing).any(|target| target.collection.kind() == Some(kind));
        if self.version(kind).is_none() {
            Listing::Absent
        } else if has_watch(Listing::Known) {
            Listing::Known
        } else if has_watch(Listing::Refused) {
            Listing::Refused
        } else if self.reported.get(&kind) == Some(&Listing::Absent) {
            // It stays absent while it is being tried again.
            Listing::Absent
        } else {
            Listing::Pending
        }
    }

    fn version(&self, kind: Kind) -> Option<&Name> {
        if self.absent.contains(&kind) {
            return None;
        }
        self.served.as_ref()?.get(&kind)
    }

    fn is_wanted(&self, kind: Kind, options: &Options) -> bool {
        match (kind, kind.topic()) {
            _ if !options.evidence => points_at_namespaces(kind) && options.namespaces == Namespaces::Usual,
            (_, Topic::Upgrade | Topic::Service) => true,
            (Kind::Lease, _) if !options.follow => false,
            (Kind::PodDisruptionBudget, _) if self.draining_nodes.is_empty() => false,
            _ => self.are_deferred_kinds_started,
        }
    }
}

/// Whether it says where agents or operators live.
pub fn points_at_namespaces(kind: Kind) -> bool {
    matches!(
        kind,
        Kind::MultiClusterHub
            | Kind::MultiClusterEngine
            | Kind::Klusterlet
            | Kind::HiveConfig
            | Kind::Subscription
            | Kind::ClusterExtension
    )
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    #[test]
    fn the_documented_cluster_role_may_watch_every_kind() {
        let roles: Vec<Value> = serde_saphyr::from_multiple(include_str!("../../../../docs/rbac.yaml")).unwrap();
        for kind in Kind::ALL {
            let needs = [("apiGroups", kind.group()), ("resources", kind.plural()), ("verbs", "watch")];
            let allows =
                |rule: &Value| needs.iter().all(|(key, word)| rule[key].as_array().unwrap().contains(&(*word).into()));
            assert!(roles[1]["rules"].as_array().unwrap().iter().any(allows), "{kind:?}");
        }
    }
}
