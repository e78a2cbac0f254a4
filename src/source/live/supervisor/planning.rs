//! Starts and stops watches as the scope, and the kinds that are served, change.

use super::Supervisor;
use crate::{
    model::{Kind, Listing, Name, ObjectRef, Observation, Scope},
    source::live::{Namespaces, kinds, objects::Collection, target::Target},
    text,
};

impl Supervisor {
    pub(super) async fn replan(&mut self) {
        // Kinds come first, since the scope waits for those that name namespaces.
        self.plan_kinds().await;
        if self.plan_scope().await {
            self.plan_kinds().await;
        }
    }

    pub(super) fn is_outside_scope(&self, object: &ObjectRef) -> bool {
        matches!(&*object.kind, "Pod" | "Event" | "ReplicaSet" | "Lease") && !self.admits(&object.namespace)
    }

    fn admits(&self, namespace: &str) -> bool {
        self.plan.as_ref().is_some_and(|plan| {
            plan.namespaces.as_ref().is_none_or(|names| {
                names.contains(namespace) || plan.watches_whole_cluster && self.planner.names(namespace)
            })
        })
    }

    async fn plan_kinds(&mut self) {
        let readable = self
            .watches
            .iter()
            .filter(|(target, watch)| target.collection == Collection::Pods && watch.listing == Listing::Known);
        let places: Vec<_> = readable.map(|(target, _)| target.namespace.clone()).collect();
        let wanted = self.kinds.targets(&self.options, &places);
        let is_obsolete = |target: &&Target| target.collection.custom().is_some() && !wanted.contains(target);
        for target in self.watches.keys().filter(is_obsolete).cloned().collect::<Vec<_>>() {
            self.stop(&target).await;
            let mut orphans = self.inventory.from(&target, u64::MAX);
            orphans.retain(|id| !wanted.iter().any(|other| other.node == target.node && other.covers(id)));
            self.remove_all(orphans).await;
        }
        for target in wanted {
            self.start(target);
        }
        if self.kinds.is_discovered() {
            self.announce_listings().await;
        }
    }

    async fn announce_listings(&mut self) {
        for &kind in Kind::ALL {
            let has = |listing| {
                self.watches
                    .iter()
                    .any(|(target, watch)| target.collection.custom() == Some(kind) && watch.listing == listing)
            };
            let listing = match self.listings.get(&kind) {
                _ if !self.kinds.is_served(kind) => Listing::Absent,
                _ if has(Listing::Known) => Listing::Known,
                _ if has(Listing::Refused) => Listing::Refused,
                // It is only being tried again.
                Some(Listing::Absent) => Listing::Absent,
                _ => Listing::Pending,
            };
            if self.listings.insert(kind, listing) != Some(listing) {
                self.outlet.send(Observation::Listing(self.api.cluster.clone(), kind, listing)).await;
            }
        }
    }

    /// Says whether the plan has changed.
    async fn plan_scope(&mut self) -> bool {
        let awaits_pointers = !self.kinds.is_discovered()
            || self.is_pending(|collection| collection.custom().is_some_and(kinds::points_at_namespaces));
        self.planner.is_discovering &=
            self.plan.is_none() && (self.planner.listing == Listing::Pending || awaits_pointers);
        let Some(plan) = self.planner.plan().filter(|plan| Some(plan) != self.plan.as_ref()) else { return false };
        let names = plan.namespaces.iter().flatten();
        let places: Vec<Option<Name>> =
            if plan.watches_whole_cluster { vec![None] } else { names.clone().cloned().map(Some).collect() };
        // A watch on the whole cluster has already passed over the pods of a namespace that is only now discovered.
        let has_missed_some = plan.watches_whole_cluster && names.clone().any(|name| !self.admits(name));
        let is_obsolete = |target: &&Target| {
            matches!(target.collection, Collection::Pods | Collection::Events)
                && (has_missed_some || !places.contains(&target.namespace))
        };
        for target in self.watches.keys().filter(is_obsolete).cloned().collect::<Vec<_>>() {
            self.stop(&target).await;
        }
        for namespace in places {
            self.start(Target { namespace, ..Target::whole(Collection::Pods) });
        }
        self.ever_in_scope.extend(names.cloned());
        self.plan = Some(plan);
        self.remove_all(self.inventory.objects().filter(|id| self.is_outside_scope(id)).cloned().collect()).await;
        self.announce_scope().await;
        for (glob, has_match) in self.planner.globs() {
            self.report_gap(
                format!("namespaces like {glob}"),
                (!has_match).then(|| "there are none that can be listed".to_owned()),
            )
            .await;
        }
        true
    }

    pub(super) async fn announce_scope(&self) {
        let mut namespaces = self.planner.existing.keys().chain(&self.ever_in_scope);
        let is_openshift =
            self.planner.listing != Listing::Refused && namespaces.any(|name| name.starts_with("openshift-"));
        let client = if is_openshift { "oc" } else { "kubectl" };
        let label =
            self.plan.iter().map(|plan| &plan.label).chain(&self.options.selector).map(|part| text::clean(part));
        let scope = Scope {
            cluster: self.api.cluster.clone(),
            label: label.collect::<Vec<_>>().join(", "),
            namespaces: self
                .plan
                .as_ref()
                .is_none_or(|plan| plan.namespaces.is_some())
                .then(|| self.ever_in_scope.clone()),
            narrowed: matches!(self.options.namespaces, Namespaces::Named(_)) || self.options.selector.is_some(),
            command: std::iter::once(client.to_owned()).chain(self.api.session().login.flags()).collect(),
        };
        self.outlet.send(Observation::Scope(scope)).await;
    }
}
