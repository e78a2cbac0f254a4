//! The changes to specs and ConfigMaps that were seen on one cluster.

use std::{collections::VecDeque, sync::Arc};

use crate::model::{ObjectRef, SpecChange};

/// Some controllers rewrite a ConfigMap every few seconds, and must not push the others out.
const PER_OBJECT: usize = 20;
const OVERHEAD: usize = 1024;

/// Oldest first.
#[derive(Default)]
pub struct SpecChanges {
    all: VecDeque<Arc<SpecChange>>,
    memory: usize,
}

impl SpecChanges {
    pub fn all(&self) -> impl Iterator<Item = &Arc<SpecChange>> {
        self.all.iter()
    }

    /// Of every object that has had this name.
    pub fn of(&self, object: &ObjectRef) -> impl Iterator<Item = &Arc<SpecChange>> {
        self.all().filter(move |change| change.object.is_namesake(object))
    }

    pub(super) fn memory(&self) -> usize {
        self.memory
    }

    pub(super) fn add(&mut self, change: Arc<SpecChange>) {
        if self.of(&change.object).count() == PER_OBJECT {
            self.remove_oldest(|old| old.object.is_namesake(&change.object));
        }
        self.memory += memory(&change);
        self.all.push_back(change);
    }

    /// The first of an object that is changed all the time goes before any change that is the only one of its object.
    pub(super) fn trim_to(&mut self, limit: usize) {
        while self.memory > limit {
            let latest = self.all.back().map(|latest| latest.object.clone()).filter(|own| self.of(own).count() > 2);
            self.remove_oldest(|old| latest.as_ref().is_none_or(|latest| old.object.is_namesake(latest)));
        }
    }

    fn remove_oldest(&mut self, is_wanted: impl Fn(&SpecChange) -> bool) {
        if let Some(removed) = self.all.iter().position(|old| is_wanted(old)).and_then(|index| self.all.remove(index)) {
            self.memory -= memory(&removed);
        }
    }
}

fn memory(change: &SpecChange) -> usize {
    OVERHEAD + change.versions.iter().flatten().map(|json| json.len()).sum::<usize>()
}

#[cfg(test)]
mod tests {
    use super::SpecChanges;
    use crate::{
        model::SpecChange,
        testing::{at, pod_id},
    };

    #[test]
    fn an_object_that_changes_all_the_time_does_not_push_the_others_out() {
        let mut changes = SpecChanges::default();
        for (name, second) in [("quiet", 0)].into_iter().chain((1..500).map(|second| ("busy", second))) {
            let versions = Some([(); 2].map(|()| "x".repeat(10_000).into()));
            changes.add(
                SpecChange { object: pod_id(name), time: at(second), by: None, summary: String::new(), versions }
                    .into(),
            );
            changes.trim_to(100_000);
        }
        assert_eq!(changes.all().map(|change| change.time).collect::<Vec<_>>(), [0, 497, 498, 499].map(at));
    }
}
