//! Starts and stops the watches that the two planners ask for.

use super::Supervisor;
use crate::{
    model::{GapSubject, ObjectRef, Observation},
    source::live::watch::{Collection, ScopePlan, WatchTarget},
};

impl Supervisor {
    pub(super) async fn replan(&mut self) {
        // Kinds come first, since the scope waits for those that name namespaces.
        self.sync_kind_watches().await;
        let awaits_pointers = self.kinds.awaits_namespace_pointers(&self.watches);
        if let Some(plan) = self.scope.changed_plan(awaits_pointers) {
            self.switch_scope(plan).await;
            self.sync_kind_watches().await;
        }
    }

    async fn sync_kind_watches(&mut self) {
        let pod_namespaces = self.watches.listed_pod_namespaces();
        self.monitoring.set_namespaces(self.kinds.with_pods(&pod_namespaces));
        let wanted = self.kinds.targets(&self.options, &pod_namespaces);
        let is_planned_here = |target: &WatchTarget| {
            matches!(
                target.collection,
                Collection::Of(..)
                    | Collection::Other(_)
                    | Collection::ConfigMaps
                    | Collection::EvictablePods
                    | Collection::NodeEvents
            )
        };
        let obsolete = self.watches.matching(|target| is_planned_here(target) && !wanted.contains(target));
        for target in &obsolete {
            self.watches.stop(target).await;
        }
        // This comes before the objects are removed, or they would seem not to exist.
        for (kind, extent) in self.extents.changed(&self.watches, &self.scope, &self.options) {
            self.reporter.send(Observation::ListedIn(self.api.cluster.clone(), kind, extent)).await;
        }
        // The events of nodes stay, since the watch of their whole namespace takes them over.
        for target in obsolete.into_iter().filter(|target| target.collection != Collection::NodeEvents) {
            if let Some(node) = &target.node {
                for observation in self.drains.end(node) {
                    self.reporter.send(observation).await;
                }
                continue;
            }
            let is_still_watched = |id: &ObjectRef| wanted.iter().any(|other| other.covers(id));
            let orphans = self.inventory.covered_by(&target).filter(|id| !is_still_watched(id)).cloned().collect();
            self.remove_all(orphans).await;
        }
        for target in wanted {
            self.watches.start(target);
        }
        for (kind, listing) in self.kinds.changed_listings(&self.watches) {
            self.reporter.send(Observation::Listing(self.api.cluster.clone(), kind, listing)).await;
        }
    }

    async fn switch_scope(&mut self, plan: ScopePlan) {
        let namespaces = plan.watched_namespaces();
        let must_relist = self.scope.must_relist_for(&plan);
        let obsolete = self.watches.matching(|target| {
            matches!(target.collection, Collection::Pods | Collection::Events)
                && (must_relist || !namespaces.contains(&target.namespace))
        });
        for target in obsolete {
            self.watches.stop(&target).await;
        }
        for namespace in namespaces {
            self.watches.start(WatchTarget { namespace, ..WatchTarget::cluster_wide(Collection::Pods) });
        }

        self.scope.adopt(plan);
        self.remove_all(self.inventory.objects().filter(|id| self.scope.excludes(id)).cloned().collect()).await;
        self.announce_scope().await;
        for (glob, has_match) in self.scope.globs() {
            let subject = GapSubject::NamespacesLike(glob.to_owned());
            if has_match {
                self.reporter.close_gap(subject).await;
            } else {
                self.reporter.open_gap(subject, "there are none that can be listed").await;
            }
        }
    }
}
