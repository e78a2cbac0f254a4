//! A cluster's events.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use crate::{
    analysis::signature::Hit,
    model::{Event, ObjectRef},
};

/// The bytes that an event takes besides its message, in keys and allocations.
const OVERHEAD: usize = 900;

#[derive(Default)]
pub struct Events {
    /// Under the name of the object that they are about.
    by_object: HashMap<ObjectRef, Vec<Arc<Event>>>,
    by_id: HashMap<ObjectRef, Arc<Event>>,
    /// The warnings, each with the signature that it matches.
    warnings: BTreeMap<ObjectRef, (Arc<Event>, Option<Hit>)>,
    memory: usize,
    /// How many were dropped for lack of room.
    pub dropped: usize,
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

    pub fn memory(&self) -> usize {
        self.memory
    }

    /// Drops normal events, then warnings, then evidence, the oldest of each first.
    pub fn trim_to(&mut self, limit: usize, is_evidence: impl Fn(&Event) -> bool) {
        let mut events: Vec<_> = self.all().cloned().collect();
        events.sort_by_cached_key(|event| (is_evidence(event), event.warning, event.last_seen, event.id.clone()));
        for event in events {
            if self.memory <= limit {
                break;
            }
            self.remove(&event.id);
            self.dropped += 1;
        }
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
