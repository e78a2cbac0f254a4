//! What the watches of the scope report: objects that come, change and go, and lists that end or fail.

use super::Supervisor;
use crate::{
    model::{GapSubject, Kind, Listing, Manifest, ObjectRef, Observation},
    source::live::{
        client::Failure,
        watch::{Collection, DecodedObject, PROJECT, Payload, Replan, Sighting, WatchEvent, WatchTarget},
    },
};

impl Supervisor {
    pub(super) async fn handle_watch_event(&mut self, target: &WatchTarget, event: WatchEvent<DecodedObject>) {
        // An event can still be in the channel after its watch has been stopped.
        let Some(listing) = self.watches.listing(target) else { return };
        let sighting = if listing == Listing::Known { Sighting::Later } else { Sighting::InFirstList };
        if let Some(node) = &target.node {
            self.track_listing(target, &event).await;
            for observation in self.drains.observe(node, event) {
                self.reporter.send(observation).await;
            }
            return;
        } else if target.collection == Collection::ConfigMaps {
            self.track_listing(target, &event).await;
            return self.changes.observe_config_map(event, sighting).await;
        }
        let replan = match event {
            WatchEvent::ListStarted => {
                self.watches.mark_list_started(target, self.inventory.next_generation());
                Replan::NotNeeded
            }
            WatchEvent::Listed => {
                self.handle_listed(target).await;
                Replan::Needed
            }
            WatchEvent::Watching => {
                self.watches.close_gap(target).await;
                Replan::NotNeeded
            }
            WatchEvent::Applied(object) => {
                if target.collection == Collection::Pods && listing == Listing::Pending {
                    self.logs.expect_more_pods();
                }
                self.changes.observe(&object, sighting).await;
                let replan = self.apply(object).await;
                // During the first list, planning waits for the end of it.
                if listing == Listing::Pending { Replan::NotNeeded } else { replan }
            }
            WatchEvent::Deleted(object) => {
                let id = object.id.clone();
                self.changes.observe_deletion(&id).await;
                // Its final state is passed on first.
                let replan = self.apply(object).await;
                replan.or(self.remove(id).await)
            }
            WatchEvent::Failed { failure, in_a_row } => {
                self.handle_failure(target, &failure, in_a_row).await;
                Replan::Needed
            }
        };
        if replan == Replan::Needed {
            self.replan().await;
        }
    }

    /// For a watch whose objects are no part of the inventory.
    async fn track_listing(&mut self, target: &WatchTarget, event: &WatchEvent<DecodedObject>) {
        match event {
            WatchEvent::Listed => {
                self.watches.mark_listed(target);
            }
            WatchEvent::Failed { failure, in_a_row } => {
                self.watches.mark_failed(target, failure, *in_a_row).await;
            }
            _ => {}
        }
    }

    async fn handle_listed(&mut self, target: &WatchTarget) {
        let generation = self.watches.mark_listed(target);
        for id in self.inventory.not_seen_since(target, generation) {
            self.changes.observe_deletion(&id).await;
            self.remove(id).await;
        }
        // Without a watch to follow, a complete list is what ends a gap.
        if !self.options.follow {
            self.watches.close_gap(target).await;
        }
        self.scope.observe_listed(target);
        self.kinds.observe_listed(target, &self.inventory);
        if target.collection != Collection::Pods {
            return;
        }
        if !self.watches.is_pending(|collection| *collection == Collection::Pods) {
            self.logs.expect_no_more_pods();
        }
        // A misspelt namespace lists as empty, which must not pass for healthy.
        if let Some(namespace) = &target.namespace
            && self.options.namespaces.are_named()
            && self.inventory.covered_by(target).next().is_none()
        {
            let is_whole = self.options.selector.is_none() && self.options.pods.include.is_none();
            self.lookups.check_namespace_exists(namespace.clone(), is_whole);
        }
        if self.options.evidence {
            self.watches.start(WatchTarget { collection: Collection::Events, ..target.clone() });
        }
    }

    async fn handle_failure(&mut self, target: &WatchTarget, failure: &Failure, in_a_row: u32) {
        let listing = self.watches.mark_failed(target, failure, in_a_row).await;
        if target.collection == Collection::Namespaces && listing != Listing::Pending {
            self.watches.start(WatchTarget::cluster_wide(Collection::Projects));
        }
        self.scope.observe_failure(target, failure, listing);
        self.kinds.observe_failure(target, failure);
    }

    /// Passes on an object that was added or changed.
    async fn apply(&mut self, object: DecodedObject) -> Replan {
        let DecodedObject { id, payload, json, .. } = object;
        if self.scope.excludes(&id) || (id.is_pod() && !self.options.pods.admits(&id.name)) {
            return Replan::NotNeeded;
        }
        let previous = self.inventory.insert(&id, &payload);
        if previous.was_undecodable {
            self.reporter.close_gap(GapSubject::Object(id.clone())).await;
        }
        let replan = self.scope.observe(&id, &payload).or(self.kinds.observe(&id, &payload, previous.is_new));
        match payload {
            Payload::Pod(pod) => {
                if previous.is_new && self.options.namespaces.are_named() {
                    self.reporter.close_gap(GapSubject::Object(id.neighbour(Kind::NAMESPACE, "", &id.namespace))).await;
                }
                self.reporter.send(Observation::Pod(pod.clone())).await;
                self.selection.observe(&pod, &self.options).await;
                if !self.options.only_searches {
                    self.logs.update(&pod).await;
                }
            }
            Payload::Event(event) => {
                // Only the workload itself can say whether it still lacks its pods.
                if event.reason == "FailedCreate" {
                    self.lookups.fetch_evidence(event.about.clone());
                }
                self.reporter.send(Observation::Event(event)).await;
            }
            Payload::Node(node) => {
                self.reporter.send(Observation::Node(node.clone())).await;
                self.logs.set_node_ready(&node.id.name, !node.is_down()).await;
            }
            Payload::Resource(resource) => {
                if !previous.is_lease_renewal {
                    self.reporter.send(Observation::Resource(resource)).await;
                }
            }
            Payload::Undecodable(why) => self.reporter.open_gap(GapSubject::Object(id.clone()), why).await,
            Payload::Namespace { .. } | Payload::Evictable(_) | Payload::Ignored => {}
        }
        if let Some(json) = json {
            self.reporter.send(Observation::Manifest(id, Manifest::Json(json))).await;
        }
        replan
    }

    /// Passes on that an object is gone, from the cluster or from the scope.
    async fn remove(&mut self, id: ObjectRef) -> Replan {
        let Some(removed) = self.inventory.remove(&id) else { return Replan::NotNeeded };
        if removed.was_undecodable {
            self.reporter.close_gap(GapSubject::Object(id.clone())).await;
        }
        if id.kind == Kind::NAMESPACE || id.kind == PROJECT {
            // One of the same name may have been made while the watch was disconnected.
            if !self.inventory.objects().any(|other| other.kind == id.kind && other.name == id.name) {
                self.scope.forget_namespace(&id.name);
                self.kinds.forget_namespace(&id.name);
            }
            return Replan::Needed;
        }
        self.scope.forget(&id);
        let replan = self.kinds.forget(&id);
        self.logs.remove(&id);
        self.changes.forget(&id);
        self.reporter.send(Observation::Deleted(id)).await;
        replan
    }

    pub(super) async fn remove_all(&mut self, objects: Vec<ObjectRef>) {
        for id in objects {
            self.remove(id).await;
        }
    }
}
