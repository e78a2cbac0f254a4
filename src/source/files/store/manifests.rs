//! The JSON of whole objects, kept in the spool.

use std::{collections::HashMap, sync::Mutex};

use super::spool::{Slot, Spool};
use crate::{
    model::{Manifest, ObjectRef},
    source::files::lock::lock,
    text,
};

/// For each name, where its object is, or why it could not be kept.
#[derive(Default)]
pub struct ManifestStore(Mutex<HashMap<ObjectRef, Result<Slot, String>>>);

impl ManifestStore {
    pub fn insert(&self, object: &ObjectRef, slot: Result<Slot, String>) {
        lock(&self.0).insert(object.by_name(), slot);
    }

    pub fn get(&self, spool: &Spool, object: &ObjectRef) -> Manifest {
        let slot = lock(&self.0).get(&object.by_name()).cloned();
        let slot =
            slot.unwrap_or_else(|| Err("it is not in the archive, or of a kind that is not read from one".to_owned()));
        match slot.and_then(|slot| spool.get(slot).map_err(|error| text::reason(&error))) {
            Ok(json) => Manifest::Json(String::from_utf8_lossy(&json).into()),
            Err(why) => Manifest::Unreadable(why),
        }
    }
}
