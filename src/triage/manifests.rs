//! Whole objects, kept so that YAML and describe work after a deletion or during an outage.

use std::collections::HashMap;

use crate::model::{Manifest, ObjectRef};

const MEMORY_LIMIT: usize = 8 << 20;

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

    pub fn insert(&mut self, object: ObjectRef, manifest: Manifest, is_evidence: impl Fn(&ObjectRef) -> bool) {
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
        if self.memory > MEMORY_LIMIT {
            let mut order: Vec<_> = self
                .entries
                .iter()
                .map(|(object, (arrival, _))| {
                    (*arrival == self.arrivals, is_evidence(object), *arrival, object.clone())
                })
                .collect();
            order.sort_unstable();
            for (.., object) in order {
                if self.memory > MEMORY_LIMIT / 4 * 3 {
                    self.remove(&object);
                }
            }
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
