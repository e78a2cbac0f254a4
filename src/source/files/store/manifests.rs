//! The JSON of whole objects, kept in the spool.

use std::{collections::BTreeMap, sync::Mutex};

use serde_json::Value;

use super::spool::{Slot, Spool};
use crate::{
    model::{Kind, Manifest, Name, ObjectRef},
    source::files::lock::lock,
    text,
};

/// By cluster and kind.
#[derive(Default)]
pub struct ManifestStore(Mutex<BTreeMap<(Name, Kind), Objects>>);

struct Objects {
    /// That of the first.
    api_version: String,
    /// For each namespace and name, where its object is, or why it could not be kept.
    slots: BTreeMap<(Name, Name), Result<Slot, String>>,
}

pub struct HeldKind {
    pub cluster: Name,
    pub kind: Kind,
    pub api_version: String,
    pub is_namespaced: bool,
}

impl ManifestStore {
    pub fn insert(&self, object: &ObjectRef, api_version: &str, slot: Result<Slot, String>) {
        let mut kinds = lock(&self.0);
        let new = || Objects { api_version: text::clean(api_version).into_owned(), slots: BTreeMap::new() };
        let objects = kinds.entry((object.cluster.clone(), object.kind.clone())).or_insert_with(new);
        objects.slots.insert((object.namespace.clone(), object.name.clone()), slot);
    }

    pub fn has(&self, object: &ObjectRef) -> bool {
        self.slot(object).is_some()
    }

    pub fn get(&self, spool: &Spool, object: &ObjectRef) -> Manifest {
        let slot = self.slot(object);
        let slot =
            slot.unwrap_or_else(|| Err("it is not in the archive, or of a kind that is not read from one".to_owned()));
        match slot.and_then(|slot| spool.get(slot).map_err(|error| text::reason(&error))) {
            Ok(json) => Manifest::Json(String::from_utf8_lossy(&json).into()),
            Err(why) => Manifest::Unreadable(why),
        }
    }

    /// Each object of a kind, or why it cannot be read back.
    pub fn all(&self, spool: &Spool, cluster: &Name, kind: &Kind) -> impl Iterator<Item = Result<Value, String>> {
        let kinds = lock(&self.0);
        let objects = kinds.get(&(cluster.clone(), kind.clone()));
        let slots: Vec<_> = objects.iter().flat_map(|objects| objects.slots.values().cloned()).collect();
        slots.into_iter().map(|slot| {
            let json = spool.get(slot?).map_err(|error| text::reason(&error))?;
            serde_json::from_slice(&json).map_err(|error| text::reason(&error))
        })
    }

    pub fn kinds(&self) -> Vec<HeldKind> {
        let held = |((cluster, kind), objects): (&(Name, Kind), &Objects)| HeldKind {
            cluster: cluster.clone(),
            kind: kind.clone(),
            api_version: objects.api_version.clone(),
            is_namespaced: objects.slots.keys().any(|(namespace, _)| !namespace.is_empty()),
        };
        lock(&self.0).iter().map(held).collect()
    }

    fn slot(&self, object: &ObjectRef) -> Option<Result<Slot, String>> {
        let kinds = lock(&self.0);
        let objects = kinds.get(&(object.cluster.clone(), object.kind.clone()))?;
        objects.slots.get(&(object.namespace.clone(), object.name.clone())).cloned()
    }
}
