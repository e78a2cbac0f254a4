//! What one diagnosis leaves for the next.

use std::collections::BTreeMap;

use crate::{
    diagnosis::{PodCache, Recoveries},
    model::Name,
};

#[derive(Default)]
pub struct Memory {
    pub(super) recoveries: Recoveries,
    /// Absent where every finding must be worked out afresh.
    pub(super) caches: Option<BTreeMap<Name, PodCache>>,
}

impl Memory {
    pub(super) fn forget(&mut self) {
        *self = Self { caches: self.caches.as_ref().map(|_| BTreeMap::new()), ..Self::default() };
    }
}
