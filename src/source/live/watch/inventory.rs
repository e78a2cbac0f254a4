//! Remembers which objects have been passed on, so that a later list shows what was deleted meanwhile.

use std::collections::{HashMap, HashSet};

use super::{collection::Payload, target::WatchTarget};
use crate::{
    kinds::workloads,
    model::{ObjectRef, Reference},
};

/// Counts the lists that have begun. An object last seen in an earlier generation than a list was not in that list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Generation(u64);

#[derive(Default)]
pub struct Inventory {
    objects: HashMap<ObjectRef, Generation>,
    generation: Generation,
    undecodable: HashSet<ObjectRef>,
    lease_holders: HashMap<ObjectRef, Vec<Reference>>,
}

/// How an object compares with what was known of it.
pub struct Inserted {
    pub is_new: bool,
    pub was_undecodable: bool,
    /// A lease is renewed every few seconds, and only a change of holder matters.
    pub is_lease_renewal: bool,
}

pub struct Removed {
    pub was_undecodable: bool,
}

impl Inventory {
    pub fn next_generation(&mut self) -> Generation {
        self.generation.0 += 1;
        self.generation
    }

    pub fn insert(&mut self, id: &ObjectRef, payload: &Payload) -> Inserted {
        let is_new = self.objects.insert(id.clone(), self.generation).is_none();
        let was_undecodable = !self.undecodable.is_empty() && self.undecodable.remove(id);
        let mut is_lease_renewal = false;
        match payload {
            Payload::Undecodable(_) => {
                self.undecodable.insert(id.clone());
            }
            Payload::Resource(lease) if lease.id.kind == workloads::LEASE => {
                let previous = self.lease_holders.insert(id.clone(), lease.references.clone());
                is_lease_renewal = previous.is_some_and(|holder| holder == lease.references);
            }
            _ => {}
        }
        Inserted { is_new, was_undecodable, is_lease_renewal }
    }

    /// `None` if it was not known.
    pub fn remove(&mut self, id: &ObjectRef) -> Option<Removed> {
        self.objects.remove(id)?;
        self.lease_holders.remove(id);
        Some(Removed { was_undecodable: self.undecodable.remove(id) })
    }

    pub fn contains(&self, id: &ObjectRef) -> bool {
        self.objects.contains_key(id)
    }

    pub fn objects(&self) -> impl Iterator<Item = &ObjectRef> {
        self.objects.keys()
    }

    pub fn covered_by(&self, target: &WatchTarget) -> impl Iterator<Item = &ObjectRef> {
        self.entries_of(target).map(|(id, _)| id)
    }

    pub fn not_seen_since(&self, target: &WatchTarget, generation: Generation) -> Vec<ObjectRef> {
        self.entries_of(target).filter(|(_, seen)| **seen < generation).map(|(id, _)| id.clone()).collect()
    }

    fn entries_of(&self, target: &WatchTarget) -> impl Iterator<Item = (&ObjectRef, &Generation)> {
        self.objects.iter().filter(|(id, _)| target.covers(id))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{model::Kind, source::live::watch::Collection};

    #[test]
    fn a_list_shows_what_is_gone_from_its_own_namespace_only() {
        let pod = |namespace: &str, name: &str| ObjectRef {
            kind: Kind::POD,
            namespace: namespace.into(),
            name: name.into(),
            ..ObjectRef::default()
        };
        let target = WatchTarget { namespace: Some("a".into()), ..WatchTarget::cluster_wide(Collection::Pods) };
        let payload = Payload::Undecodable(String::new());
        let mut inventory = Inventory::default();
        for id in [pod("a", "kept"), pod("a", "gone"), pod("b", "elsewhere")] {
            assert!(inventory.insert(&id, &payload).is_new);
        }
        let generation = inventory.next_generation();
        assert!(inventory.insert(&pod("a", "kept"), &payload).was_undecodable);
        assert_eq!(inventory.not_seen_since(&target, generation), [pod("a", "gone")]);
    }
}
