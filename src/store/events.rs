//! A cluster's events.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::Arc,
};

use crate::{
    analysis::{pattern, signature::Hit},
    model::{Event, ObjectRef},
};

/// The bytes that an event takes besides its message, in keys and allocations.
const OVERHEAD: usize = 900;

/// For each normal or repeated event that is kept, so many warnings are.
const WORTH_OF_A_WARNING: usize = 4;

#[derive(Default)]
pub struct Events {
    /// Under the name of the object that they are about.
    by_object: HashMap<ObjectRef, Vec<Arc<Event>>>,
    by_id: HashMap<ObjectRef, Arc<Event>>,
    /// The warnings, each with the signature that it matches.
    warnings: BTreeMap<ObjectRef, (Arc<Event>, Option<Hit>)>,
    memory: usize,
    /// The memory of those that the last trim had to keep as evidence.
    evidence_memory: usize,
}

impl Events {
    pub fn insert(&mut self, event: Arc<Event>, hit: Option<Hit>) {
        self.remove(&event.id);
        self.memory += OVERHEAD + event.message.len();
        self.by_object.entry(event.about.object.by_name()).or_default().push(event.clone());
        if event.warning {
            self.warnings.insert(event.id.clone(), (event.clone(), hit));
        }
        self.by_id.insert(event.id.clone(), event);
    }

    pub fn get(&self, id: &ObjectRef) -> Option<&Arc<Event>> {
        self.by_id.get(id)
    }

    pub fn remove(&mut self, id: &ObjectRef) {
        let Some(event) = self.by_id.remove(id) else { return };
        self.memory -= OVERHEAD + event.message.len();
        self.evidence_memory = self.evidence_memory.min(self.memory);
        self.warnings.remove(id);
        let object = event.about.object.by_name();
        if let Some(siblings) = self.by_object.get_mut(&object) {
            siblings.retain(|sibling| sibling.id != *id);
            if siblings.is_empty() {
                self.by_object.remove(&object);
            }
        }
    }

    pub fn retain(&mut self, keep: impl Fn(&Event) -> bool) {
        let unwanted: Vec<_> = self.all().filter(|event| !keep(event)).cloned().collect();
        for event in unwanted {
            self.remove(&event.id);
        }
    }

    /// Without that of evidence, which is never dropped.
    pub fn memory(&self) -> usize {
        self.memory.saturating_sub(self.evidence_memory)
    }

    /// Returns how many were dropped. The latest of each different warning about an object that `is_failing` is kept.
    /// Of the rest, those of the most common reasons go first, so that a flood pushes out only itself.
    pub fn trim_to(&mut self, limit: usize, is_failing: impl Fn(&ObjectRef) -> bool) -> usize {
        let mut events: Vec<_> = self.all().cloned().collect();
        events.sort_by(|a, b| (b.last_seen, &b.id).cmp(&(a.last_seen, &a.id)));
        let (mut seen, mut crowds) = (HashSet::new(), HashMap::<_, usize>::new());
        let mut candidates = Vec::new();
        self.evidence_memory = 0;
        for event in &events {
            let object = &event.about.object;
            let is_repeat = !seen.insert((object, &event.container, &event.reason, pattern::mask(&event.message)));
            if event.warning && !is_repeat && is_failing(object) {
                self.evidence_memory += OVERHEAD + event.message.len();
                continue;
            }
            let newer_alike = crowds.entry((&object.kind, &event.reason, event.warning)).or_default();
            *newer_alike += 1;
            candidates.push((*newer_alike * if event.warning && !is_repeat { 1 } else { WORTH_OF_A_WARNING }, event));
        }
        candidates.sort_by_key(|(crowding, _)| *crowding);
        let mut dropped = 0;
        while self.memory() > limit
            && let Some((_, event)) = candidates.pop()
        {
            self.remove(&event.id);
            dropped += 1;
        }
        dropped
    }

    pub fn all(&self) -> impl Iterator<Item = &Arc<Event>> {
        self.by_id.values()
    }

    /// In order of namespace and name.
    pub fn warnings(&self) -> impl Iterator<Item = (&Event, Option<&Hit>)> {
        self.warnings.values().map(|(event, hit)| (&**event, hit.as_ref()))
    }

    /// Newest first. Those of an earlier pod of the same name are left out.
    pub fn about(&self, object: &ObjectRef) -> Vec<&Arc<Event>> {
        let same = |about: &ObjectRef| {
            !object.is_pod() || object.uid.is_empty() || about.uid.is_empty() || about.uid == object.uid
        };
        let mut events: Vec<_> = self
            .by_object
            .get(&object.by_name())
            .into_iter()
            .flatten()
            .filter(|event| same(&event.about.object))
            .collect();
        events.sort_by(|a, b| (b.last_seen, &b.id.name).cmp(&(a.last_seen, &a.id.name)));
        events
    }
}
