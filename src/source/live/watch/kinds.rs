//! Decides which kinds to watch, and where, besides pods, events, nodes and namespaces.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use super::{
    collection::{Collection, NODE_EVENTS_NAMESPACE, Payload},
    discovery::{ServedKinds, listed_kinds},
    inventory::Inventory,
    replan::Replan,
    running::RunningWatches,
    survey::Count,
    target::WatchTarget,
};
use crate::{
    kinds::{KindSpec, WatchPolicy, acm},
    model::{ApiResource, Kind, Listing, Name, ObjectRef},
    source::live::{
        client::Failure,
        options::{Namespaces, Options},
    },
};

/// A kind that its group lacks is asked for again after this many rounds of discovery.
const ROUNDS_BETWEEN_TRIES: u32 = 6;
/// The most managed clusters with which the costly kinds are listed across the cluster.
const SMALL_FLEET: usize = 100;
/// The pods of at most this many cordoned nodes are watched.
const DRAINING_NODE_LIMIT: usize = 20;

/// With more named namespaces than this, one list across the cluster costs less than one in each.
const SEPARATE_LIST_LIMIT: usize = 5;
/// A custom kind with more objects than this is read only in the namespaces in scope.
const SMALL_KIND: usize = 500;
/// Each watch is a connection, and a request every few minutes.
const CUSTOM_WATCH_LIMIT: usize = 200;

#[derive(Default)]
pub struct KindPlanner {
    /// The custom kinds that have objects or cannot be read.
    custom: BTreeMap<Kind, (Arc<ApiResource>, Count)>,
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
    /// ConfigMaps explain no finding at the start, so they wait for the end of the first pass.
    watches_config_maps: bool,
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

    pub fn start_config_maps(&mut self) {
        self.watches_config_maps = true;
    }

    /// Those of `pod_namespaces` that have had a pod.
    pub fn with_pods(&self, pod_namespaces: &[Option<Name>]) -> Vec<Option<Name>> {
        let has_pods =
            |namespace: &&Option<Name>| namespace.as_ref().is_none_or(|name| self.namespaces_with_pods.contains(name));
        pod_namespaces.iter().filter(has_pods).cloned().collect()
    }

    /// Whether a kind that names namespaces may still be listed.
    pub fn awaits_namespace_pointers(&self, watches: &RunningWatches) -> bool {
        !self.is_discovered()
            || watches.is_pending(|collection| collection.spec().is_some_and(|spec| spec.widens_scope))
    }

    pub fn set_served(&mut self, served: ServedKinds) {
        self.rounds_unchanged = if self.served.as_ref() == Some(&served) { self.rounds_unchanged + 1 } else { 0 };
        // The kinds of a new group are installed one by one, so absent ones are tried again soon after a change.
        if self.rounds_unchanged < 2 || self.rounds_unchanged.is_multiple_of(ROUNDS_BETWEEN_TRIES) {
            self.absent.clear();
        }
        self.served = Some(served);
    }

    pub fn set_count(&mut self, resource: Arc<ApiResource>, count: Count) {
        self.custom.insert(resource.kind.clone(), (resource, count));
    }

    pub fn retain_custom_kinds(&mut self, served: &[ApiResource]) {
        self.custom.retain(|_, (resource, _)| served.contains(resource));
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
        Replan::needed_if(id.kind == Kind::NODE && self.draining_nodes.remove(&id.name))
    }

    pub fn forget_namespace(&mut self, name: &Name) {
        self.namespaces_with_pods.remove(name);
    }

    pub fn observe_listed(&mut self, target: &WatchTarget, inventory: &Inventory) {
        let Some(KindSpec { kind, .. }) = target.collection.spec() else { return };
        if *kind == acm::MANAGED_CLUSTER {
            self.managed_cluster_count = Some(inventory.covered_by(target).count());
        } else if target.namespace.is_none() {
            self.forbidden_cluster_wide.remove(kind);
        }
    }

    pub fn observe_failure(&mut self, target: &WatchTarget, failure: &Failure) {
        let Some(KindSpec { kind, .. }) = target.collection.spec() else { return };
        if failure.code() == Some(404) {
            self.absent.insert(kind.clone());
        } else if failure.is_refusal() && target.namespace.is_none() {
            self.forbidden_cluster_wide.insert(kind.clone());
        }
    }

    /// The watches that should run. In `pod_namespaces`, `None` is the whole cluster.
    pub fn targets(&self, options: &Options, pod_namespaces: &[Option<Name>]) -> Vec<WatchTarget> {
        let mut targets = Vec::new();
        for spec in listed_kinds().filter(|spec| self.is_wanted(spec, options)) {
            let Some(version) = self.version(&spec.kind) else { continue };
            let collection = Collection::Of(spec, version.clone());
            for namespace in self.namespaces_for(spec, options, pod_namespaces) {
                targets.push(WatchTarget { namespace, ..WatchTarget::cluster_wide(collection.clone()) });
            }
        }
        targets.extend(self.custom_targets(options, pod_namespaces));
        let is_large_hub = self.managed_cluster_count > Some(SMALL_FLEET);
        for namespace in self.with_pods(pod_namespaces) {
            if self.watches_config_maps && (namespace.is_some() || !is_large_hub) {
                targets.push(WatchTarget { namespace, ..WatchTarget::cluster_wide(Collection::ConfigMaps) });
            }
        }
        if options.evidence && self.are_deferred_kinds_started {
            let has_node_events =
                pod_namespaces.iter().any(|own| own.as_deref().is_none_or(|own| own == NODE_EVENTS_NAMESPACE));
            if options.namespaces == Namespaces::Usual && !has_node_events {
                let namespace = Some(NODE_EVENTS_NAMESPACE.into());
                targets.push(WatchTarget { namespace, ..WatchTarget::cluster_wide(Collection::NodeEvents) });
            }
            for node in self.draining_nodes.iter().take(DRAINING_NODE_LIMIT) {
                targets.push(WatchTarget {
                    node: Some(node.clone()),
                    ..WatchTarget::cluster_wide(Collection::EvictablePods)
                });
            }
        }
        targets
    }

