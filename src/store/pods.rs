//! The history of each pod of a cluster, and of each log file.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use super::history::{ContainerHistory, PodHistory};
use crate::{
    model::{ContainerRef, ObjectRef, Pod},
    thresholds::Thresholds,
};

#[derive(Default)]
pub struct Pods {
    histories: HashMap<ObjectRef, PodHistory>,
    /// Every pod that is not quiet, and some that are. It spares a diagnosis from looking at all.
    maybe_troubled: HashSet<ObjectRef>,
    /// Oldest first.
    deleted: Vec<ObjectRef>,
    /// How many of those the last trim had to keep.
    pub(super) deleted_as_evidence: usize,
}

impl Pods {
    pub fn get(&self, id: &ObjectRef) -> Option<&PodHistory> {
        self.histories.get(id)
    }

    /// Its last known status, even if it has been deleted.
    pub fn status(&self, id: &ObjectRef) -> Option<&Arc<Pod>> {
        self.get(id)?.pod.as_ref()
    }

    /// In no order.
    pub fn histories(&self) -> impl Iterator<Item = (&ObjectRef, &PodHistory)> {
        self.histories.iter()
    }

    /// Those that are not quiet, in no order.
    pub fn troubled(&self) -> impl Iterator<Item = (&ObjectRef, &PodHistory)> {
        let candidates = self.maybe_troubled.iter().filter_map(|id| self.histories.get_key_value(id));
        candidates.filter(|(_, history)| !history.is_quiet())
    }

    pub(super) fn forget_ended_trouble(&mut self) {
        self.maybe_troubled.retain(|id| self.histories.get(id).is_some_and(|history| !history.is_quiet()));
    }

    pub fn deleted(&self) -> &[ObjectRef] {
        &self.deleted
    }

    pub(super) fn deleted_beyond_evidence(&self) -> usize {
        self.deleted.len().saturating_sub(self.deleted_as_evidence)
    }

    pub(super) fn container_mut(&mut self, container: &ContainerRef) -> &mut ContainerHistory {
        self.maybe_troubled.insert(container.pod.clone());
        self.histories.entry(container.pod.clone()).or_default().container_mut(&container.name)
    }

    pub(super) fn containers_mut(&mut self) -> impl Iterator<Item = (&ObjectRef, &mut ContainerHistory)> {
        self.histories.iter_mut().flat_map(|(id, history)| history.containers.iter_mut().map(move |own| (id, own)))
    }

    pub(super) fn update(&mut self, pod: Arc<Pod>, thresholds: &Thresholds) {
        let id = pod.id.clone();
        let history = self.histories.entry(id.clone()).or_default();
        if history.is_deleted {
            self.deleted.retain(|deleted| *deleted != id);
        }
        history.update(pod, thresholds);
        if !history.is_quiet() {
            self.maybe_troubled.insert(id);
        }
    }

    pub(super) fn mark_changed(&mut self, id: &ObjectRef) {
        if let Some(history) = self.histories.get_mut(id) {
            history.revision += 1;
        }
    }

    pub(super) fn mark_deleted(&mut self, id: &ObjectRef) {
        if let Some(history) = self.histories.get_mut(id)
            && !history.is_deleted
        {
            history.is_deleted = true;
            history.revision += 1;
            self.deleted.push(id.clone());
        }
    }

    pub(super) fn remove(&mut self, id: &ObjectRef) {
        if self.histories.remove(id).is_some_and(|history| history.is_deleted) {
            self.deleted.retain(|deleted| deleted != id);
        }
    }
}
