//! The references between a cluster's objects, indexed by their target. Each object holds its own outgoing ones.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
};

use crate::model::{ObjectRef, Reference, Relation};

#[derive(Default)]
pub struct References {
    by_target: HashMap<ObjectRef, BTreeSet<(Relation, Arc<ObjectRef>)>>,
}

impl References {
    pub fn replace(&mut self, source: &ObjectRef, old: &[Reference], new: &[Reference]) {
        if old == new {
            return;
        }
        let source = Arc::new(source.clone());
        for Reference { relation, target } in old {
            if let Some(sources) = self.by_target.get_mut(target) {
                sources.remove(&(*relation, source.clone()));
                if sources.is_empty() {
                    self.by_target.remove(target);
                }
            }
        }
        for Reference { relation, target } in new {
            self.by_target.entry(target.clone()).or_default().insert((*relation, source.clone()));
        }
    }

    /// The objects that refer to `target` in this way, in order of namespace and name.
    pub fn sources(&self, relation: Relation, target: &ObjectRef) -> impl Iterator<Item = &ObjectRef> + use<'_> {
        let all = self.by_target.get(&target.by_name()).into_iter().flatten();
        all.filter(move |(own, _)| *own == relation).map(|(_, source)| &**source)
    }
}