    /// The kinds that take one watch each come first.
    fn custom_targets(&self, options: &Options, pod_namespaces: &[Option<Name>]) -> Vec<WatchTarget> {
        let mut targets = Vec::new();
        for (resource, count) in self.custom.values() {
            let namespaces = match count {
                Count::Some(count) if *count <= SMALL_KIND => &[None],
                Count::Some(_) if resource.is_namespaced => pod_namespaces,
                Count::Refused if resource.is_namespaced && options.namespaces.are_named() => pod_namespaces,
                Count::Some(_) | Count::Refused => &[],
            };
            let whole = WatchTarget::cluster_wide(Collection::Other(resource.clone()));
            targets.extend(
                namespaces.iter().map(|namespace| WatchTarget { namespace: namespace.clone(), ..whole.clone() }),
            );
        }
        targets.sort_by_key(|target| (target.namespace.is_some(), target.collection.kind(), target.namespace.clone()));
        targets.truncate(CUSTOM_WATCH_LIMIT);
        targets
    }

    /// The kinds whose listing has changed since the last call.
    pub fn changed_listings(&mut self, watches: &RunningWatches) -> Vec<(Kind, Listing)> {
        let mut changed = Vec::new();
        if !self.is_discovered() {
            return changed;
        }
        let mut states = HashMap::<Kind, Vec<Listing>>::new();
        for (target, listing) in watches.listings() {
            states.entry(target.collection.kind()).or_default().push(listing);
        }
        let of = |kind: &Kind| states.get(kind).map_or(&[][..], Vec::as_slice);
        let mut listings: Vec<_> =
            listed_kinds().map(|spec| (spec.kind.clone(), self.listing(&spec.kind, of(&spec.kind)))).collect();
        for kind in self.custom.keys() {
            let best = [Listing::Known, Listing::Pending].into_iter().find(|listing| of(kind).contains(listing));
            listings.push((kind.clone(), best.unwrap_or(Listing::Refused)));
        }
        for (kind, listing) in listings {
            if self.reported.insert(kind.clone(), listing) != Some(listing) {
                changed.push((kind, listing));
            }
        }
        changed
    }

    fn is_wanted(&self, spec: &KindSpec, options: &Options) -> bool {
        if !options.evidence {
            return spec.widens_scope && options.namespaces == Namespaces::Usual;
        }
        match spec.watch {
            WatchPolicy::Always => true,
            WatchPolicy::BesideFollowedPods if !options.follow => false,
            WatchPolicy::WhileDraining if self.draining_nodes.is_empty() => false,
            _ => self.are_deferred_kinds_started,
        }
    }

    /// Where to watch a kind. `None` is the whole cluster.
    fn namespaces_for(&self, spec: &KindSpec, options: &Options, pod_namespaces: &[Option<Name>]) -> Vec<Option<Name>> {
        let is_named = options.namespaces.are_named() && !pod_namespaces.contains(&None);
        let is_fleet = spec.behaviour.is_fleet;
        match spec.watch {
            WatchPolicy::BesidePods | WatchPolicy::BesideFollowedPods => self.with_pods(pod_namespaces),
            WatchPolicy::InScope if spec.is_namespaced() && is_named && pod_namespaces.len() <= SEPARATE_LIST_LIMIT => {
                pod_namespaces.to_vec()
            }
            _ if spec.is_namespaced() && is_fleet && is_named => pod_namespaces.to_vec(),
            WatchPolicy::OnSmallFleet if self.managed_cluster_count.is_none_or(|count| count > SMALL_FLEET) => {
                Vec::new()
            }
            // The watch across the cluster stays, in case the right is granted.
            _ if spec.is_namespaced() && !is_fleet && self.forbidden_cluster_wide.contains(&spec.kind) => {
                pod_namespaces.iter().cloned().chain([None]).collect()
            }
            _ => vec![None],
        }
    }

    fn listing(&self, kind: &Kind, of_watches: &[Listing]) -> Listing {
        let has_watch = |listing| of_watches.contains(&listing);
        if self.version(kind).is_none() {
            Listing::Absent
        } else if has_watch(Listing::Known) {
            Listing::Known
        } else if has_watch(Listing::Refused) {
            Listing::Refused
        } else if self.reported.get(kind) == Some(&Listing::Absent) {
            // It stays absent while it is being tried again.
            Listing::Absent
        } else {
            Listing::Pending
        }
    }

    fn version(&self, kind: &Kind) -> Option<&Name> {
        if self.absent.contains(kind) {
            return None;
        }
        self.served.as_ref()?.get(kind)
    }
}
