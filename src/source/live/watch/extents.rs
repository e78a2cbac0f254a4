//! Tells where every object of a kind has been passed on, so that one which is not held is known not to exist.

use std::collections::{BTreeSet, HashMap};

use super::{collection::Collection, running::RunningWatches, scope::ScopePlanner};
use crate::{
    kinds::WatchPolicy,
    model::{Extent, Kind, Listing, Name},
    source::live::options::Options,
};

#[derive(Default)]
pub struct Extents {
    reported: HashMap<Kind, Extent>,
}

impl Extents {
    /// The kinds whose extent has changed since the last call.
    pub fn changed(
        &mut self,
        watches: &RunningWatches,
        scope: &ScopePlanner,
        options: &Options,
    ) -> Vec<(Kind, Extent)> {
        // For each kind, the namespaces of its complete lists. `None` is the whole cluster.
        let mut listed: HashMap<Kind, BTreeSet<Option<Name>>> =
            self.reported.keys().map(|kind| (kind.clone(), BTreeSet::new())).collect();
        for target in watches.with_listing(Listing::Known) {
            let is_kept_whole = match target.collection {
                // What a selector leaves out does exist.
                Collection::Of(spec, _) if spec.field_selector.is_some() => false,
                // Of a list across the cluster, only the part in scope is passed on.
                Collection::Of(spec, _) if spec.watch == WatchPolicy::BesidePods => {
                    target.namespace.is_some() || scope.is_everything()
                }
                Collection::Pods if options.selector.is_some() => false,
                Collection::Pods | Collection::Events if target.namespace.is_none() && !scope.is_everything() => {
                    listed.entry(target.collection.kind()).or_default().extend(scope.namespaces().map(Some));
                    false
                }
                Collection::Of(..)
                | Collection::Other(_)
                | Collection::Nodes
                | Collection::Pods
                | Collection::Events => true,
                _ => false,
            };
            if is_kept_whole {
                listed.entry(target.collection.kind()).or_default().insert(target.namespace.clone());
            }
        }
        let mut changed = Vec::new();
        for (kind, namespaces) in listed {
            let extent = namespaces.into_iter().collect::<Option<_>>().map_or(Extent::Cluster, Extent::Namespaces);
            if self.reported.get(&kind) != Some(&extent) {
                self.reported.insert(kind.clone(), extent.clone());
                changed.push((kind, extent));
            }
        }
        changed
    }
}
