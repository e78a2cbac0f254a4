//! Whole objects, kept so that YAML and describe work after a deletion or during an outage.

use std::collections::HashMap;

use crate::model::{Manifest, ObjectRef};

#[derive(Default)]
pub struct Manifests {
    /// With the order of arrival.
    entries: HashMap<ObjectRef, (u64, Manifest)>,
    arrivals: u64,
    memory: usize,
}

impl Manifests {
    pub fn get(&self, object: &ObjectRef) -> Option<&Manifest> {
        self.entries.get(object).map(|(_, manifest)| manifest)
    }

    pub fn all(&self) -> impl Iterator<Item = (&ObjectRef, &Manifest)> {
        self.entries.iter().map(|(object, (_, manifest))| (object, manifest))
    }

    pub fn insert(&mut self, object: ObjectRef, manifest: Manifest) {
        // A copy is worth more than a failure to read it again, and a deleted pod's copy is evidence.
        let keeps_copy = match manifest {
            Manifest::Json(_) => false,
            Manifest::NotFound => object.is_pod(),
            Manifest::Unreadable(_) => true,
        };
        if keeps_copy && matches!(self.get(&object), Some(Manifest::Json(_))) {
            return;
        }
        self.remove(&object);
        self.arrivals += 1;
        self.memory += memory(&manifest);
        self.entries.insert(object, (self.arrivals, manifest));
    }

    pub fn memory(&self) -> usize {
        self.memory
    }

    /// The oldest go first, and evidence after the rest. The newest goes last, since someone may be waiting for it.
    pub fn trim_to(&mut self, limit: usize, is_evidence: impl Fn(&ObjectRef) -> bool) {
        let mut order: Vec<_> = self.entries.iter().map(|(object, (arrival, _))| (object.clone(), *arrival)).collect();
        order.sort_by_cached_key(|(object, arrival)| (*arrival == self.arrivals, is_evidence(object), *arrival));
        for (object, _) in order {
            if self.memory <= limit {
                break;
            }
            self.remove(&object);
        }
    }

    pub fn remove(&mut self, object: &ObjectRef) {
        if let Some((_, manifest)) = self.entries.remove(object) {
            self.memory -= memory(&manifest);
        }
    }
}

fn memory(manifest: &Manifest) -> usize {
    256 + match manifest {
        Manifest::Json(json) => json.len(),
        Manifest::NotFound | Manifest::Unreadable(_) => 0,
    }
}
